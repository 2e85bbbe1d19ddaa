#include "passes/EmitPto/Operands.h"

#include "dialects/PTO/TileOps.h"
#include "dialects/PTO/TileRules.h"
#include "dialects/PTO/TileTypeBuilder.h"
#include "passes/Emit/Windows.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;

namespace {

/// The element type that the op reads or writes, and the one that ptoas wants in its place. That has the same bits.
std::pair<Type, Type> getElementTypes(TileOp op, PtoasVersion version) {
  if (op.getFamily() == Family::GetElement)
    return {getElementType(op.getInputs().front().getType()), op->getResult(0).getType()};
  Type element = getElementType(op.getDst().getType());
  if (op.getFamily() == Family::Fill || op.getFamily() == Family::SetElement)
    return {element, op.getInputs().back().getType()};
  if (op.getFamily() == Family::Iota)
    return {element, op.getInputs().front().getType()};
  bool lacksBf16 =
      op.getFamily() == Family::Gather || (op.getFamily() == Family::Select && version == PtoasVersion::V027);
  return {element, lacksBf16 && element.isBF16() ? IntegerType::get(op.getContext(), 16) : element};
}

bool convertsBetweenShapes(TileOp op) {
  if (op.getFamily() != Family::Convert)
    return false;
  TileType from = typeOf(op.getInputs().front()), to = typeOf(op.getDst());
  return from.getRows() != to.getRows() || from.getCols() != to.getCols();
}

/// Replaces a tile by one on the same bytes, with elements of type `element` and the valid extents of `extentsFrom`.
Operation *redeclare(OpOperand &operand, Type element, Value extentsFrom) {
  OpBuilder builder(operand.getOwner());
  Value tile = operand.get();
  TileType type = typeOf(tile), like = typeOf(extentsFrom);
  type = TileTypeBuilder(type).setElementType(element).setValidLike(like).get();
  auto [rows, cols] = getValidExtents(extentsFrom);
  Operation *alias =
      hasAddress(tile)
          ? builder
                .create<AllocTileOp>(tile.getLoc(), type, buildAddress(builder, operand.getOwner()->getLoc(), tile),
                                     dyn_cast<Value>(rows), dyn_cast<Value>(cols))
                .getOperation()
          : builder.create<ReshapeOp>(tile.getLoc(), type, tile);
  operand.set(alias->getResult(0));
  return alias;
}

/// ptoas wants one shape for some pairs of tiles. Of a shape, pto-isa uses only the pitch, so the rows can be restated.
void matchRows(OpOperand &operand, Value like) {
  auto tile = operand.get().getDefiningOp<AllocTileOp>();
  TileType type = typeOf(operand.get()), wanted = typeOf(like);
  if (!tile || type.getCols() != wanted.getCols() || type.getRows() == wanted.getRows())
    return;
  Value alias = OpBuilder(operand.getOwner()).clone(*tile)->getResult(0);
  alias.setType(TileTypeBuilder(type).setShape(wanted.getRows(), type.getCols()).get());
  operand.set(alias);
}

/// What 0.27 lacks of `op`, or nothing.
StringRef findGapInOld(TileOp op) {
  Type element = op.getDst() ? getElementType(op.getDst().getType()) : Type();
  if (convertsBetweenShapes(op))
    return "between tiles of different shapes";
  if (isa<TMaxSOp, TMinSOp>(*op) && element.isInteger())
    return "on integers";
  if (op.getFamily() == Family::Fill && element.isBF16())
    return "on bf16";
  if (op.getFamily() == Family::Extract && typeOf(op.getDst()).getMemory() == Memory::Vec)
    return "into a vec tile";
  if (op.getFamily() == Family::Store && op.getInputs().back().getType().isInteger() && element.isUnsignedInteger())
    return "that scales into ui8";
  if (isa<TRowExpandAddOp>(*op) && op.getScratch())
    return "with a scratch tile";
  return {};
}

} // namespace

bool sluice::needsOtherTiles(Operation *op, PtoasVersion version) {
  auto tileOp = dyn_cast<TileOp>(op);
  if (!tileOp)
    return false;
  auto [element, wanted] = getElementTypes(tileOp, version);
  return element != wanted || convertsBetweenShapes(tileOp);
}

LogicalResult sluice::respellOperands(TileOp op, PtoasVersion version) {
  if (StringRef gap = version == PtoasVersion::V027 ? findGapInOld(op) : ""; !gap.empty())
    return op.emitOpError() << gap << " is not in ptoas 0.27; emit for 0.60";
  auto [element, wanted] = getElementTypes(op, version);
  if (op.getFamily() == Family::Fill && element.isInteger(8) && !getTarget(op).hasVectorRegisters)
    return op.emitOpError(
        "on 8-bit elements is not in ptoas for a3; fill a 16-bit alias from pto.treshape, or emit C++");
  if (element != wanted && isa<LoadScalarOp, StoreScalarOp>(*op))
    return op.emitOpError() << "needs, for ptoas, a pointer to its scalar's type, " << wanted << ", not to " << element;

  for (OpOperand &operand : op->getOpOperands())
    if (auto tile = dyn_cast<TileType>(operand.get().getType());
        tile && element != wanted && tile.getElementType() == element)
      redeclare(operand, wanted, operand.get());
  if (convertsBetweenShapes(op)) {
    auto *placed = llvm::find_if(op->getOpOperands(), [&](OpOperand &operand) {
      return &operand != op.getScratch() && !operand.get().getDefiningOp<SubviewOp>() && hasAddress(operand.get());
    });
    if (placed == op->getOpOperands().end())
      return op.emitOpError("needs, for ptoas, one shape for two popped tiles");
    redeclare(*placed, typeOf(placed->get()).getElementType(), placed->get())
        ->setAttr(viewSemanticsAttrName, StringAttr::get(op.getContext(), "subview"));
  }
  if (op.getFamily() == Family::ColBinary)
    matchRows(op->getOpOperand(0), op.getDst());
  if (op.getFamily() == Family::Quantize && version != PtoasVersion::V027 && op.getScratch())
    matchRows(op->getOpOperand(0), op.getScratch()->get());
  if (version == PtoasVersion::V027 && isa<TRowMinOp>(*op)) {
    TileType source = typeOf(op.getInputs().front()), scratch = typeOf(op.getScratch()->get());
    if (scratch.getRows() < source.getRows() || scratch.getCols() < source.getCols())
      return op.emitOpError("needs, for ptoas 0.27, a scratch tile as large as its input; leave it out");
    redeclare(*op.getScratch(), element, op.getInputs().front());
  }
  return success();
}
