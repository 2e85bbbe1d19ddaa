// The simulated chip. A front end gives it a program for each core, and it finds the faults and the modelled time.

#ifndef SLUICE_SIMULATOR_MACHINE_MACHINE_H
#define SLUICE_SIMULATOR_MACHINE_MACHINE_H

#include "simulator/machine/Processor.h"
#include "target/Target.h"

#include <set>

namespace sluice::sim {

/// A kernel, as a front end presents it.
class Program {
public:
  virtual ~Program() = default;

  /// What one core does.
  virtual void run(Processor &core) = 0;
  /// Called when all the cores of a block have returned.
  virtual void finishBlock(Machine &, int /*block*/) {}

  /// The op at a site, such as "pto.tadd".
  virtual std::string opName(uint32_t site) const = 0;
  /// The loop counters of one execution, such as "%i = 3, %j = 0". Empty outside loops.
  virtual std::string iteration(const Where &where) const = 0;
};

struct Launch {
  static constexpr int maxBlocks = 65535;
  /// About a quarter of a second on the chip.
  static constexpr int64_t defaultMaxSteps = 500'000'000;

  const Target *target = &defaultTarget();
  Costs costs;
  int blocks = 1;
  /// How often the kernel is launched. GM, events and flags stay as the launch before left them.
  int repeats = 1;
  /// The cores of each block.
  bool hasCube = true;
  int vectorCores = vectorCoresPerBlock;

  /// Whether tile ops compute their values. Every check works without them.
  bool computes = true;
  /// Whether each core does one op at a time, so that it needs no in-core sync and no FFTS base. This is the meaning
  /// of a kernel before lowering.
  bool sequential = false;
  /// Whether races are looked for in the cores' own memories, beside GM. A sequential launch has none there.
  bool checksLocalRaces = true;
  bool recordsSpans = false;
  /// For each core. A scalar op is a step, and a tile op is one for each of its cycles and a few more.
  int64_t maxSteps = defaultMaxSteps;
  /// Called now and then with the number of a running block, and the modelled cycle that it has reached.
  std::function<void(int, int64_t)> showProgress;
};

struct BlockState {
  /// By `CoreId::index`. Those that the kernel does not use are null.
  std::array<std::unique_ptr<Processor>, coresPerBlock> cores;
  bool finished = false;
};

class Machine {
public:
  Machine(const Launch &launch, Program &program) : launch(launch), program(program) {}

  /// Runs every block of every launch. The time is that of the last. `buffers` are all those in GM; they must be new to
  /// any machine.
  Outcome run(std::span<Storage *const> buffers);

  const Launch &launch;
  Program &program;

  /// Keeps the first fault of each kind between any two sites.
  void report(Fault fault);
  bool hasReported(FaultKind kind, uint32_t site, uint32_t otherSite) const;

  /// "pto.tadd (%i = 3)".
  std::string describe(const Where &where) const;
  /// "vector core 1", with its block if there are several.
  std::string describe(CoreId core) const;

  /// The mark for whatever is computed from the unwritten bytes that the op at `where` reads from `region`.
  /// With `isSpill`, the mark for the junk that the op writes there.
  Mark taint(const Region &region, const Where &where, bool isSpill = false);
  /// Reports that data with the taint `mark` is used by the op at `where`. `use` completes "the result ...".
  void reportTaint(Mark mark, const Where &where, std::string_view use);

private:
  friend class Processor;

  void runLaunch(std::span<Storage *const> buffers);
  void startBlock();
  bool advance(BlockState &block);
  void finishBlock(BlockState &block);
  void reportDeadlock();
  /// Takes one core's signal to all the cores of its kind, and passes it on when they have all sent theirs.
  void signalAll(Processor &sender, int flag, Token token);
  int residentLimit() const;

  Outcome outcome;
  std::set<std::tuple<FaultKind, uint32_t, uint32_t>> reported;
  bool stopped = false;
  int finishedLaunches = 0;
  /// By block and `CoreId::index`: the sets and signals that an earlier launch left.
  std::map<std::pair<int, int>, Processor::Leftovers> leftovers;

  /// Blocks run one after another, unless they signal each other. Then they all stay.
  std::list<BlockState> resident;
  int startedBlocks = 0;
  /// The blocks below this one ended without a signal to any other.
  int isolatedBlocks = 0;
  /// When each finished block gave up its cores, unless a later block has taken them.
  std::multiset<int64_t> freeCores;
  /// By kind and flag, then by sender.
  std::map<std::pair<Core, int>, std::map<std::pair<int, int>, std::list<Token>>> allCoreSignals;

  struct Taint {
    Where where;
    std::string what;
    bool isSpill;
  };
  std::vector<Taint> taints;
  std::map<std::tuple<uint32_t, const void *, bool>, Mark> taintBySource;

  // The working space of the tile op that is running.
  Plan plan;
  std::array<Region, maxInputs> inputRegions;
  Region dstRegion;
  Values values;
  std::vector<std::byte> bytesInTransit;
  int64_t workSinceProgress = 0;
};

} // namespace sluice::sim

#endif // SLUICE_SIMULATOR_MACHINE_MACHINE_H
