// Sluice's stand-in for pto-isa. A tile op hands its arguments to the simulator, which checks them as it checks IR.

#pragma once

#include <sluice/tiles.hpp>

namespace sluice_host {

template <class T>
sluice_operand describe(const T &value) {
  if constexpr (std::is_enum_v<T>) {
    return {SLUICE_OPTION, nullptr, int64_t(value)};
  } else if constexpr (std::is_pointer_v<T>) {
    return describe(*value);
  } else if constexpr (std::is_integral_v<T>) {
    return {SLUICE_INTEGER, nullptr, int64_t(value), double(value)};
  } else if constexpr (elementName<T>() != nullptr) {
    return {SLUICE_REAL, nullptr, 0, double(value)};
  } else if constexpr (std::is_same_v<decltype(T::type), const sluice_tile_type>) {
    mark(T::Loc == pto::TileType::Vec ? usesVector : usesCube);
    return {SLUICE_TILE, &T::type, value.address, 0, {value.validRows, value.validCols}};
  } else {
    sluice_operand view = {SLUICE_VIEW, &T::type, reinterpret_cast<int64_t>(value.pointer)};
    __builtin_memcpy(view.extents, value.shape.at, sizeof(view.extents));
    __builtin_memcpy(view.strides, value.stride.at, sizeof(view.strides));
    return view;
  }
}

/// A variadic function can have no default argument, so the conversion of its first argument notes the caller's line.
struct FirstOperand {
  template <class T>
  FirstOperand(const T &value, SLUICE_HERE) : operand(describe(value)), place(place) {}
  sluice_operand operand;
  sluice_place place;
};

template <class... Rest>
void issue(const char *name, const FirstOperand &first, const Rest &...rest) {
  const sluice_operand operands[] = {first.operand, describe(rest)...};
  machine->tile_op(first.place, name, operands, 1 + sizeof...(rest));
}

template <class Tile>
typename Tile::DType accessElement(sluice_place place, const Tile &tile, int64_t index,
                                   const typename Tile::DType *value) {
  using Element = typename Tile::DType;
  mark(usesElements);
  sluice_operand operands[] = {describe(tile), describe(index), describe(value ? *value : Element())};
  machine->element(place, operands, value != nullptr);
  if constexpr (std::is_integral_v<Element>)
    return operands[2].integer;
  else
    return operands[2].real;
}

} // namespace sluice_host

// The template arguments of an op are its options, before or after types that only repeat those of its operands.
#define SLUICE_OVERLOAD(NAME, ...)                                                                                     \
  template <__VA_ARGS__, class... Rest>                                                                                \
  void NAME(const sluice_host::FirstOperand &first, const Rest &...rest)
#define SLUICE_AFTER_TYPES(NAME, ...)                                                                                  \
  SLUICE_OVERLOAD(NAME, __VA_ARGS__ auto... Options) { sluice_host::issue(#NAME, first, rest..., Options...); }
#define SLUICE_TILE_OP(NAME)                                                                                           \
  SLUICE_AFTER_TYPES(NAME, )                                                                                           \
  SLUICE_AFTER_TYPES(NAME, class, )                                                                                    \
  SLUICE_AFTER_TYPES(NAME, class, class, )                                                                             \
  SLUICE_AFTER_TYPES(NAME, class, class, class, )                                                                      \
  SLUICE_OVERLOAD(NAME, auto Option, class, class...) { sluice_host::issue(#NAME, first, rest..., Option); }

namespace pto {

#include <sluice/ops.hpp>

inline uint16_t getFFTSMsg(uint16_t mode, uint16_t flag, uint16_t base = 1) {
  return (base & 15) | (mode & 3) << 4 | (flag & 15) << 8;
}

/// A launch of more blocks than this may index its rings by core. Here each block can keep its own.
inline constexpr int kCvMaxCores = 25;
inline int TSYNC_CVID(int block, uint8_t *) { return block; }

/// For host code, which is not run.
template <bool UsesSdma = true, int Cores = -1>
void PTO_PREFETCH(void *, uint64_t, aclrtStream) {}

} // namespace pto

#include <sluice/pipes.hpp>
