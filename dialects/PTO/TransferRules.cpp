// How tiles lie in memory, and which copies between memories exist.

#include "dialects/PTO/TileRules.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;

namespace {

/// The elements that pto-isa can put in fractals in UB, and copy from there to L1.
constexpr StringLiteral fractalsInUb = "i8, i32, f16, bf16, f32";

bool hasLayout(TileType tile, BlockLayout blocks, FractalLayout fractals, int64_t bytes = fractalBytes) {
  return tile.getBlockLayout() == blocks && tile.getFractalLayout() == fractals && tile.getFractalBytes() == bytes;
}

bool isNZ(TileType tile) { return hasLayout(tile, BlockLayout::ColMajor, FractalLayout::RowMajor); }
bool isZN(TileType tile) { return hasLayout(tile, BlockLayout::RowMajor, FractalLayout::ColMajor); }

/// What a load from, or a store to, a view has to agree on with its tile.
LogicalResult verifyViewFits(ErrorFn error, PartitionViewType view, std::optional<Layout> layout, TileType tile) {
  struct Axis {
    StringLiteral name;
    int64_t view, valid, extent;
  };
  for (Axis axis : {Axis{"rows", view.getRows(), tile.getValidRows(), tile.getRows()},
                    Axis{"columns", view.getCols(), tile.getValidCols(), tile.getCols()}}) {
    bool dynamicValid = ShapedType::isDynamic(axis.valid);
    if (!ShapedType::isDynamic(axis.view) && (dynamicValid ? axis.view > axis.extent : axis.view != axis.valid))
      return error() << "has a view of " << axis.view << " " << axis.name << " for a tile with "
                     << (dynamicValid ? axis.extent : axis.valid) << (dynamicValid ? " " : " valid ") << axis.name;
  }
  bool byColumns = linesAreColumns(tile);
  bool isVector = !tile.isBoxed() && (tile.getRows() == 1 || tile.getCols() == 1);
  if (layout && byColumns != (layout == Layout::DN) && !isVector)
    return error() << "cannot transpose: " << tile << " needs a view whose " << (byColumns ? "columns" : "rows")
                   << " are contiguous (layout " << (byColumns ? "dn" : "nd") << ")"
                   << (tile.getMemory() != Memory::Mat || !tile.isBoxed() ? ""
                       : byColumns ? "; for this view, give the tile blayout=col_major, slayout=row_major"
                                   : "; for this view, give the tile blayout=row_major, slayout=col_major");
  int64_t lines = byColumns ? tile.getCols() : tile.getRows();
  int64_t maxLines = tile.getMemory() == Memory::Vec ? 4095 : tile.getMemory() == Memory::Acc ? 8192 : 16384;
  if (lines > maxLines)
    return error() << "moves at most " << maxLines << (byColumns ? " columns" : " rows") << ", not " << lines;
  return success();
}

LogicalResult verifySameElements(ErrorFn error, Type from, Type to) {
  if (from != to)
    return error() << "cannot convert " << from << " to " << to;
  return success();
}

/// The fixpipe can narrow f32 on its way out of the accumulator.
LogicalResult verifyAccumulatorExit(ErrorFn error, Type from, Type to, StringRef floatTargets) {
  if (from.isF32() ? !isOneOf(to, floatTargets) : from != to)
    return error() << "cannot convert " << from << " to " << to << " on leaving the accumulator";
  return success();
}

} // namespace

LogicalResult pto::verifyStorage(ErrorFn error, TileType tile) {
  auto require = [&](bool holds, StringRef layout) -> LogicalResult {
    return holds ? success() : error() << "needs " << layout << " for a tile in " << spelling(tile.getMemory());
  };
  LogicalResult layout = success();
  switch (tile.getMemory()) {
  case Memory::Left:
    layout = require(hasLayout(tile, tile.getBlockLayout(), FractalLayout::RowMajor), "slayout=row_major");
    break;
  case Memory::Right:
    layout = require(isZN(tile), "blayout=row_major, slayout=col_major");
    break;
  case Memory::Acc:
    layout = require(hasLayout(tile, BlockLayout::ColMajor, FractalLayout::RowMajor, 1024) &&
                         isOneOf(tile.getElementType(), "f32, i32"),
                     "f32 or i32 with blayout=col_major, slayout=row_major, fractal=1024");
    break;
  case Memory::Bias:
  case Memory::Scaling:
    layout = require(tile.getRows() == 1 && tile.isRowMajor() && !tile.isBoxed(), "one row and no fractals");
    break;
  default:
    layout = require(!tile.isBoxed() || isNZ(tile) || isZN(tile),
                     "no fractals, or blayout and slayout that differ and fractal=512");
  }
  if (failed(layout))
    return failure();

  if (tile.isBoxed()) {
    auto [height, width] = tile.getFractalShape();
    if (tile.getRows() % height || tile.getCols() % width)
      return error() << "needs whole fractals of " << height << "x" << width << ", but the tile is " << tile.getRows()
                     << "x" << tile.getCols() << "; round it up and give the real extents as valid=RxC";
    return success();
  }
  int64_t line = tile.isRowMajor() ? tile.getCols() : tile.getRows();
  int64_t unit = blockBytes / tile.getElementBytes();
  if (line == 1 && tile.isRowMajor() && tile.getRows() > 1 && tile.getMemory() == Memory::Vec)
    return error() << "needs blayout=col_major for a tile of one column, and rows that are a multiple of " << unit;
  if (line % unit)
    return error() << "needs each " << (tile.isRowMajor() ? "row" : "column") << " of the tile to fill whole "
                   << blockBytes << "-byte blocks, but it has " << line << " elements of " << tile.getElementType()
                   << "; round it up to " << llvm::alignTo(line, unit) << " and give the real extents as valid=RxC";
  return success();
}

