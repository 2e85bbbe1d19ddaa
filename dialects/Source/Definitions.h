// What the verifiers and the passes take for granted when they follow a value to its definition.

#ifndef SLUICE_DIALECTS_SOURCE_DEFINITIONS_H
#define SLUICE_DIALECTS_SOURCE_DEFINITIONS_H

#include "mlir/IR/Block.h"

namespace sluice {

/// Refuses a value that is used before its definition, and too long a chain of views of a tile. `block` need not be
/// verified: MLIR checks dominance last, and by then an op's verifier may have gone round a ring of definitions.
mlir::LogicalResult checkDefinitions(mlir::Block &block);

} // namespace sluice

#endif // SLUICE_DIALECTS_SOURCE_DEFINITIONS_H
