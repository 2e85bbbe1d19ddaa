// How many cross-core flags the rings need, and which rings share them.

#ifndef SLUICE_PASSES_ANALYSIS_FLAGPLAN_H
#define SLUICE_PASSES_ANALYSIS_FLAGPLAN_H

#include "passes/Analysis/Channels.h"

namespace sluice {

/// Rings that have the same flags. If there are several, both cores go through their objects in one order, so the
/// k-th wait on a flag is for the k-th signal, whichever ring that is about.
struct FlagGroup {
  int countIds() const { return readyIds + signalsFree; }
  /// The size of a member's ring.
  int getSlots(const Channels &channels, const Channel &member) const;

  llvm::SmallVector<const Channel *, 1> members;
  /// False if round trips keep the producer from overwriting.
  bool signalsFree;
  int batch;
  /// The most objects that can be under way, in all and for each member.
  int window;
  llvm::SmallDenseMap<const Channel *, int, 2> windows;
  /// If one counter cannot hold the window, the "ready" signals go to several ids in turn.
  int readyIds = 1;
};

/// Groups the rings that use flags, so that they need at most `ids` ids if that can be done. It never lowers a stated
/// depth. A group has more signals pending than its ids can count only if its one member needs that.
llvm::SmallVector<FlagGroup, 0> planFlags(const Channels &channels, int ids);

int countIds(llvm::ArrayRef<FlagGroup> groups);

/// Whether the ids that the author has left will do for the rings of `module`, on either transport.
bool flagsSuffice(mlir::ModuleOp module);

} // namespace sluice

#endif // SLUICE_PASSES_ANALYSIS_FLAGPLAN_H
