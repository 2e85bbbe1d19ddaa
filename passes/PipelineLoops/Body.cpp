#include "passes/PipelineLoops/Body.h"

#include "passes/Analysis/Origins.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;
using namespace sluice::pipelining;

void pipelining::forEachInput(Operation *op, function_ref<void(Value)> visit) {
  llvm::for_each(op->getOperands(), visit);
  visitUsedValuesDefinedAbove(op->getRegions(), [&](OpOperand *operand) { visit(operand->get()); });
}

Value Body::getIncrement(BlockArgument carried) const {
  auto owner = cast<scf::ForOp>(carried.getOwner()->getParentOp());
  auto sum = owner.getTiedLoopYieldedValue(carried)->get().getDefiningOp<arith::AddIOp>();
  if (!sum || !carried.getType().isIndex() || !llvm::is_contained(sum->getOperands(), carried))
    return {};
  Value increment = sum.getLhs() == carried ? sum.getRhs() : sum.getLhs();
  return getConstantIntValue(increment) || getRoot().isDefinedOutsideOfLoop(increment) ? increment : Value();
}

namespace {

/// The search for the best cuts is more than linear, so longer loops are left alone.
constexpr size_t maxOps = 4000;

class Analysis {
public:
  Analysis(Body &body, function_ref<bool(Operation *)> hasSignals, SymbolTable &symbols,
           const DenseSet<Value> &writtenTensors)
      : body(body), hasSignals(hasSignals), symbols(symbols), writtenTensors(writtenTensors) {}

  void run() {
    size_t ops = 0;
    body.getRoot().walk([&](Operation *) { ++ops; });
    if (ops > maxOps)
      return refuse("it has more than " + Twine(maxOps) + " ops");
    for (scf::ForOp loop : {body.loop, body.getRoot()})
      if (!loop->use_empty() || !loop.getInductionVar().getType().isIndex() ||
          llvm::any_of(loop.getRegionIterArgs(), [&](BlockArgument argument) { return !body.getIncrement(argument); }))
        return refuse("it carries values in iter_args that are not plain counts, or its variable is not an index");
    Part part = body.outer ? Part::Before : Part::Inside;
    addSteps(*body.getRoot().getBody(), part, {});
    if (body.outer &&
        llvm::any_of(body.loop->getOperands(), [&](Value bound) { return !sources.lookup(bound).empty(); }))
      return refuse("its bounds are computed from tiles");
    for (auto &[resource, uses] : resources)
      tie(resource, uses);
  }

  std::string obstacle;

private:
  struct Use {
    int step;
    bool writes;
  };
  /// A tile, a tensor, a counter, a pool, or the hand-placed tiles (null).
  using Resource = llvm::PointerUnion<Operation *, Value>;

  void refuse(const Twine &why) { obstacle = obstacle.empty() ? why.str() : obstacle; }

  bool isRepeatable(Operation *op) {
    if (isa<pto::AllocTileOp>(op) || (!isa<WaitOp, PostOp>(op) && isMemoryEffectFree(op)))
      return true;
    return hasSingleEffect<MemoryEffects::Read>(op) && !op->getNumRegions() &&
           isa<pto::PtrType>(op->getOperand(0).getType()) &&
           llvm::none_of(findOrigins(op->getOperand(0), bounds),
                         [&](const Origin &origin) { return writtenTensors.contains(origin.root); });
  }

  void addSteps(Block &block, Part &part, SmallVector<Region *, 1> arms) {
    for (Operation &op : block.without_terminator()) {
      if (&op == body.loop) {
        addSteps(*body.loop.getBody(), part = Part::Inside, arms);
        part = Part::After;
      } else if (isa<scf::IfOp>(op) && !op.getNumResults() && hasSignals(&op)) {
        for (Region &arm : op.getRegions()) {
          arms.push_back(&arm);
          if (!arm.empty())
            addSteps(arm.front(), part, arms);
          arms.pop_back();
        }
      } else {
        addOp(&op, part, arms);
      }
    }
  }

  void addOp(Operation *op, Part part, ArrayRef<Region *> arms) {
    llvm::SmallSetVector<int, 2> inputs;
    auto addInput = [&](Value value) { inputs.insert_range(sources.lookup(value)); };
    forEachInput(op, addInput);
    if (!isRepeatable(op)) {
      for (Region *arm : arms)
        addInput(arm->getParentOp()->getOperand(0));
      int step = body.steps.size();
      body.steps.push_back({op, part, llvm::to_vector<1>(arms)});
      // Scalars are not passed between stages.
      for (int input : inputs) {
        if (body.steps[input].part != part)
          refuse("a scalar that is computed from tiles crosses the loop's bounds");
        keepTogether(input, step);
      }
      op->walk([&](Operation *inner) { addUses(inner, step); });
      inputs.clear();
      inputs.insert(step);
    }
    if (!inputs.empty())
      for (Value result : op->getResults())
        sources[result].assign(inputs.begin(), inputs.end());
  }

