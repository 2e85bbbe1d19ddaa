// Copies of the valid part of a tile.

#ifndef SLUICE_PASSES_EXPANDFIFOS_COPIES_H
#define SLUICE_PASSES_EXPANDFIFOS_COPIES_H

#include "dialects/ObjectFifo/Ops.h"
#include "passes/Utils/IndexBuilder.h"

namespace sluice::expand {

/// Rows and columns, as values.
using Extents = std::array<mlir::Value, 2>;

class CopyBuilder : public IndexBuilder {
public:
  using IndexBuilder::IndexBuilder;

  Extents constants(objectfifo::Shape shape) { return {constant(shape[0]), constant(shape[1])}; }
  /// What is left of `whole` from `start` on: at least nothing, and at most `limit`.
  Extents remaining(Extents whole, Extents start, Extents limit);

  /// Builds code that runs if `condition` holds, or always if that is null.
  void when(mlir::Value condition, llvm::function_ref<void()> build);

  /// `tile` under `type`, whose dynamic valid extents are those of `valid`.
  mlir::Value retype(mlir::Value tile, pto::TileType type, Extents valid);
  /// Null if they are dynamic and the op that made the view is hidden.
  std::optional<Extents> measure(mlir::Value view);

  /// Fills the first `size` elements of `tile` from those at `start` of a view or a tile.
  void copyIn(mlir::Value source, Extents start, mlir::Value tile, Extents size);
  void copyOut(mlir::Value tile, mlir::Value view, Extents start, Extents size);
  /// Gives the elements of `tile` its type's pad value, if it has one and `size` does not cover them.
  void pad(mlir::Value tile, Extents size);
  /// Sets all elements of `tile`, or the first `size`.
  void splat(mlir::Value tile, mlir::TypedAttr number);
  void splat(mlir::Value tile, mlir::Value number, Extents size);

  mlir::Value acquire(objectfifo::CreateOp fifo, objectfifo::Port port);
  void release(objectfifo::CreateOp fifo, objectfifo::Port port, int count = 1);

private:
  void unlessEmpty(Extents size, llvm::function_ref<void()> build);
  mlir::Value narrowTile(mlir::Value tile, Extents size);
  mlir::Value narrowView(mlir::Value view, Extents start, Extents size);
};

} // namespace sluice::expand

#endif // SLUICE_PASSES_EXPANDFIFOS_COPIES_H
