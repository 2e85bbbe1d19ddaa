#include "dialects/PTO/Kernel.h"
#include "passes/InsertSync/IdPlan.h"
#include "passes/InsertSync/Pass.h"
#include "passes/InsertSync/Placement.h"
#include "passes/InsertSync/Rings.h"
#include "passes/InsertSync/Stages.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

namespace sluice {
#define GEN_PASS_DEF_INSERTSYNC
#include "passes/InsertSync/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;
using namespace sluice::sync;

namespace {

/// For each pair of pipes, the longest run of safe ids that no hand-written op may name.
SpareIds findSpareIds(Operation *section, Bounds &bounds) {
  std::array<SmallVector<Interval, 0>, numPairs> taken;
  section->walk([&](Operation *op) {
    llvm::TypeSwitch<Operation *>(op)
        .Case<pto::SetFlagOp, pto::WaitFlagOp>([&](auto event) {
          auto id = static_cast<int64_t>(event.getEvent());
          taken[pairOf(event.getFrom(), event.getTo())].push_back({id, id});
        })
        .Case<pto::SetFlagDynOp, pto::WaitFlagDynOp>(
            [&](auto event) { taken[pairOf(event.getFrom(), event.getTo())].push_back(bounds.of(event.getEvent())); });
  });
  const Target &target = pto::getTarget(section);
  SpareIds spare;
  for (int pair = 0; pair < numPairs; ++pair) {
    if (!target.hasEvents(*pto::getDeclaredCore(section), fromOf(pair), toOf(pair)))
      continue;
    for (int id = Target::firstSafeEvent(fromOf(pair), toOf(pair)), run = 0; id < target.usableEvents; ++id) {
      run = llvm::any_of(taken[pair], [&](Interval ids) { return ids.overlaps({id, id}); }) ? 0 : run + 1;
      if (run > spare.count[pair])
        std::tie(spare.first[pair], spare.count[pair]) = std::pair(id + 1 - run, run);
    }
  }
  return spare;
}

void synchronize(Operation *section) {
  Bounds bounds;
  std::deque<Footprint> footprints;
  SpareIds spare = findSpareIds(section, bounds);
  Rings rings(section, bounds, spare);
  Scope top = buildScopes(section, rings, bounds, footprints);
  if (top.statements.empty())
    return;
  bool marked = markSelfContainedBranches(top);
  if (unmarkEntangledStages(top) || marked)
    top = buildScopes(section, rings, bounds, footprints);
  solveAll(top, spare.count, footprints);
  place(section, top, spare.first);
  rings.lower();

  Block &body = section->getRegion(0).front();
  if (auto last = dyn_cast<pto::BarrierOp>(body.back()); last && last.getPipe() == Pipe::All)
    return;
  IndexBuilder builder(&body);
  builder.setInsertionPointToEnd(&body);
  createBarrier(builder, Pipe::All, "all work is complete at exit");
}

struct InsertSync : sluice::impl::InsertSyncBase<InsertSync> {
  void runOnOperation() override {
    for (Operation *section : pto::getSections(pto::getEntry(getOperation())))
      synchronize(section);
  }
};

} // namespace
