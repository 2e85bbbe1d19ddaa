// Cutting a pair of loops into stages.

#ifndef SLUICE_PASSES_PIPELINELOOPS_STAGES_H
#define SLUICE_PASSES_PIPELINELOOPS_STAGES_H

#include "passes/PipelineLoops/Body.h"

namespace sluice::pipelining {

/// The cube's loop and the vector cores'.
using Bodies = std::array<Body, 2>;

/// Gives each step a stage, such that every object is received in a later stage than it is sent in. Fails if a trip
/// needs the reply to the trip before it.
llvm::Error assignStages(Bodies &bodies);

/// How many trips `stage` runs behind stage 0, when a round trip, which is two stages, gets `lag` trips.
inline int getLag(int stage, int lag) { return stage * lag / 2; }

/// How many trips pass between a tile's first step and its last.
int getLagSpan(const Body &body, const Tile &tile, int lag);

} // namespace sluice::pipelining

#endif // SLUICE_PASSES_PIPELINELOOPS_STAGES_H
