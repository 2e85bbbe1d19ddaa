#ifndef SLUICE_PASSES_EMITPTO_TILEOPS_H
#define SLUICE_PASSES_EMITPTO_TILEOPS_H

#include "passes/EmitPto/EmitPto.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace sluice {

/// Rewrites the tile and cache ops that `version` lacks, or would take to mean something else.
mlir::LogicalResult respellTileOps(mlir::func::FuncOp function, PtoasVersion version);

/// On A2/A3, ptoas 0.27 extracts only from L1, and 0.60 only the cube's element types. Turns any other `textract`
/// within UB into a move from a window.
void extractByMoves(mlir::ModuleOp module, PtoasVersion version);

} // namespace sluice

#endif // SLUICE_PASSES_EMITPTO_TILEOPS_H
