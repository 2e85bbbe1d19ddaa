#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/TileRules.h"
#include "dialects/PTO/TileTypeBuilder.h"
#include "passes/Analysis/Bounds.h"
#include "passes/FitMatmuls/Pass.h"
#include "passes/Utils/IndexBuilder.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace sluice {
#define GEN_PASS_DEF_FITMATMULS
#include "passes/FitMatmuls/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;

namespace {

/// Whether the last fractal along an axis of `tile` may hold no valid element.
bool mayFallShort(Value tile, int axis, Bounds &bounds) {
  auto type = cast<TileType>(tile.getType());
  auto [height, width] = type.getFractalShape();
  OpFoldResult valid = getValidExtents(tile)[axis];
  int64_t least = !valid ? 0 : isa<Value>(valid) ? bounds.of(cast<Value>(valid)).least : *getConstantIntValue(valid);
  // A matmul with an empty extent does nothing.
  return std::max<int64_t>(least, 1) <= (axis ? type.getCols() - width : type.getRows() - height);
}

TileType vary(TileType type, int64_t validRows, bool compact) {
  return TileTypeBuilder(type).setValid(validRows, type.getValidCols()).setCompact(compact).get();
}

void fit(Operation *section) {
  Bounds bounds;
  DenseMap<Type, bool> compact;
  auto willBeCompact = [&](TileType type) { return compact.contains(type) ? compact[type] : type.getCompact() != 0; };
  section->walk([&](TileOp op) {
    if (op.getFamily() != Family::Matmul)
      return;
    auto typeOf = [](Value tile) { return cast<TileType>(tile.getType()); };
    unsigned first = typeOf(op->getOperand(0)).getMemory() == Memory::Acc;
    Value left = op->getOperand(first), right = op->getOperand(first + 1);
    // Row-major factors hold bands of fractals, each as long as the valid columns.
    for (Value factor : {left, right})
      if (TileType type = typeOf(factor); type.isRowMajor() && !type.getCompact() &&
                                          type.getRows() > type.getFractalShape().first &&
                                          mayFallShort(factor, 1, bounds))
        compact[type] = true;
    TileType sums = typeOf(op.getDst()), type = typeOf(left);
    // Column-major tiles hold bands as long as the valid rows. Either all are packed, or the matmul takes all rows.
    auto hasBands = [](TileType tile) { return !tile.isRowMajor() && tile.getCols() > tile.getFractalShape().second; };
    if (!(hasBands(sums) || hasBands(type)) || !mayFallShort(left, 0, bounds))
      return;
    if (hasBands(type))
      compact[type] = sums.getCompact();
    if (sums.getCompact())
      return;
    IndexBuilder builder(op);
    Value zero = builder.constant(0);
    auto withAllRows = [&](Value tile) -> Value {
      TileType own = typeOf(tile);
      return builder.create<SubviewOp>(vary(own, own.getRows(), willBeCompact(own)), tile, zero, zero,
                                       ArrayRef<int64_t>{own.getRows(), own.getCols()}, ValueRange());
    };
    op->setOperand(first, withAllRows(left));
    op->getOpOperands().back().set(withAllRows(op.getDst()));
    if (first)
      op->setOperand(0, op.getDst());
  });
  if (compact.empty())
    return;
  // By type, so that the copy that fills a tile changes too, however the tile reaches it.
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](TileType type) -> Type { return vary(type, type.getValidRows(), willBeCompact(type)); });
  replacer.recursivelyReplaceElementsIn(section, /*replaceAttrs=*/false, /*replaceLocs=*/false, /*replaceTypes=*/true);
}

struct FitMatmuls : sluice::impl::FitMatmulsBase<FitMatmuls> {
  void runOnOperation() override {
    SmallVector<Operation *, 2> sections = getSections(getEntry(getOperation()));
    llvm::erase_if(sections, [](Operation *section) { return getDeclaredCore(section) != Core::Cube; });
    if (sections.empty())
      return markAllAnalysesPreserved();
    llvm::for_each(sections, fit);
  }
};

} // namespace
