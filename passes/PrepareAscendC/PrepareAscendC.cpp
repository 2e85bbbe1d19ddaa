#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/TileOps.h"
#include "dialects/PTO/TileRules.h"
#include "passes/PrepareAscendC/Pass.h"
#include "passes/Utils/Scratch.h"

#include "llvm/ADT/TypeSwitch.h"

namespace sluice {
#define GEN_PASS_DEF_PREPAREASCENDC
#include "passes/PrepareAscendC/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;

namespace {

TileType typeOf(Value tile) { return cast<TileType>(tile.getType()); }
bool isColumn(Value tile) { return !typeOf(tile).isRowMajor() && typeOf(tile).getCols() == 1; }

/// Combines each row of `tile`, in place, with the first element of that row of `values`.
template <typename RowOp>
void applyPerRow(IndexBuilder &builder, Value tile, Value values) {
  if (TileType type = typeOf(values); !isColumn(values)) {
    int64_t perBlock = blockBytes / type.getElementBytes();
    Value blocks =
        declareScratch(builder, type.getElementType(), type.getRows(), perBlock, type.getValidRows(), perBlock);
    builder.create<TRowExpandOp>(values, blocks);
    values = blocks;
  }
  builder.create<RowOp>(ValueRange{tile, values}, tile);
}

void setScratch(TileOp op, int64_t rows, int64_t cols) {
  IndexBuilder builder(op);
  Value scratch = declareScratch(builder, typeOf(op.getDst()).getElementType(), rows, cols, rows, cols);
  if (OpOperand *old = op.getScratch())
    old->set(scratch);
  else
    op->insertOperands(op.getInputs().size(), scratch);
}

void supplyScratch(TileOp op) {
  Value scratch = op.getScratch() ? op.getScratch()->get() : Value();
  if (op.getFamily() == Family::RowBinary && isColumn(op.getInputs()[getPerRowInput(op)])) {
    // A block for each row, of as many rows as one call can take.
    TileType dst = typeOf(op.getDst());
    int64_t bytes = std::min<int64_t>(llvm::alignTo(dst.getRows(), 8), 240) * blockBytes;
    if (!scratch || scratch.getDefiningOp<SubviewOp>() || typeOf(scratch).getBytes() < bytes)
      setScratch(op, 1, bytes / dst.getElementBytes());
  } else if (op.getFamily() == Family::RowReduce) {
    // A repeat for each row, unless the rows are no wider than that.
    TileType source = typeOf(op.getInputs()[0]);
    int64_t lanes = repeatBytes / source.getElementBytes();
    if (source.getCols() > lanes &&
        (!scratch || typeOf(scratch).getRows() < source.getRows() || typeOf(scratch).getCols() < lanes))
      setScratch(op, source.getRows(), lanes);
  }
}

/// Cast wraps without a scratch tile. But pto-isa's A2/A3 port takes f32 to i16 by way of a saturated i32.
void wrapAsPtoIsaDoes(TCvtOp op) {
  if (!needsScratch(op) || op.getInputs().size() == 1)
    return;
  op->eraseOperand(1);
  Value source = op.getInputs().front();
  if (!typeOf(source).getElementType().isF32() || getTarget(op).ptoIsaPort != PtoIsaPort::A2A3)
    return;
  IndexBuilder builder(op);
  TCvtOp first = convertToScratch(builder, source, builder.getI32Type());
  first.setRmode(op.getRmode());
  op->setOperand(0, first.getDst());
}

/// Builds simpler ops that do the work of `op`, and says whether it did.
bool decompose(TileOp op) {
  IndexBuilder builder(op);
  OperandRange in = op.getInputs();
  Value dst = op.getDst();
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case([&](TDivSOp) {
        TileType type = typeOf(dst);
        if (!isa<FloatType>(in[1].getType()))
          return false;
        Value divisors = declareScratch(builder, type.getElementType(), 1, type.getCols(), 1, type.getValidCols());
        builder.create<TExpandsOp>(in[1], divisors);
        builder.create<TColExpandDivOp>(ValueRange{in[0], divisors}, dst);
        return true;
      })
      .Case([&](TRowExpandOp) {
        Type element = typeOf(dst).getElementType();
        if (!isColumn(in[0]) || !isOneOf(element, TRowExpandMulOp::getInfo().elementTypes) || element.isSignedInteger())
          return false;
        builder.create<TExpandsOp>(ValueRange{builder.create<arith::ConstantOp>(builder.getOneAttr(element))}, dst);
        builder.create<TRowExpandMulOp>(ValueRange{dst, in[0]}, dst);
        return true;
      })
      .Case([&](TCvtOp convert) {
        // From i32 to f16, Cast applies a scale that is kept in a register.
        convertThroughF32(convert);
        wrapAsPtoIsaDoes(convert);
        return false;
      })
      .Case([&](TQuantOp quantize) {
        bool hasOffset = quantize.getQuantType() == QuantType::INT8_ASYM;
        applyPerRow<TRowExpandMulOp>(builder, in[0], in[1]);
        if (hasOffset)
          applyPerRow<TRowExpandAddOp>(builder, in[0], in[2]);
        // Rounding to whole numbers comes first, or the way through f16 would round twice.
        builder.create<TCvtOp>(in[0], in[0]);
        builder.create<TCvtOp>(convertToScratch(builder, in[0], builder.getF16Type()).getDst(), dst)
            .setSatMode(SaturationMode::ON);
        return true;
      })
      .Case([&](TDequantOp) {
        bool isByte = typeOf(in[0]).getElementBytes() == 1;
        builder.create<TCvtOp>(isByte ? convertToScratch(builder, in[0], builder.getF16Type()).getDst() : in[0], dst);
        applyPerRow<TRowExpandSubOp>(builder, dst, in[2]);
        applyPerRow<TRowExpandMulOp>(builder, dst, in[1]);
        return true;
      })
      .Case([&](TCIOp) {
        // Without its scratch tile, the op is the scalar pipe's.
        if (op.getScratch())
          op->eraseOperand(1);
        return false;
      })
      .Default([](Operation *) { return false; });
}

/// On A2/A3, Select keeps the address of its mask in the end of UB.
LogicalResult checkSelections(Operation *section) {
  TSelOp first;
  if (!getTarget(section).hasVectorRegisters)
    section->walk([&](TSelOp op) { first = first ? first : op; });
  if (first && mayUseEndOfUb(section))
    return first.emitOpError(
        "has no lowering to Ascend C: Select overwrites the last 8 KiB of UB, where a hand-placed tile may lie");
  return success();
}

struct PrepareAscendC : sluice::impl::PrepareAscendCBase<PrepareAscendC> {
  void runOnOperation() override {
    for (Operation *section : getSections(getEntry(getOperation())))
      if (failed(checkSelections(section)))
        return signalPassFailure();
    getOperation().walk([](TileOp op) {
      if (decompose(op))
        op->erase();
    });
    getOperation().walk(supplyScratch);
  }
};

} // namespace
