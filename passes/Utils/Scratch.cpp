#include "passes/Utils/Scratch.h"

#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/TileTypeBuilder.h"
#include "passes/Analysis/Bounds.h"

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
  return IndexBuilder::withName(builder.create<AllocTileOp>(type, Value(), Value(), Value()), "scratch");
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

bool sluice::mayUseEndOfUb(Operation *section) {
  Bounds bounds;
  int64_t end = getTarget(section).memory(Memory::Vec).bytes - hiddenScratchBytes;
  WalkResult result = section->walk([&](AllocTileOp tile) {
    if (!tile.getAddr() || tile.getType().getMemory() != Memory::Vec)
      return WalkResult::advance();
    // An address about which nothing is known leaves no room for a scratch tile either.
    int64_t last = bounds.of(tile.getAddr()).most;
    bool reaches = last > end - tile.getType().getBytes() && last < end + hiddenScratchBytes;
    return reaches ? WalkResult::interrupt() : WalkResult::advance();
  });
  return result.wasInterrupted();
}
