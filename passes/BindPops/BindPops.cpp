#include "dialects/ObjectFifo/Ops.h"
#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/PipeOps.h"
#include "dialects/Source/Names.h"
#include "passes/BindPops/Pass.h"
#include "passes/Utils/CrossCoreUse.h"
#include "passes/Utils/IndexBuilder.h"

#include "llvm/ADT/MapVector.h"

namespace sluice {
#define GEN_PASS_DEF_BINDPOPS
#include "passes/BindPops/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;

namespace {

/// Each popped tile of a pipe, with its pops.
using Pops = llvm::MapVector<AllocTileOp, SmallVector<TPopOp, 1>>;

/// Gives each user that cannot follow a pop a tile of its own, at the slot of the latest pop.
void giveAddresses(InitializePipeOp pipe, const Pops &popsByTile) {
  auto needsAddress = [](const auto &entry) { return !llvm::all_of(entry.first->getUsers(), followsPop); };
  if (llvm::none_of(popsByTile, needsAddress))
    return;
  IndexBuilder builder(pipe);
  Value popped = builder.counter("popped");
  builder.set(popped, builder.constant(0));
  for (auto [tile, pops] : popsByTile) {
    Value number = builder.counter(getName(tile) + "_number");
    for (TPopOp pop : pops) {
      builder.setInsertionPoint(pop);
      Value next = builder.get(popped);
      builder.set(number, next);
      builder.set(popped, builder.add(next, 1));
    }
    // A pop under other valid extents moves only its own alias of the tile.
    bool moves = llvm::all_of(pops, [&](TPopOp pop) { return pop.getEntry() == tile; });
    for (OpOperand &use : llvm::make_early_inc_range(tile->getUses())) {
      if (moves && followsPop(use.getOwner()))
        continue;
      builder.setInsertionPoint(use.getOwner());
      Value offset = builder.multiply(builder.rotate(builder.get(number), 0, pipe.getLocalSlots()), pipe.getSlotSize());
      Value address = builder.create<arith::AddIOp>(builder.create<arith::IndexCastOp>(builder.getI64Type(), offset),
                                                    tile.getAddr());
      auto placed = cast<AllocTileOp>(builder.clone(*tile));
      placed.getAddrMutable().assign(address);
      use.set(placed);
    }
  }
}

AllocTileOp getDeclaration(TPopOp pop) {
  auto window = pop.getEntry().getDefiningOp<SubviewOp>();
  return (window ? Value(window.getSource()) : pop.getEntry()).getDefiningOp<AllocTileOp>();
}

void bind(InitializePipeOp pipe) {
  Pops pops;
  SmallVector<Operation *> users(pipe->getUsers());
  for (Operation *user : llvm::reverse(users))
    if (auto pop = dyn_cast<TPopOp>(user))
      if (auto tile = getDeclaration(pop)) {
        tile->removeAttr(objectfifo::copiesAttrName);
        tile->removeAttr(objectfifo::fixedAttrName);
        pops[tile].push_back(pop);
      }
  giveAddresses(pipe, pops);
  for (AllocTileOp tile : llvm::make_first_range(pops)) {
    if (tile.getValidRows() || tile.getValidCols())
      continue;
    tile->replaceAllUsesWith(OpBuilder(tile).create<DeclareTileOp>(tile.getLoc(), tile.getType()));
    tile.erase();
  }
}

struct BindPops : sluice::impl::BindPopsBase<BindPops> {
  void runOnOperation() override {
    if (!getAnalysis<CrossCoreUse>().isPossible)
      return markAllAnalysesPreserved();
    SmallVector<InitializePipeOp> pipes;
    getOperation().walk([&](Operation *op) {
      if (auto pipe = dyn_cast<InitializePipeOp>(op))
        pipes.push_back(pipe);
      else if (isa<ReserveBufferOp>(op) && op->use_empty())
        op->erase();
    });
    llvm::for_each(pipes, bind);
  }
};

} // namespace
