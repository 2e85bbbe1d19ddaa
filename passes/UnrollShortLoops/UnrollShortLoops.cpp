#include "dialects/PTO/Kernel.h"
#include "dialects/Source/Names.h"
#include "passes/UnrollShortLoops/Pass.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/IRMapping.h"

namespace sluice {
#define GEN_PASS_DEF_UNROLLSHORTLOOPS
#include "passes/UnrollShortLoops/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;

namespace {

/// Longer loops gained next to nothing on the kernels of real models.
constexpr size_t maxTrips = 2, maxTileOps = 40;

/// The values of the loop's variable, if they are few and known.
std::optional<SmallVector<int64_t, 4>> listTrips(scf::ForOp loop) {
  std::optional<int64_t> value = getConstantIntValue(loop.getLowerBound()),
                         end = getConstantIntValue(loop.getUpperBound()), step = getConstantIntValue(loop.getStep());
  if (!value || !end || step < 1 || *value < 0 || !llvm::isUInt<31>(*end) || !llvm::isUInt<31>(*step))
    return std::nullopt;
  SmallVector<int64_t, 4> values;
  for (; *value < *end && values.size() <= maxTrips; *value += *step)
    values.push_back(*value);
  return values.size() <= maxTrips ? std::optional(values) : std::nullopt;
}

bool isPlaced(Value tile) {
  while (isa_and_present<pto::ReshapeOp, pto::SubviewOp>(tile.getDefiningOp()))
    tile = tile.getDefiningOp()->getOperand(0);
  auto declaration = tile.getDefiningOp<pto::AllocTileOp>();
  return declaration && declaration.getAddr();
}

bool gains(scf::ForOp loop) {
  size_t tileOps = 0;
  llvm::SmallDenseSet<int> pipes;
  WalkResult result = loop.getBody()->walk([&](Operation *op) {
    auto tileOp = dyn_cast<pto::TileOp>(op);
    if (!tileOp)
      return WalkResult(success(isa<scf::IfOp, pto::AllocTileOp>(op) || (!op->getNumRegions() && isPure(op))));
    pipes.insert(static_cast<int>(tileOp.getPipe()));
    return WalkResult(success(++tileOps <= maxTileOps && llvm::all_of(op->getOperands(), [](Value operand) {
      return !isa<pto::TileType>(operand.getType()) || isPlaced(operand);
    })));
  });
  return !result.wasInterrupted() && pipes.size() > 1;
}

/// Copies `block`, but for the arms that are not taken, and returns what it yields.
SmallVector<Value> copy(Block &block, OpBuilder &builder, IRMapping &copies) {
  for (Operation &op : block.without_terminator()) {
    auto branch = dyn_cast<scf::IfOp>(op);
    if (auto taken = branch ? getConstantIntValue(copies.lookupOrDefault(branch.getCondition())) : std::nullopt) {
      if (Block *arm = *taken ? branch.thenBlock() : branch.elseBlock())
        copies.map(branch.getResults(), copy(*arm, builder, copies));
      continue;
    }
    Operation *clone = builder.clone(op, copies);
    SmallVector<Value> folded;
    if (isa<arith::ArithDialect>(op.getDialect()) && succeeded(builder.tryFold(clone, folded)) && !folded.empty()) {
      copies.map(op.getResults(), folded);
      clone->erase();
    }
  }
  return llvm::map_to_vector(block.getTerminator()->getOperands(),
                             [&](Value value) { return copies.lookupOrDefault(value); });
}

void unroll(scf::ForOp loop, ArrayRef<int64_t> trips) {
  OpBuilder builder(loop);
  SmallVector<Value> carried = loop.getInitArgs();
  for (int64_t trip : trips) {
    IRMapping copies;
    Value variable = loop.getInductionVar();
    copies.map(variable, builder.create<arith::ConstantOp>(unnamed(loop.getLoc()),
                                                           builder.getIntegerAttr(variable.getType(), trip)));
    copies.map(loop.getRegionIterArgs(), carried);
    carried = copy(*loop.getBody(), builder, copies);
  }
  loop.replaceAllUsesWith(carried);
  loop.erase();
}

struct UnrollShortLoops : sluice::impl::UnrollShortLoopsBase<UnrollShortLoops> {
  void runOnOperation() override {
    // All are chosen first, so that a nest does not unroll level by level.
    SmallVector<scf::ForOp> chosen;
    getOperation().walk([&](scf::ForOp loop) {
      if (listTrips(loop) && gains(loop))
        chosen.push_back(loop);
    });
    for (scf::ForOp loop : chosen) {
      emitRemark(loop.getLoc(), "unrolled, so that its pipes need not run dry at the loop's ends");
      unroll(loop, *listTrips(loop));
    }
  }
};

} // namespace
