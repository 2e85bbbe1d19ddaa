// The chip's rules on types, layouts and alignment.

#ifndef SLUICE_DIALECTS_PTO_TILERULES_H
#define SLUICE_DIALECTS_PTO_TILERULES_H

#include "dialects/PTO/Ops.h"

namespace sluice::pto {

using ErrorFn = llvm::function_ref<mlir::InFlightDiagnostic()>;

/// Checks that a tile of this type can exist by itself. A subview's type need not pass.
mlir::LogicalResult verifyStorage(ErrorFn error, TileType tile);

/// The rules of `tload`, `tstore` and `tmov`, which a FIFO's transfers must meet too. `layout` is null if unknown.
mlir::LogicalResult verifyLoad(ErrorFn error, PartitionViewType view, std::optional<Layout> layout, TileType tile);
mlir::LogicalResult verifyStore(ErrorFn error, TileType tile, PartitionViewType view, std::optional<Layout> layout);
/// `scale` is the type of an i64, or of a tile with one for each column.
mlir::LogicalResult verifyScaledStore(ErrorFn error, TileType tile, mlir::Type scale, PartitionViewType view,
                                      std::optional<Layout> layout);
mlir::LogicalResult verifyMove(ErrorFn error, TileType from, TileType to);

/// The copies of a chip with direct paths: a `tmov` from acc to vec, the `tmov` that gives a vec tile fractals, and a
/// `tinsert` of such a tile into mat.
mlir::LogicalResult verifyAccToVec(ErrorFn error, TileType from, TileType to, AccToVecMode mode);
mlir::LogicalResult verifyMakeFractals(ErrorFn error, TileType from, TileType to);
mlir::LogicalResult verifyVecToMat(ErrorFn error, TileType from, TileType to);

mlir::LogicalResult verifyTileOp(TileOp op);

/// Whether pto-isa has no form of `op` without a scratch tile.
bool needsScratch(TileOp op);

/// A scratch tile that is enough for `op`, which must be able to take one.
TileType getScratchType(TileOp op);

/// Whether pto-isa overwrites the last `hiddenScratchBytes` of UB for `op`.
bool usesHiddenScratch(TileOp op);

/// Which input of `trowexpandadd` or its kin has one value, or one block, for each row.
unsigned getPerRowInput(TileOp op);

/// The valid rows and columns of a tile, as it was made. An extent is null if the tile's origin hides it.
std::array<mlir::OpFoldResult, 2> getValidExtents(mlir::Value tile);

/// The most rows and columns that can be valid in a tile of this type.
std::array<int64_t, 2> getMostValid(TileType tile);

/// Whether the elements that lie next to each other, in the tile and in a view that it is copied to or from, are those
/// of a column. Either those or the rows are the tile's lines.
bool linesAreColumns(TileType tile);

/// Whether a scalar suits elements of this type. arith has only signless integers, so those stand for the others.
bool standsFor(mlir::Type scalar, mlir::Type element);

/// The pipe that copies from one memory to another.
Pipe transferPipe(Memory from, Memory to);

/// The layout that a view states or its strides imply. Null if the view's origin is hidden, as by an `scf.if`, or if
/// both layouts describe it.
std::optional<Layout> getLayout(mlir::Value view);

/// The type that fixes where a tile's elements lie: its own, or for a subview that of the tile it is cut from.
TileType getStorageType(mlir::Value tile);

/// Whether a subview's elements lie just as those of a tile of its own type would.
bool isContiguous(SubviewOp window);

} // namespace sluice::pto

#endif // SLUICE_DIALECTS_PTO_TILERULES_H
