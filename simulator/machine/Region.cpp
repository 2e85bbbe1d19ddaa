#include "simulator/machine/Region.h"

#include <cstring>
#include <utility>

namespace sluice::sim {
namespace {

std::pair<Axis, Axis> axesOf(const Tile &tile) {
  const TileLayout &layout = tile.layout;
  auto [height, width] = fractalShape(tile);
  int64_t element = bytesOf(tile.type), fractal = height * width * element;
  bool byColumns = layout.fractal == Fractal::ColMajor;
  return {{height, layout.rowMajor ? layout.cols / width * fractal : fractal, byColumns ? element : width * element,
           tile.firstRow},
          {width, layout.rowMajor ? fractal : layout.rows / height * fractal, byColumns ? height * element : element,
           tile.firstCol}};
}

/// How many of `offsets`, from `first` on, follow each other without a gap.
int64_t runLength(const std::vector<int64_t> &offsets, int64_t first, int64_t element) {
  int64_t last = first;
  while (last + 1 < std::ssize(offsets) && offsets[last + 1] == offsets[last] + element)
    ++last;
  return last - first + 1;
}

template <bool Gathers>
void move(std::byte *stored, std::byte *dense, size_t bytes) {
  Gathers ? std::memcpy(dense, stored, bytes) : std::memcpy(stored, dense, bytes);
}

template <bool Gathers, size_t Bytes>
void moveEach(std::byte *base, std::byte *dense, std::span<const int64_t> rows, std::span<const int64_t> cols,
              size_t step = 1) {
  for (int64_t row : rows)
    for (size_t col = 0; col < cols.size(); col += step, dense += Bytes)
      move<Gathers>(base + row + cols[col], dense, Bytes);
}

} // namespace

int64_t Axis::offset(int64_t index) const {
  index += first;
  return perFractal == 1 ? index * fractalStride : index / perFractal * fractalStride + index % perFractal * stride;
}

void Axis::listOffsets(std::vector<int64_t> &offsets) const {
  offsets.resize(count);
  int64_t place = first % perFractal, fractal = first / perFractal * fractalStride;
  for (int64_t &offset : offsets) {
    offset = fractal + place * stride;
    if (++place == perFractal) {
      place = 0;
      fractal += fractalStride;
    }
  }
}

std::pair<int64_t, int64_t> fractalShape(const Tile &tile) {
  if (tile.layout.fractal == Fractal::None)
    return {1, 1};
  int64_t line = tile.layout.fractalBytes / 16 / bytesOf(tile.type);
  if (tile.layout.fractal == Fractal::RowMajor)
    return {16, line};
  return {line, 16};
}

int64_t firstAddress(const Tile &tile) {
  auto [rows, cols] = axesOf(tile);
  return tile.address + rows.offset(0) + cols.offset(0);
}

std::optional<int64_t> reachOf(const View &view) {
  int64_t elements = 1;
  for (int dim = 0; dim < View::rank; ++dim) {
    int64_t distance = 0;
    if (view.shape[dim] < 0 || view.strides[dim] < 0 ||
        __builtin_mul_overflow(std::max<int64_t>(view.shape[dim] - 1, 0), view.strides[dim], &distance) ||
        __builtin_add_overflow(elements, distance, &elements))
      return std::nullopt;
  }
  int64_t end = 0;
  if (__builtin_mul_overflow(elements, bytesOf(view.type), &end) || __builtin_add_overflow(end, view.offset, &end))
    return std::nullopt;
  return end;
}

void Region::set(Storage &in, const Tile &tile, int64_t rows, int64_t cols) {
  storage = &in;
  type = tile.type;
  name = tile.name;
  address = tile.address;
  std::tie(rowAxis, colAxis) = axesOf(tile);
  rowAxis.count = rows;
  colAxis.count = cols;
  hasRegularRows = true;
  rowOffsets.clear();
  findRanges(rowAxis.perFractal * colAxis.perFractal * bytesOf(type));
}

void Region::set(const View &view, int64_t rows, int64_t cols) {
  storage = view.buffer;
  type = view.type;
  name = nullptr;
  address = view.offset;
  int64_t element = bytesOf(type);
  rowAxis = {.fractalStride = view.strides[View::rank - 2] * element, .count = rows};
  colAxis = {.fractalStride = view.strides.back() * element, .count = cols};
  hasRegularRows = rows <= view.shape[View::rank - 2];
  rowOffsets.assign(hasRegularRows ? 0 : rows, 0);
  View::Extents index{};
  for (int64_t &offset : rowOffsets) {
    for (int dim = 0; dim < View::rank - 1; ++dim)
      offset += index[dim] * view.strides[dim] * element;
    for (int dim = View::rank - 2; ++index[dim] == view.shape[dim] && dim > 0; --dim)
      index[dim] = 0;
  }
  findRanges(element);
}

void Region::listOffsets() const {
  if (rowOffsets.empty())
    rowAxis.listOffsets(rowOffsets);
  if (colOffsets.empty())
    colAxis.listOffsets(colOffsets);
}

void Region::findRanges(int64_t fractalBytes) {
  colOffsets.clear();
  ranges.clear();
  if (size() == 0)
    return;
  // Usually there are whole fractals, which lie side by side along one axis and in separate bands along the other.
  if (hasRegularRows && rowAxis.hasWholeFractals() && colAxis.hasWholeFractals())
    for (auto [along, across] : {std::pair(&colAxis, &rowAxis), std::pair(&rowAxis, &colAxis)}) {
      int64_t length = along->count / along->perFractal * fractalBytes, bands = across->count / across->perFractal;
      if (along->fractalStride != fractalBytes || (bands > 1 && across->fractalStride < length))
        continue;
      int64_t begin = address + rowAxis.offset(0) + colAxis.offset(0), pitch = across->fractalStride;
      if (pitch == length)
        length *= std::exchange(bands, 1);
      ranges.resize(bands);
      for (int64_t band = 0; band < bands; ++band)
        ranges[band] = {begin + band * pitch, begin + band * pitch + length};
      return;
    }

  listOffsets();
  int64_t element = bytesOf(type);
  bool alongRows = runLength(colOffsets, 0, element) >= runLength(rowOffsets, 0, element);
  const std::vector<int64_t> &inner = alongRows ? colOffsets : rowOffsets, &outer = alongRows ? rowOffsets : colOffsets;
  for (int64_t first = 0, length = 0; first < std::ssize(inner); first += length) {
    length = runLength(inner, first, element);
    for (int64_t line : outer) {
      int64_t begin = address + line + inner[first];
      ranges.push_back({begin, begin + length * element});
    }
  }
  mergeRanges();
}

void Region::mergeRanges() {
  if (ranges.empty())
    return;
  if (!std::ranges::is_sorted(ranges, {}, &ByteRange::begin))
    std::ranges::sort(ranges, {}, &ByteRange::begin);
  size_t last = 0;
  for (ByteRange range : ranges) {
    if (range.begin <= ranges[last].end)
      ranges[last].end = std::max(ranges[last].end, range.end);
    else
      ranges[++last] = range;
  }
  ranges.resize(last + 1);
}

template <bool Gathers>
void Region::copy(std::byte *base, std::byte *dense) const {
  if (size() == 0)
    return;
  int64_t element = bytesOf(type), rowBytes = cols() * element;
  base += address;
  if (hasRegularRows && colAxis.perFractal == 1 && colAxis.fractalStride == element) {
    // Rows that follow each other are one copy.
    int64_t together = rowAxis.fractalStride == rowBytes ? rows() : 1;
    for (int64_t row = 0; row < rows(); row += together)
      move<Gathers>(base + rowAxis.offset(row) + colAxis.offset(0), dense + row * rowBytes, together * rowBytes);
    return;
  }
  listOffsets();
  int64_t run = runLength(colOffsets, 0, element);
  if (run == cols()) {
    for (int64_t row = 0; row < rows(); ++row)
      move<Gathers>(base + rowOffsets[row] + colOffsets[0], dense + row * rowBytes, rowBytes);
    return;
  }
  // Only row-major fractals have a first run of a whole block, and then all their runs are whole blocks.
  if (int64_t perBlock = blockBytes / element; run % perBlock == 0 && cols() % perBlock == 0)
    return moveEach<Gathers, blockBytes>(base, dense, rowOffsets, colOffsets, perBlock);
  switch (element) {
  case 1:
    return moveEach<Gathers, 1>(base, dense, rowOffsets, colOffsets);
  case 2:
    return moveEach<Gathers, 2>(base, dense, rowOffsets, colOffsets);
  case 4:
    return moveEach<Gathers, 4>(base, dense, rowOffsets, colOffsets);
  default:
    return moveEach<Gathers, 8>(base, dense, rowOffsets, colOffsets);
  }
}

void Region::gather(const void *base, void *dense) const {
  copy<true>(static_cast<std::byte *>(const_cast<void *>(base)), static_cast<std::byte *>(dense));
}

void Region::scatter(const void *dense, void *base) const {
  copy<false>(static_cast<std::byte *>(base), static_cast<std::byte *>(const_cast<void *>(dense)));
}

} // namespace sluice::sim
