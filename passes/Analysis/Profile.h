// Estimates of how long a core's loops take, and how long its buffers are in use.

#ifndef SLUICE_PASSES_ANALYSIS_PROFILE_H
#define SLUICE_PASSES_ANALYSIS_PROFILE_H

#include "passes/Analysis/Buffers.h"
#include "passes/Analysis/Estimates.h"

namespace sluice {

/// The cycles that each pipe spends on any stretch of a core's text, over all its runs.
class Profile {
public:
  Profile(mlir::Operation *section, const Buffers &buffers);

  double getBusiest(mlir::Operation *loop) const;

  /// How long a buffer is in use: each pipe in turn holds it from its first access to its last.
  double getOccupancy(const Buffer &buffer) const;

private:
  double getCycles(int pipe, Interval span) const { return before[span.most + 1][pipe] - before[span.least][pipe]; }

  const Buffers &buffers;
  std::vector<std::array<double, numPipes>> before;
  /// For each direct pool: the time that the other core's copies and the signals take.
  llvm::DenseMap<mlir::Operation *, double> inTransit;
};

} // namespace sluice

#endif // SLUICE_PASSES_ANALYSIS_PROFILE_H
