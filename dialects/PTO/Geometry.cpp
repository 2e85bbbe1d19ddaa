// What the origin of a tile or a view says about where its elements lie.

#include "dialects/PTO/TileRules.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;

std::optional<Layout> pto::getLayout(Value view) {
  while (auto window = view.getDefiningOp<PartitionViewOp>())
    view = window.getSource();
  auto tensor = view.getDefiningOp<MakeTensorViewOp>();
  if (!tensor)
    return std::nullopt;
  if (tensor.getLayout())
    return tensor.getLayout();
  OperandRange strides = tensor.getStrides();
  if (strides.size() < 2)
    return Layout::ND;
  bool rowsAreContiguous = isOneInteger(strides.back());
  if (!isOneInteger(strides.drop_back().back()))
    return Layout::ND;
  return rowsAreContiguous ? std::nullopt : std::optional(Layout::DN);
}

TileType pto::getStorageType(Value tile) {
  while (auto window = tile.getDefiningOp<SubviewOp>())
    tile = window.getSource();
  return cast<TileType>(tile.getType());
}

std::array<OpFoldResult, 2> pto::getValidExtents(Value tile) {
  auto type = cast<TileType>(tile.getType());
  auto extent = [&](int axis, int64_t valid) -> OpFoldResult {
    if (!ShapedType::isDynamic(valid))
      return Builder(tile.getContext()).getIndexAttr(valid);
    if (auto alloc = tile.getDefiningOp<AllocTileOp>())
      return Value(axis ? alloc.getValidCols() : alloc.getValidRows());
    auto window = tile.getDefiningOp<SubviewOp>();
    return window && !window.getValid().empty() ? window.getValid()[axis] : OpFoldResult();
  };
  return {extent(0, type.getValidRows()), extent(1, type.getValidCols())};
}

std::array<int64_t, 2> pto::getMostValid(TileType tile) {
  auto most = [](int64_t valid, int64_t whole) { return ShapedType::isDynamic(valid) ? whole : valid; };
  return {most(tile.getValidRows(), tile.getRows()), most(tile.getValidCols(), tile.getCols())};
}

bool pto::linesAreColumns(TileType tile) {
  return tile.isBoxed() ? tile.getFractalLayout() == FractalLayout::ColMajor : !tile.isRowMajor();
}

bool pto::isContiguous(SubviewOp window) {
  TileType storage = getStorageType(window), type = window.getType();
  auto [height, width] = type.getFractalShape();
  return type.isRowMajor() ? type.getCols() == storage.getCols() || type.getRows() == height
                           : type.getRows() == storage.getRows() || type.getCols() == width;
}
