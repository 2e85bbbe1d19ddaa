// The plain descriptors in which a front end hands ops to the machine.

#ifndef SLUICE_SIMULATOR_MACHINE_OPERANDS_H
#define SLUICE_SIMULATOR_MACHINE_OPERANDS_H

#include "target/Hardware.h"

#include <cstdint>
#include <variant>

namespace sluice::sim {

class Storage;

enum class ElementType : uint8_t { F16, BF16, F32, I8, I16, I32, I64, U8, U16, U32, U64 };

inline bool isFloat(ElementType type) { return type <= ElementType::F32; }
inline bool isUnsigned(ElementType type) { return type >= ElementType::U8; }
inline int64_t bytesOf(ElementType type) {
  constexpr std::array<int, 11> bytes = {2, 2, 4, 1, 2, 4, 8, 1, 2, 4, 8};
  return bytes[static_cast<int>(type)];
}

/// One execution of an op. Only the front end knows what the numbers mean.
struct Where {
  uint32_t site = 0;
  /// The counters of the innermost loops around the op.
  std::array<int32_t, 4> iterations{};
};

/// The order of the elements in a fractal.
enum class Fractal : uint8_t { None, RowMajor, ColMajor };

/// How a whole tile lies in memory.
struct TileLayout {
  int64_t rows = 0, cols = 0;
  /// The order of the fractals, or of the elements if there are none.
  bool rowMajor = true;
  Fractal fractal = Fractal::None;
  int64_t fractalBytes = 512;

  /// Whether adjacent elements are those of a column. Either the columns or the rows are the tile's lines.
  bool linesAreColumns() const { return fractal == Fractal::None ? !rowMajor : fractal == Fractal::ColMajor; }
};

struct Tile {
  Memory memory = Memory::Vec;
  ElementType type = ElementType::F32;
  TileLayout layout;
  int64_t address = 0;
  /// The part of `layout` that this tile is. Unless it is a subview, that is all of it.
  int64_t firstRow = 0, firstCol = 0, rows = 0, cols = 0;
  int64_t validRows = 0, validCols = 0;
  /// PTO's pad value: 0 none, 1 zero, 2 the type's maximum, 3 its minimum.
  int pad = 0;
  /// Whether copies pack the fractals by the valid extents, as a matmul always does.
  bool compact = false;
  /// For a C++ tile: whether the valid length of its lines is in its type, by which pto-isa chooses its code.
  bool hasStaticLength = false;
  /// For a tile that has not been placed: bytes of its own, in place of the core's memory.
  Storage *storage = nullptr;
  /// For messages. It must outlive the machine.
  const char *name = "a tile";
};

/// A strided window on a buffer in GM. As a matrix, its rows are all the dimensions but the last.
struct View {
  static constexpr int rank = 5;
  using Extents = std::array<int64_t, rank>;

  Storage *buffer = nullptr;
  ElementType type = ElementType::F32;
  /// In bytes.
  int64_t offset = 0;
  /// In elements. A view of fewer dimensions has leading extents of 1.
  Extents shape = {1, 1, 1, 1, 1}, strides{};

  int64_t rows() const { return shape[0] * shape[1] * shape[2] * shape[3]; }
  int64_t cols() const { return shape.back(); }
};

/// A scalar is an integer, or a float that is already rounded to its type.
using Operand = std::variant<int64_t, double, Tile, View>;

} // namespace sluice::sim

#endif // SLUICE_SIMULATOR_MACHINE_OPERANDS_H
