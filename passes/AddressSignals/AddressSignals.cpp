#include "dialects/ObjectFifo/Ops.h"
#include "dialects/PTO/Kernel.h"
#include "passes/AddressSignals/Pass.h"
#include "passes/Analysis/Bounds.h"
#include "passes/Utils/IndexBuilder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace sluice {
#define GEN_PASS_DEF_ADDRESSSIGNALS
#include "passes/AddressSignals/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;

namespace {

/// The FFTS mode whose signals go between the cube core and both vector cores.
constexpr int otherKindMode = 2;

template <typename IntraBlockOp, typename SyncOp>
void replace(SyncOp sync, Pipe pipe, const Target &target) {
  IndexBuilder builder(sync);
  bool firstOnly = sync->removeAttr(objectfifo::firstCoreOnlyAttrName) != nullptr;
  bool onCube = getEnclosingCore(sync) == Core::Cube;
  if (firstOnly && !onCube)
    builder.enterFirstCore();
  for (int peer = 0; peer < (onCube && !firstOnly ? vectorCoresPerBlock : 1); ++peer) {
    int offset = peer * target.flags;
    IntegerAttr literal = sync.getStaticId() ? builder.getI32IntegerAttr(*sync.getStaticId() + offset) : nullptr;
    Value value = literal ? Value() : builder.add(sync.getDynamicId(), offset);
    builder.create<IntraBlockOp>(pipe, literal, value)->setDiscardableAttrs(sync->getDiscardableAttrDictionary());
  }
  sync.erase();
}

struct AddressSignals : sluice::impl::AddressSignalsBase<AddressSignals> {
  void runOnOperation() override {
    const Target &target = getTarget(getOperation());
    if (!target.hasIntraBlockFlags)
      return markAllAnalysesPreserved();
    Bounds bounds;
    auto idsOf = [&](auto sync) {
      return sync.getDynamicId() ? bounds.of(sync.getDynamicId()) : Interval{*sync.getStaticId(), *sync.getStaticId()};
    };
    // A wait does not name its mode. So all ops whose ids may meet those of another mode, even through others, stay.
    using IdSet = uint32_t;
    SmallVector<std::pair<Operation *, IdSet>> syncs;
    IdSet kept = 0;
    auto add = [&](auto sync) {
      IdSet ids = 0;
      for (int id = 0; id < target.flags; ++id)
        ids |= IdSet{idsOf(sync).overlaps({id, id})} << id;
      return syncs.emplace_back(sync, ids).second;
    };
    getOperation().walk([&](Operation *op) {
      if (auto set = dyn_cast<SyncSetOp>(op))
        kept |= add(set) * (set.getFftsMode() != otherKindMode);
      else if (auto wait = dyn_cast<SyncWaitOp>(op))
        add(wait);
    });
    for (IdSet before = 0; std::exchange(before, kept) != kept;)
      for (IdSet ids : llvm::make_second_range(syncs))
        kept |= ids & kept ? ids : 0;

    for (auto [op, ids] : syncs) {
      if (ids & kept)
        continue;
      if (auto set = dyn_cast<SyncSetOp>(op)) {
        // Kernels for A3 often signal from the cube core's idle MTE3, which A5 lacks.
        bool lacksPipe = !target.hasPipe(getEnclosingCore(op).value_or(Core::Vector), set.getPipe());
        replace<SetIntraBlockOp>(set, lacksPipe ? Pipe::FIX : set.getPipe(), target);
      } else {
        auto wait = cast<SyncWaitOp>(op);
        replace<WaitIntraBlockOp>(wait, op->hasAttr(guardsAttrName) ? wait.getPipe() : Pipe::S, target);
      }
    }
  }
};

} // namespace
