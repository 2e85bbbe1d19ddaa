// Sharing the event ids out among a tree of loops.

#ifndef SLUICE_PASSES_INSERTSYNC_IDPLAN_H
#define SLUICE_PASSES_INSERTSYNC_IDPLAN_H

#include "passes/InsertSync/Scope.h"

namespace sluice::sync {

/// Solves `top` and each loop under it, so that together they use only the `available` ids. Inner loops run most often,
/// so they are served first.
void solveAll(Scope &top, const Ids &available, std::deque<Footprint> &footprints);

} // namespace sluice::sync

#endif // SLUICE_PASSES_INSERTSYNC_IDPLAN_H
