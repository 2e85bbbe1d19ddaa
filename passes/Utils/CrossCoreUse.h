// Whether a kernel's cores have anything to do with each other.

#ifndef SLUICE_PASSES_UTILS_CROSSCOREUSE_H
#define SLUICE_PASSES_UTILS_CROSSCOREUSE_H

#include "mlir/Pass/AnalysisManager.h"

namespace sluice {

/// An analysis of a module. Passes make pipes and cross-core signals only of FIFOs, pipes and signals. So a kernel that
/// has none stays that way, and one walk tells all the passes that look for them to do nothing.
struct CrossCoreUse {
  explicit CrossCoreUse(mlir::Operation *module);

  bool isInvalidated(const mlir::AnalysisManager::PreservedAnalyses &) const { return false; }

  /// False only if there is no FIFO, no op for pipes or their entries, and no cross-core signal or setup for one.
  bool isPossible;
};

} // namespace sluice

#endif // SLUICE_PASSES_UTILS_CROSSCOREUSE_H