LogicalResult pto::verifyLoad(ErrorFn error, PartitionViewType view, std::optional<Layout> layout, TileType tile) {
  if (tile.getMemory() != Memory::Vec && tile.getMemory() != Memory::Mat)
    return error() << "loads into vec or mat, not " << spelling(tile.getMemory());
  if (tile.getMemory() == Memory::Vec && tile.isBoxed())
    return error() << "cannot load a vec tile that has fractals";
  if (failed(verifySameElements(error, view.getElementType(), tile.getElementType())))
    return failure();
  return verifyViewFits(error, view, layout, tile);
}

LogicalResult pto::verifyStore(ErrorFn error, TileType tile, PartitionViewType view, std::optional<Layout> layout) {
  bool fromAccumulator = tile.getMemory() == Memory::Acc;
  if (!fromAccumulator && tile.getMemory() != Memory::Vec)
    return error() << "stores from vec or acc, not " << spelling(tile.getMemory());
  if (!fromAccumulator && tile.isBoxed())
    return error() << "cannot store a vec tile that has fractals";
  Type from = tile.getElementType(), to = view.getElementType();
  if (failed(fromAccumulator ? verifyAccumulatorExit(error, from, to, "f32, f16, bf16")
                             : verifySameElements(error, from, to)))
    return failure();
  return verifyViewFits(error, view, layout, tile);
}

LogicalResult pto::verifyScaledStore(ErrorFn error, TileType tile, Type scale, PartitionViewType view,
                                     std::optional<Layout> layout) {
  if (tile.getMemory() != Memory::Acc)
    return error() << "takes a scale only for a store from the accumulator";
  if (auto scales = dyn_cast<TileType>(scale);
      scales &&
      (scales.getMemory() != Memory::Scaling || scales.getElementBytes() != 8 || scales.getCols() < tile.getCols()))
    return error() << "needs a scaling tile of " << tile.getCols() << " 64-bit scales, not " << scale;
  StringRef targets = tile.getElementType().isF32() ? "i8, ui8" : "i8, ui8, f16";
  if (!isOneOf(view.getElementType(), targets))
    return error() << "scales " << tile.getElementType() << " to " << targets << ", not " << view.getElementType();
  return verifyViewFits(error, view, layout, tile);
}

