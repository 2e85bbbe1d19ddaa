// Cuts an elementwise operation on rows into vector calls that keep to the limits on repeats, masks and strides.

#ifndef SLUICE_PASSES_LOWERTOASCENDC_ELEMENTWISE_H
#define SLUICE_PASSES_LOWERTOASCENDC_ELEMENTWISE_H

#include "passes/LowerToAscendC/Expander.h"

namespace sluice::ascendc {

/// The limit of a repeat count, and of a stride between repeats.
inline constexpr int64_t maxRepeats = 255, maxStride = 255;
inline constexpr int64_t blocksPerRepeat = repeatBytes / blockBytes;

/// A call that works element by element, on any extents that are not empty.
struct Elementwise {
  void apply(Extents extents) const {
    if (extents.rows.most == 1)
      return applyToRun(0, extents.cols);
    int64_t pitch = grids.front().pitch;
    auto applyToAll = [&] { applyToRun(0, extents.rows * pitch); };
    bool mayBeDense = llvm::all_of(grids, [&](const Grid &grid) { return grid.pitch == pitch && !grid.repeatsBlock; });
    // Rows of one repeat take a single call either way.
    bool isWorthAsking = extents.cols.isKnown() || extents.cols.most > lanes();
    builder.branch(mayBeDense && isWorthAsking ? equal(extents.cols, pitch) : 0, applyToAll,
                   [&] { applyToRows(extents); });
  }

  Expander &builder;
  llvm::StringRef name;
  /// The destination, and then the sources.
  llvm::SmallVector<Grid, 3> grids;
  mlir::Value scalar = {};
  llvm::ArrayRef<mlir::NamedAttribute> options = {};

  int64_t lanes() const {
    return repeatBytes /
           llvm::max_element(grids, [](auto &a, auto &b) { return a.elementBytes < b.elementBytes; })->elementBytes;
  }

  llvm::SmallVector<Argument> getOperands(Int row, Int col) const {
    llvm::SmallVector<Argument> operands;
    for (const Grid &grid : grids)
      operands.push_back(grid.from(row, col));
    if (scalar)
      operands.push_back(scalar);
    return operands;
  }

  /// The repeats go down the rows, or along one.
  void repeat(Int row, Int col, Int mask, Int repeats, bool goesDown) const {
    llvm::SmallVector<Argument> operands = getOperands(row, col);
    operands.append({mask, repeats});
    for (const Grid &grid : grids)
      operands.push_back(Int(!grid.repeatsBlock));
    for (const Grid &grid : grids)
      operands.push_back(Int((goesDown ? grid.pitch : grid.repeatsBlock ? 0 : lanes()) / grid.perBlock()));
    builder.call(name + "_l0", operands, options);
  }

  void applyToRun(Int row, Int count) const {
    if (name != "copy" && llvm::none_of(grids, [](const Grid &grid) { return grid.repeatsBlock; })) {
      llvm::SmallVector<Argument> operands = getOperands(row, 0);
      operands.push_back(count);
      builder.call(name + "_l2", operands, options);
      return;
    }
    if (count.most <= lanes())
      return repeat(row, 0, count, 1, /*goesDown=*/false);
    Int whole = count / lanes(), rest = count % lanes();
    builder.branch(less(0, whole), [&] {
      builder.split("repeat", whole, maxRepeats,
                    [&](Int first, Int size) { repeat(row, first * lanes(), lanes(), size, false); });
    });
    builder.branch(less(0, rest), [&] { repeat(row, whole * lanes(), rest, 1, false); });
  }

  /// Takes a call for each row, or for each strip of columns, whichever makes fewer.
  void applyToRows(Extents extents) const {
    bool stridesFit = llvm::all_of(grids, [](const Grid &grid) { return grid.pitch / grid.perBlock() <= maxStride; });
    if (!stridesFit || llvm::divideCeilSigned(extents.cols.most, lanes()) > extents.rows.most)
      return builder.loop("row", 0, extents.rows, 1, [&](Int row) { applyToRun(row, extents.cols); });
    builder.split("row", extents.rows, maxRepeats, [&](Int row, Int rows) {
      builder.split("col", extents.cols, lanes(), [&](Int col, Int cols) { repeat(row, col, cols, rows, true); });
    });
  }
};

} // namespace sluice::ascendc

#endif // SLUICE_PASSES_LOWERTOASCENDC_ELEMENTWISE_H
