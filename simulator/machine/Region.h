// Where the elements of a tile or a view lie.

#ifndef SLUICE_SIMULATOR_MACHINE_REGION_H
#define SLUICE_SIMULATOR_MACHINE_REGION_H

#include "simulator/machine/Storage.h"

namespace sluice::sim {

/// The rows and columns of one fractal; 1x1 if the tile has none.
std::pair<int64_t, int64_t> fractalShape(const Tile &tile);

/// The address of a tile's first element. It differs from `address` for a subview.
int64_t firstAddress(const Tile &tile);

/// Where the bytes of a view that is not empty end. Null if an extent or a stride is negative, or if that overflows.
std::optional<int64_t> reachOf(const View &view);

/// The rows or the columns of a region. An index is split into a fractal and a place in it, and each part has its
/// stride in bytes.
struct Axis {
  int64_t perFractal = 1, fractalStride = 0, stride = 0;
  int64_t first = 0, count = 0;

  /// Of the `index`-th from `first`.
  int64_t offset(int64_t index) const;
  void listOffsets(std::vector<int64_t> &offsets) const;
  bool hasWholeFractals() const { return first % perFractal == 0 && count % perFractal == 0; }
};

/// The first `rows` x `cols` elements of a tile or a view. In every layout, element (i, j) is at the sum of an offset
/// for row i and one for column j. Setting a region again reuses its memory.
class Region {
public:
  void set(Storage &in, const Tile &tile, int64_t rows, int64_t cols);
  void set(const View &view, int64_t rows, int64_t cols);

  Storage *storage = nullptr;
  ElementType type = ElementType::F32;
  /// The tile's name. Null in GM.
  const char *name = nullptr;
  /// The bytes of the elements, in ascending order.
  std::vector<ByteRange> ranges;

  int64_t rows() const { return rowAxis.count; }
  int64_t cols() const { return colAxis.count; }
  int64_t size() const { return rows() * cols(); }
  int64_t end() const { return ranges.empty() ? 0 : ranges.back().end; }

  /// Copies the elements to or from a dense row-major array. `base` is the storage's data, or its marks.
  void gather(const void *base, void *dense) const;
  void scatter(const void *dense, void *base) const;

  /// Sorts `ranges`, and joins those that meet.
  void mergeRanges();

private:
  /// `fractalBytes` is the size of a fractal, or without those, of an element.
  void findRanges(int64_t fractalBytes);
  void listOffsets() const;
  template <bool Gathers>
  void copy(std::byte *base, std::byte *dense) const;

  int64_t address = 0;
  Axis rowAxis, colAxis;
  /// Whether `rowAxis` has the offsets of the rows. It cannot for a view with several dimensions of rows.
  bool hasRegularRows = true;
  /// In bytes from `address`. They are empty until they are needed, which for most regions is never.
  mutable std::vector<int64_t> rowOffsets, colOffsets;
};

} // namespace sluice::sim

#endif // SLUICE_SIMULATOR_MACHINE_REGION_H
