#include "passes/Utils/CrossCoreUse.h"

#include "dialects/PTO/Ops.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;

/// An op that is not listed here counts as one that crosses cores, which only costs time.
static bool staysOnItsCore(Operation *op) {
  if (!isa_and_present<PTODialect>(op->getDialect()))
    return op->getName().getDialectNamespace() != "objectfifo";
  return isa<AllocTileOp, PartitionViewOp, TileOp, MakeTensorViewOp, ReshapeOp, SubviewOp, SetValidShapeOp, AssignOp,
             AddPtrOp, GetBlockIdxOp, GetBlockNumOp, GetSubblockIdxOp, GetSubblockNumOp, CubeSectionOp, VectorSectionOp,
             SetFlagOp, WaitFlagOp, SetFlagDynOp, WaitFlagDynOp, BarrierOp>(op);
}

CrossCoreUse::CrossCoreUse(Operation *module)
    : isPossible(
          module->walk([](Operation *op) -> WalkResult { return success(staysOnItsCore(op)); }).wasInterrupted()) {}
