// Moves fills and drains to where they stand before their accesses, in the same block or one around it.

#ifndef SLUICE_PASSES_SELECTENTRY_GMENDS_H
#define SLUICE_PASSES_SELECTENTRY_GMENDS_H

#include "mlir/IR/BuiltinOps.h"

namespace sluice {

/// Takes each fill and drain out of the loops and branches in which no access to its FIFO follows it, if its count and
/// its views are pure there. What replaces it gives the same views in the same order.
void hoistGmEnds(mlir::ModuleOp module);

/// Whether a fill or a drain stands directly in a section, and needs only pure ops there.
bool canMoveAboveSection(mlir::Operation *end);
/// Gives such a one to all cores.
void moveAboveSection(mlir::Operation *end);

/// Moves `op` before `point` in the same block, with the pure ops that it needs. Fails if it needs others.
bool moveUp(mlir::Operation *op, mlir::Operation *point);

} // namespace sluice

#endif // SLUICE_PASSES_SELECTENTRY_GMENDS_H
