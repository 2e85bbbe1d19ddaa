// The local pools of a core that stayed rings, and the events that rotate with their slots.

#ifndef SLUICE_PASSES_INSERTSYNC_RINGS_H
#define SLUICE_PASSES_INSERTSYNC_RINGS_H

#include "dialects/ObjectFifo/Ops.h"
#include "passes/InsertSync/Access.h"
#include "passes/InsertSync/Streams.h"

#include "llvm/ADT/MapVector.h"

namespace sluice::sync {

/// For each pair of pipes, the ids from `first` that nothing uses yet.
struct SpareIds {
  Ids first = {};
  Ids count = {};
};

class Rings {
public:
  struct End {
    objectfifo::EndpointOp endpoint;
    objectfifo::PoolOp pool;
    /// The pipes that wait and that post: those of the first and the last access in the text.
    std::optional<Pipe> entry;
    std::optional<Pipe> exit;
    /// Whether the pool has signals of its own. If not, its slots count as one plain buffer.
    bool signals = false;
    /// The id for slot 0 of the event that this end posts.
    int firstId = 0;
    /// The `wait` for each object's number, if every object is waited for and posted in one block.
    std::optional<llvm::DenseMap<mlir::Value, mlir::Operation *>> waits;
  };

  /// Takes the rings' ids from `spare`.
  Rings(mlir::Operation *section, Bounds &bounds, SpareIds &spare);

  bool empty() const { return ends.empty(); }
  /// The end that a `wait`, `slot` or `post` names.
  const End &endOf(mlir::Operation *op) const { return ends.find(nameIn(op))->second; }

  /// Replaces each local `wait` and `post`, and primes and drains the events for free slots.
  void lower();

private:
  static mlir::Attribute nameIn(mlir::Operation *op) { return op->getAttr("endpoint"); }
  void findStraightEnds();
  void takeIds(End &filler, End &drainer, SpareIds &spare, llvm::ArrayRef<PipeSet> plainBuffers);
  void signal(mlir::OpBuilder &builder, mlir::Location loc, const End &end, bool posts, mlir::Value slot);

  mlir::Operation *section;
  llvm::MapVector<mlir::Attribute, End> ends;
  /// The filling and the draining end of each local pool.
  llvm::MapVector<mlir::Operation *, std::array<End *, 2>> pools;
  llvm::SmallVector<mlir::Operation *> objectOps;
};

} // namespace sluice::sync

#endif // SLUICE_PASSES_INSERTSYNC_RINGS_H
