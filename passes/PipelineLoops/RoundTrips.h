// Choosing the loops in which the cores wait for each other's replies, and their lags.

#ifndef SLUICE_PASSES_PIPELINELOOPS_ROUNDTRIPS_H
#define SLUICE_PASSES_PIPELINELOOPS_ROUNDTRIPS_H

#include "passes/PipelineLoops/Stages.h"

namespace sluice::pipelining {

inline constexpr int maxLag = 6;

/// What an attempt may use. Each that does not fit in memory is followed by a more modest one.
struct Ambition {
  int lag;
  bool acrossRuns;
  /// Why it is no more.
  llvm::StringRef limit = "the tiles that wait for a later stage would not fit in memory";
};

/// How to pipeline one pair of loops.
struct Plan {
  Bodies bodies;
  int lag = 0;
  /// Why the lag is no larger, if costs ask for more.
  std::string limit;
};

using Remark = std::pair<mlir::Location, std::string>;

struct RoundTrips {
  llvm::SmallVector<Plan, 0> plans;
  /// On the loops that are left as they are.
  llvm::SmallVector<Remark> remarks;
};

RoundTrips planRoundTrips(mlir::Operation *cube, mlir::Operation *vector, Ambition ambition);

/// The remark that tells the author of `plan`.
std::string explain(const Plan &plan);

/// Rewrites the loops, and deepens the FIFOs between them.
void apply(Plan &plan);

} // namespace sluice::pipelining

#endif // SLUICE_PASSES_PIPELINELOOPS_ROUNDTRIPS_H
