#include "passes/PipelineLoops/Prefetch.h"

#include "dialects/PTO/Kernel.h"
#include "passes/Analysis/Channels.h"
#include "passes/Analysis/Estimates.h"
#include "passes/Analysis/Origins.h"
#include "passes/PipelineLoops/Stages.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;
using namespace sluice::pipelining;

namespace {

/// The pipe that holds back the next trip's loads for long enough to slow the loop down.
std::optional<Pipe> findCrowdedPipe(scf::ForOp loop, Core core, const Target &target) {
  constexpr double leastGain = 1.05;
  std::array<double, numPipes> cycles = {}, entries = {};
  double loading = 0;
  loop->walk([&](pto::TileOp op) {
    // A loop of unknown length has loads of its own, or else takes far longer than those before it.
    double runs = estimateRuns(op, loop, /*unknownTrips=*/1), work = runs * estimateCycles(op);
    auto pipe = static_cast<int>(op.getPipe());
    cycles[pipe] += work;
    // Most other ops come with one wait, set or barrier.
    entries[pipe] += runs * (op.getPipe() == Pipe::M ? queueEntriesPerMatmul : 2);
    if (isLoad(op) && getEnclosingLoop(op) == loop)
      loading += work;
  });
  for (Pipe pipe : {Pipe::M, Pipe::MTE1, Pipe::V}) {
    auto index = static_cast<int>(pipe);
    double excess = entries[index] - target.queueDepth(core, pipe);
    if (excess > 0 && loading + cycles[index] * excess / entries[index] > leastGain * *llvm::max_element(cycles))
      return pipe;
  }
  return std::nullopt;
}

class Planner {
public:
  Planner(ModuleOp module, bool acrossRuns) : module(module), acrossRuns(acrossRuns) {}

  /// Plans the loops under `op`, innermost first. Returns whether any of them has stages, or is to get them.
  bool visit(Operation *op, Core core) {
    SmallVector<Operation *> staged;
    bool loads = false;
    size_t plansBefore = plans.size();
    for (Region &region : op->getRegions())
      for (Operation &child : region.getOps()) {
        if (child.getNumRegions() && visit(&child, core))
          staged.push_back(&child);
        auto branch = dyn_cast<scf::IfOp>(child);
        loads |= isLoad(&child) || (branch && llvm::any_of(llvm::make_pointer_range(*branch.thenBlock()), isLoad));
      }
    auto loop = dyn_cast<scf::ForOp>(op);
    if (!loop)
      return !staged.empty() || op->hasAttr(stageAttrName);
    if (auto lag = loop->getAttrOfType<IntegerAttr>(lagAttrName); lag && lag.getValue().isZero())
      return true;

    if (acrossRuns && staged.size() == 1 && plans.size() == plansBefore + 1 && !plans.back().body.outer &&
        plans.back().body.loop == staged.front())
      if (std::optional<Body> nest = cut(plans.back().body.loop, loop))
        plans.back().body = std::move(*nest);
    if (!staged.empty() || !loads)
      return !staged.empty();
    std::optional<Pipe> crowded = findCrowdedPipe(loop, core, pto::getTarget(module));
    std::optional<Body> body = crowded ? cut(loop, nullptr) : std::nullopt;
    if (body)
      plans.push_back({std::move(*body), *crowded});
    return body.has_value();
  }

  SmallVector<Prefetch, 0> plans;

private:
  /// Whether `op` only counts, or loads what nothing writes. No signal moves, so no deadlock can come of it.
  bool mayRunEarly(Operation *op) {
    WalkResult result = op->walk([&](Operation *inner) {
      if (!isLoad(inner))
        return WalkResult(success(isa<scf::IfOp, GetOp, SetOp>(inner) || (!inner->getNumRegions() && isPure(inner))));
      return WalkResult(success(llvm::none_of(findOrigins(inner->getOperand(0), bounds), [&](const Origin &origin) {
        return origin.root.getDefiningOp<SlotOp>() || writtenTensors.contains(origin.root);
      })));
    });
    return !result.wasInterrupted();
  }

  std::optional<Body> cut(scf::ForOp loop, scf::ForOp outer) {
    if (!symbols) {
      symbols.emplace(module);
      writtenTensors = findWrittenTensors(pto::getEntry(module));
    }
    // Whether a slot pipe's end holds one object at a time can no longer be told once it is in a stage.
    WalkResult pipes = (outer ? outer : loop).walk([&](WaitOp wait) {
      return WalkResult(failure(usesPipe(getPool(wait.getEndpointAttr(), *symbols))));
    });
    if (pipes.wasInterrupted())
      return std::nullopt;
    std::optional<Body> body = llvm::expectedToOptional(
        Body::analyze(loop, outer, /*hasSignals=*/[](Operation *) { return false; }, *symbols, writtenTensors));
    if (!body)
      return std::nullopt;
    for (Step &step : body->steps)
      step.stage = step.part != Part::Inside || !mayRunEarly(step.op);
    for (bool changed = true; std::exchange(changed, false);)
      for (auto [first, second] : body->order)
        if (body->steps[second].stage < body->steps[first].stage)
          changed = body->steps[second].stage = 1;
    // A load that stays would queue behind those of the next trip, and so would all that waits for it.
    for (const Step &step : body->steps)
      if (step.stage && step.op->walk([](Operation *op) { return WalkResult(failure(isLoad(op))); }).wasInterrupted())
        return std::nullopt;
    bool loadsEarly = llvm::any_of(llvm::make_second_range(body->tiles), [&](const Tile &tile) {
      return tile.local && getLagSpan(*body, tile, prefetchLag);
    });
    return loadsEarly ? std::move(body) : std::nullopt;
  }

  ModuleOp module;
  bool acrossRuns;
  Bounds bounds;
  /// Few kernels get far enough to need these.
  std::optional<SymbolTable> symbols;
  DenseSet<Value> writtenTensors;
};

} // namespace

SmallVector<Prefetch, 0> pipelining::planPrefetches(ModuleOp module, bool acrossRuns) {
  Planner planner(module, acrossRuns);
  for (Operation *section : pto::getSections(pto::getEntry(module)))
    planner.visit(section, *pto::getDeclaredCore(section));
  return std::move(planner.plans);
}
