// The steps of the pass.

#ifndef SLUICE_PASSES_EXPANDFIFOS_EXPANSIONS_H
#define SLUICE_PASSES_EXPANDFIFOS_EXPANSIONS_H

#include "passes/Analysis/Accesses.h"
#include "passes/Analysis/Supplies.h"
#include "passes/ExpandFifos/Copies.h"

namespace sluice::expand {

/// Makes a consumer that sees each object `repeats` times hold it once, until its last copy is released.
void expandRepeats(objectfifo::CreateOp fifo, Accesses accesses, int repeats);

/// The FIFOs from GM whose objects a link cuts into so many pieces that each is best loaded one object early.
llvm::DenseSet<mlir::Operation *> chooseReadAhead(mlir::ModuleOp module, mlir::SymbolTable &symbols);

struct Analyses {
  mlir::SymbolTable &symbols;
  const HeldCounts &heldCounts;
  Supplies &supplies;
  const llvm::DenseSet<mlir::Operation *> &readAhead;
};

/// Writes out the copies at both ends of `fifo`, if they need any that is not plain. `link` feeds it, or is null.
mlir::LogicalResult expandEnds(objectfifo::CreateOp fifo, objectfifo::LinkOp link, std::array<Accesses, 2> byPort,
                               Analyses analyses);

/// Refuses writes to objects that another reader would see, layouts that a slot does not have, and fills or drains
/// of slots.
mlir::LogicalResult checkSharedObjects(mlir::ModuleOp module, mlir::SymbolTable &symbols);

/// Leaves the stores to a view that is not split to vector core 0.
void protectViews(mlir::ModuleOp module, mlir::SymbolTable &symbols);

} // namespace sluice::expand

#endif // SLUICE_PASSES_EXPANDFIFOS_EXPANSIONS_H
