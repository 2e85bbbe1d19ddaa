// pto-isa's tiles and tensors. They hold no data: they only describe bytes of the simulated machine.

#pragma once

#include <sluice/core.hpp>

namespace sluice_host {

/// Writes `*value`, or reads if that is null.
template <class Tile>
typename Tile::DType accessElement(sluice_place place, const Tile &tile, int64_t index,
                                   const typename Tile::DType *value);

} // namespace sluice_host

namespace pto {

constexpr int DYNAMIC = SLUICE_DYNAMIC;
constexpr int BLOCK_BYTE_SIZE = 32, REPEAT_BYTE = 256, C0_SIZE_BYTE = 32, FRACTAL_NZ_ROW = 16, CUBE_BLOCK_SIZE = 512;

namespace TileConfig {
constexpr int alignedSize = 32, fractalABSize = 512, fractalCSize = 1024;
} // namespace TileConfig

namespace GlobalTensorDim {
constexpr int DIM_0 = 0, DIM_1 = 1, DIM_2 = 2, DIM_3 = 3, DIM_4 = 4, TOTAL_DIM = SLUICE_RANK;
} // namespace GlobalTensorDim

enum class BLayout { RowMajor, ColMajor };
enum class SLayout { NoneBox, RowMajor, ColMajor };
enum class PadValue { Null, Zero, Max, Min };
enum class CompactMode { Null, Normal };
enum class Layout { ND, DN, NZ };

template <TileType Memory, class Element, int R, int C, BLayout Blocks = BLayout::RowMajor, int ValidR = R,
          int ValidC = C, SLayout Fractals = SLayout::NoneBox, int FractalBytes = TileConfig::fractalABSize,
          PadValue Pad = PadValue::Null, CompactMode Compaction = CompactMode::Null>
struct Tile {
  static_assert(sluice_host::elementName<Element>() != nullptr, "the simulator has no tiles of this element type");

  using DType = Element;
  static constexpr TileType Loc = Memory;
  static constexpr int Rows = R, Cols = C, ValidRow = ValidR, ValidCol = ValidC, Numel = R * C;
  static constexpr BLayout BFractal = Blocks;
  static constexpr SLayout SFractal = Fractals;
  static constexpr int SFractalSize = FractalBytes;
  static constexpr PadValue PadVal = Pad;
  static constexpr bool isRowMajor = Blocks == BLayout::RowMajor, isBoxedLayout = Fractals != SLayout::NoneBox;
  static constexpr int RowStride = isRowMajor ? C : 1, ColStride = isRowMajor ? 1 : R;

  Tile() = default;
  Tile(unsigned extent) {
    static_assert((ValidR == DYNAMIC) != (ValidC == DYNAMIC), "give a value for each DYNAMIC valid extent");
    (ValidR == DYNAMIC ? validRows : validCols) = extent;
  }
  Tile(unsigned rows, unsigned cols) { SetValidShape(rows, cols); }

  unsigned GetValidRow() const { return validRows; }
  unsigned GetValidCol() const { return validCols; }
  void SetValidRow(unsigned rows) {
    static_assert(ValidR == DYNAMIC, "the tile's valid rows are not DYNAMIC");
    validRows = rows;
  }
  void SetValidCol(unsigned cols) {
    static_assert(ValidC == DYNAMIC, "the tile's valid columns are not DYNAMIC");
    validCols = cols;
  }
  void SetValidShape(unsigned rows, unsigned cols) {
    SetValidRow(rows);
    SetValidCol(cols);
  }
  Element GetValue(uint32_t index, SLUICE_HERE) const {
    return sluice_host::accessElement(place, *this, index, nullptr);
  }
  void SetValue(uint32_t index, Element value, SLUICE_HERE) { sluice_host::accessElement(place, *this, index, &value); }
  /// Good only for arithmetic on the address.
  Element *data() const { return reinterpret_cast<Element *>(address); }

  static constexpr sluice_tile_type type = {sluice_host::elementName<Element>(),
                                            int(Memory),
                                            R,
                                            C,
                                            ValidR,
                                            ValidC,
                                            int(Blocks),
                                            int(Fractals),
                                            FractalBytes,
                                            int(Pad),
                                            int(Compaction)};
  int64_t address = -1, validRows = ValidR, validCols = ValidC;
};

template <class T, int R, int C, int ValidR = R, int ValidC = C>
using TileLeft = Tile<TileType::Left, T, R, C, __CCE_AICORE__ == 310 ? BLayout::ColMajor : BLayout::RowMajor, ValidR,
                      ValidC, SLayout::RowMajor>;
template <class T, int R, int C, int ValidR = R, int ValidC = C>
using TileRight = Tile<TileType::Right, T, R, C, BLayout::RowMajor, ValidR, ValidC, SLayout::ColMajor>;
template <class T, int R, int C, int ValidR = R, int ValidC = C>
using TileAcc = Tile<TileType::Acc, T, R, C, BLayout::ColMajor, ValidR, ValidC, SLayout::RowMajor, 1024>;

} // namespace pto

