#include "dialects/Source/Names.h"
#include "passes/Analysis/FlagPlan.h"
#include "passes/Analysis/Load.h"
#include "passes/Analysis/MemoryPlan.h"
#include "passes/Analysis/Origins.h"
#include "passes/PipelineLoops/Pass.h"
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

class Planner {
public:
  Planner(Operation *cube, Operation *vector, Ambition ambition)
      : symbols(cube->getParentOfType<ModuleOp>()), pairing(cube, vector, symbols), target(pto::getTarget(cube)),
        ambition(ambition) {
    if (!pairing.hasBothDirections(cube))
      return;
    Bounds bounds;
    cube->getParentOp()->walk([&](MemoryEffectOpInterface op) {
      SmallVector<MemoryEffects::EffectInstance> effects;
      op.getEffects(effects);
      for (const auto &effect : effects)
        if (isa<MemoryEffects::Write>(effect.getEffect()) && effect.getValue())
          for (const Origin &origin : findOrigins(effect.getValue(), bounds))
            writtenTensors.insert(origin.root);
    });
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
    for (int side : {0, 1})
      if (llvm::Error error =
              Body::analyze(side ? partner : loop, side ? outerPartner : outer, pairing, symbols, writtenTensors)
                  .moveInto(plan.bodies[side]))
        return error;
    if (llvm::Error error = assignStages(plan.bodies))
      return error;
    chooseLag(plan);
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

public:
  /// The objects that are under way at once when both cores keep exactly to the lags.
  static int64_t getLeastDepth(const Plan &plan, PoolOp pool) {
    auto lagAt = [&](const Body &body) { return getLag(body.steps[body.channels.lookup(pool).step].stage, plan.lag); };
    return (std::abs(lagAt(plan.bodies[0]) - lagAt(plan.bodies[1])) + 1) * plan.bodies[0].channels.lookup(pool).objects;
  }

private:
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
      ample = sluice::Channel{pool}.getSlotsFor(static_cast<int>(Planner::getLeastDepth(plan, pool)));
    if (!pool.getFixed())
      pool.setDepth(std::max({int64_t{pool.getDepth()}, Planner::getLeastDepth(plan, pool), ample}));
    requireDepth(pool, Planner::getLeastDepth(plan, pool));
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

struct PipelineLoops : sluice::impl::PipelineLoopsBase<PipelineLoops> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    bool flagsAreShort = false;
    for (Ambition ambition :
         {Ambition{maxLag, true}, {2, true}, {maxLag, false}, {2, false}, {1, true}, {1, false}, {0, false}}) {
      SmallVector<Operation *, 2> sections = pto::getSections(pto::getEntry(module));
      if (sections.size() != 2)
        return markAllAnalysesPreserved();
      std::ranges::sort(sections, {}, pto::getDeclaredCore);
      if (flagsAreShort)
        ambition.limit = "the FIFOs could not share their flags, and there are too few to go round";
      Planner planner(sections[0], sections[1], ambition);
      if (!planner.plans.empty()) {
        OwningOpRef<ModuleOp> before = module.clone();
        for (Plan &plan : planner.plans) {
          planner.remarks.emplace_back(plan.bodies[0].loop.getLoc(), explain(plan));
          apply(plan);
        }
        FailureOr<bool> fits = fitsInMemory(sections);
        if (failed(fits))
          return signalPassFailure();
        flagsAreShort = *fits && !flagsSuffice(module);
        if (!*fits || flagsAreShort) {
          module.getBodyRegion().takeBody(before->getBodyRegion());
          continue;
        }
      }
      for (const auto &[loc, text] : planner.remarks)
        emitRemark(loc, text);
      return;
    }
  }
};

} // namespace
