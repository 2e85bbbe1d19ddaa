#include "dialects/Source/Names.h"
#include "passes/Analysis/FlagPlan.h"
#include "passes/Analysis/Load.h"
#include "passes/Analysis/MemoryPlan.h"
#include "passes/Analysis/Origins.h"
#include "passes/PipelineLoops/Pairing.h"
#include "passes/PipelineLoops/Pass.h"
#include "passes/PipelineLoops/Prefetch.h"
#include "passes/PipelineLoops/Rewrite.h"
#include "passes/PipelineLoops/Stages.h"

#include <cmath>

namespace sluice {
#define GEN_PASS_DEF_PIPELINELOOPS
#include "passes/PipelineLoops/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;
using namespace sluice::pipelining;

namespace {

constexpr int maxLag = 6;

/// What an attempt may use. Each that does not fit in memory is followed by a more modest one.
struct Ambition {
  int lag;
  bool acrossRuns;
  /// Why it is no more.
  StringRef limit = "the tiles that wait for a later stage would not fit in memory";
};

struct Plan {
  Bodies bodies;
  int lag = 0;
  /// Why the lag is no larger, if costs ask for more.
  std::string limit;
};

/// The trips between an object's sending and its receipt.
int getGap(const Plan &plan, PoolOp pool) {
  auto lagAt = [&](const Body &body) { return getLag(body.steps[body.channels.lookup(pool).step].stage, plan.lag); };
  return std::abs(lagAt(plan.bodies[0]) - lagAt(plan.bodies[1]));
}

bool isUnbounded(const Plan &plan, PoolOp pool) {
  return llvm::any_of(plan.bodies, [&](const Body &body) { return body.channels.lookup(pool).isUnbounded; });
}

/// Whether two stages of the same trip pass the objects as the source does, so that any depth that is enough there will
/// do. They might not if the receiver first had objects of its own to send.
bool streams(const Plan &plan, PoolOp pool) {
  const auto &[cube, vector] = plan.bodies;
  bool cubeSends = cube.channels.lookup(pool).sends;
  const Body &sender = cubeSends ? cube : vector, &receiver = cubeSends ? vector : cube;
  int stage = sender.steps[sender.channels.lookup(pool).step].stage;
  return !getGap(plan, pool) && llvm::none_of(llvm::make_second_range(receiver.channels), [&](const auto &channel) {
    return channel.sends && receiver.steps[channel.step].stage == stage;
  });
}

/// The objects that are under way at once when both cores keep exactly to the lags.
int64_t getLeastDepth(const Plan &plan, PoolOp pool) {
  return streams(plan, pool) ? 1 : (getGap(plan, pool) + 1) * plan.bodies[0].channels.lookup(pool).objects;
}

class Planner {
public:
  Planner(Operation *cube, Operation *vector, Ambition ambition)
      : symbols(cube->getParentOfType<ModuleOp>()), pairing(cube, vector, symbols), target(pto::getTarget(cube)),
        ambition(ambition) {
    if (!pairing.hasBothDirections(cube))
      return;
    writtenTensors = findWrittenTensors(cube->getParentOp());
    visit(cube);
  }

  SmallVector<Plan, 0> plans;
  SmallVector<std::pair<Location, std::string>> remarks;

private:
  /// Plans the loops under `op`, innermost first. Returns whether it found any, pipelined or not, with a round trip.
  bool visit(Operation *op) {
    SmallVector<Operation *> nested;
    for (Region &region : op->getRegions())
      for (Operation &child : region.getOps())
        if (child.getNumRegions() && pairing.hasSignals(&child))
          nested.push_back(&child);
    size_t plansBefore = plans.size();
    bool found = false;
    for (Operation *child : nested)
      found |= visit(child);
    if (!isa<scf::ForOp, scf::WhileOp>(op) || !pairing.hasBothDirections(op))
      return found;

    auto loop = dyn_cast<scf::ForOp>(op);
    auto inner = nested.size() == 1 ? dyn_cast<scf::ForOp>(nested.front()) : nullptr;
    bool innerIsAlone =
        inner && (!found || (plans.size() == plansBefore + 1 && plans.back().bodies[0].getRoot() == inner &&
                             !plans.back().bodies[0].outer));
    if (loop && innerIsAlone && ambition.acrossRuns) {
      llvm::Expected<Plan> nest = makePlan(inner, loop);
      if (nest) {
        plans.truncate(plansBefore);
        plans.push_back(std::move(*nest));
        return true;
      }
      std::string why = toString(nest.takeError());
      if (found)
        remarks.emplace_back(op->getLoc(), "the pipeline empties in each trip of this loop: " + why);
    }
    if (found)
      return true;
    llvm::Expected<Plan> plan = loop ? makePlan(loop, nullptr) : llvm::createStringError("it is an scf.while");
    if (plan)
      plans.push_back(std::move(*plan));
    else
      remarks.emplace_back(op->getLoc(), "not pipelined, so the cores take turns: " + toString(plan.takeError()));
    return true;
  }

