// One core's loop as a list of steps, with what ties them together.

#ifndef SLUICE_PASSES_PIPELINELOOPS_BODY_H
#define SLUICE_PASSES_PIPELINELOOPS_BODY_H

#include "dialects/ObjectFifo/Ops.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/Error.h"

namespace sluice::pipelining {

/// Where a step stands: in the loop, or around it in the enclosing loop.
enum class Part { Before, Inside, After };

/// An op with effects, which goes into one stage whole. Pure ops are not steps: each stage repeats those that it needs.
struct Step {
  mlir::Operation *op;
  Part part;
  /// The arms around it of branches that hold signals, outermost first.
  llvm::SmallVector<mlir::Region *, 1> arms;
  int stage = 0;
};

/// A tile that the loops declare.
struct Tile {
  /// The steps that touch it, in order.
  llvm::SmallVector<int> steps;
  /// Whether each trip has a value of its own, so that it can pass from stage to stage in copies.
  bool local = false;
};

/// What a trip moves through this core's end of a FIFO between the cores.
struct Traffic {
  /// One of its steps. They all share a stage.
  int step = 0;
  bool sends = false;
  /// The most that a trip can move.
  int64_t objects = 0;
  /// Whether there is no such number, because they move in a loop of run-time length.
  bool isUnbounded = false;
};

struct Body {
  /// With `outer`, the steps around `loop` are included. A branch that `hasSignals` is taken apart. The error says why
  /// the loop cannot be cut into stages.
  static llvm::Expected<Body> analyze(mlir::scf::ForOp loop, mlir::scf::ForOp outer,
                                      llvm::function_ref<bool(mlir::Operation *)> hasSignals,
                                      mlir::SymbolTable &symbols, const llvm::DenseSet<mlir::Value> &writtenTensors);

  mlir::scf::ForOp getRoot() const { return outer ? outer : loop; }
  /// What each trip adds to an iter_arg of either loop, if that is always the same. Any stage can then compute it.
  mlir::Value getIncrement(mlir::BlockArgument carried) const;

  mlir::scf::ForOp loop;
  mlir::scf::ForOp outer;
  llvm::SmallVector<Step, 0> steps;
  /// The second step's stage must not be earlier than the first's.
  llvm::SmallVector<std::pair<int, int>, 0> order;
  llvm::MapVector<pto::AllocTileOp, Tile> tiles;
  llvm::MapVector<objectfifo::PoolOp, Traffic> traffic;
};

/// Calls `visit` for each value that `op`, or anything inside it, takes from outside.
void forEachInput(mlir::Operation *op, llvm::function_ref<void(mlir::Value)> visit);

} // namespace sluice::pipelining

#endif // SLUICE_PASSES_PIPELINELOOPS_BODY_H