namespace sluice_host {

/// Five numbers. The constructor takes all of them, or just the DYNAMIC ones, which are otherwise 1.
template <int64_t... Static>
struct Dimensions {
  template <class... Given, class = decltype((0 + ... + int64_t(Given())))>
  Dimensions(Given... given) {
    constexpr int count = sizeof...(Given);
    static_assert(count == 0 || count == SLUICE_RANK || count == ((Static == pto::DYNAMIC) + ...),
                  "give a value for each DYNAMIC dimension, or for all five");
    const int64_t values[] = {int64_t(given)..., 1};
    for (int axis = 0, next = 0; axis < SLUICE_RANK; ++axis)
      if (at[axis] == pto::DYNAMIC)
        at[axis] = values[count == SLUICE_RANK ? axis : count ? next++ : 0];
  }
  static constexpr int64_t known[] = {Static...};
  int64_t at[SLUICE_RANK] = {Static...};
};

constexpr int64_t area(int64_t rows, int64_t cols) {
  return rows == pto::DYNAMIC || cols == pto::DYNAMIC ? pto::DYNAMIC : rows * cols;
}

} // namespace sluice_host

namespace pto {

template <int64_t A = DYNAMIC, int64_t B = DYNAMIC, int64_t C = DYNAMIC, int64_t D = DYNAMIC, int64_t E = DYNAMIC>
struct Shape : sluice_host::Dimensions<A, B, C, D, E> {
  using sluice_host::Dimensions<A, B, C, D, E>::Dimensions;
};

template <int64_t A = DYNAMIC, int64_t B = DYNAMIC, int64_t C = DYNAMIC, int64_t D = DYNAMIC, int64_t E = DYNAMIC>
struct Stride : sluice_host::Dimensions<A, B, C, D, E> {
  using sluice_host::Dimensions<A, B, C, D, E>::Dimensions;
};

/// The shape of a matrix.
template <class T, int64_t R = DYNAMIC, int64_t C = DYNAMIC, Layout Order = Layout::ND>
struct TileShape2D : Shape<1, 1, 1, R, C> {
  using Parent = Shape<1, 1, 1, R, C>;
  using Parent::Parent;
  TileShape2D(int64_t rows, int64_t cols) : Parent(1, 1, 1, rows, cols) {}
};

/// The strides of a packed matrix.
template <class T, int64_t R = DYNAMIC, int64_t C = DYNAMIC, Layout Order = Layout::ND,
          int64_t Area = sluice_host::area(R, C),
          class Parent = Stride<Area, Area, Area, Order == Layout::DN ? 1 : C, Order == Layout::DN ? R : 1>>
struct BaseShape2D : Parent {
  using Parent::Parent;
  BaseShape2D(int64_t rows, int64_t cols) : Parent(rows * cols, rows * cols, rows * cols, cols, rows) {}
};

template <class Element, class ShapeType, class StrideType, Layout Order = Layout::ND>
struct GlobalTensor {
  static_assert(sluice_host::elementName<Element>() != nullptr, "the simulator has no tensors of this element type");

  using DType = Element;
  using Shape = ShapeType;
  using Stride = StrideType;
  static constexpr Layout layout = Order;
  static constexpr const int64_t *staticShape = Shape::known, *staticStride = Stride::known;

  GlobalTensor(Element *pointer = nullptr, const Shape &shape = {}, const Stride &stride = {})
      : pointer(pointer), shape(shape), stride(stride) {}

  Element *data() const { return pointer; }
  void SetAddr(Element *address) { pointer = address; }
  int64_t GetShape(int axis) const { return shape.at[axis]; }
  int64_t GetStride(int axis) const { return stride.at[axis]; }

  static constexpr sluice_view_type type = {
      sluice_host::elementName<Element>(),
      int(Order),
      {staticShape[0], staticShape[1], staticShape[2], staticShape[3], staticShape[4]}};
  Element *pointer;
  Shape shape;
  Stride stride;
};

template <class Object, class Address>
void TASSIGN(Object &object, Address address) {
  if constexpr (std::is_pointer_v<Address>)
    object.SetAddr(address);
  else
    object.address = address;
}

template <size_t Address, class Object>
void TASSIGN(Object &tile) {
  tile.address = Address;
}

template <class To, class From>
void TRESHAPE(To &to, const From &from) {
  static_assert(To::Loc == From::Loc &&
                    To::Numel * sizeof(typename To::DType) == From::Numel * sizeof(typename From::DType),
                "TRESHAPE needs tiles of one memory and one size");
  static_assert(To::isBoxedLayout == From::isBoxedLayout, "TRESHAPE cannot add or remove fractals");
  to.address = from.address;
}

} // namespace pto