  llvm::Expected<Plan> makePlan(scf::ForOp loop, scf::ForOp outer) {
    scf::ForOp partner = pairing.getPartner(loop), outerPartner = outer ? pairing.getPartner(outer) : nullptr;
    if (!partner || (outer && partner->getParentOp() != outerPartner))
      return llvm::createStringError(
          "the vector cores have no loop with the same bounds, conditions and FIFO accesses");
    Plan plan;
    auto hasSignals = [&](Operation *op) { return pairing.hasSignals(op); };
    for (int side : {0, 1})
      if (llvm::Error error =
              Body::analyze(side ? partner : loop, side ? outerPartner : outer, hasSignals, symbols, writtenTensors)
                  .moveInto(plan.bodies[side]))
        return error;
    if (llvm::Error error = assignStages(plan.bodies))
      return error;
    chooseLag(plan);
    // With a lag of 1, stages 0 and 1 run in the same trip. It may be stages 1 and 2 that have to.
    if (!plan.lag) {
      std::string limit = plan.limit;
      for (Body &body : plan.bodies)
        for (Step &step : body.steps)
          ++step.stage;
      chooseLag(plan);
      plan.limit = limit;
    }
    if (!plan.lag)
      return llvm::createStringError(plan.limit);
    return plan;
  }

  /// A round trip should take no longer than the trips that it spans.
  static int getWantedLag(const Bodies &bodies) {
    Load cube(bodies[0].loop), vector(bodies[1].loop);
    int crossings = 2;
    for (const Body &body : bodies)
      for (const Step &step : body.steps)
        crossings = std::max(crossings, step.stage);
    double roundTrip = ((cube.total() + vector.total()) / crossings + assumedSignalCycles) * 2;
    return static_cast<int>(
        std::min<double>(std::ceil(roundTrip / std::max({cube.busiest(), vector.busiest(), 1.0})), maxLag));
  }

  void chooseLag(Plan &plan) {
    IntegerAttr stated;
    for (const Body &body : plan.bodies)
      if (auto attribute = body.loop->getAttrOfType<IntegerAttr>(lagAttrName))
        stated = attribute;
    plan.lag = stated ? static_cast<int>(stated.getValue().getLimitedValue(2 * target.maxPendingSignals))
                      : getWantedLag(plan.bodies);
    if (stated)
      plan.limit = "the loop's " + lagAttrName.str() + " says so";
    if (ambition.lag < std::min(plan.lag, maxLag)) {
      plan.lag = ambition.lag;
      plan.limit = ambition.limit;
    }
    for (; plan.lag; --plan.lag) {
      std::string obstacle = findShallowFifo(plan);
      if (obstacle.empty() && !stated && plan.lag > 1)
        obstacle = findCrowdedMemory(plan);
      if (obstacle.empty())
        break;
      plan.limit = obstacle;
    }
  }

  std::string findShallowFifo(const Plan &plan) const {
    for (PoolOp pool : llvm::make_first_range(plan.bodies[0].channels)) {
      if (isUnbounded(plan, pool) && !streams(plan, pool))
        return ("each trip moves a run-time number of objects through @" + pool.getSymName()).str();
      int64_t needed = getLeastDepth(plan, pool);
      sluice::Channel channel = {pool};
      if (pool.getFixed() ? needed > channel.getLeastDepth()
          : usesPipe(pool)
              ? needed > maxPipeDepth
              : needed > target.maxPendingSignals || channel.getSlotsFor(needed) > target.maxPendingSignals)
        return ("@" + pool.getSymName() + " would need depth " + Twine(needed)).str();
    }
    return "";
  }

