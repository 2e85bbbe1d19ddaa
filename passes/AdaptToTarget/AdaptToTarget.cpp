#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/PipeOps.h"
#include "dialects/PTO/TileRules.h"
#include "dialects/PTO/TileTypeBuilder.h"
#include "dialects/Source/Names.h"
#include "passes/AdaptToTarget/Pass.h"

#include "mlir/IR/AttrTypeSubElements.h"

namespace sluice {
#define GEN_PASS_DEF_ADAPTTOTARGET
#include "passes/AdaptToTarget/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;

namespace {

LogicalResult check(Operation *op, const Target &target) {
  if (!target.hasSafeSlotPipes && PipeAccess::of(op))
    return op->emitOpError() << "is unsafe on " << target.name
                             << ", where pto-isa's TPipe lets the producer overwrite unread slots; use a FIFO";
  auto copy = dyn_cast<TileOp>(op);
  if (!copy || (copy.getFamily() != Family::Move && copy.getFamily() != Family::Insert) ||
      coreOf(cast<TileType>(copy.getDst().getType()).getMemory()) == copy.getCore())
    return success();
  // The cores' memories are planned apart, so only an address can name one tile on both.
  if (auto tile = copy.getDst().getDefiningOp<AllocTileOp>(); !tile || !tile.getAddr())
    return op->emitOpError()
           << "writes " << describe(copy.getDst())
           << " in another core's memory, so it needs a pto.alloc_tile with an address; or use a FIFO";
  return success();
}

void orderLeftByColumns(ModuleOp module) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](TileType tile) -> Type {
    if (tile.getMemory() != Memory::Left)
      return tile;
    return TileTypeBuilder(tile).setBlockLayout(BlockLayout::ColMajor).get();
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true, /*replaceLocs=*/false, /*replaceTypes=*/true);
}

struct AdaptToTarget : sluice::impl::AdaptToTargetBase<AdaptToTarget> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    const Target &target = getTarget(module);
    if (module.walk([&](Operation *op) -> WalkResult { return check(op, target); }).wasInterrupted())
      return signalPassFailure();
    if (target.leftIsRowMajor)
      return markAllAnalysesPreserved();
    orderLeftByColumns(module);
    module.walk([&](SubviewOp window) {
      if (window.getType().getMemory() != Memory::Left || isContiguous(window))
        return;
      window.emitOpError() << "must keep all its rows, since on " << target.name
                           << " the fractals of left tiles lie column by column; use pto.textract for each part";
      signalPassFailure();
    });
  }
};

} // namespace
