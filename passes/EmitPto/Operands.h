// Operands that pto-isa takes and ptoas does not.

#ifndef SLUICE_PASSES_EMITPTO_OPERANDS_H
#define SLUICE_PASSES_EMITPTO_OPERANDS_H

#include "dialects/PTO/Ops.h"
#include "passes/EmitPto/EmitPto.h"

namespace sluice {

/// On an `alloc_tile`, tells ptoas 0.60 that the tile's shape is only its pitch.
inline constexpr llvm::StringLiteral viewSemanticsAttrName = "pto.view_semantics";

/// Whether `respellOperands` declares tiles of `op` again. They must then not be subviews.
bool needsOtherTiles(mlir::Operation *op, PtoasVersion version);

/// Gives `op` the same bytes under types that ptoas takes, or refuses it if there are none.
mlir::LogicalResult respellOperands(pto::TileOp op, PtoasVersion version);

} // namespace sluice

#endif // SLUICE_PASSES_EMITPTO_OPERANDS_H
