#include "dialects/Source/Definitions.h"

#include "dialects/PTO/Ops.h"
#include "dialects/Source/Names.h"

using namespace mlir;

/// Each use of a view walks back to its tile.
static constexpr int maxViewDepth = 200;

LogicalResult sluice::checkDefinitions(Block &block) {
  // For each op so far, how many views lie between its result and a tile.
  DenseMap<Operation *, int> depths;
  WalkResult result = block.walk([&](Operation *op) -> WalkResult {
    int depth = 0;
    for (Value operand : op->getOperands()) {
      if (isa<BlockArgument>(operand))
        continue;
      auto source = depths.find(operand.getDefiningOp());
      if (source == depths.end())
        return emitError(op->getLoc()) << describe(operand, "a value") << " is used before it is defined";
      if (isa<pto::SubviewOp, pto::ReshapeOp>(op))
        depth = std::max(depth, source->second + 1);
    }
    if (depth > maxViewDepth)
      return emitError(op->getLoc()) << "views of a tile are nested more than " << maxViewDepth << " deep";
    if (op->getNumResults())
      depths[op] = depth;
    return success();
  });
  return failure(result.wasInterrupted());
}
