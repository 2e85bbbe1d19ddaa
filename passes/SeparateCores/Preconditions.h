// A kernel's `cf.assert` ops, which the launcher checks.

#ifndef SLUICE_PASSES_SEPARATECORES_PRECONDITIONS_H
#define SLUICE_PASSES_SEPARATECORES_PRECONDITIONS_H

#include "mlir/IR/Operation.h"

namespace sluice {

/// Moves the asserts of the sections above the first, each once. Fails if one depends on what the launcher lacks.
mlir::LogicalResult hoistPreconditions(llvm::ArrayRef<mlir::Operation *> sections);

} // namespace sluice

#endif // SLUICE_PASSES_SEPARATECORES_PRECONDITIONS_H
