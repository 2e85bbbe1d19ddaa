// The pto ops that the scalar unit carries out: accesses to single elements, its cache, and changes to a tile.

#include "simulator/interpreter/Translator.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::sim;

namespace {

/// Whether an integer, or what is computed from it, becomes an index, an address or a condition.
bool steers(Value integer) {
  SmallVector<Value> pending = {integer};
  DenseSet<Operation *> seen;
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    for (Operation *user : value.getUsers()) {
      if (!isa<arith::ArithDialect>(user->getDialect()) && (!isa<pto::TileOp>(user) || value.getType().isIndex()))
        return true;
      if (isa<arith::ArithDialect>(user->getDialect()) && seen.insert(user).second)
        llvm::append_range(pending, user->getResults());
    }
  }
  return false;
}

/// Seeded values would make a kernel fail, or skip its work, for reasons that say nothing about it.
void requireGiven(Thread &thread, const View &pointer, uint32_t site) {
  const auto &buffer = static_cast<const Buffer &>(*pointer.buffer);
  if (buffer.holdsOnlySeededValues())
    thread.fail(FaultKind::Uninitialized, site, "takes an index or a condition from ", buffer.name,
                ", so seeded values will not do; give it as ", buffer.name.substr(1), "=FILE.npy");
}

Step readStep(Translator &translator, Operation *op) {
  Value result = op->getResult(0);
  unsigned bits = result.getType().getIntOrFloatBitWidth();
  return [site = translator.addSite(op), in = translator.use(op->getOperands()), to = translator.define(result), bits,
          mustBeGiven = result.getType().isInteger() && steers(result)](Thread &thread) {
    Where where = thread.at(site);
    checkOperands(thread, in, where);
    const Operand &container = thread.slots[in[0]].operand;
    if (const auto *pointer = std::get_if<View>(&container); pointer && mustBeGiven)
      requireGiven(thread, *pointer, site);
    Operand value = thread.core.readElement(container, thread.integer(in[1]), where);
    if (auto *integer = std::get_if<int64_t>(&value))
      *integer = llvm::SignExtend64(*integer, bits);
    thread.slots[to].operand = value;
  };
}

Step writeStep(Translator &translator, Operation *op) {
  return [site = translator.addSite(op), in = translator.use(op->getOperands())](Thread &thread) {
    Where where = thread.at(site);
    checkOperands(thread, in, where);
    thread.core.writeElement(thread.slots[in[2]].operand, thread.integer(in[0]), thread.slots[in[1]].operand, where);
  };
}

} // namespace

Step sim::translateScalarUnit(Translator &translator, Operation *op) {
  return llvm::TypeSwitch<Operation *, Step>(op)
      .Case([&](pto::TileOp access) {
        return access.getFamily() == pto::Family::GetElement   ? readStep(translator, op)
               : access.getFamily() == pto::Family::SetElement ? writeStep(translator, op)
                                                               : Step();
      })
      .Case([&](pto::CacheInvalidOp) -> Step {
        return [in = translator.use(op->getOperands())](Thread &thread) {
          thread.core.invalidateCache(in.empty() ? nullptr : &thread.get<View>(in[0]));
        };
      })
      .Case([&](pto::FenceOp) -> Step {
        return [site = translator.addSite(op)](Thread &thread) {
          for (Pipe pipe : {Pipe::MTE2, Pipe::MTE3, Pipe::FIX})
            if (thread.core.machine.launch.target->hasPipe(thread.core.id.kind, pipe))
              thread.core.barrier(pipe, thread.at(site));
          thread.core.finishWriteBacks();
        };
      })
      .Case([&](pto::SetValidShapeOp) -> Step {
        return [in = translator.use(op->getOperands())](Thread &thread) {
          Tile &tile = std::get<Tile>(thread.slots[in[0]].operand);
          tile.validRows = thread.integer(in[1]);
          tile.validCols = thread.integer(in[2]);
        };
      })
      .Case([&](pto::AssignOp move) -> Step {
        translator.alias(move, move.getTile());
        return [in = translator.use(op->getOperands())](Thread &thread) {
          Tile &tile = std::get<Tile>(thread.slots[in[0]].operand);
          thread.slots[in[0]].overreach = nullptr;
          tile.storage = nullptr;
          tile.address = thread.integer(in[1]);
        };
      })
      .Default([](Operation *) { return Step(); });
}
