// One core, as its program sees it.

#ifndef SLUICE_SIMULATOR_MACHINE_PROCESSOR_H
#define SLUICE_SIMULATOR_MACHINE_PROCESSOR_H

#include "simulator/machine/Fiber.h"
#include "simulator/machine/TileOps.h"

#include <list>

namespace sluice::sim {

class Machine;
struct BlockState;

/// Who a cross-core signal goes to. The first three numbers are those of the FFTS modes.
enum class SignalMode { AllOfKind = 0, VectorPair = 1, OtherKind = 2, OneCore = 3 };

/// A set or a signal that no wait has taken yet.
struct Token {
  Clock clock;
  int64_t time = 0;
  /// The set itself.
  Stamp stamp;
  Where where;
};

/// An op takes effect when it is issued, so values are those of one legal schedule. Its pipe's clock says what it is
/// ordered after in every schedule, and its pipe's time says when it would run.
///
/// Any call may block, or never return because the launch has been stopped. So a program keeps what it must free
/// outside its own stack.
class Processor {
public:
  Processor(Machine &machine, BlockState &block, CoreId id, int64_t startTime);

  Machine &machine;
  const CoreId id;

  /// A tile op, whose `operands` are its `ins` and then its `outs`. They must have passed the dialect's verifier.
  void execute(const Opcode &opcode, std::span<const Operand *const> operands, const Where &where);

  void setEvent(Pipe from, Pipe to, int64_t event, const Where &where);
  void waitEvent(Pipe from, Pipe to, int64_t event, const Where &where);
  void barrier(Pipe pipe, const Where &where);

  /// The scalar unit's access to an element of a tile, or to one in GM at `index` elements from a pointer.
  Operand readElement(const Operand &container, int64_t index, const Where &where);
  void writeElement(const Operand &container, int64_t index, const Operand &value, const Where &where);
  /// Starts to write back, and drops, the cached line of `address`; or with null, every line.
  void invalidateCache(const View *address);
  /// Waits until the lines that are being written back are in GM.
  void finishWriteBacks();

  /// `problem` says what is wrong with the address, or is empty.
  void setFftsBase(std::string_view problem, const Where &where);
  /// Only an all-core barrier may use the reserved ids.
  void signal(Pipe pipe, int64_t flag, SignalMode mode, const Where &where, bool isBarrier = false);
  void awaitSignal(int64_t flag, const Where &where);
  /// The flags between the cube core and one vector core. The wait holds only `pipe`.
  void setIntraBlock(Pipe pipe, int64_t flag, const Where &where);
  void waitIntraBlock(Pipe pipe, int64_t flag, const Where &where);

  //===--------------------------------------------------------------------===//
  // The parts of `execute`, for instructions that work on bytes
  //===--------------------------------------------------------------------===//

  /// Puts an instruction on a pipe, and returns its end. `followsItsPipe` says that the hardware orders it after the
  /// pipe's earlier ones.
  int64_t issue(Pipe pipe, int64_t cycles, const Where &where, bool followsItsPipe = false, int64_t notBefore = 0);
  /// How many instructions, sets and barriers `pipe` has been given.
  uint32_t countIssued(Pipe pipe) { return state(pipe).ticks; }
  /// Checks and records an access by the instruction last issued. `name` is that of the tile, if there is one.
  void touch(Storage &storage, std::span<const ByteRange> ranges, Mode mode, const char *name = nullptr);
  /// One of this core's local memories.
  Storage &memory(Memory which, const Where &where);
  /// A memory of another core of the block, by `CoreId::index`. Stops if the kernel or the chip has no way there.
  Storage &memoryOfPeer(int index, Memory which, const Where &where);
  /// Finds the first `rows` x `cols` elements of a tile or a view, and stops at a bad address.
  void locate(Region &region, const Operand &operand, int64_t rows, int64_t cols, const Where &where);

  //===--------------------------------------------------------------------===//
  // For front ends
  //===--------------------------------------------------------------------===//

  /// Copies the first `rows` x `cols` elements between tiles of any cores, with their marks, at no cost and with no
  /// check of order. It converts between float types.
  void handOver(const Tile &from, const Tile &to, int64_t rows, int64_t cols, const Where &where);

  /// What a blocked core waits for.
  class Obstacle {
  public:
    virtual bool isGone() const = 0;
    /// Completes "the cube core waits ...".
    virtual std::string describe() const = 0;

  protected:
    ~Obstacle() = default;
  };
  /// Lets other cores run until `isGone()`. In a deadlock, `describe()` says why it never is.
  template <typename IsGone, typename Describe>
  void waitUntil(const Where &where, IsGone isGone, Describe describe) {
    struct Adapter final : Obstacle {
      IsGone &test;
      Describe &explain;
      Adapter(IsGone &test, Describe &explain) : test(test), explain(explain) {}
      bool isGone() const override { return test(); }
      std::string describe() const override { return explain(); }
    };
    if (!isGone())
      waitFor(Adapter(isGone, describe), where);
  }

  /// When the scalar unit can issue its next instruction.
  int64_t now() const { return issueTime; }
  /// Holds the scalar unit until `time`, because of the wait at `where`.
  void holdUntil(int64_t time, const Where &where);

  /// Counts `steps` towards the launch's limit, which stops a kernel that never ends.
  void spend(int64_t steps, const Where &where) {
    stepsLeft -= steps;
    if (stepsLeft < 0)
      giveUp(where);
  }
  int64_t remainingSteps() const { return stepsLeft; }

  /// Reports a fault whose message is the op at `where`, followed by `predicate`.
  void report(FaultKind kind, const Where &where, std::string_view predicate, std::vector<Note> notes = {});
  /// Ends the launch. Report the reason first.
  [[noreturn]] void stop();

private:
  friend class Machine;

