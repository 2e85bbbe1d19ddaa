// The forms that pto-isa gets wrong. An extent that is given at run time counts as any, and its `?` is negative.

#include "dialects/PTO/TileOps.h"
#include "dialects/PTO/TileRules.h"
#include "passes/Emit/FitOps.h"
#include "passes/Emit/Windows.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;

/// What goes wrong with `op` in both ports, or nothing.
static StringRef findHazard(TileOp op, PtoIsaPort port) {
  TileType dst = typeOf(op.getDst()), first = dyn_cast<TileType>(op->getOperand(0).getType());
  if (first && first.getMemory() == Memory::Acc && dst.getMemory() == Memory::Mat && first.getCompact() &&
      first.getCols() > fractalLines && first.getValidRows() <= first.getRows() - fractalLines)
    return "ignores `compact` in a copy from the accumulator to L1; pass the tile through GM";
  if (op.getFamily() == Family::RowBinary && (port == PtoIsaPort::A5 || op.getScratch()) && getPerRowInput(op) == 0 &&
      dst.getValidCols() <= 1)
    return "cannot tell the operands apart when one column is valid; put the whole operand first";
  return {};
}

/// Whether the scratch tile of a row reduction or a conversion is too small for the A2/A3 port, at any valid extents.
static bool lacksScratchSpace(TileOp op) {
  TileType source = typeOf(op.getInputs().front()), scratch = typeOf(op.getScratch()->get());
  auto [rows, cols] = getMostValid(source);
  int64_t lanes = repeatBytes / source.getElementBytes(), repeats = cols / lanes;
  if (op.getFamily() == Family::Convert) {
    // From f32, the whole repeats of a row pass through it, and then the rest of all the rows at the source's pitch.
    bool hasRest = ShapedType::isDynamic(source.getValidCols()) || cols % lanes;
    int64_t rest = hasRest ? (rows - 1) * getPitch(op.getInputs().front()) + std::min(cols, lanes) : 0;
    int64_t words = source.getElementType().isF32() ? std::max(repeats * lanes, rest) : std::min<int64_t>(cols, 64);
    return needsScratch(op) && scratch.getBytes() < words * 4;
  }
  if (source.getElementType().isInteger() || cols <= lanes)
    return false;
  // Four shapes of f32 have code of their own, which takes an element for each block.
  if (source.getElementType().isF32() && source.isFullyValid() && rows * cols == 8192 && rows >= 8 && rows <= 64 &&
      getPitch(op.getInputs().front()) == cols && !typeOf(op.getDst()).isRowMajor())
    return scratch.getRows() * scratch.getCols() < rows * cols / 8;
  int64_t width = lanes * (isa<TRowSumOp>(*op) ? std::max<int64_t>(repeats / 2, 1) : 1);
  return scratch.getRows() < rows || scratch.getCols() < width;
}

/// What goes wrong with `op` on A2/A3, or nothing.
static StringRef findHazardOnA3(TileOp op) {
  TileType dst = typeOf(op.getDst()), first = dyn_cast<TileType>(op->getOperand(0).getType());
  int64_t perBlock = blockBytes / dst.getElementBytes();
  if ((op.getFamily() == Family::RowReduce || op.getFamily() == Family::Convert) && op.getScratch() &&
      lacksScratchSpace(op))
    return "would write past this scratch tile; leave it out to have one supplied";
  if (op.getFamily() == Family::FillPad && dst.getElementBytes() > 1 && getMostValid(first)[0] > 2 * UINT8_MAX &&
      (ShapedType::isDynamic(first.getValidCols()) || first.getValidCols() % perBlock))
    return "pads the last block of only 510 rows; pad the tile in parts";
  if (dst.getMemory() == Memory::Left && dst.getElementType().isF32() && linesAreColumns(first) && dst.getCompact() &&
      getMostValid(dst)[0] > fractalLines &&
      (ShapedType::isDynamic(dst.getValidCols()) || llvm::divideCeilSigned(dst.getValidCols(), perBlock) % 2))
    return "pads transposed f32 to a multiple of 16 columns, and the matmul does not; give the left tile a fixed "
           "multiple of 16 valid columns, or emit Ascend C";
  return {};
}

