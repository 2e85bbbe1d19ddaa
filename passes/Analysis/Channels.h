// The rings between the cores, with the waits and posts of their ends.

#ifndef SLUICE_PASSES_ANALYSIS_CHANNELS_H
#define SLUICE_PASSES_ANALYSIS_CHANNELS_H

#include "dialects/ObjectFifo/Ops.h"
#include "passes/Analysis/Trace.h"

namespace sluice {

/// The pipe on which an end of a pool between the cores waits and signals.
Pipe getSignalPipe(objectfifo::PoolOp pool, Core core, objectfifo::Role role);

/// Up to a batch less one of the objects that have been read are not yet reported, so a depth takes this many slots.
inline int countSlots(int depth, int batch) { return static_cast<int>(llvm::alignTo(depth + batch - 1, batch)); }

/// A pool in GM, or a direct one.
struct Channel {
  struct End {
    objectfifo::EndpointOp endpoint;
    /// Null if the kernel has no code for the end's core.
    mlir::Operation *section = nullptr;
    /// In the order of the text.
    llvm::SmallVector<mlir::Operation *, 2> waits, posts;
  };

  /// Each end signals from one pipe, or counted signals could overtake each other.
  Pipe getPipe(objectfifo::Role role) const;
  const End &end(objectfifo::Role role) const { return ends[static_cast<int>(role)]; }
  Core getProducer() const { return objectfifo::EndpointOp(ends[0].endpoint).getCore(); }

  llvm::StringRef getName() const { return objectfifo::PoolOp(pool).getSymName(); }
  int getDepth() const { return static_cast<int>(objectfifo::PoolOp(pool).getDepth()); }
  /// The stated depth, or else the least that works.
  int getLeastDepth() const;
  /// How many objects a signal of "free" stands for.
  int getBatch() const;
  int getSlotsFor(int depth) const { return countSlots(depth, getBatch()); }
  bool isDirect() const { return objectfifo::PoolOp(pool).isDirect(); }
  bool isFirstCoreOnly() const { return pool->hasAttr(objectfifo::firstCoreOnlyAttrName); }

  objectfifo::PoolOp pool;
  /// By role.
  std::array<End, 2> ends;
};

/// Whether `pool` is to be a slot pipe.
bool usesPipe(objectfifo::PoolOp pool);
/// The most that such a pool's producer can be ahead.
inline constexpr int maxPipeDepth = 8;
/// Records that `pool` must keep this depth even if flags are short.
void requireDepth(objectfifo::PoolOp pool, int64_t depth);

/// How the accumulator reaches the vector cores, or core 0 if there is no split.
pto::AccToVecMode getAccToVecMode(std::optional<objectfifo::Split> split);
/// The form in which a vec tile can be copied to L1.
pto::TileType withFractals(pto::TileType tile);

class Channels {
public:
  explicit Channels(mlir::ModuleOp module);

  /// Fails, with an error, unless there is code for both ends of each.
  mlir::LogicalResult checkEnds() const;

  /// The trace of some waits, posts and loads of one core, given in any order.
  Trace trace(llvm::SmallVector<Trace::Mark> marks) const;
  /// The channel into which `op` posts an object, or null.
  const Channel *getFilledBy(mlir::Operation *op) const;

  std::vector<Channel> all;

private:
  struct Place {
    size_t channel;
    objectfifo::Role role;
  };
  llvm::DenseMap<mlir::Operation *, Place> places;
  /// The waits, posts and loads, numbered in the order of the text.
  llvm::DenseMap<mlir::Operation *, int> positions;
};

/// Labels a signal, or a pipe op, for messages and for the timeline.
void describeSignal(mlir::Operation *op, llvm::StringRef fifo, bool ready, llvm::StringRef purpose = {});

} // namespace sluice

#endif // SLUICE_PASSES_ANALYSIS_CHANNELS_H
