#include "passes/Analysis/Buffers.h"

#include "dialects/ObjectFifo/Ops.h"
#include "dialects/PTO/PipeOps.h"
#include "dialects/PTO/TileTypeBuilder.h"
#include "dialects/Source/Names.h"
#include "passes/Analysis/Origins.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace sluice;

std::string Buffer::describe() const {
  if (auto pool = dyn_cast<objectfifo::PoolOp>(op))
    return "pool @" + pool.getSymName().str();
  return sluice::describe(op->getResult(0));
}

bool Buffer::isDirect() const {
  auto pool = dyn_cast<objectfifo::PoolOp>(op);
  return pool && pool.isDirect();
}

static void extend(Interval &interval, Interval other) {
  interval = interval.least > interval.most ? other : interval.hull(other);
}

/// As a tile of bytes that is always in use.
static Buffer describeReservation(pto::ReserveBufferOp op) {
  int64_t base = op.getBase().value_or(0), bytes = op.getSize();
  auto type = pto::TileTypeBuilder(Builder(op).getI8Type(), 1, bytes).setMemory(op.getLocation()).get();
  return {
      .op = op, .type = type, .pinned = Interval{base, base}, .usesByPipe = {{static_cast<int>(Pipe::MTE2), {0, 0}}}};
}

static Buffer describePool(objectfifo::PoolOp pool) {
  return {pool, cast<pto::TileType>(pool.getType()), static_cast<int>(pool.getDepth()), pool.getFixed()};
}

/// A popped tile stands at its pipe's first local slot, and may come to lie in any.
static void coverLocalSlots(Buffer &buffer, pto::TPopOp pop, Bounds &bounds) {
  if (auto pipe = pop.getPipe().getDefiningOp<pto::InitializePipeOp>())
    buffer.pinned = bounds.of(cast<pto::AllocTileOp>(buffer.op).getAddr()) +
                    Interval{0, (pipe.getLocalSlots() - 1) * int64_t{pipe.getSlotSize()}};
}

FailureOr<Buffers> Buffers::collect(Operation *section) {
  Buffers result;
  Bounds bounds;
  SymbolTable symbols(section->getParentOfType<ModuleOp>());
  llvm::MapVector<Operation *, Buffer> byDeclaration;
  DenseMap<Value, Operation *> declarations;
  SmallVector<Operation *> tileOps;
  int64_t position = 0;
  section->walk([&](Operation *op, const WalkStage &stage) {
    if (stage.isBeforeAllRegions())
      result.spans[op].least = position++;
    if (!stage.isAfterAllRegions())
      return;
    result.spans[op].most = position - 1;
    if (isa<pto::TileOp, pto::TPushOp, pto::TPopOp>(op)) {
      tileOps.push_back(op);
    } else if (auto reservation = dyn_cast<pto::ReserveBufferOp>(op)) {
      byDeclaration.insert({op, describeReservation(reservation)});
    } else if (auto tile = dyn_cast<pto::AllocTileOp>(op)) {
      Buffer buffer = {op, tile.getType(), objectfifo::getCopies(tile), op->hasAttr(objectfifo::fixedAttrName)};
      if (tile.getAddr())
        buffer.pinned = bounds.of(tile.getAddr());
      buffer.loop = getEnclosingLoop(op);
      byDeclaration.insert({declarations[tile] = op, buffer});
    } else if (auto slot = dyn_cast<objectfifo::SlotOp>(op); slot && isa<pto::TileType>(slot.getType())) {
      objectfifo::PoolOp pool = objectfifo::getPool(slot.getEndpointAttr(), symbols);
      Buffer &known = byDeclaration.insert({declarations[slot] = pool, describePool(pool)}).first->second;
      if (Operation *loop = getEnclosingLoop(op); loop && (!known.loop || !loop->isAncestor(known.loop)))
        known.loop = loop;
    }
  });

  for (Operation *op : tileOps)
    for (Touch touch : getTouches(op)) {
      if (!isa<pto::TileType>(touch.value.getType()))
        continue;
      for (const Origin &origin : findOrigins(touch.value, bounds)) {
        auto *found = byDeclaration.find(declarations.lookup(origin.root));
        if (found == byDeclaration.end())
          return op->emitOpError("uses a tile that has no memory yet; lower the FIFO accesses first");
        Buffer &buffer = found->second;
        if (origin.carriedBy && !buffer.pinned && isa<pto::AllocTileOp>(buffer.op)) {
          InFlightDiagnostic error = buffer.op->emitError();
          error << buffer.describe() << " is declared in a loop and used after the trip that declares it; "
                << "declare it above the loop, or pass it through a FIFO";
          error.attachNote(op->getLoc()) << "used here";
          return error;
        }
        extend(buffer.usesByPipe.try_emplace(static_cast<int>(getTouchingPipe(op)), result.getSpan(op)).first->second,
               result.getSpan(op));
        if (isa<pto::TPopOp>(op) && buffer.pinned)
          coverLocalSlots(buffer, cast<pto::TPopOp>(op), bounds);
        // The value is needed throughout any loop that uses it and does not declare it.
        Operation *extent = op;
        for (Operation *loop = getEnclosingLoop(op); loop && (origin.delay || !loop->isAncestor(buffer.op));
             loop = getEnclosingLoop(loop))
          extent = loop;
        extend(buffer.live, result.getSpan(extent));
      }
    }

  // The other core may write a direct pool at any time, even if this one never looks at it.
  for (auto pool : section->getParentOfType<ModuleOp>().getOps<objectfifo::PoolOp>())
    if (pool.isDirect())
      byDeclaration.insert({pool, describePool(pool)}).first->second.live = result.getSpan(section);

  for (auto &[op, buffer] : byDeclaration.takeVector()) {
    if (coreOf(buffer.type.getMemory()) != pto::getDeclaredCore(section) ||
        (!buffer.countPipes() && !buffer.isDirect()))
      continue;
    buffer.busy = buffer.live;
    if (buffer.loop && (buffer.countPipes() > 1 || buffer.copies > 1))
      extend(buffer.busy, result.getSpan(buffer.loop));
    result.all.push_back(buffer);
  }
  return result;
}
