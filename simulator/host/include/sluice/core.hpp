// What the vendor's compiler gives a kernel without any header: qualifiers, 16-bit floats, positions and flags.
//
// Sluice compiles the files of this folder on every run, so they include almost nothing.

#pragma once

#include <sluice/boundary.h>
#include <sluice/enums.hpp>
#include <stddef.h>
#include <type_traits>

#define AICORE
#define __aicore__
#define __gm__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __tf__
#define __in__
#define __out__
#define PTO_INLINE inline
#define PTO_INTERNAL inline
#define PTO_INST inline

#define SLUICE_HERE sluice_place place = {__builtin_FILE(), __builtin_LINE()}
#define SLUICE_LAUNCH(kernel, blocks, stream, ...) sluice_host::launch(kernel, blocks, ##__VA_ARGS__)

namespace sluice_host {

/// Many compilers have no 16-bit floats. This one rounds to the nearest, and computes in float.
template <int FractionBits>
struct Float16 {
  Float16() = default;
  constexpr Float16(double value) : bits(__builtin_bit_cast(uint64_t, value) >> 63 << 15 | roundMagnitude(value)) {}

  constexpr operator float() const {
    int exponent = (bits & infinity) >> FractionBits, fraction = bits & (one - 1);
    double unit = __builtin_bit_cast(double, uint64_t((exponent ? exponent : 1) - bias - FractionBits + 1023) << 52);
    double magnitude = (bits & infinity) != infinity ? (exponent ? one + fraction : fraction) * unit
                       : fraction                    ? __builtin_nan("")
                                                     : __builtin_inf();
    return bits >> 15 ? -magnitude : magnitude;
  }

  uint16_t bits;

private:
  static constexpr int one = 1 << FractionBits, infinity = 0x8000 - one, bias = infinity >> (FractionBits + 1);

