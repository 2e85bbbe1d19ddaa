// A core's program as a tree of loop bodies, each a flat list of statements.

#ifndef SLUICE_PASSES_INSERTSYNC_SCOPE_H
#define SLUICE_PASSES_INSERTSYNC_SCOPE_H

#include "passes/InsertSync/Access.h"
#include "passes/InsertSync/Streams.h"

#include <deque>

namespace sluice::sync {

class Rings;
struct Scope;

/// An op, or a whole nested loop. An empty statement stands before each loop, as a second place for events.
///
/// If the arms of an `scf.if` use the same pipes in the same order, each statement stands for an op of either arm. The
/// arms then share their events, and neither has to run the other's.
struct Statement {
  mlir::Operation *op;
  /// Where waits and sets go: one place on each path.
  llvm::SmallVector<mlir::OpBuilder::InsertPoint, 1> before, after;
  /// The innermost branch around it, or -1.
  int branch;
  Scope *loop = nullptr;
  llvm::SmallVector<Access, 0> accesses;
  /// The barriers that it needs.
  llvm::SmallVector<std::pair<Pipe, Reason>, 0> barriers;
};

/// An `scf.if`, whose arms are the statements from `begin` to `middle` and from there to `end`. The second region of an
/// `scf.while` is a branch too, as the last trip skips it.
struct Branch {
  mlir::Operation *op;
  mlir::Block::iterator next;
  int parent;
  int begin;
  int middle = 0;
  int end = 0;
};

struct Scope {
  /// A loop or a stage. Null for the code outside all loops.
  mlir::Operation *loop = nullptr;
  /// False for that code, and for a branch that no loop holds.
  bool repeats = false;
  std::vector<Statement> statements;
  /// Outer ones first.
  std::vector<Branch> branches;
  std::vector<std::unique_ptr<Scope>> children;
  /// The most copies that a tile of this loop rotates through.
  int period = 1;

  Order order;
  std::vector<Stream> streams;
  /// The ids that the nested loops use, from 0, and those that they and the streams use together.
  Ids nestedIds = {};
  Ids allIds = {};
  /// With fewer than these, merging events is not enough, and copies of tiles go unused.
  Ids leastIds = {};
  /// Where this loop's ids start among its parent's.
  Ids firstId = {};
  /// Whether events are primed and drained around each run of the loop, so that other loops can have its ids.
  bool closed = false;

  /// The accesses as the parent sees them.
  llvm::SmallVector<Access, 0> summary;
};

/// `footprints` keeps what the accesses point to.
Scope buildScopes(mlir::Operation *section, const Rings &rings, Bounds &bounds, std::deque<Footprint> &footprints);

} // namespace sluice::sync

#endif // SLUICE_PASSES_INSERTSYNC_SCOPE_H