/// What goes wrong with `op` on A5, or nothing.
static StringRef findHazardOnA5(TileOp op) {
  TileType dst = typeOf(op.getDst()), first = dyn_cast<TileType>(op->getOperand(0).getType());
  StringRef name = op->getName().stripDialect();
  int64_t lanes = repeatBytes / dst.getElementBytes(), cols = dst.getValidCols();
  bool isRagged = ShapedType::isDynamic(cols);

  if (name == "tdivs" && dst.getElementType().isInteger())
    return "divides integers on the scalar pipe, and later ops do not wait for it; convert to f32";
  if (name == "tconcat" && dst.getElementBytes() == 1)
    return "counts the elements of 8-bit tiles in 8 bits; use a wider type";
  if (name == "ttri" && getStorageType(op.getDst()).getCols() % lanes)
    return "writes whole repeats of each row; make the rows a multiple of 256 bytes";
  if (name == "tdequant" && (isRagged ? dst.getCols() > lanes : cols > lanes && cols % lanes))
    return "uses one mask for all of a row; give it at most 64 columns, or a fixed multiple of 64";
  if (name == "tfillpad" && dst.getMemory() == Memory::Vec && dst.getValidRows() < first.getValidRows())
    return "needs at least as many valid rows in the result as in the source";
  if (op.getFamily() != Family::RowBinary)
    return {};
  unsigned perRow = getPerRowInput(op);
  int64_t pitch = getStorageType(op.getDst()).getCols();
  if (cols == pitch && cols < lanes && dst.getRows() > 1 &&
      getStorageType(op.getInputs()[1 - perRow]).getCols() != pitch)
    return "reads rows of under 256 bytes at the result's pitch; copy the window to a tile of its own first";
  return {};
}

/// What pto-isa's templates would demand of `op`, in terms that the author can act on, or nothing.
static StringRef findStaticAssert(TileOp op, bool onA5) {
  if (op.getFamily() == Family::Dequantize &&
      getStorageType(op.getInputs()[1]).getCols() != getStorageType(op.getInputs()[2]).getCols())
    return "a scale and an offset of one pitch; copy the window to a tile of its own first";
  if (op.getFamily() != Family::FillPad && op.getFamily() != Family::Transpose)
    return {};
  // A window's C++ type is as wide as the tile that it is cut from.
  auto extents = [](Value tile) { return std::pair(typeOf(tile).getRows(), getStorageType(tile).getCols()); };
  auto source = extents(op.getInputs().front()), dst = extents(op.getDst());
  if (op.getFamily() == Family::FillPad)
    return source.first > 1 && source.second != dst.second
               ? "a source whose rows are adjacent in memory; copy the window to a tile of its own first"
               : "";
  auto [rows, pitch] = source.first < source.second ? dst : source;
  if (onA5 && getStorageType(op.getDst()).getElementBytes() < 4 && rows * pitch > UINT16_MAX + 1)
    return "tiles of at most 65536 elements of 8 or 16 bits on A5; transpose it in parts";
  return {};
}

LogicalResult sluice::refuseUnsafeForm(TileOp op, PtoIsaPort port) {
  if (!op.getDst() || !isa<TileType>(op.getDst().getType()))
    return success();
  bool onA5 = port == PtoIsaPort::A5;
  if (StringRef need = findStaticAssert(op, onA5); !need.empty())
    return op.emitOpError("needs, for pto-isa, ") << need;
  StringRef hazard = findHazard(op, port);
  if (hazard.empty())
    hazard = onA5 ? findHazardOnA5(op) : findHazardOnA3(op);
  if (hazard.empty())
    return success();
  return op.emitOpError() << "is not safe on " << (onA5 ? "A5" : "A2/A3") << ", where pto-isa " << hazard;
}
