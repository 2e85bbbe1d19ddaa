// What may differ between the two vector cores of a block.

#ifndef SLUICE_PASSES_SELECTENTRY_COREDEPENDENCE_H
#define SLUICE_PASSES_SELECTENTRY_COREDEPENDENCE_H

#include "dialects/ObjectFifo/Ops.h"

namespace sluice {

class CoreDependence {
public:
  /// For a module whose calls have not been inlined. What holds for one call of a function holds for all.
  explicit CoreDependence(mlir::ModuleOp module);

  /// Whether the views of `end`, their count, or how often it runs, may depend on the core.
  bool steers(objectfifo::GmEnd end) const;

private:
  void add(mlir::ValueRange more);
  void follow(mlir::OpOperand &use);
  /// Takes note of a loop or a branch whose path depends on the core, or of a function that is called in one.
  void diverge(mlir::Operation *op);

  mlir::SymbolTable symbols;
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<mlir::Operation *>> callers;
  llvm::DenseSet<mlir::Value> values;
  llvm::SmallVector<mlir::Value> pending;
  /// Those loops, branches and functions, and all the ops inside them.
  llvm::DenseSet<mlir::Operation *> divergent;
};

} // namespace sluice

#endif // SLUICE_PASSES_SELECTENTRY_COREDEPENDENCE_H
