// Tile types by the fields that matter, in place of all eleven.

#ifndef SLUICE_DIALECTS_PTO_TILETYPEBUILDER_H
#define SLUICE_DIALECTS_PTO_TILETYPEBUILDER_H

#include "dialects/PTO/Types.h"

namespace sluice::pto {

class TileTypeBuilder {
public:
  /// Starts from a wholly valid, row-major `vec` tile.
  TileTypeBuilder(mlir::Type element, int64_t rows, int64_t cols)
      : element(element), shape{rows, cols}, valid{rows, cols} {}
  /// Starts from `type`.
  explicit TileTypeBuilder(TileType type)
      : memory(type.getMemory()), element(type.getElementType()), shape{type.getRows(), type.getCols()},
        valid{type.getValidRows(), type.getValidCols()}, blocks(type.getBlockLayout()),
        fractals(type.getFractalLayout()), bytesOfFractal(type.getFractalBytes()), pad(type.getPad()),
        compact(type.getCompact()) {}

  TileTypeBuilder &setMemory(Memory value) { return set(memory, value); }
  TileTypeBuilder &setElementType(mlir::Type value) { return set(element, value); }
  /// Leaves the valid extents as they are.
  TileTypeBuilder &setShape(int64_t rows, int64_t cols) { return set(shape, {rows, cols}); }
  TileTypeBuilder &setValid(int64_t rows, int64_t cols) { return set(valid, {rows, cols}); }
  TileTypeBuilder &setValidLike(TileType other) { return setValid(other.getValidRows(), other.getValidCols()); }
  TileTypeBuilder &setBlockLayout(BlockLayout value) { return set(blocks, value); }
  TileTypeBuilder &setFractalLayout(FractalLayout value) { return set(fractals, value); }
  TileTypeBuilder &setPad(int64_t value) { return set(pad, value); }
  TileTypeBuilder &setCompact(int64_t value) { return set(compact, value); }

  TileType get() const {
    return TileType::get(element.getContext(), memory, element, shape[0], shape[1], valid[0], valid[1], blocks,
                         fractals, bytesOfFractal, pad, compact);
  }

private:
  template <typename T>
  TileTypeBuilder &set(T &field, T value) {
    field = value;
    return *this;
  }

  Memory memory = Memory::Vec;
  mlir::Type element;
  std::array<int64_t, 2> shape, valid;
  BlockLayout blocks = BlockLayout::RowMajor;
  FractalLayout fractals = FractalLayout::NoneBox;
  int64_t bytesOfFractal = fractalBytes, pad = 0, compact = 0;
};

} // namespace sluice::pto

#endif // SLUICE_DIALECTS_PTO_TILETYPEBUILDER_H
