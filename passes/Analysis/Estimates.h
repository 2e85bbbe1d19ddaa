// Estimates of how long ops keep their pipes busy. They steer choices and decide nothing about correctness.

#ifndef SLUICE_PASSES_ANALYSIS_ESTIMATES_H
#define SLUICE_PASSES_ANALYSIS_ESTIMATES_H

#include "dialects/PTO/Ops.h"

namespace sluice {

/// No figure is published for a signal's way between cores, so choices leave room for a slow one.
inline constexpr double assumedSignalCycles = 1000;

/// A matmul comes with a wait and a set, which also take places in its pipe's queue.
inline constexpr int queueEntriesPerMatmul = 3;

/// The modelled cycles of one run of `op`.
double estimateCycles(pto::TileOp op);

/// Stands in for a trip count that is known only at run time.
inline constexpr int typicalTrips = 8;

/// How often `op` runs for each run of the body of `ancestor`.
double estimateRuns(mlir::Operation *op, mlir::Operation *ancestor, int unknownTrips = typicalTrips);

/// The cycles of each pipe in one trip of a loop, or in a whole section.
struct PipeCycles {
  explicit PipeCycles(mlir::Operation *loop, int unknownTrips = typicalTrips);

  double busiest() const { return *llvm::max_element(cycles); }
  double total() const;

  std::array<double, numPipes> cycles = {};
};

} // namespace sluice

#endif // SLUICE_PASSES_ANALYSIS_ESTIMATES_H
