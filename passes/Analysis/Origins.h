// Which declarations a tile or a view may stand for, and which of their bytes.

#ifndef SLUICE_PASSES_ANALYSIS_ORIGINS_H
#define SLUICE_PASSES_ANALYSIS_ORIGINS_H

#include "dialects/PTO/Ops.h"
#include "passes/Analysis/Bounds.h"

namespace sluice {

/// The bytes from `begin` up to `end`.
struct ByteRange {
  int64_t begin = 0;
  int64_t end = 0;
  bool operator==(const ByteRange &) const = default;
};

struct Origin {
  /// An `alloc_tile`, a pool's slot, an acquired object or a pointer argument.
  mlir::Value root;
  /// For a tile, the bytes of the root that it may cover.
  llvm::SmallVector<ByteRange, 1> bytes;
  /// How many trips old the root's copy is (see `objectfifo.delay`).
  int delay = 0;
  /// A loop that declares the root in one trip and hands it on to a later trip or to its result.
  mlir::Operation *carriedBy = nullptr;
};

/// Follows `value` back through aliases, selects, branches and loops.
llvm::SmallVector<Origin, 1> findOrigins(mlir::Value value, Bounds &bounds);

/// A tile or view that an op reads or writes.
struct Touch {
  mlir::Value value;
  bool writes;
};
/// Those of a tile op, or of a pipe access that moves a tile or hands on a view. Empty for any other op.
llvm::SmallVector<Touch, 4> getTouches(mlir::Operation *op);
/// The pipe on which an op that has touches works.
Pipe getTouchingPipe(mlir::Operation *op);

/// The origins of all that the ops under `root` write.
llvm::DenseSet<mlir::Value> findWrittenTensors(mlir::Operation *root);

inline bool isLoad(mlir::Operation *op) {
  auto tileOp = llvm::dyn_cast<pto::TileOp>(op);
  return tileOp && tileOp.getFamily() == pto::Family::Load;
}

/// The innermost loop around `op`, or null.
mlir::Operation *getEnclosingLoop(mlir::Operation *op);

/// The innermost loop or stage around `op`, whose runs choose the copies of a tile declared there. May be null.
mlir::Operation *getRotationScope(mlir::Operation *op);

} // namespace sluice

#endif // SLUICE_PASSES_ANALYSIS_ORIGINS_H
