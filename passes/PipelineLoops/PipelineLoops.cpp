#include "passes/Analysis/FlagPlan.h"
#include "passes/Analysis/MemoryPlan.h"
#include "passes/PipelineLoops/Pass.h"
#include "passes/PipelineLoops/Prefetch.h"
#include "passes/PipelineLoops/Rewrite.h"
#include "passes/PipelineLoops/RoundTrips.h"

namespace sluice {
#define GEN_PASS_DEF_PIPELINELOOPS
#include "passes/PipelineLoops/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;
using namespace sluice::pipelining;

namespace {

FailureOr<bool> fitsInMemory(ArrayRef<Operation *> sections) {
  for (Operation *section : sections) {
    FailureOr<Buffers> buffers = Buffers::collect(section);
    if (failed(buffers))
      return failure();
    for (Memory memory : localMemories)
      if (!MemoryPlanner(buffers->all, memory, pto::getTarget(section)).place(&Buffer::live))
        return false;
  }
  return true;
}

enum class Outcome { Done, LacksMemory, LacksFlags, Error };

/// Calls `change`, and undoes it if the kernel then lacks memory or flags.
Outcome attempt(ModuleOp module, function_ref<void()> change) {
  OwningOpRef<ModuleOp> before = module.clone();
  change();
  FailureOr<bool> fits = fitsInMemory(pto::getSections(pto::getEntry(module)));
  if (failed(fits))
    return Outcome::Error;
  if (*fits && flagsSuffice(module))
    return Outcome::Done;
  module.getBodyRegion().takeBody(before->getBodyRegion());
  return *fits ? Outcome::LacksFlags : Outcome::LacksMemory;
}

LogicalResult pipelineRoundTrips(ModuleOp module) {
  Outcome outcome = Outcome::Done;
  for (Ambition ambition :
       {Ambition{maxLag, true}, {2, true}, {maxLag, false}, {2, false}, {1, true}, {1, false}, {0, false}}) {
    SmallVector<Operation *, 2> sections = pto::getSections(pto::getEntry(module));
    std::ranges::sort(sections, {}, pto::getDeclaredCore);
    if (outcome == Outcome::LacksFlags)
      ambition.limit = "the FIFOs could not share their flags, and there are too few to go round";
    RoundTrips planned = planRoundTrips(sections[0], sections[1], ambition);
    outcome = planned.plans.empty() ? Outcome::Done : attempt(module, [&] {
      for (Plan &plan : planned.plans) {
        planned.remarks.emplace_back(plan.bodies[0].loop.getLoc(), explain(plan));
        pipelining::apply(plan);
      }
    });
    if (outcome == Outcome::LacksMemory || outcome == Outcome::LacksFlags)
      continue;
    for (const auto &[loc, text] : planned.remarks)
      emitRemark(loc, text);
    break;
  }
  return failure(outcome == Outcome::Error);
}

/// Returns whether any loop was worth a try.
FailureOr<bool> prefetchLoads(ModuleOp module) {
  for (bool acrossRuns : {true, false}) {
    SmallVector<Prefetch, 0> plans = planPrefetches(module, acrossRuns);
    if (plans.empty())
      return !acrossRuns;
    SmallVector<std::pair<Location, Pipe>> loops;
    Outcome outcome = attempt(module, [&] {
      for (Prefetch &plan : plans) {
        loops.emplace_back(plan.body.loop.getLoc(), plan.crowded);
        rewrite(plan.body, prefetchLag);
      }
    });
    if (outcome == Outcome::Error)
      return failure();
    if (outcome != Outcome::Done && acrossRuns)
      continue;
    for (auto [loc, crowded] : loops) {
      InFlightDiagnostic remark = emitRemark(loc);
      remark << "a trip has more instructions than the queue of " << shortName(crowded) << " holds, ";
      if (outcome == Outcome::Done)
        remark << "so its loads are issued one trip early";
      else
        remark << "which holds back the next one's loads; to issue them early would take more "
               << (outcome == Outcome::LacksMemory ? "memory" : "flags");
    }
    break;
  }
  return true;
}

struct PipelineLoops : sluice::impl::PipelineLoopsBase<PipelineLoops> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    bool isMixed = pto::getSections(pto::getEntry(module)).size() == 2;
    if (isMixed && failed(pipelineRoundTrips(module)))
      return signalPassFailure();
    FailureOr<bool> prefetches = prefetchLoads(module);
    if (failed(prefetches))
      return signalPassFailure();
    if (!isMixed && !*prefetches)
      markAllAnalysesPreserved();
  }
};

} // namespace
