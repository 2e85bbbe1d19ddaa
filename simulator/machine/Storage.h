// A local memory or a buffer in GM: its bytes, which of them are defined, and who touched them last.

#ifndef SLUICE_SIMULATOR_MACHINE_STORAGE_H
#define SLUICE_SIMULATOR_MACHINE_STORAGE_H

#include "simulator/machine/Clock.h"

#include <functional>
#include <span>

namespace sluice::sim {

inline int64_t roundUp(int64_t value, int64_t unit) { return (value + unit - 1) / unit * unit; }

struct ByteRange {
  int64_t begin, end;
};

/// Two accesses conflict unless both are reads or both are atomic additions.
enum class Mode : uint8_t { Read, Write, Atomic };

struct Access {
  Stamp stamp;
  Mode mode = Mode::Write;
  Where where;
  /// The tile through which it went. Null in GM.
  const char *name = nullptr;
};

/// Bytes with one past: the last write, and the accesses since then that no later one of their mode stands for.
struct Segment {
  int64_t end;
  /// Its tick is 0 if there was none.
  Access write = {};
  std::vector<Access> since = {};
};

/// What is known about one byte. From `firstTaint` on, the byte was computed from one that was never written, and the
/// mark says at which read (see `Machine::taint`).
using Mark = uint8_t;
inline constexpr Mark neverWritten = 0, defined = 1, firstTaint = 3;
/// The byte comes of the part of an accumulator's fractals that a matmul computes, although it is not valid.
inline constexpr Mark padding = 2;

/// One core's copy of a line of GM, in its scalar unit's cache.
struct CachedLine {
  enum class State : uint8_t { Clean, Dirty, BeingWrittenBack };

  CoreId core;
  State state = State::Clean;
  /// The core's latest store to the line.
  Where storedAt = {};
  /// A bit for each byte that has been written behind the cache's back, last at `staledAt`.
  uint64_t staleBytes = 0;
  Where staledAt = {};
};

class Storage {
public:
  /// `initial` is the mark of bytes that nothing has written.
  Storage(Memory memory, std::string name, int64_t size, Mark initial = neverWritten)
      : memory(memory), name(std::move(name)), size(size), initial(initial) {}

  Memory memory;
  /// "UB", or "%out".
  std::string name;
  int64_t size;
  /// Whether the author looks at this buffer afterwards, even at the parts that the kernel reads back.
  bool isResult = false;
  /// Whether this buffer is only the kernel's scratch space.
  bool isWorkspace = false;
  /// A front end's promise that nothing writes this buffer. Its reads cannot race, so they need no history.
  bool isReadOnly = false;
  /// Gives values to the bytes from `begin` to `end` when they are first needed. Without it they are 0.
  std::function<void(std::byte *data, int64_t begin, int64_t end)> fill;

  /// The bytes or their marks, which reach at least to `end`. A later call with a greater `end` may move them.
  std::byte *data(int64_t end);
  const Mark *marks(int64_t end);
  /// The marks, for a caller that changes those of `ranges`.
  Mark *changeMarks(std::span<const ByteRange> ranges);

  bool isDefined(std::span<const ByteRange> ranges) const;
  void mark(std::span<const ByteRange> ranges, Mark mark);

  /// The segments by their first byte. Bytes that nothing has touched have none.
  using History = std::map<int64_t, Segment>;
  History history;

  /// By the line's number.
  std::multimap<int64_t, CachedLine> cachedLines;

  /// Makes segments cover exactly `range`, and returns the first.
  History::iterator cover(ByteRange range);

  /// Calls `found` with the write and the mark of each tainted stretch that is part of the kernel's result.
  template <typename Found>
  void findTaintedResults(Found found) const {
    for (auto at = history.begin(); !isWorkspace && !byteMarks.empty() && at != history.end(); ++at) {
      const auto &[begin, segment] = *at;
      // What the kernel reads back may be a hand-written ring, whose padding goes nowhere.
      if (!isResult && std::ranges::count(segment.since, Mode::Read, &Access::mode))
        continue;
      auto end = std::min<int64_t>(segment.end, std::ssize(byteMarks));
      if (begin >= end)
        continue;
      std::span<const Mark> marks(byteMarks.data() + begin, end - begin);
      auto worst = std::ranges::find_if(marks, [](Mark mark) { return mark >= firstTaint; });
      if (worst != marks.end() || (worst = std::ranges::find(marks, padding)) != marks.end())
        found(segment.write.stamp.tick ? segment.write : segment.since.front(), *worst,
              begin + (worst - marks.begin()));
    }
  }

private:
  History::iterator split(History::iterator segment, int64_t at);

  /// Whether `chunkMarks` shows that all of `range` has `mark`.
  bool isKnownToHave(ByteRange range, Mark mark) const;

  /// Grows as far as it is used. So a launch costs nothing for the memory that it leaves alone.
  std::vector<std::byte> bytes;
  Mark initial;
  /// Bytes past its end have the initial mark.
  std::vector<Mark> byteMarks;
  /// The mark of each chunk of `byteMarks` that is known to have only one, so that most ops need not look at those.
  std::vector<Mark> chunkMarks;
};

} // namespace sluice::sim

#endif // SLUICE_SIMULATOR_MACHINE_STORAGE_H
