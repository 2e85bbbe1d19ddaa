#include "passes/EmitPto/TileOps.h"

#include "dialects/PTO/TileOps.h"
#include "dialects/PTO/TileRules.h"
#include "dialects/PTO/TileTypeBuilder.h"
#include "dialects/Source/Names.h"
#include "passes/Emit/FitOps.h"
#include "passes/Emit/Windows.h"
#include "passes/EmitPto/Operands.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;

namespace {

/// 0.60 has no `tci` without a scratch tile, so this spells out pto-isa's loop on the scalar pipe.
LogicalResult countInLoop(TCIOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Value start = op.getInputs().front();
  if (!start.getType().isSignlessInteger())
    return op.emitOpError("needs, for ptoas 0.60, a scratch tile");
  Value zero = builder.create<arith::ConstantIndexOp>(0), one = builder.create<arith::ConstantIndexOp>(1);
  auto loop = builder.create<scf::ForOp>(
      zero, getValueOrCreateConstantIndexOp(builder, op.getLoc(), getValidExtents(op.getDst())[1]), one);
  builder.setInsertionPointToStart(loop.getBody());
  Value step = builder.create<arith::IndexCastOp>(start.getType(), loop.getInductionVar());
  Value value = op.getDescending() ? builder.createOrFold<arith::SubIOp>(start, step)
                                   : builder.createOrFold<arith::AddIOp>(start, step);
  builder.create<TSetValOp>(ValueRange{loop.getInductionVar(), value}, op.getDst());
  op.erase();
  return success();
}

/// With a scratch tile, TCI leaves the vector mask set, and ptoas has no op to reset it. A fill does so as it ends.
void resetMaskAfter(TCIOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op->getNextNode());
  Type word = builder.getI32Type();
  Value block =
      builder.create<AllocTileOp>(TileTypeBuilder(word, 1, blockBytes / 4).get(),
                                  buildAddress(builder, op.getLoc(), op.getInputs().back()), Value(), Value());
  builder.create<BarrierOp>(Pipe::V);
  builder.create<TExpandsOp>(ValueRange{builder.create<arith::ConstantOp>(builder.getZeroAttr(word))}, block);
}

/// Where the rows are given at run time, 0.60 wants the most scratch space declared that any row count could use.
void overstateScratch(TileOp op) {
  OpOperand *scratch = op.getScratch();
  if (!scratch || !ShapedType::isDynamic(cast<TileType>(op.getDst().getType()).getValidRows()))
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto type = cast<TileType>(scratch->get().getType());
  int64_t cols = hiddenScratchBytes / type.getElementBytes();
  type = TileTypeBuilder(type.getElementType(), 1, cols).get();
  scratch->set(builder.create<AllocTileOp>(type, buildAddress(builder, op.getLoc(), scratch->get()), Value(), Value()));
}

/// 0.27 has `tci` only without a scratch tile. That runs on another pipe than the events around it are for.
void countOnScalarPipe(TCIOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  op->eraseOperand(1);
  builder.create<BarrierOp>(Pipe::All);
  builder.setInsertionPointAfter(op);
  builder.create<BarrierOp>(Pipe::All);
}

/// 0.27 cannot pass the scratch tile that TQUANT needs, so this takes its steps.
void expandQuantization(TQuantOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  OperandRange inputs = op.getInputs();
  Value source = inputs.front(), scratch = inputs.back();
  auto overlay = [&](Value place, Type element) -> Value {
    auto like = source.getDefiningOp<AllocTileOp>();
    auto type = cast<TileType>(source.getType());
    int64_t cols = llvm::alignTo(type.getCols(), 8 * blockBytes / element.getIntOrFloatBitWidth());
    type = TileTypeBuilder(element, type.getRows(), cols).setValidLike(type).get();
    return builder.create<AllocTileOp>(type, buildAddress(builder, op.getLoc(), place),
                                       like ? like.getValidRows() : nullptr, like ? like.getValidCols() : nullptr);
  };
  auto convert = [&](Value from, Value to) {
    builder.create<BarrierOp>(Pipe::V);
    builder.create<TCvtOp>(from, to, RoundMode::RINT, SaturationMode::ON);
    return to;
  };
  builder.create<TRowExpandMulOp>(ValueRange{source, inputs[1], scratch}, source);
  if (op.getQuantType() == QuantType::INT8_ASYM) {
    builder.create<BarrierOp>(Pipe::V);
    builder.create<TRowExpandAddOp>(ValueRange{source, inputs[2]}, source);
  }
  Value whole = convert(source, overlay(scratch, builder.getI32Type()));
  convert(convert(whole, overlay(source, builder.getF16Type())), op.getDst());
  op.erase();
}

LogicalResult respellForOld(Operation *op) {
  return llvm::TypeSwitch<Operation *, LogicalResult>(op)
      .Case([](TCIOp count) {
        if (count.getInputs().size() == 2)
          countOnScalarPipe(count);
        return success();
      })
      .Case([](TQuantOp quantize) { return expandQuantization(quantize), success(); })
      .Case<CacheInvalidOp, FenceOp>([&](auto) -> LogicalResult {
        if (op->getNumOperands() || isa<FenceOp>(op) || !op->hasAttr(guardsAttrName))
          return op->emitError("needs the scalar cache kept consistent, for which ptoas 0.27 has no op; emit for 0.60");
        emitWarning(op->getLoc(), "ptoas 0.27 has no op that writes the scalar stores back to GM at exit");
        op->erase();
        return success();
      })
      .Default([](Operation *) { return success(); });
}

} // namespace

void sluice::extractByMoves(ModuleOp module, PtoasVersion version) {
  if (getTarget(module).hasDirectPaths)
    return;
  module.walk([&](TExtractOp op) {
    auto type = cast<TileType>(op.getDst().getType());
    std::array<OpFoldResult, 2> valid = getValidExtents(op.getDst());
    bool isLacking = version == PtoasVersion::V027 || !isOneOf(type.getElementType(), "i8, f16, bf16, f32");
    if (isLacking && type.getMemory() == Memory::Vec && valid[0] && valid[1])
      extractByMoving(op);
  });
}

LogicalResult sluice::respellTileOps(func::FuncOp function, PtoasVersion version) {
  WalkResult result = function.walk([&](Operation *op) -> WalkResult {
    if (auto tileOp = dyn_cast<TileOp>(op); tileOp && failed(respellOperands(tileOp, version)))
      return failure();
    // The versions of ptoas differ in their default.
    if (auto convert = dyn_cast<TCvtOp>(op))
      convert.setSatMode(convert.getSatMode());
    if (version == PtoasVersion::V027)
      return respellForOld(op);
    if (auto tileOp = dyn_cast<TileOp>(op); tileOp && tileOp.getFamily() == Family::RowBinary)
      overstateScratch(tileOp);
    auto count = dyn_cast<TCIOp>(op);
    if (count && count.getInputs().size() == 2 && getTarget(op).ptoIsaPort == PtoIsaPort::A2A3)
      resetMaskAfter(count);
    return count && count.getInputs().size() == 1 ? countInLoop(count) : success();
  });
  return failure(result.wasInterrupted());
}
