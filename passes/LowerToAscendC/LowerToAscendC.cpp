#include "dialects/AscendC/Ops.h"
#include "dialects/Source/Names.h"
#include "passes/Emit/FitOps.h"
#include "passes/Emit/Prepare.h"
#include "passes/LowerToAscendC/Expander.h"
#include "passes/LowerToAscendC/Pass.h"
#include "passes/Utils/Simplify.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace sluice {
#define GEN_PASS_DEF_LOWERTOASCENDC
#include "passes/LowerToAscendC/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;
using namespace sluice::ascendc;

namespace {

/// An access to one element, whose number counts along the tile's memory.
void expandElementAccess(Expander &builder, pto::TileOp op) {
  OperandRange inputs = op.getInputs();
  Grid grid = builder.getGrid(op.getDst() ? op.getDst() : inputs[0]);
  Int offset = grid.offset + builder.read(inputs[op.getDst() ? 0 : 1]);
  if (op.getDst()) {
    builder.call("set_value", {grid.tensor, offset, inputs[1]});
    return;
  }
  Value result = op->getResult(0);
  result.replaceAllUsesWith(
      builder.OpBuilder::create<GetValueOp>(op.getLoc(), result.getType(), grid.tensor, builder.materialize(offset)));
}

void expand(Expander &builder, pto::TileOp op) {
  using enum pto::Family;
  if (op.getFamily() == GetElement || op.getFamily() == SetElement)
    expandElementAccess(builder, op);
  else if (op.getFamily() == Load || op.getFamily() == Store)
    expandTransfer(builder, op);
  else if (op.getCore() == Core::Cube || typeOf(op.getDst()).getMemory() == Memory::Mat)
    expandCubeOp(builder, op);
  else if (!expandByElements(builder, op))
    expandVectorOp(builder, op);
}

/// The expansions need to see where each tile and view comes from.
LogicalResult checkLowered(Operation *op) {
  auto tile = dyn_cast<pto::AllocTileOp>(op);
  bool isKnown = tile || isa<pto::SubviewOp, pto::ReshapeOp, pto::MakeTensorViewOp, pto::PartitionViewOp>(op);
  if (tile && !tile.getAddr())
    return op->emitError() << describe(tile) << " has no address; only a lowered kernel can become Ascend C";
  if (!isKnown && !isa<scf::SCFDialect, arith::ArithDialect>(op->getDialect()) &&
      llvm::any_of(op->getResultTypes(),
                   llvm::IsaPred<pto::TileType, pto::TensorViewType, pto::PartitionViewType, pto::SlotPipeType>))
    return op->emitOpError("has no lowering to Ascend C");
  return success();
}

/// The guard against empty extents may be one that the op already had.
void inlineIfImplied(scf::IfOp inner) {
  auto outer = dyn_cast<scf::IfOp>(inner->getParentOp());
  if (!outer || outer.getCondition() != inner.getCondition() || inner->getBlock() != outer.thenBlock() ||
      inner.getNumResults())
    return;
  inner.thenYield().erase();
  inner->getBlock()->getOperations().splice(inner->getIterator(), inner.thenBlock()->getOperations());
  inner.erase();
}

struct LowerToAscendC : sluice::impl::LowerToAscendCBase<LowerToAscendC> {
  void runOnOperation() override {
    func::FuncOp entry = pto::getEntry(getOperation());
    if (!entry)
      return;
    if (entry.walk([](Operation *op) -> WalkResult { return checkLowered(op); }).wasInterrupted() ||
        failed(flattenHandles(entry)))
      return signalPassFailure();
    entry.walk(skipOuterWindow);
    SmallVector<pto::TileOp> ops;
    // Ascend C reads and writes single elements of GM through pointers, as pto-isa does.
    entry.walk([&](pto::TileOp op) {
      if (op.getCore())
        ops.push_back(op);
    });
    if (failed(checkTransfers(entry, ops)))
      return signalPassFailure();
    Expander builder(entry);
    entry.walk([&](pto::SubviewOp window) { stateValidExtents(window); });
    for (pto::TileOp op : SmallVector<pto::TileOp>(ops))
      if (pto::TileOp fill = guardEmptyReduction(op, builder.bounds))
        ops.push_back(fill);
    for (pto::TileOp op : ops) {
      builder.setInsertionPoint(op);
      builder.setLoc(unnamed(op.getLoc()));
      expand(builder, op);
      if (builder.refusal) {
        op.emitOpError("has no lowering to Ascend C") << (builder.refusal->empty() ? "" : ": ") << *builder.refusal;
        return signalPassFailure();
      }
      op->erase();
    }
    simplify(entry);
    entry.walk(inlineIfImplied);
  }
};

} // namespace
