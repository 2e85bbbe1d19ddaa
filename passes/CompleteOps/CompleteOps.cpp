#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/TileOps.h"
#include "dialects/PTO/TileRules.h"
#include "dialects/PTO/TileTypeBuilder.h"
#include "passes/CompleteOps/Pass.h"
#include "passes/CompleteOps/Rebinding.h"
#include "passes/Utils/OpKinds.h"
#include "passes/Utils/Scratch.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace sluice {
#define GEN_PASS_DEF_COMPLETEOPS
#include "passes/CompleteOps/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;

namespace {

void supplyScratch(TileOp op) {
  IndexBuilder builder(op);
  TileType type = getScratchType(op);
  // Where the scratch tile has run-time extents, pto-isa wants them to be those of the input that it is modelled on.
  auto extent = [&](int axis, int64_t valid, int64_t whole) -> Value {
    if (!ShapedType::isDynamic(valid))
      return {};
    OpFoldResult known = getValidExtents(op.getInputs()[op.getFamily() == Family::Gather])[axis];
    return known ? getValueOrCreateConstantIndexOp(builder, builder.getLoc(), known) : builder.constant(whole);
  };
  Value rows = extent(0, type.getValidRows(), type.getRows()), cols = extent(1, type.getValidCols(), type.getCols());
  Value scratch = builder.create<AllocTileOp>(type, Value(), rows, cols);
  op->insertOperands(op.getInputs().size(), IndexBuilder::withName(scratch, "scratch"));
}

/// Counting on the vector pipe takes arithmetic, which pto-isa lacks for unsigned elements, and arith for all but
/// signless scalars.
bool needsScalarPipe(TCIOp op) {
  return getElementType(op.getDst().getType()).isUnsignedInteger() ||
         (op.getDescending() && !op.getInputs().front().getType().isSignlessInteger());
}

/// On the vector pipe, pto-isa counts down by negating x + j.
void countUpAndNegate(TCIOp op) {
  IndexBuilder builder(op);
  Value start = op.getInputs().front();
  Value minusOne = builder.create<arith::ConstantOp>(builder.getIntegerAttr(start.getType(), -1));
  op->setOperand(0, builder.createOrFold<arith::MulIOp>(start, minusOne));
  op.removeDescendingAttr();
  builder.setInsertionPointAfter(op);
  builder.create<TMulSOp>(ValueRange{op.getDst(), minusOne}, op.getDst());
}

/// pto-isa negates the scalar of a `tsubs` as a float, which holds only 24 bits.
void addNegatedScalar(TSubSOp op) {
  Value scalar = op.getInputs().back();
  std::optional<int64_t> known = getConstantIntValue(scalar);
  if (!scalar.getType().isSignlessInteger(32) || (known && llvm::isInt<25>(*known)))
    return;
  IndexBuilder builder(op);
  Value zero = builder.create<arith::ConstantOp>(builder.getI32IntegerAttr(0));
  builder.create<TAddSOp>(ValueRange{op.getInputs().front(), builder.createOrFold<arith::SubIOp>(zero, scalar)},
                          op.getDst());
  op.erase();
}

/// Between tiles with one pad value, pto-isa trusts the source's last block of each row to be padded already.
void forgetPadding(TFillPadOp op) {
  IndexBuilder builder(op);
  Value source = op.getInputs().front(), zero = builder.constant(0);
  auto type = cast<TileType>(source.getType());
  type = TileTypeBuilder(type).setPad(0).get();
  op->setOperand(0, builder.create<SubviewOp>(type, source, zero, zero,
                                              ArrayRef<int64_t>{type.getRows(), type.getCols()}, ValueRange()));
}

void complete(TileOp op, bool endOfUbIsTaken) {
  if (auto subtract = dyn_cast<TSubSOp>(*op))
    return addNegatedScalar(subtract);
  if (!op.getScratch() && (needsScratch(op) || (endOfUbIsTaken && usesHiddenScratch(op))))
    supplyScratch(op);
  if (auto count = dyn_cast<TCIOp>(*op); count && op.getScratch()) {
    if (needsScalarPipe(count))
      op->eraseOperand(op.getScratch()->getOperandNumber());
    else if (count.getDescending())
      countUpAndNegate(count);
  }
  // The A5 port has no conversion from i32 to f16.
  if (auto convert = dyn_cast<TCvtOp>(*op); convert && getTarget(op).ptoIsaPort == PtoIsaPort::A5)
    convertThroughF32(convert);
  auto padOf = [](Value tile) { return cast<TileType>(tile.getType()).getPad(); };
  if (auto fill = dyn_cast<TFillPadOp>(*op); fill && padOf(op.getInputs().front()) == padOf(op.getDst()))
    forgetPadding(fill);
  // ptoas takes these with the whole operand first only.
  if (isa<TRowExpandAddOp, TRowExpandMulOp, TRowExpandMaxOp, TRowExpandMinOp>(*op) && getPerRowInput(op) == 0)
    op->setOperands(0, 2, SmallVector<Value, 2>{op->getOperand(1), op->getOperand(0)});
}

struct CompleteOps : sluice::impl::CompleteOpsBase<CompleteOps> {
  void runOnOperation() override {
    OpKinds kinds;
    WalkResult calls = getOperation().walk([&](Operation *op) -> WalkResult {
      kinds.add(op);
      if (op->getName().getDialectNamespace() != "ascendc")
        return success();
      return op->emitOpError("is lowered already; run it --as-written, or print it with sluice-translate");
    });
    if (calls.wasInterrupted())
      return signalPassFailure();
    for (Operation *section : getSections(getEntry(getOperation()))) {
      if (kinds.hasAny<AssignOp, SetValidShapeOp>() && failed(resolveRebindings(section)))
        return signalPassFailure();
      std::optional<bool> endOfUbIsTaken;
      section->walk([&](TileOp op) {
        if (!endOfUbIsTaken && usesHiddenScratch(op))
          endOfUbIsTaken = mayUseEndOfUb(section);
        complete(op, endOfUbIsTaken.value_or(false));
      });
    }
  }
};

} // namespace