LogicalResult pto::verifyMove(ErrorFn error, TileType from, TileType to) {
  using enum Memory;
  Memory source = from.getMemory(), dst = to.getMemory();
  Type sourceType = from.getElementType(), dstType = to.getElementType();
  if (source == Vec && dst == Vec) {
    if (from.isBoxed() || to.isBoxed() || from.isRowMajor() != to.isRowMajor())
      return error() << "needs vec tiles of one layout, without fractals";
    return verifySameElements(error, sourceType, dstType);
  }
  if (source == Acc && dst == Mat) {
    if (!isNZ(to))
      return error() << "needs blayout=col_major, slayout=row_major for a tile that it fills from the accumulator";
    if (!sourceType.isF32())
      return error() << "moves only f32 from the accumulator to mat, not " << sourceType;
    return verifyAccumulatorExit(error, sourceType, dstType, "f16, bf16");
  }
  if (source == Mat && (dst == Left || dst == Right)) {
    if (!from.isBoxed())
      return error() << "needs a source with fractals, such as blayout=col_major, slayout=row_major";
    if (!isOneOf(sourceType, "i8, f16, bf16, f32"))
      return error() << "moves i8, f16, bf16 or f32 to " << spelling(dst) << ", not " << sourceType;
    int64_t unit = from.getElementBytes() == 1 ? 32 : 16;
    if (from.getFractalLayout() != to.getFractalLayout() && (to.getRows() % unit || to.getCols() % unit))
      return error() << "transposes fractals here, so the extents must be multiples of " << unit;
    return verifySameElements(error, sourceType, dstType);
  }
  if (source == Mat && dst == Bias) {
    if (from.isBoxed() || from.getCols() * from.getElementBytes() % 64)
      return error() << "needs a bias row that is a multiple of 64 bytes, without fractals";
    if (!isOneOf(dstType, "f32, i32"))
      return error() << "needs a bias of f32 or i32, not " << dstType;
    return sourceType.isF16() && dstType.isF32() ? success() : verifySameElements(error, sourceType, dstType);
  }
  if (source == Mat && dst == Scaling) {
    if (from.isBoxed() || from.getElementBytes() != 8 || from.getCols() % 16)
      return error() << "needs a row of 64-bit scales that is a multiple of 128 bytes, without fractals";
    return verifySameElements(error, sourceType, dstType);
  }
  return error() << "has no path from " << spelling(source) << " to " << spelling(dst)
                 << "; there are mat to left, right, bias or scaling, acc to mat, and vec to vec";
}

LogicalResult pto::verifyAccToVec(ErrorFn error, TileType from, TileType to, AccToVecMode mode) {
  if (to.isBoxed() || !to.isRowMajor())
    return error() << "needs a row-major vec tile without fractals";
  bool byRows = mode == AccToVecMode::DualModeSplitM, byCols = mode == AccToVecMode::DualModeSplitN;
  if ((byRows || byCols) && from.getElementType() != to.getElementType())
    return error() << "cannot convert " << from.getElementType() << " to " << to.getElementType()
                   << " while it splits the accumulator";
  // pto-isa takes the rows to be packed exactly if their number is known only at run time.
  if (ShapedType::isDynamic(from.getValidRows()) ? !from.getCompact() : from.getCompact() && !from.isFullyValid())
    return error() << "needs compact=1 on the accumulator if, and only if, its valid rows are '?'";
  auto [rows, cols] = getMostValid(from);
  if (byRows && rows % vectorCoresPerBlock)
    return error() << "splits only an even number of rows, not " << rows;
  if (byCols && cols % 32)
    return error() << "splits only a multiple of 32 columns, not " << cols;
  rows /= byRows ? vectorCoresPerBlock : 1;
  cols /= byCols ? vectorCoresPerBlock : 1;
  if (rows > to.getRows() || cols > to.getCols())
    return error() << "writes " << rows << "x" << cols << " elements to a tile of " << to.getRows() << "x"
                   << to.getCols();
  return verifyAccumulatorExit(error, from.getElementType(), to.getElementType(), "f32, f16, bf16");
}

LogicalResult pto::verifyMakeFractals(ErrorFn error, TileType from, TileType to) {
  if (from.isBoxed() || !from.isRowMajor() || !isNZ(to))
    return error() << "makes fractals only from a row-major tile, and as blayout=col_major, slayout=row_major";
  // pto-isa takes the distance between columns of fractals from the valid rows.
  if (!from.isFullyValid() || !to.isFullyValid() || from.getRows() != to.getRows() || from.getCols() != to.getCols())
    return error() << "makes fractals only between wholly valid tiles of one shape";
  if (!isOneOf(from.getElementType(), fractalsInUb))
    return error() << "makes fractals of " << fractalsInUb << ", not " << from.getElementType();
  return verifySameElements(error, from.getElementType(), to.getElementType());
}

LogicalResult pto::verifyVecToMat(ErrorFn error, TileType from, TileType to) {
  if (!isNZ(from) || !isNZ(to))
    return error() << "needs blayout=col_major, slayout=row_major at both ends of a copy from vec to mat";
  if (!isOneOf(from.getElementType(), fractalsInUb))
    return error() << "copies " << fractalsInUb << " from vec to mat, not " << from.getElementType();
  return verifySameElements(error, from.getElementType(), to.getElementType());
}

Pipe pto::transferPipe(Memory from, Memory to) {
  switch (from) {
  case Memory::Global:
    return Pipe::MTE2;
  case Memory::Acc:
    return Pipe::FIX;
  case Memory::Mat:
    return to == Memory::Scaling ? Pipe::FIX : Pipe::MTE1;
  default:
    return to == Memory::Vec ? Pipe::V : Pipe::MTE3;
  }
}