  struct PipeState {
    /// What the pipe's next instruction is ordered after.
    Clock clock;
    uint32_t ticks = 0;
    int64_t freeAt = 0;
    /// When its latest instructions end, as a ring as long as its queue.
    std::array<int64_t, Costs::maxQueueDepth> queue{};
    int queueHead = 0;
    /// The cycles that waits have cost since its last work, by site.
    std::vector<std::pair<uint32_t, int64_t>> pendingStalls;
    PipeLoad load;
  };

  struct Event {
    std::list<Token> sets;
    /// The latest wait. Its tick is 0 if there was none.
    Stamp lastWait;
    Where lastWaitAt;
  };

  /// The signals from one sender, or for `AllOfKind` from all of them together, on one flag of this core.
  struct Lane {
    std::list<Token> signals;
    /// The waits that the sender does not yet know of. For all it knows, their signals are still counted.
    std::list<Stamp> unknownWaits;
    int64_t sent = 0, peak = 0;
    Where overflowAt;
  };
  struct Flag {
    /// By mode, and then by the sender's subblock.
    std::array<std::array<Lane, vectorCoresPerBlock>, 4> lanes;
  };

  /// The unit flag of one piece of L0C, with the time, the tick and the site of the op that last changed it.
  struct Unit {
    bool isFull = false;
    int64_t flippedAt = 0;
    uint32_t flippedBy = 0;
    Where where;
  };

  struct Leftovers {
    std::map<std::tuple<Pipe, Pipe, int64_t>, Event> events;
    std::map<int, Flag> flags;
  };

  // Processor.cpp
  PipeState &state(Pipe pipe) { return pipes[static_cast<int>(pipe)]; }
  /// In a sequential launch everything runs on the scalar pipe.
  Pipe runsOn(Pipe pipe) const;
  Stamp tick(Pipe pipe);
  /// Keeps a span, until this core has used its share of a fixed number.
  void record(const Span &span);
  int64_t recordedSpans = 0;
  /// Queues an instruction that starts no earlier than `notBefore`, and returns its end.
  int64_t schedule(Pipe pipe, Span::Kind kind, int64_t cycles, const Where &where, int64_t notBefore = 0);
  /// The token of a set on `pipe`, which follows all its earlier work.
  Token release(Pipe pipe, const Where &where);
  /// The scalar unit learns `clock`, and so does everything that it issues from now on.
  Stamp passWait(const Clock &clock);
  void waitFor(const Obstacle &what, const Where &where);
  [[noreturn]] void giveUp(const Where &where);
  int64_t endTime() const;

  // Flags.cpp
  Event &findEvent(Pipe from, Pipe to, int64_t event, const Where &where);
  void checkScalarEvents(const Where &where);
  void checkFlag(int64_t flag, bool mayBeReserved, const Where &where);
  void deliver(Processor &receiver, int flag, SignalMode mode, const Token &token);
  Stamp holdPipe(Pipe pipe, const Token &token, const Where &where);
  Processor &findPeer(Pipe pipe, int64_t flag, const Where &where);
  int sendersOf(SignalMode mode) const;
  void reportOverflows();
  void reportLeftovers();
  /// The sets and signals that no wait has taken. In the next launch they follow nothing.
  Leftovers getLeftovers() const;

  // UnitFlags.cpp
  void issueWithUnitFlag(Pipe pipe, int64_t cycles, const Where &where, bool followsItsPipe, const Region &accumulator,
                         bool flips);
  void reportFullUnits();

  // Races.cpp
  void reportRace(const Storage &storage, ByteRange bytes, const Access &earlier, const Access &later);

  // ScalarUnit.cpp
  void accessElement(const Operand &container, int64_t index, Mode mode, const Where &where);
  void checkCachedLines(Storage &storage, std::span<const ByteRange> ranges, Mode mode);
  void dropLine(std::pair<Storage *, int64_t> line);
  void dropCleanLines();

  // Execute.cpp
  void executeOnce(const Opcode &opcode, std::span<const Operand *const> operands, const Where &where);
  void copyToOtherCore(const Opcode &opcode, std::span<const Operand *const> operands, const Where &where);
  void addLineByLine(const Opcode &opcode, const Tile &tile, const View &view, const Where &where);
  void carryOut(const Where &where);

  // Marks.cpp
  void markSpill(const Where &where);
  void spreadMarks(const Where &where);

  BlockState &block;
  std::array<PipeState, numPipes> pipes;
  std::array<std::unique_ptr<Storage>, numMemories> memories;
  std::map<std::tuple<Pipe, Pipe, int64_t>, Event> events;
  std::map<int, Flag> flags;
  std::vector<Unit> units;

  int64_t issueTime;
  /// The site that last held the scalar unit: a wait, or an op that found its queue full.
  uint32_t heldBy = 0;
  uint32_t waitsPassed = 0;
  int64_t stepsLeft;
  bool hasFftsBase = false;
  /// This core's entries among the buffers' `cachedLines`.
  std::map<std::pair<Storage *, int64_t>, std::multimap<int64_t, CachedLine>::iterator> cache;
  std::vector<std::pair<Storage *, int64_t>> writeBacks;

  /// The instruction last issued.
  Access current;
  bool currentFollowsItsPipe = false;
  /// The tick of the matrix unit or of FIX that the unit flag has made it follow. That orders only the bytes of L0C.
  uint32_t currentFollowsInL0C = 0;

  Fiber fiber;
  const Obstacle *obstacle = nullptr;
  Where blockedAt;
};

} // namespace sluice::sim

#endif // SLUICE_SIMULATOR_MACHINE_PROCESSOR_H
