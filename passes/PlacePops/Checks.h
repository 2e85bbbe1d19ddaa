// Refuses the hand-written pipes that `TPipe` would get wrong.

#ifndef SLUICE_PASSES_PLACEPOPS_CHECKS_H
#define SLUICE_PASSES_PLACEPOPS_CHECKS_H

#include "dialects/PTO/PipeOps.h"

#include "mlir/IR/BuiltinOps.h"

namespace sluice {

/// A pipe or a barrier counts on having its ids to itself.
mlir::LogicalResult checkFlagUsers(mlir::ModuleOp module);

/// The credits must keep the producer from overwriting, and fit a flag.
mlir::LogicalResult checkCredits(pto::InitializePipeOp pipe);

/// The emitters need to see a view's declaration from each of its transfers.
mlir::LogicalResult checkView(const pto::PipeAccess &access, pto::InitializePipeOp pipe);

/// The tile of `pop` must fit each of the local slots at `address`.
mlir::LogicalResult checkLocalSlots(pto::InitializePipeOp pipe, mlir::Value address, pto::TPopOp pop);

} // namespace sluice

#endif // SLUICE_PASSES_PLACEPOPS_CHECKS_H
