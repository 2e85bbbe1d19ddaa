#include "passes/LowerAccesses/DirectCopy.h"

#include "dialects/PTO/TileOps.h"
#include "passes/Analysis/Channels.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;

void sluice::copyDirect(IndexBuilder &builder, PoolOp pool, EndpointOp producer, EndpointOp consumer, Value number,
                        Value tile) {
  OpBuilder::InsertionGuard guard(builder);
  auto takeSlot = [&] {
    builder.create<WaitOp>(producer.getSymName(), number);
    return IndexBuilder::withName(builder.create<SlotOp>(pool.getType(), producer.getSymName(), number),
                                  pool.getSymName() + "_slot");
  };
  if (producer.getCore() == Core::Cube) {
    Value slot = takeSlot();
    auto copy = [&](pto::AccToVecMode mode) { builder.create<pto::TMovOp>(tile, slot).setAccToVecMode(mode); };
    copy(getAccToVecMode(consumer.getSplit()));
    if (!consumer.getSplit() && !pool->hasAttr(firstCoreOnlyAttrName))
      copy(pto::AccToVecMode::SingleModeVec1);
    return;
  }

  // The copy to L1 moves whole blocks, so the vector pipe has to lay out the fractals first.
  pto::TileType type = withFractals(cast<pto::TileType>(tile.getType()));
  Value fractals = IndexBuilder::withName(builder.create<pto::AllocTileOp>(type, Value(), Value(), Value()),
                                          pool.getSymName() + "_fractals");
  builder.create<pto::TMovOp>(tile, fractals);
  Value slot = takeSlot(), row = builder.constant(0), col = row;
  if (std::optional<Split> split = producer.getSplit())
    (split == Split::Rows ? row : col) = builder.multiply(builder.position<pto::GetSubblockIdxOp>("core"),
                                                          split == Split::Rows ? type.getRows() : type.getCols());
  else
    builder.enterFirstCore();
  builder.create<pto::TInsertOp>(ValueRange{fractals, row, col}, slot);
}
