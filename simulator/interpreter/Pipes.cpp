// The pto dialect's slot pipes and its all-core barrier. A handle is an index into the thread's pipes.

#include "dialects/PTO/PipeOps.h"
#include "dialects/Source/Names.h"
#include "simulator/interpreter/Translator.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::sim;

namespace {

Step openStep(Translator &translator, pto::InitializePipeOp op) {
  if (!op.getFlagBase())
    return {};
  SlotPipe::Options options = {static_cast<int>(*op.getFlagBase()), static_cast<int>(op.getDirMask()), op.getSlotSize(),
                               static_cast<int>(op.getSlotNum()), op.getLocalSlots()};
  auto addressOf = [&](Core core) {
    Value address = op.getLocalAddress(core);
    return address ? std::optional(translator.use(address)) : std::nullopt;
  };
  return [options, site = translator.addSite(op), pointer = translator.use(op.getRing()), inL1 = addressOf(Core::Cube),
          inUb = addressOf(Core::Vector), to = translator.define(op.getPipe())](Thread &thread) {
    View ring = options.cover(thread.get<View>(pointer));
    if (!ring.buffer)
      thread.fail(FaultKind::Bounds, site, "has a ring that points nowhere");
    thread.arguments.declare(thread.core, ring, 1, thread.at(site));
    std::optional<unsigned> address = thread.core.id.kind == Core::Cube ? inL1 : inUb;
    thread.slots[to].operand = static_cast<int64_t>(thread.pipes.size());
    thread.pipes.emplace_back(thread.core, options, ring, address ? thread.integer(*address) : 0);
  };
}

Step accessStep(Translator &translator, const pto::PipeAccess &access) {
  using Action = void (*)(SlotPipe &, Operand &, SlotSplit, const Where &);
  Action action = nullptr;
  bool movesTile = !!access.getMovedTile();
  if (movesTile && access.fills())
    action = [](SlotPipe &p, Operand &tile, SlotSplit s, const Where &w) { p.push(std::get<Tile>(tile), s, w); };
  else if (movesTile)
    action = [](SlotPipe &p, Operand &tile, SlotSplit s, const Where &w) { p.pop(std::get<Tile>(tile), s, w); };
  else if (!access.entry || isa<pto::TileType>(access.entry.getType()))
    return [](Thread &) {};
  else if (isa<pto::TAllocOp>(access.op))
    action = [](SlotPipe &p, Operand &view, SlotSplit s, const Where &w) { p.allocate(std::get<View>(view), s, w); };
  else if (isa<pto::TPopOp>(access.op))
    action = [](SlotPipe &p, Operand &view, SlotSplit s, const Where &w) { p.pop(std::get<View>(view), s, w); };
  else if (isa<pto::TPushOp>(access.op))
    action = [](SlotPipe &p, Operand &, SlotSplit, const Where &w) { p.push(w); };
  else
    action = [](SlotPipe &p, Operand &, SlotSplit, const Where &w) { p.free(w); };

  return [action, movesTile, rebinds = access.rebinds(), site = translator.addSite(access.op),
          entry = Slots{translator.use(access.entry)}, pipe = translator.use(access.pipe),
          split = static_cast<SlotSplit>(access.split)](Thread &thread) {
    Slot &slot = thread.slots[entry[0]];
    if (rebinds)
      slot.overreach = nullptr;
    if (movesTile)
      checkOperands(thread, entry, thread.at(site));
    action(thread.pipes[thread.integer(pipe)], slot.operand, split, thread.at(site));
  };
}

/// Until a pipe gives it bytes, any use of `entry` is out of bounds.
Step declareStep(Translator &translator, Value entry, Operand declared) {
  auto unbound =
      std::make_shared<const std::string>(describe(entry, "an entry") + " before a pipe has given it a slot");
  return [declared, unbound, to = translator.define(entry)](Thread &thread) {
    thread.slots[to] = {declared, nullptr, unbound};
  };
}

} // namespace

Step sim::translatePipeOp(Translator &translator, Operation *op) {
  if (std::optional<pto::PipeAccess> access = pto::PipeAccess::of(op))
    return accessStep(translator, *access);
  return llvm::TypeSwitch<Operation *, Step>(op)
      .Case([&](pto::InitializePipeOp pipe) { return openStep(translator, pipe); })
      .Case([&](pto::ReserveBufferOp buffer) -> Step {
        if (!buffer.getBase())
          return {};
        return [base = int64_t(*buffer.getBase()), to = translator.define(buffer.getAddress())](Thread &thread) {
          thread.slots[to].operand = base;
        };
      })
      .Case([&](pto::DeclareTileOp declaration) {
        Tile tile = toTile(declaration.getType());
        tile.name = translator.keep(describe(declaration));
        return declareStep(translator, declaration, tile);
      })
      .Case([&](pto::DeclareGlobalOp declaration) {
        View view = {.type = toElementType(declaration.getType().getElementType()).value_or(ElementType::U8)};
        SmallVector<int64_t> strides = declaration.getStrides();
        llvm::copy(declaration.getType().getShape(), view.shape.end() - strides.size());
        llvm::copy(strides, view.strides.end() - strides.size());
        return declareStep(translator, declaration, view);
      })
      .Case([&](pto::SyncAllOp barrier) -> Step {
        return [cores = static_cast<BarrierCores>(barrier.getCoreType()),
                site = translator.addSite(op)](Thread &thread) { syncAll(thread.core, cores, thread.at(site)); };
      })
      .Default([](Operation *) { return Step(); });
}

void sim::closePipes(Translator &translator, Block &block, Steps &steps) {
  for (Operation &op : llvm::reverse(block))
    if (isa<pto::InitializePipeOp>(op))
      steps.push_back([site = translator.addSite(&op)](Thread &thread) {
        thread.pipes.back().drain(thread.at(site));
        thread.pipes.pop_back();
      });
}
