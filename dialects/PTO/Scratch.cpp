// The scratch space that pto-isa's code for an op uses on A2/A3.

#include "dialects/PTO/TileOps.h"
#include "dialects/PTO/TileRules.h"
#include "dialects/PTO/TileTypeBuilder.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;

static TileType inputType(TileOp op, unsigned index) { return cast<TileType>(op.getInputs()[index].getType()); }

unsigned pto::getPerRowInput(TileOp op) {
  TileType first = inputType(op, 0), second = inputType(op, 1);
  return second.isRowMajor() && (!first.isRowMajor() || first.getCols() < second.getCols()) ? 0 : 1;
}

bool pto::usesHiddenScratch(TileOp op) {
  return op.getFamily() == Family::RowBinary && !op.getScratch() && !inputType(op, getPerRowInput(op)).isRowMajor();
}

bool pto::needsScratch(TileOp op) {
  if (auto sum = dyn_cast<TColSumOp>(*op))
    return sum.getIsBinary();
  if (auto convert = dyn_cast<TCvtOp>(*op)) {
    Type from = inputType(op, 0).getElementType(), to = getElementType(op.getDst().getType());
    bool narrowsInSteps = from.isF32() ? isOneOf(to, "i16") : from.isF16() && isOneOf(to, "i16, i8");
    return narrowsInSteps && convert.getSatMode() == SaturationMode::OFF;
  }
  using enum Family;
  return op.getInputKinds().contains('W') &&
         llvm::is_contained({RowReduce, Select, Gather, Transpose, Quantize}, op.getFamily());
}

TileType pto::getScratchType(TileOp op) {
  Builder builder(op.getContext());
  auto dst = cast<TileType>(op.getDst().getType());
  auto tileOf = [&](Type element, int64_t rows, int64_t cols, int64_t validRows, int64_t validCols) {
    return TileTypeBuilder(element, rows, cols).setValid(validRows, validCols).get();
  };
  auto bytesOf = [&](Type element, int64_t bytes) {
    int64_t cols = llvm::alignTo(std::max<int64_t>(bytes, 1), blockBytes) * 8 / element.getIntOrFloatBitWidth();
    return tileOf(element, 1, cols, 1, cols);
  };
  if (op.getFamily() == Family::Iota)
    return bytesOf(builder.getF32Type(), dst.getElementBytes() == 4 ? 768 : 1792);

  TileType source = inputType(op, op.getFamily() == Family::Gather), storage = getStorageType(op.getInputs()[0]);
  Type element = source.getElementType();
  int64_t rows = source.getRows(), cols = llvm::alignTo(source.getCols(), blockBytes / source.getElementBytes());
  // Each row's value is spread over a block, in groups of 8 rows. From 256 valid rows on, 240 are taken at a time.
  int64_t lines = getMostValid(dst)[0];
  if (lines >= 256)
    lines = ShapedType::isDynamic(dst.getValidRows()) ? 255 : 240;
  int64_t broadcastBytes = llvm::alignTo(lines, 8) * blockBytes;
  switch (op.getFamily()) {
  case Family::Unary:
    return bytesOf(element, blockBytes);
  case Family::Select:
    return bytesOf(builder.getI32Type(), 2 * blockBytes);
  case Family::RowBinary:
    return bytesOf(element, broadcastBytes);
  case Family::Convert:
    // From f32, the values pass through i32 at the source's pitch. From f16 they do so 64 at a time.
    return bytesOf(builder.getI8Type(), element.isF32() ? ((rows - 1) * storage.getCols() + cols) * 4 : repeatBytes);
  case Family::ColReduce:
    rows = (rows + 1) / 2;
    break;
  case Family::Transpose:
    rows = llvm::alignTo(rows, source.getElementBytes() == 1 ? 32 : 16);
    break;
  case Family::Gather:
    return tileOf(element, rows, std::max(cols, dst.getCols()), source.getValidRows(), source.getValidCols());
  case Family::Quantize:
    // It holds the spread scales, and then the values as i32.
    rows = std::max<int64_t>(rows, llvm::divideCeil(broadcastBytes, cols * source.getElementBytes()));
    return tileOf(element, rows, cols, source.getValidRows(), source.getValidCols());
  default:
    break;
  }
  return tileOf(element, rows, cols, rows, cols);
}
