// A FIFO's ring in the workspace, and what it needs to become a slot pipe in either form.
// `fifo` is its `create` op or its pool in GM.

#ifndef SLUICE_PASSES_UTILS_PIPERING_H
#define SLUICE_PASSES_UTILS_PIPERING_H

#include "dialects/ObjectFifo/Ops.h"
#include "passes/Analysis/FlagIds.h"
#include "passes/Utils/IndexBuilder.h"

namespace sluice {

/// An error, to be completed with the reason.
mlir::InFlightDiagnostic refusePipe(mlir::Operation *fifo);

/// The first of the pipe's two ids. Null after an error.
std::optional<int> takePipeFlags(mlir::Operation *fifo, FlagIds &ids);

/// The `dir_mask` of a pipe, and the `split` of its accesses.
inline int getPipeDirection(Core producer) { return producer == Core::Cube ? 1 : 2; }
inline int getPipeSplit(std::optional<objectfifo::Split> split) {
  return !split ? 0 : split == objectfifo::Split::Rows ? 1 : 2;
}

int64_t getBytes(pto::PartitionViewType slot);

/// Adds a workspace argument with `bytes` for each block.
mlir::Value addRingArgument(mlir::Operation *fifo, mlir::Type element, int64_t bytes);
/// This block's part of it, which `TPipe` does not find by itself.
mlir::Value getOwnRing(IndexBuilder &builder, mlir::Value argument, int64_t bytes);

} // namespace sluice

#endif // SLUICE_PASSES_UTILS_PIPERING_H
