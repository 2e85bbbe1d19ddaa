#include "passes/Utils/Scratch.h"

#include "dialects/PTO/TileTypeBuilder.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;

Value sluice::declareScratch(IndexBuilder &builder, Type element, int64_t rows, int64_t cols, int64_t validRows,
                             int64_t validCols) {
  int64_t pitch = llvm::alignTo(cols, blockBytes * 8 / element.getIntOrFloatBitWidth());
  auto type = TileTypeBuilder(element, rows, pitch)
                  .setValid(ShapedType::isDynamic(validRows) ? rows : validRows,
                            ShapedType::isDynamic(validCols) ? cols : validCols)
                  .get();
  return IndexBuilder::call(builder.create<AllocTileOp>(type, Value(), Value(), Value()), "scratch");
}

TCvtOp sluice::convertToScratch(IndexBuilder &builder, Value source, Type element) {
  auto type = cast<TileType>(source.getType());
  return builder.create<TCvtOp>(source, declareScratch(builder, element, type.getRows(), type.getCols(),
                                                       type.getValidRows(), type.getValidCols()));
}

void sluice::convertThroughF32(TCvtOp op) {
  Value source = op.getInputs().front();
  if (!isOneOf(getElementType(source.getType()), "i32") || !getElementType(op.getDst().getType()).isF16())
    return;
  IndexBuilder builder(op);
  op->setOperand(0, convertToScratch(builder, source, builder.getF32Type()).getDst());
  // The direct conversion heeds neither option.
  op.removeRmodeAttr();
  op.removeSatModeAttr();
}
