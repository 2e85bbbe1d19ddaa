#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/PipeOps.h"
#include "passes/Analysis/Origins.h"
#include "passes/MaintainCache/Pass.h"
#include "passes/Utils/IndexBuilder.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace sluice {
#define GEN_PASS_DEF_MAINTAINCACHE
#include "passes/MaintainCache/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;

namespace {

/// Who uses a tensor behind the back of a core's cache.
struct Sharing {
  bool isUsed = false, isWritten = false;
};

class Maintainer {
public:
  void run(func::FuncOp entry) {
    bool hasSignals = false;
    SmallVector<TileOp> tileOps;
    entry.walk([&](Operation *op) {
      if (auto tileOp = dyn_cast<TileOp>(op))
        tileOps.push_back(tileOp);
      else
        hasSignals |= isa<SyncSetOp, SyncWaitOp, SetIntraBlockOp, WaitIntraBlockOp, SyncAllOp, TAllocOp, TPushOp,
                          TPopOp, TFreeOp>(op);
    });
    auto isCached = [](TileOp op) { return !op.getCore(); };
    if (llvm::none_of(tileOps, isCached))
      return;
    for (TileOp op : tileOps)
      for (Touch touch : getTouches(op))
        if (!isa<TileType>(touch.value.getType()) && (hasSignals || !isCached(op)))
          for (const Origin &origin : findOrigins(touch.value, bounds)) {
            sharing[origin.root].isUsed = true;
            sharing[origin.root].isWritten |= touch.writes;
          }
    for (Operation *section : getSections(entry)) {
      bool leavesDirtyLines = false;
      for (TileOp op : tileOps)
        if (isCached(op) && section->isAncestor(op))
          leavesDirtyLines |= !maintain(op);
      if (leavesDirtyLines)
        writeBackAtExit(section->getRegion(0).front());
    }
  }

private:
  /// Returns whether the line is clean afterwards.
  bool maintain(TileOp op) {
    bool stores = op.getDst() != nullptr;
    Value pointer = stores ? op.getDst() : op->getOperand(0), index = op->getOperand(stores ? 0 : 1);
    Sharing shared;
    for (const Origin &origin : findOrigins(pointer, bounds)) {
      shared.isUsed |= sharing[origin.root].isUsed;
      shared.isWritten |= sharing[origin.root].isWritten;
    }
    if (!shared.isWritten && !(stores && shared.isUsed))
      return !stores;
    IndexBuilder builder(op);
    Value line = isZeroInteger(index) ? pointer : builder.create<AddPtrOp>(pointer.getType(), pointer, index);
    // A store needs this too: it would write the stale rest of the line back.
    if (shared.isWritten)
      explain(builder.create<CacheInvalidOp>(line), "the cached line may be stale");
    if (stores) {
      builder.setInsertionPointAfter(op);
      explain(builder.create<CacheInvalidOp>(line), "others do not see the cache");
      builder.create<FenceOp>(FenceScope::GM);
    }
    return true;
  }

  static void writeBackAtExit(Block &body) {
    IndexBuilder builder(&body);
    if (isa<BarrierOp>(body.back()))
      builder.setInsertionPoint(&body.back());
    else
      builder.setInsertionPointToEnd(&body);
    explain(builder.create<CacheInvalidOp>(Value()), "scalar stores are in GM at exit");
  }

  static void explain(Operation *op, StringRef why) {
    op->setDiscardableAttr(guardsAttrName, StringAttr::get(op->getContext(), why));
  }

  Bounds bounds;
  DenseMap<Value, Sharing> sharing;
};

/// Scalar accesses take pointers, and every pointer stems from an argument.
bool usesPointersOnlyForViews(func::FuncOp entry) {
  return llvm::all_of(entry.getArguments(), [](Value argument) {
    return !isa<PtrType>(argument.getType()) || llvm::all_of(argument.getUsers(), llvm::IsaPred<MakeTensorViewOp>);
  });
}

struct MaintainCache : sluice::impl::MaintainCacheBase<MaintainCache> {
  void runOnOperation() override {
    func::FuncOp entry = getEntry(getOperation());
    if (!entry || usesPointersOnlyForViews(entry))
      return markAllAnalysesPreserved();
    Maintainer().run(entry);
  }
};

} // namespace
