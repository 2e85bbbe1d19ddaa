// When a reply shows that a slot has been read, so that its ring needs no "free" signal.

#ifndef SLUICE_PASSES_ANALYSIS_ROUNDTRIP_H
#define SLUICE_PASSES_ANALYSIS_ROUNDTRIP_H

#include "passes/Analysis/Channels.h"

namespace sluice {

/// A number of slots with which the producer can never reach one that is still being read, because it has had a reply
/// that follows the read. Null if there is no such proof.
std::optional<int> findRoundTrip(const Channels &channels, const Channel &channel);

} // namespace sluice

#endif // SLUICE_PASSES_ANALYSIS_ROUNDTRIP_H
