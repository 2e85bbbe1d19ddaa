// What to change, for the mistakes that MLIR reports tersely or not at all.

#ifndef SLUICE_DIALECTS_SOURCE_ADVICE_H
#define SLUICE_DIALECTS_SOURCE_ADVICE_H

#include "mlir/IR/Diagnostics.h"

namespace sluice {

/// Adds the fix to an error from parsing or verifying the main buffer of `sources`, if it is a common one.
void addAdvice(mlir::Diagnostic &error, llvm::SourceMgr &sources);

/// MLIR lets any op have any attribute. This warns of those on `op` that were probably meant to have an effect.
void warnOfIgnoredAttributes(mlir::Operation *op);

} // namespace sluice

#endif // SLUICE_DIALECTS_SOURCE_ADVICE_H
