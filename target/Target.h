// What differs between chips: memories, flag budgets and the ordering that the hardware gives for free.

#ifndef SLUICE_TARGET_TARGET_H
#define SLUICE_TARGET_TARGET_H

#include "target/Hardware.h"

#include <cstdint>
#include <span>
#include <utility>

namespace sluice {

struct MemorySpec {
  /// The size of the hardware.
  int64_t bytes = 0;
  /// How many of them, from address 0, the vendor's libraries leave to a kernel.
  int64_t usableBytes = 0;
  /// The alignment that the hardware demands.
  int64_t alignment = blockBytes;
  /// The alignment at which we place tiles. It is that of ptoas where that is stricter.
  int64_t placement = blockBytes;
};

/// pto-isa has one implementation of the tile ops for A2 and A3, and another for A5. They differ in corners.
enum class PtoIsaPort { A2A3, A5 };

struct Target {
  /// The spelling of `--target` and `pto.target_arch`.
  std::string_view name;
  /// The vendor's names for the cores: the 220 of `dav-c220`, and the value of `__NPU_ARCH__`.
  int coreVersion;
  int npuArch;
  PtoIsaPort ptoIsaPort;
  /// How many blocks the chip runs at once. Further blocks wait for a free core.
  int residentBlocks;
  std::array<MemorySpec, numMemories> memories;
  /// By core and pipe: how many instructions it holds before the scalar unit has to wait. 0 if the core lacks it.
  std::array<std::array<int, numPipes>, 2> queueDepths;

  /// In-core events are single bits, numbered per ordered pair of pipes. The system owns the ids from `usableEvents`.
  int events;
  int usableEvents;
  /// The pairs of pipes on the cube core that have events. On a vector core every pair has them.
  std::span<const std::pair<Pipe, Pipe>> cubeEventPairs;

  /// Cross-core flags are counters. The ids from `usableFlags` belong to the all-core barriers.
  int flags;
  int usableFlags;
  int maxPendingSignals;

  /// Whether cross-core flags work only after the FFTS base address is set.
  bool needsFftsBase;
  /// Whether dependent ops on the vector pipe need a barrier between them.
  bool needsVectorBarriers;
  /// Dependent matmuls need a barrier when their result has fewer 16x16 fractals than this.
  int matmulBarrierFractals;

  /// Whether there are flags between the cube core and one vector core, whose waits hold only one pipe. The cube core
  /// reaches vector core 1 at the id plus `flags`.
  bool hasIntraBlockFlags;
  /// Whether L0C can be copied to UB, and UB to L1.
  bool hasDirectPaths;
  /// Whether the credits of pto-isa's `TPipe` keep a producer from overwriting.
  bool hasSafeSlotPipes;
  /// The order of the fractals in L0A.
  bool leftIsRowMajor;
  /// Whether GM can be loaded straight into L0A and L0B.
  bool loadsGlobalToL0;
  /// Whether the loads to L0 move rectangles of fractals. Ascend C then has the V2 parameters of `LoadData`, and
  /// imitates a part of the older ones with them.
  bool hasRectangleLoads;
  /// Whether the vector unit computes in registers, so that Ascend C's vector calls are loops in its library.
  bool hasVectorRegisters;
  /// The bytes that a copy into the bias table counts its length in.
  int biasCopyUnit;

  int queueDepth(Core core, Pipe pipe) const { return queueDepths[static_cast<int>(core)][static_cast<int>(pipe)]; }
  bool hasPipe(Core core, Pipe pipe) const { return pipe == Pipe::All || queueDepth(core, pipe) != 0; }

  const MemorySpec &memory(Memory which) const { return memories[static_cast<int>(which)]; }

  /// Whether `from` can signal `to` on `core`.
  bool hasEvents(Core core, Pipe from, Pipe to) const;

  /// The lowest event id that is safe between two pipes: pto-isa's ops use id 0 to and from the scalar pipe.
  static int firstSafeEvent(Pipe from, Pipe to) { return from == Pipe::S || to == Pipe::S ? 1 : 0; }

  /// Whether an m x n matmul needs a barrier after an earlier one on the same accumulator.
  bool needsMatmulBarrier(int64_t m, int64_t n) const { return (m / 16) * (n / 16) < matmulBarrierFractals; }
};

/// The target called `name`, or null. `a2` and `a2a3` are other names for `a3`.
const Target *findTarget(std::string_view name);
const Target &defaultTarget();

} // namespace sluice

#endif // SLUICE_TARGET_TARGET_H
