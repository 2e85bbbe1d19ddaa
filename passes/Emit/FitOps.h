// Tile ops in the forms that the vendor's libraries carry out correctly. None of their operands may be a handle.

#ifndef SLUICE_PASSES_EMIT_FITOPS_H
#define SLUICE_PASSES_EMIT_FITOPS_H

#include "dialects/PTO/Kernel.h"
#include "passes/Analysis/Bounds.h"

namespace sluice {

/// Whether `op` is a load or a store.
bool isTransfer(pto::TileOp op);

/// Refuses the loads and stores among `ops` whose views no instruction can walk. Where that depends on a stride that
/// follows from the arguments, adds a precondition to `entry`.
mlir::LogicalResult checkTransfers(mlir::func::FuncOp entry, llvm::ArrayRef<pto::TileOp> ops);

/// Whether the lines of a load's or a store's view may lie closer together than they are long.
bool linesMayOverlap(pto::TileOp transfer, Bounds &bounds);

/// Makes a load or a store go line by line wherever pto-isa could not encode its stride.
mlir::LogicalResult fitTransfer(pto::TileOp op, Bounds &bounds);

/// No instruction reduces nothing. If `op` is a reduction that may have to, this adds a branch for that case, and
/// returns the op there that fills the result.
pto::TileOp guardEmptyReduction(pto::TileOp op, Bounds &bounds);

/// Refuses the forms that pto-isa gets wrong without a word, or fails to compile, and that have no other spelling.
mlir::LogicalResult refuseUnsafeForm(pto::TileOp op, PtoIsaPort port);

/// Where pto-isa cannot take an op's tiles as they are, gives it other views of them. A `tmov` between two pitches, for
/// one, becomes a loop over its rows.
mlir::LogicalResult fitOperands(pto::TileOp op, const Target &target);

/// Replaces a `textract` within UB by a `tmov` from a window, and returns that.
pto::TileOp extractByMoving(pto::TileOp op);

/// Refuses `op` if a tile of it has no address from which to make other views.
mlir::LogicalResult requireAddresses(pto::TileOp op);

} // namespace sluice

#endif // SLUICE_PASSES_EMIT_FITOPS_H
