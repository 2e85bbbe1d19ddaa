// Tiles that a pass adds, to do in several steps what one op cannot.

#ifndef SLUICE_PASSES_UTILS_SCRATCH_H
#define SLUICE_PASSES_UTILS_SCRATCH_H

#include "dialects/PTO/TileOps.h"
#include "passes/Utils/IndexBuilder.h"

namespace sluice {

/// Declares a row-major tile in UB, whose rows are rounded up to blocks. A dynamic valid extent stands for all of it.
mlir::Value declareScratch(IndexBuilder &builder, mlir::Type element, int64_t rows, int64_t cols, int64_t validRows,
                           int64_t validCols);

/// Converts `source` to a new tile of `element`. Where its extents are given at run time, that is all of it.
pto::TCvtOp convertToScratch(IndexBuilder &builder, mlir::Value source, mlir::Type element);

/// Whether a hand-placed tile may lie in the end of UB, where the vendor's libraries keep scratch space of their own.
bool mayUseEndOfUb(mlir::Operation *section);

/// If `op` converts i32 to f16, takes it by way of f32, in which every f16 is exact.
void convertThroughF32(pto::TCvtOp op);

} // namespace sluice

#endif // SLUICE_PASSES_UTILS_SCRATCH_H