  /// Half of each memory stays for the tiles of the stages themselves.
  std::string findCrowdedMemory(const Plan &plan) const {
    std::array<int64_t, numMemories> bytes = {};
    for (const Body &body : plan.bodies)
      for (auto [declaration, tile] : body.tiles) {
        Memory memory = declaration.getType().getMemory();
        if (int span = tile.local ? getLagSpan(body, tile, plan.lag) : 0)
          if ((bytes[static_cast<int>(memory)] += (span + 1) * declaration.getType().getBytes()) >
              target.memory(memory).bytes / 2)
            return "more copies of " + describe(declaration) + " would crowd " + std::string(shortName(memory));
      }
    return "";
  }

  SymbolTable symbols;
  Pairing pairing;
  const Target &target;
  Ambition ambition;
  DenseSet<Value> writtenTensors;
};

std::string explain(const Plan &plan) {
  std::string text = "pipelined with a lag of " + std::to_string(plan.lag) + " for each round trip";
  if (!plan.limit.empty())
    text += " (" + plan.limit + ")";
  if (plan.bodies[0].outer)
    text += ", across the trips of the enclosing loop";
  for (const Body &body : plan.bodies)
    for (auto [declaration, tile] : body.tiles)
      if (int span = tile.local ? getLagSpan(body, tile, plan.lag) : 0)
        text += "; " + describe(declaration) + " gets " + std::to_string(span + 1) + " copies";
  return text;
}

void apply(Plan &plan) {
  for (auto [pool, channel] : plan.bodies[0].channels) {
    // With a slot for each trip of a round trip, the producer never has to wait for one.
    int64_t ample = std::min<int64_t>((plan.lag + 1) * channel.objects, pto::getTarget(pool).maxPendingSignals);
    // The slots of a direct pool compete for local memory, so any beyond the least are chosen with the other copies.
    if (pool.isDirect())
      ample = sluice::Channel{pool}.getSlotsFor(static_cast<int>(getLeastDepth(plan, pool)));
    if (!pool.getFixed())
      pool.setDepth(std::max({int64_t{pool.getDepth()}, getLeastDepth(plan, pool), ample}));
    requireDepth(pool, getLeastDepth(plan, pool));
  }
  for (Body &body : plan.bodies)
    rewrite(body, plan.lag);
}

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
    if (sections.size() != 2)
      break;
    std::ranges::sort(sections, {}, pto::getDeclaredCore);
    if (outcome == Outcome::LacksFlags)
      ambition.limit = "the FIFOs could not share their flags, and there are too few to go round";
    Planner planner(sections[0], sections[1], ambition);
    outcome = planner.plans.empty() ? Outcome::Done : attempt(module, [&] {
      for (Plan &plan : planner.plans) {
        planner.remarks.emplace_back(plan.bodies[0].loop.getLoc(), explain(plan));
        apply(plan);
      }
    });
    if (outcome == Outcome::LacksMemory || outcome == Outcome::LacksFlags)
      continue;
    for (const auto &[loc, text] : planner.remarks)
      emitRemark(loc, text);
    break;
  }
  return failure(outcome == Outcome::Error);
}

LogicalResult prefetchLoads(ModuleOp module) {
  // The loads and the rest are one stage apart, which is half of a round trip.
  constexpr int lag = 2;
  for (bool acrossRuns : {true, false}) {
    SmallVector<Prefetch, 0> plans = planPrefetches(module, acrossRuns);
    if (plans.empty())
      break;
    SmallVector<std::pair<Location, Pipe>> loops;
    Outcome outcome = attempt(module, [&] {
      for (Prefetch &plan : plans) {
        loops.emplace_back(plan.body.loop.getLoc(), plan.crowded);
        rewrite(plan.body, lag);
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
  return success();
}

struct PipelineLoops : sluice::impl::PipelineLoopsBase<PipelineLoops> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (pto::getSections(pto::getEntry(module)).size() < 2 && planPrefetches(module, /*acrossRuns=*/false).empty())
      return markAllAnalysesPreserved();
    if (failed(pipelineRoundTrips(module)) || failed(prefetchLoads(module)))
      signalPassFailure();
  }
};

} // namespace
