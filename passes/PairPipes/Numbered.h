// The pipe ops that name their pipe by a number.

#ifndef SLUICE_PASSES_PAIRPIPES_NUMBERED_H
#define SLUICE_PASSES_PAIRPIPES_NUMBERED_H

#include "dialects/PTO/Kernel.h"

namespace sluice {

using PipeNumbers = llvm::DenseMap<mlir::Operation *, int64_t>;

/// Replaces them by ops with a handle, and records what each new `initialize_l2g2l_pipe` was called.
mlir::LogicalResult expandNumberedPipes(mlir::func::FuncOp function, PipeNumbers &numbers);

} // namespace sluice

#endif // SLUICE_PASSES_PAIRPIPES_NUMBERED_H
