#include "passes/PipelineLoops/RoundTrips.h"

#include "dialects/PTO/Kernel.h"
#include "dialects/Source/Names.h"
#include "passes/Analysis/Channels.h"
#include "passes/Analysis/Estimates.h"
#include "passes/Analysis/Origins.h"
#include "passes/PipelineLoops/Pairing.h"
#include "passes/PipelineLoops/Rewrite.h"

#include <cmath>

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;
using namespace sluice::pipelining;

namespace {

/// The trips between an object's sending and its receipt.
int getGap(const Plan &plan, PoolOp pool) {
  auto lagAt = [&](const Body &body) { return getLag(body.steps[body.traffic.lookup(pool).step].stage, plan.lag); };
  return std::abs(lagAt(plan.bodies[0]) - lagAt(plan.bodies[1]));
}

bool isUnbounded(const Plan &plan, PoolOp pool) {
  return llvm::any_of(plan.bodies, [&](const Body &body) { return body.traffic.lookup(pool).isUnbounded; });
}

/// Whether two stages of the same trip pass the objects as the source does, so that any depth that is enough there will
/// do. They might not if the receiver first had objects of its own to send.
bool streams(const Plan &plan, PoolOp pool) {
  const auto &[cube, vector] = plan.bodies;
  bool cubeSends = cube.traffic.lookup(pool).sends;
  const Body &sender = cubeSends ? cube : vector, &receiver = cubeSends ? vector : cube;
  int stage = sender.steps[sender.traffic.lookup(pool).step].stage;
  return !getGap(plan, pool) && llvm::none_of(llvm::make_second_range(receiver.traffic), [&](const Traffic &end) {
    return end.sends && receiver.steps[end.step].stage == stage;
  });
}

/// The objects that are under way at once when both cores keep exactly to the lags.
int64_t getLeastDepth(const Plan &plan, PoolOp pool) {
  return streams(plan, pool) ? 1 : (getGap(plan, pool) + 1) * plan.bodies[0].traffic.lookup(pool).objects;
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
  SmallVector<Remark> remarks;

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
    PipeCycles cube(bodies[0].loop), vector(bodies[1].loop);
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
    for (PoolOp pool : llvm::make_first_range(plan.bodies[0].traffic)) {
      if (isUnbounded(plan, pool) && !streams(plan, pool))
        return ("each trip moves a run-time number of objects through @" + pool.getSymName()).str();
      int64_t needed = getLeastDepth(plan, pool);
      Channel channel = {pool};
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

} // namespace

RoundTrips pipelining::planRoundTrips(Operation *cube, Operation *vector, Ambition ambition) {
  Planner planner(cube, vector, ambition);
  return {std::move(planner.plans), std::move(planner.remarks)};
}

std::string pipelining::explain(const Plan &plan) {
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

void pipelining::apply(Plan &plan) {
  for (auto [pool, end] : plan.bodies[0].traffic) {
    // With a slot for each trip of a round trip, the producer never has to wait for one.
    int64_t ample = std::min<int64_t>((plan.lag + 1) * end.objects, pto::getTarget(pool).maxPendingSignals);
    // The slots of a direct pool compete for local memory, so any beyond the least are chosen with the other copies.
    if (pool.isDirect())
      ample = Channel{pool}.getSlotsFor(static_cast<int>(getLeastDepth(plan, pool)));
    if (!pool.getFixed())
      pool.setDepth(std::max({int64_t{pool.getDepth()}, getLeastDepth(plan, pool), ample}));
    requireDepth(pool, getLeastDepth(plan, pool));
  }
  for (Body &body : plan.bodies)
    rewrite(body, plan.lag);
}
