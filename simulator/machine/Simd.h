// The arithmetic that dominates a run, on Highway. It uses the widest instructions that the host has, and gives the
// same bits on every host.

#ifndef SLUICE_SIMULATOR_MACHINE_SIMD_H
#define SLUICE_SIMULATOR_MACHINE_SIMD_H

#include "simulator/machine/Operands.h"

#include <cstddef>

namespace sluice::sim {

/// `type` is f16 or bf16. Narrowing rounds to the nearest even value.
void widenToFloats(ElementType type, const void *from, float *to, size_t count);
void narrowFloats(ElementType type, const float *from, void *to, size_t count);

/// c (m x n) += a (m x k) b (k x n), all dense and row-major. Each sum runs in the order of k.
void multiplyAdd(const float *a, const float *b, float *c, size_t m, size_t n, size_t k);

/// It works in f64, so the hosts that fuse and those that do not round to the same f32 in all but the rarest cases.
void exponentiate(const float *from, float *to, size_t count);

/// Each bit of the result depends on every bit of `value`.
constexpr uint64_t scramble(uint64_t value) {
  for (int round = 0; round < 2; ++round)
    value = (value ^ (value >> 32)) * 0xd6e8feb86659fd93;
  return value ^ (value >> 32);
}
/// The top 24 bits of `scramble` of `first`, `first + 1` and so on, scaled to [-1, 1).
void scrambleToFloats(uint64_t first, float *to, size_t count);

} // namespace sluice::sim

#endif // SLUICE_SIMULATOR_MACHINE_SIMD_H
