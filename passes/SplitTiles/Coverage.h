// Whether a write leaves anything of what a tile held before.

#ifndef SLUICE_PASSES_SPLITTILES_COVERAGE_H
#define SLUICE_PASSES_SPLITTILES_COVERAGE_H

#include "dialects/PTO/Ops.h"
#include "passes/Analysis/Bounds.h"
#include "passes/Analysis/Trace.h"

namespace sluice {

/// A tile's valid extents do not say what an op writes. A reduction, a move or a matmul writes only as much as its
/// inputs have, and a fill of L1 writes more. So a write replaces the tile's contents if it reaches as far as any write
/// to that tile ever does.
class Coverage {
public:
  /// `writers` are all the ops that have `tile`, or an alias of it, as their output.
  Coverage(pto::AllocTileOp tile, llvm::ArrayRef<pto::TileOp> writers, Bounds &bounds, ValueNumbers &numbers);

  bool replacesAll(pto::TileOp writer);

  /// How many rows or columns an op writes, from the first on: the least of these. Empty if that is not known.
  using Reach = llvm::SmallVector<mlir::OpFoldResult, 2>;

private:
  Interval boundsOf(mlir::OpFoldResult extent);
  bool isFixed(mlir::Value value, int depth = 0);
  bool isAlwaysAtLeast(mlir::OpFoldResult extent, mlir::OpFoldResult other);
  bool covers(const Reach &reach, const Reach &other);

  pto::AllocTileOp tile;
  Bounds &bounds;
  ValueNumbers &numbers;
  /// For the rows and the columns: the different reaches of the writers. Empty if they cannot be compared.
  std::array<llvm::SmallVector<Reach, 2>, 2> reaches;
  llvm::DenseMap<mlir::Value, bool> fixed;
};

} // namespace sluice

#endif // SLUICE_PASSES_SPLITTILES_COVERAGE_H
