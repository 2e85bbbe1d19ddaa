// Finding local bytes that can be kept for the whole kernel.

#ifndef SLUICE_PASSES_UTILS_RESERVATIONS_H
#define SLUICE_PASSES_UTILS_RESERVATIONS_H

#include "mlir/IR/BuiltinOps.h"

namespace sluice {

/// Gives each `reserve_buffer` with `auto = true` the highest address that is clear of hand-placed tiles and of other
/// reservations. Fails, with an error, if there is none.
mlir::LogicalResult placeReservations(mlir::ModuleOp module);

} // namespace sluice

#endif // SLUICE_PASSES_UTILS_RESERVATIONS_H
