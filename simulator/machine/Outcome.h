// What a launch gives: its faults and its modelled time.

#ifndef SLUICE_SIMULATOR_MACHINE_OUTCOME_H
#define SLUICE_SIMULATOR_MACHINE_OUTCOME_H

#include "simulator/machine/Operands.h"

#include <map>
#include <string>
#include <vector>

namespace sluice::sim {

enum class FaultKind {
  Deadlock,
  Race,
  Bounds,
  Uninitialized,
  Ffts,
  Flag,
  /// A failed assertion, or a buffer that does not suit the kernel's views of it.
  Argument,
  /// A scalar op that has no defined result, such as a division by zero.
  Arithmetic,
  /// The simulator gave up.
  Limit,
};

/// "deadlock", "race" and so on.
std::string_view spelling(FaultKind kind);

struct Note {
  Where where;
  std::string message;
};

struct Fault {
  FaultKind kind;
  Where where;
  std::string message;
  std::vector<Note> notes = {};
};

struct CoreId {
  int block = 0;
  Core kind = Core::Vector;
  /// Which of the block's vector cores this is.
  int subblock = 0;

  /// The place in the block: 0 for the cube core, then the vector cores.
  int index() const { return kind == Core::Cube ? 0 : 1 + subblock; }
  /// "the cube core" or "vector core 1".
  std::string name() const;
  /// "cube" or "vector 1".
  std::string shortName() const;
};
inline constexpr int coresPerBlock = 1 + vectorCoresPerBlock;

/// A stretch of one pipe's time. A cross-core wait that holds the whole core is on the scalar pipe.
struct Span {
  enum class Kind : uint8_t {
    Work,
    /// The wait for an event or a signal, or a barrier of all pipes.
    Wait,
    /// The setting of an event, or the sending of a signal.
    Set,
  };
  Kind kind;
  CoreId core;
  Pipe pipe;
  int64_t start, end;
  Where where;
};

struct PipeLoad {
  CoreId core;
  Pipe pipe;
  /// Its work, without its waits.
  int64_t busyCycles = 0;
  /// When its first work began and its last ended.
  int64_t firstStart = 0, lastEnd = 0;
  /// The work that was done when an op began, and that time: one pair for each further hundredth of work.
  std::vector<std::pair<int64_t, int64_t>> progress;
  /// By site: the cycles that each op worked, and the idle cycles between `firstStart` and `lastEnd` that each wait
  /// caused.
  std::map<uint32_t, int64_t> work, stalls;
};

struct Outcome {
  std::vector<Fault> faults;
  /// What may be meant, but is worth knowing.
  std::vector<Note> warnings;
  /// False after a fault that stops the kernel, such as a deadlock or a bad address.
  bool finished = false;
  int64_t cycles = 0;
  /// Whether there were more blocks than the chip runs at once.
  bool queuesBlocks = false;
  /// The pipes that did any work, in the block that has the busiest one.
  std::vector<PipeLoad> pipes;
  /// Empty unless the launch asks for them. Those of one pipe are in order.
  std::vector<Span> spans;
  /// A long run has no spans from this time on, and a wide one has none for its later blocks.
  int64_t spansEnd = INT64_MAX;

  /// Null if no pipe did any work.
  const PipeLoad *busiestPipe() const;
};

} // namespace sluice::sim

#endif // SLUICE_SIMULATOR_MACHINE_OUTCOME_H
