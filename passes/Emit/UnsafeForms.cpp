#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/TileOps.h"
#include "dialects/PTO/TileRules.h"
#include "passes/Emit/Prepare.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;

/// What goes wrong with `op` on A5, or nothing. An extent that is given at run time counts as any.
static StringRef findHazardOnA5(TileOp op) {
  auto typeOf = [](Value value) { return value ? dyn_cast<TileType>(value.getType()) : TileType(); };
  TileType dst = typeOf(op.getDst()), first = typeOf(op->getOperand(0));
  if (!dst)
    return {};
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
  if (name == "tmov" && first.getMemory() == Memory::Vec && !first.isBoxed() && !first.isRowMajor())
    return "reads a column-major tile as rows; copy its row alias from pto.treshape";
  if (first && first.getMemory() == Memory::Acc && dst.getMemory() == Memory::Mat && first.getCompact() &&
      !first.isFullyValid())
    return "ignores `compact` in a copy from the accumulator to L1; pass the tile through GM";
  if (op.getFamily() != Family::RowBinary)
    return {};
  unsigned perRow = getPerRowInput(op);
  if (perRow == 0 && (isRagged || cols == 1))
    return "cannot tell the operands apart when one column is valid; put the whole operand first";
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
  auto extents = [](Value tile) {
    return std::pair(cast<TileType>(tile.getType()).getRows(), getStorageType(tile).getCols());
  };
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

LogicalResult sluice::refuseUnsafeForms(const OutlinedKernel &kernel) {
  func::FuncOp entry = kernel.entry;
  bool onA5 = getTarget(entry).ptoIsaPort == PtoIsaPort::A5;
  if (!onA5 && !kernel.kinds.hasAny<TFillPadOp, TDequantOp>())
    return success();
  WalkResult result = entry.walk([&](TileOp op) -> WalkResult {
    if (StringRef need = findStaticAssert(op, onA5); !need.empty())
      return op.emitOpError("needs, for pto-isa, ") << need;
    StringRef hazard = onA5 ? findHazardOnA5(op) : "";
    return hazard.empty() ? success() : op.emitOpError("is not safe on A5, where pto-isa ") << hazard;
  });
  return failure(result.wasInterrupted());
}
