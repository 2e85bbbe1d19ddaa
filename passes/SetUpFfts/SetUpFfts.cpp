#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/PipeOps.h"
#include "passes/SetUpFfts/Pass.h"
#include "passes/Utils/Arguments.h"
#include "passes/Utils/CrossCoreUse.h"
#include "passes/Utils/IndexBuilder.h"

namespace sluice {
#define GEN_PASS_DEF_SETUPFFTS
#include "passes/SetUpFfts/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;

namespace {

struct SetUpFfts : sluice::impl::SetUpFftsBase<SetUpFfts> {
  void runOnOperation() override {
    if (!getAnalysis<CrossCoreUse>().isPossible)
      return markAllAnalysesPreserved();
    func::FuncOp entry = pto::getEntry(getOperation());
    if (!entry || !pto::getTarget(entry).needsFftsBase)
      return;
    // The author's setup may come too late or under a condition, so it moves to the start.
    Value base;
    SmallVector<Operation *, 2> signalling;
    entry.walk([&](Operation *op) {
      if (isa<pto::SyncSetOp, pto::SyncWaitOp, pto::InitializePipeOp, pto::SyncAllOp>(op))
        signalling.push_back(entry.front().findAncestorOpInBlock(*op));
      auto setup = dyn_cast<pto::SetFftsOp>(op);
      auto argument = setup ? dyn_cast<BlockArgument>(setup.getBase()) : nullptr;
      if (!argument || argument.getOwner() != &entry.front() || (base && base != argument))
        return;
      base = argument;
      entry.setArgAttr(argument.getArgNumber(), pto::fftsAttrName, UnitAttr::get(&getContext()));
      setup.erase();
    });
    for (Operation *section : pto::getSections(entry)) {
      if (!llvm::is_contained(signalling, section))
        continue;
      IndexBuilder builder(&section->getRegion(0).front());
      if (!base)
        base = addPointerArgument(entry, "ffts", builder.getI64Type(), entry.getLoc(),
                                  {pto::fftsAttrName, builder.getUnitAttr()});
      builder.create<pto::SetFftsOp>(base);
    }
  }
};

} // namespace
