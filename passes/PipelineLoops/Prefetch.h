// Issuing a loop's loads one trip early.

#ifndef SLUICE_PASSES_PIPELINELOOPS_PREFETCH_H
#define SLUICE_PASSES_PIPELINELOOPS_PREFETCH_H

#include "passes/PipelineLoops/Body.h"

namespace sluice::pipelining {

/// The loads and the rest are one trip and one stage apart, and a lag is counted for two stages.
inline constexpr int prefetchLag = 2;

/// A core issues in order, and stops while a pipe's queue is full. So after a trip with more instructions than that
/// holds, the next trip's loads start late, however many copies their tiles have.
struct Prefetch {
  /// Its loads are stage 0, and all else is stage 1.
  Body body;
  /// The pipe whose queue fills up.
  Pipe crowded;
};

/// The loops that would gain. With `acrossRuns`, a run's last trip loads for the next run's first.
llvm::SmallVector<Prefetch, 0> planPrefetches(mlir::ModuleOp module, bool acrossRuns);

} // namespace sluice::pipelining

#endif // SLUICE_PASSES_PIPELINELOOPS_PREFETCH_H