  static constexpr uint16_t roundMagnitude(double value) {
    if (value != value)
      return infinity | one / 2;
    uint64_t wide = __builtin_bit_cast(uint64_t, value), significand = (wide << 12 >> 12) | uint64_t(1) << 52;
    int exponent = int(wide << 1 >> 53) - 1023 + bias, dropped = 52 - FractionBits + (exponent < 1 ? 1 - exponent : 0);
    if (dropped > 54)
      return 0;
    uint64_t kept = (significand + (uint64_t(1) << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped;
    // The leading bit of `kept` adds 1 to the exponent.
    uint64_t magnitude = kept + (exponent > 1 ? (exponent - 1) * one : 0);
    return magnitude < infinity ? magnitude : infinity;
  }
};

} // namespace sluice_host

using half = sluice_host::Float16<10>;
using bfloat16_t = sluice_host::Float16<7>;
using float16_t = half;
using float32_t = float;

namespace sluice_host {

inline const sluice_machine *machine;

#ifdef __clang__
/// Sluice looks for this name after preprocessing.
struct sluice_compiler_is_clang;
#endif

inline constexpr char usesCube[] = SLUICE_USES_CUBE;
inline constexpr char usesVector[] = SLUICE_USES_VECTOR;
inline constexpr char usesSignals[] = SLUICE_USES_SIGNALS;
inline constexpr char usesBarrier[] = SLUICE_USES_BARRIER;
inline constexpr char usesElements[] = SLUICE_USES_ELEMENTS;
inline constexpr char usesSubblock[] = SLUICE_USES_SUBBLOCK;

/// Keeps `marker` in the library for as long as the linker keeps the caller.
inline void mark(const char *marker) { asm volatile("" : : "r"(marker)); }

template <class Qualified, class T = std::remove_cv_t<Qualified>>
constexpr const char *elementName() {
  if constexpr (std::is_same_v<T, bool>) {
    return "i1";
  } else if constexpr (std::is_integral_v<T>) {
    const char *name = sizeof(T) == 1 ? "ui8" : sizeof(T) == 2 ? "ui16" : sizeof(T) == 4 ? "ui32" : "ui64";
    return name + std::is_signed_v<T>;
  } else {
    return std::is_same_v<T, half>         ? "f16"
           : std::is_same_v<T, bfloat16_t> ? "bf16"
           : std::is_same_v<T, float>      ? "f32"
           : std::is_same_v<T, double>     ? "f64"
                                           : nullptr;
  }
}

template <class T>
T fromBits(uint64_t bits) {
  T value{};
  __builtin_memcpy(&value, &bits, sizeof(T) < sizeof(bits) ? sizeof(T) : sizeof(bits));
  return value;
}

template <class T>
uint64_t toBits(T value) {
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof(T));
  return bits;
}

template <class... Parameters, class... Arguments>
void launch(void (*)(Parameters...), uint32_t blocks, Arguments... arguments) {
  const uint64_t bits[] = {toBits<Parameters>(arguments)..., 0};
  machine->launch(blocks, bits);
}

/// Describes `function` to Sluice.
template <auto function>
struct Exported;

template <class Result, class... Parameters, Result (*function)(Parameters...)>
struct Exported<function> {
  static uint64_t call([[maybe_unused]] const uint64_t *bits) {
    // Braces evaluate their arguments in order.
    struct Call {
      Call(Parameters... arguments) {
        if constexpr (std::is_integral_v<Result>)
          result = function(arguments...);
        else
          function(arguments...);
      }
      uint64_t result = 0;
    };
    return Call{fromBits<Parameters>(*bits++)...}.result;
  }
  static constexpr sluice_parameter parameters[] = {
      {elementName<std::remove_pointer_t<Parameters>>(), std::is_pointer_v<Parameters>}..., {}};
  static constexpr sluice_function description = {parameters, sizeof...(Parameters), call};
};

} // namespace sluice_host

inline int64_t get_block_idx() { return sluice_host::machine->position(SLUICE_BLOCK); }
inline int64_t get_block_num() { return sluice_host::machine->position(SLUICE_BLOCKS); }
inline int64_t get_subblockdim() { return sluice_host::machine->position(SLUICE_SUBBLOCKS); }
inline int64_t get_subblockid() {
  sluice_host::mark(sluice_host::usesSubblock);
  return sluice_host::machine->position(SLUICE_SUBBLOCK);
}

enum event_t : int64_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

inline void set_flag(pipe_t from, pipe_t to, int64_t event, SLUICE_HERE) {
  sluice_host::machine->sync(place, SLUICE_SET_FLAG, from, to, event);
}
inline void wait_flag(pipe_t from, pipe_t to, int64_t event, SLUICE_HERE) {
  sluice_host::machine->sync(place, SLUICE_WAIT_FLAG, from, to, event);
}
inline void pipe_barrier(pipe_t pipe, SLUICE_HERE) { sluice_host::machine->sync(place, SLUICE_BARRIER, pipe, pipe, 0); }

inline void set_ffts_base_addr(uint64_t address, SLUICE_HERE) {
  sluice_host::machine->sync(place, SLUICE_SET_FFTS, PIPE_S, PIPE_S, address);
}
inline void ffts_cross_core_sync(pipe_t pipe, uint64_t message, SLUICE_HERE) {
  sluice_host::mark(sluice_host::usesSignals);
  sluice_host::machine->sync(place, SLUICE_SIGNAL, pipe, pipe, message);
}
inline void wait_flag_dev(int64_t flag, SLUICE_HERE) {
  sluice_host::mark(sluice_host::usesSignals);
  sluice_host::machine->sync(place, SLUICE_AWAIT_SIGNAL, PIPE_S, PIPE_S, flag);
}
#if __CCE_AICORE__ == 310
// We take this wait to hold the whole core, whichever pipe it names.
inline void wait_flag_dev(pipe_t, int64_t flag, SLUICE_HERE) { wait_flag_dev(flag, place); }
#endif
inline void set_intra_block(pipe_t pipe, int64_t flag, SLUICE_HERE) {
  sluice_host::mark(sluice_host::usesSignals);
  sluice_host::machine->sync(place, SLUICE_SET_INTRA_BLOCK, pipe, pipe, flag);
}
inline void wait_intra_block(pipe_t pipe, int64_t flag, SLUICE_HERE) {
  sluice_host::mark(sluice_host::usesSignals);
  sluice_host::machine->sync(place, SLUICE_WAIT_INTRA_BLOCK, pipe, pipe, flag);
}
#define __builtin_cce_set_intra_block set_intra_block
#define __builtin_cce_wait_intra_block wait_intra_block
#define __builtin_cce_ffts_cross_core_sync ffts_cross_core_sync
#define __builtin_cce_wait_flag_dev wait_flag_dev
#define FFTS_MODE_VAL 2

extern "C" inline int rtGetC2cCtrlAddr(uint64_t *address, uint32_t *length) {
  *address = sluice_host::machine->ffts_address;
  *length = 2048;
  return 0;
}

// The mask is not simulated: the tile ops are taken to find it full, as pto-isa's code expects.
inline void set_mask_norm() {}
inline void set_vector_mask(uint64_t, uint64_t) {}

enum class cache_line_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
inline void dcci(const volatile void *address, cache_line_t lines, SLUICE_HERE) {
  sluice_host::machine->sync(place, SLUICE_INVALIDATE, PIPE_S, PIPE_S,
                             lines == cache_line_t::SINGLE_CACHE_LINE ? reinterpret_cast<int64_t>(address) : -1);
}
enum mem_dsb_t { DSB_ALL, DSB_DDR, DSB_UB };
inline void dsb(mem_dsb_t memory, SLUICE_HERE) {
  if (memory != DSB_UB)
    sluice_host::machine->sync(place, SLUICE_FINISH_WRITE_BACKS, PIPE_S, PIPE_S, 0);
}

/// Kernels read this counter to profile themselves. The timeline does that here.
inline uint64_t get_sys_cnt() { return 0; }

using aclrtStream = void *;
using aclFloat16 = uint16_t;
