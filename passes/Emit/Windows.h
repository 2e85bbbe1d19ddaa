// Tiles and their windows as addresses and pitches. None of the tiles here may be a handle.

#ifndef SLUICE_PASSES_EMIT_WINDOWS_H
#define SLUICE_PASSES_EMIT_WINDOWS_H

#include "dialects/PTO/Kernel.h"

namespace sluice {

inline pto::TileType typeOf(mlir::Value tile) { return mlir::cast<pto::TileType>(tile.getType()); }

/// The elements from one line of a tile without fractals to the next.
int64_t getPitch(mlir::Value tile);

/// A popped tile has no address that the kernel could name.
bool hasAddress(mlir::Value tile);

/// The address of a tile's first element, as an i64.
mlir::Value buildAddress(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value tile);

/// `address + count * bytes`.
mlir::Value advanceAddress(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value address, mlir::Value count,
                           int64_t bytes);

/// A tile like `type` at `address`, with other extents. Those of `valid` that are values become `?`.
mlir::Value buildTile(mlir::OpBuilder &builder, mlir::Location loc, pto::TileType type, mlir::Value address,
                      std::array<int64_t, 2> extents, std::array<mlir::OpFoldResult, 2> valid);

/// Gives a subview, unless it is fully valid, the operands that say how much of it is.
void stateValidExtents(pto::SubviewOp window);

/// Replaces each subview, or each chosen one, by a tile with its address and its parent's pitch, as pto-isa describes a
/// window. The result is for printing only: tile ops may no longer verify.
void placeWindows(mlir::func::FuncOp function, llvm::function_ref<bool(pto::SubviewOp)> isChosen = nullptr);

} // namespace sluice

#endif // SLUICE_PASSES_EMIT_WINDOWS_H
