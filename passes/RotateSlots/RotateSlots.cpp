#include "dialects/ObjectFifo/Ops.h"
#include "passes/Analysis/Buffers.h"
#include "passes/Analysis/Origins.h"
#include "passes/RotateSlots/Pass.h"
#include "passes/Utils/IndexBuilder.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace sluice {
#define GEN_PASS_DEF_ROTATESLOTS
#include "passes/RotateSlots/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;

namespace {

struct RotateSlots : sluice::impl::RotateSlotsBase<RotateSlots> {
  Value getAddress(IndexBuilder &builder, pto::TileType type, int64_t base, Value slot) {
    if (!getConstantIntValue(slot))
      IndexBuilder::withName(slot, "slot");
    Value offset = builder.multiply(slot, Buffer::getStride(type, pto::getTarget(getOperation())));
    return builder.create<arith::IndexCastOp>(builder.getI64Type(), builder.add(offset, base));
  }

  void rotate(pto::AllocTileOp tile) {
    int copies = getCopies(tile);
    tile->removeAttr(copiesAttrName);
    tile->removeAttr(fixedAttrName);
    Operation *loop = getRotationScope(tile);
    std::optional<int64_t> base = tile.getAddr() ? getConstantIntValue(tile.getAddr()) : std::nullopt;
    auto addressAt = [&](Operation *op, int delay) -> Value {
      if (copies == 1 || !loop || !base)
        return tile.getAddr();
      Value &trips = tripCounters[loop];
      if (!trips)
        trips = getTripCounter(loop);
      IndexBuilder builder(op);
      return getAddress(builder, tile.getType(), *base, builder.rotate(builder.get(trips), -delay, copies));
    };
    for (Operation *user : llvm::make_early_inc_range(tile->getUsers()))
      if (auto delay = dyn_cast<DelayOp>(user)) {
        Value address = addressAt(delay, delay.getTrips());
        delay.replaceAllUsesWith(OpBuilder(delay)
                                     .create<pto::AllocTileOp>(tile.getLoc(), tile.getType(), address,
                                                               delay.getValidRows(), delay.getValidCols())
                                     .getResult());
        replaced.push_back(delay);
      }
    if (base)
      tile.getAddrMutable().assign(addressAt(tile, 0));
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    SymbolTable symbols(module);
    SmallVector<pto::AllocTileOp> tiles;
    SmallVector<SlotOp> slots;
    module.walk([&](Operation *op) {
      if (auto tile = dyn_cast<pto::AllocTileOp>(op))
        tiles.push_back(tile);
      else if (auto slot = dyn_cast<SlotOp>(op))
        slots.push_back(slot);
    });
    for (pto::AllocTileOp tile : tiles)
      rotate(tile);
    for (SlotOp slot : slots) {
      PoolOp pool = getPool(slot.getEndpointAttr(), symbols);
      if (pool.isGlobal())
        continue;
      IndexBuilder builder(slot);
      auto type = cast<pto::TileType>(slot.getType());
      Value address = getAddress(builder, type, pool.getAddress().value_or(0),
                                 builder.rotate(slot.getNumber(), 0, pool.getDepth()));
      builder.setLoc(slot.getLoc());
      slot.replaceAllUsesWith(builder.create<pto::AllocTileOp>(type, address, Value(), Value()).getResult());
      slot.erase();
    }

    for (EndpointOp endpoint : module.getOps<EndpointOp>())
      if (!symbols.lookup<PoolOp>(endpoint.getPool()).crossesCores())
        replaced.push_back(endpoint);
    for (PoolOp pool : module.getOps<PoolOp>())
      if (!pool.crossesCores())
        replaced.push_back(pool);
    for (Operation *op : std::exchange(replaced, {}))
      op->erase();
    tripCounters.clear();
  }

  DenseMap<Operation *, Value> tripCounters;
  SmallVector<Operation *> replaced;
};

} // namespace