  void addUses(Operation *op, int step) {
    if (isa<WaitOp, PostOp>(op)) {
      addSignal(op, step);
    } else if (isa<GetOp, SetOp>(op)) {
      resources[op->getOperand(0)].push_back({step, true});
    } else if (auto tileOp = dyn_cast<pto::TileOp>(op)) {
      for (Touch touch : getTouches(tileOp))
        addTouch(touch, step);
    } else if (hasSingleEffect<MemoryEffects::Read>(op) && !op->getNumRegions()) {
      addTouch({op->getOperand(0), false}, step);
    } else if (!op->getNumRegions() && !isRepeatable(op)) {
      refuse("it holds a " + op->getName().getStringRef());
    }
  }

  Resource resourceOf(Operation *objectOp) {
    auto name = objectOp->getAttrOfType<FlatSymbolRefAttr>("endpoint");
    return getPool(name, symbols).getOperation();
  }

  void addTouch(Touch touch, int step) {
    for (const Origin &origin : findOrigins(touch.value, bounds)) {
      auto tile = origin.root.getDefiningOp<pto::AllocTileOp>();
      if (auto slot = origin.root.getDefiningOp<SlotOp>())
        resources[resourceOf(slot)].push_back({step, true});
      else
        resources[tile && tile.getAddr() ? Resource() : origin.root].push_back({step, touch.writes});
    }
  }

  void addSignal(Operation *op, int step) {
    resources[resourceOf(op)].push_back({step, true});
    auto post = dyn_cast<PostOp>(op);
    if (!post || !hasSignals(op))
      return;
    PoolOp pool = getPool(post.getEndpointAttr(), symbols);
    int64_t objects = 1;
    bool isUnbounded = false;
    for (; op != body.steps[step].op; op = op->getParentOp()) {
      auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
      if (!loop)
        continue;
      std::optional<int64_t> trips = constantTripCount(loop.getLowerBound(), loop.getUpperBound(), loop.getStep());
      isUnbounded |= !trips;
      objects = std::min(objects * std::clamp<int64_t>(trips.value_or(1), 1, INT32_MAX), int64_t{INT32_MAX});
    }
    Traffic &end = body.traffic[pool];
    end = {step, symbols.lookup<EndpointOp>(post.getEndpoint()).getRole() == Role::Fills, end.objects + objects,
           end.isUnbounded || isUnbounded};
  }

  void keepTogether(int a, int b) {
    if (a != b)
      body.order.append({{a, b}, {b, a}});
  }

  void tie(Resource resource, ArrayRef<Use> uses) {
    auto value = dyn_cast_if_present<Value>(resource);
    auto declaration = value ? value.getDefiningOp<pto::AllocTileOp>() : nullptr;
    const Step &first = body.steps[uses.front().step];
    bool isLocal = false;
    if (declaration && body.getRoot()->isAncestor(declaration) &&
        llvm::none_of(body.steps, [&](const Step &step) { return step.op->isAncestor(declaration); })) {
      Tile &tile = body.tiles[declaration];
      for (Use use : uses)
        tile.steps.push_back(use.step);
      tile.local = body.loop->isAncestor(declaration) || first.part == Part::After;
      isLocal = tile.local && !declaration->hasAttr(fixedAttrName);
    }
    if (llvm::none_of(uses, [](Use use) { return use.writes; }))
      return;
    // Anything that outlives a trip keeps its order from trip to trip by staying in one stage.
    if (!isLocal) {
      for (Use use : uses)
        keepTogether(uses.front().step, use.step);
      return;
    }
    for (size_t index = 0, lastWrite = 0; index < uses.size(); ++index) {
      for (size_t earlier = lastWrite; earlier < (uses[index].writes ? index : std::min(lastWrite + 1, index));
           ++earlier)
        body.order.emplace_back(uses[earlier].step, uses[index].step);
      lastWrite = uses[index].writes ? index : lastWrite;
    }
  }

  Body &body;
  function_ref<bool(Operation *)> hasSignals;
  SymbolTable &symbols;
  const DenseSet<Value> &writtenTensors;
  Bounds bounds;
  /// The steps whose results a value is computed from.
  DenseMap<Value, SmallVector<int, 2>> sources;
  llvm::MapVector<Resource, SmallVector<Use>> resources;
};

} // namespace

llvm::Expected<Body> Body::analyze(scf::ForOp loop, scf::ForOp outer, function_ref<bool(Operation *)> hasSignals,
                                   SymbolTable &symbols, const DenseSet<Value> &writtenTensors) {
  Body body = {loop, outer};
  Analysis analysis(body, hasSignals, symbols, writtenTensors);
  analysis.run();
  if (!analysis.obstacle.empty())
    return llvm::createStringError(analysis.obstacle);
  return body;
}
