#include "simulator/machine/Simd.h"

#include <algorithm>

// On x86, AVX2 and AVX-512 beside the baseline. Elsewhere, the baseline alone.
#ifdef __x86_64__
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE2))
#else
#define HWY_COMPILE_ONLY_STATIC
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulator/machine/Simd.cpp"
#include <hwy/foreach_target.h> // Must come before highway.h.

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sluice::sim::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<float> floats;
constexpr hn::ScalableTag<double> doubles;

/// Applies `function` to vectors of as many elements as `lanesOf` has.
template <typename Tag, typename From, typename To, typename Function>
HWY_INLINE void transform(Tag lanesOf, const From *from, To *to, size_t count, Function function) {
  hn::Rebind<From, Tag> in;
  hn::Rebind<To, Tag> out;
  size_t lanes = hn::Lanes(lanesOf), i = 0;
  for (; i + lanes <= count; i += lanes)
    hn::StoreU(function(out, hn::LoadU(in, from + i)), out, to + i);
  hn::StoreN(function(out, hn::LoadN(in, from + i, count - i)), out, to + i, count - i);
}

template <typename Narrow>
void widenAll(const Narrow *from, float *to, size_t count) {
  transform(floats, from, to, count, [](auto out, auto value) HWY_ATTR { return hn::PromoteTo(out, value); });
}

template <typename Narrow>
void narrowAll(const float *from, Narrow *to, size_t count) {
  transform(floats, from, to, count, [](auto out, auto value) HWY_ATTR { return hn::DemoteTo(out, value); });
}

#if HWY_TARGET == HWY_SSE2
// Where the host has no f16 instructions, Highway's stand-in turns infinities and NaNs into numbers.
void widenAll(const hwy::float16_t *from, float *to, size_t count) {
  std::copy_n(reinterpret_cast<const _Float16 *>(from), count, to);
}
void narrowAll(const float *from, hwy::float16_t *to, size_t count) {
  std::copy_n(from, count, reinterpret_cast<_Float16 *>(to));
}
#endif

/// `Rows` rows of c by `Vectors` vectors, which stay in registers. It does not fuse, since not every host can.
template <size_t Rows, size_t Vectors, typename Tag>
void multiplyPatch(Tag tag, const float *a, const float *b, float *c, size_t n, size_t k) {
  size_t lanes = hn::Lanes(tag);
  hn::Vec<Tag> sums[Rows][Vectors];
#pragma unroll
  for (size_t i = 0; i < Rows * Vectors; ++i)
    sums[i / Vectors][i % Vectors] = hn::LoadU(tag, c + i / Vectors * n + i % Vectors * lanes);
  for (size_t inner = 0; inner < k; ++inner) {
#pragma unroll
    for (size_t i = 0; i < Rows * Vectors; ++i) {
      size_t row = i / Vectors, vector = i % Vectors;
      auto product = hn::Mul(hn::Set(tag, a[row * k + inner]), hn::LoadU(tag, b + inner * n + vector * lanes));
      sums[row][vector] = hn::Add(sums[row][vector], product);
    }
  }
#pragma unroll
  for (size_t i = 0; i < Rows * Vectors; ++i)
    hn::StoreU(sums[i / Vectors][i % Vectors], tag, c + i / Vectors * n + i % Vectors * lanes);
}

/// Does the whole strips of `Vectors` vectors from column `col` on, and returns the first column that is left.
template <size_t Vectors, typename Tag>
size_t multiplyStrips(Tag tag, size_t col, const float *a, const float *b, float *c, size_t m, size_t n, size_t k) {
  constexpr size_t patchRows = 4;
  for (size_t width = Vectors * hn::Lanes(tag); col + width <= n; col += width) {
    size_t row = 0;
    for (; row + patchRows <= m; row += patchRows)
      multiplyPatch<patchRows, Vectors>(tag, a + row * k, b + col, c + row * n + col, n, k);
    for (; row < m; ++row)
      multiplyPatch<1, Vectors>(tag, a + row * k, b + col, c + row * n + col, n, k);
  }
  return col;
}

void widenToFloats(ElementType type, const void *from, float *to, size_t count) {
  if (type == ElementType::F16)
    widenAll(static_cast<const hwy::float16_t *>(from), to, count);
  else
    widenAll(static_cast<const hwy::bfloat16_t *>(from), to, count);
}

void narrowFloats(ElementType type, const float *from, void *to, size_t count) {
  if (type == ElementType::F16)
    narrowAll(from, static_cast<hwy::float16_t *>(to), count);
  else
    narrowAll(from, static_cast<hwy::bfloat16_t *>(to), count);
}

void multiplyAdd(const float *a, const float *b, float *c, size_t m, size_t n, size_t k) {
  // The factors of an empty product are null.
  if (k == 0)
    return;
  size_t col = multiplyStrips<2>(floats, 0, a, b, c, m, n, k);
  col = multiplyStrips<1>(floats, col, a, b, c, m, n, k);
  multiplyStrips<1>(hn::CappedTag<float, 1>(), col, a, b, c, m, n, k);
}

void exponentiate(const float *from, float *to, size_t count) {
  // Highway's Exp is wrong for what overflows a double, and gives 0 for a NaN.
  transform(doubles, from, to, count, [&](auto out, auto value) HWY_ATTR {
    auto wide = hn::Clamp(hn::PromoteTo(doubles, value), hn::Set(doubles, -200), hn::Set(doubles, 200));
    return hn::IfThenElse(hn::IsNaN(value), value, hn::DemoteTo(out, hn::Exp(doubles, wide)));
  });
}

/// The compiler vectorises this for each instruction set.
void scrambleToFloats(uint64_t first, float *to, size_t count) {
  for (size_t i = 0; i < count; ++i)
    to[i] = static_cast<float>(static_cast<int32_t>(scramble(first + i) >> 40)) * 0x1p-23F - 1;
}

} // namespace
} // namespace sluice::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::sim {

// Highway's own dispatch lives in a shared library, and the tools link statically.
#ifdef __x86_64__
#define SLUICE_WIDEST(function)                                                                                        \
  (__builtin_cpu_supports("x86-64-v4")   ? N_AVX3::function                                                            \
   : __builtin_cpu_supports("x86-64-v3") ? N_AVX2::function                                                            \
                                         : HWY_STATIC_DISPATCH(function))
#else
#define SLUICE_WIDEST(function) HWY_STATIC_DISPATCH(function)
#endif

void widenToFloats(ElementType type, const void *from, float *to, size_t count) {
  SLUICE_WIDEST(widenToFloats)(type, from, to, count);
}

void narrowFloats(ElementType type, const float *from, void *to, size_t count) {
  SLUICE_WIDEST(narrowFloats)(type, from, to, count);
}

void multiplyAdd(const float *a, const float *b, float *c, size_t m, size_t n, size_t k) {
  SLUICE_WIDEST(multiplyAdd)(a, b, c, m, n, k);
}

void exponentiate(const float *from, float *to, size_t count) { SLUICE_WIDEST(exponentiate)(from, to, count); }

void scrambleToFloats(uint64_t first, float *to, size_t count) { SLUICE_WIDEST(scrambleToFloats)(first, to, count); }

} // namespace sluice::sim
#endif
