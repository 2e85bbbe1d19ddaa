#include "passes/PipelineLoops/Rewrite.h"

#include "dialects/Source/Names.h"
#include "passes/Analysis/Bounds.h"
#include "passes/Analysis/Trace.h"
#include "passes/PipelineLoops/Stages.h"
#include "passes/Utils/IndexBuilder.h"

#include "mlir/IR/IRMapping.h"

#include <set>

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;
using namespace sluice::pipelining;
using Predicate = arith::CmpIPredicate;

namespace {

class Rewriter {
public:
  Rewriter(Body &body, int lag) : body(body), lag(lag), root(body.getRoot()), builder(root) {
    for (const Step &step : body.steps)
      stages.insert(step.stage);
  }

  void run() {
    if (stages.size() == 1)
      return;
    body.outer ? rewriteNest() : rewriteLoop();
    root.erase();
  }

private:
  /// The values of the old loops, as one stage sees them at one place.
  struct View {
    IRMapping values;
    int stage = 0;
  };

  int lagOf(int stage) const { return getLag(stage, lag) - getLag(*stages.begin(), lag); }

  scf::ForOp createLoop(scf::ForOp old, Value lower, Value upper, Value step) {
    auto loop = builder.create<scf::ForOp>(lower, upper, step);
    loop.getInductionVar().setLoc(old.getInductionVar().getLoc());
    loop->setLoc(old.getLoc());
    builder.setInsertionPointToStart(loop.getBody());
    return loop;
  }

  void enterIf(Value condition) {
    builder.setInsertionPointToStart(builder.create<scf::IfOp>(condition, /*withElseRegion=*/false).thenBlock());
  }

  void markStage() { builder.getInsertionBlock()->getParentOp()->setAttr(stageAttrName, builder.getUnitAttr()); }

  bool hasSteps(int stage, Part part) const {
    return llvm::any_of(body.steps, [&](const Step &step) { return step.stage == stage && step.part == part; });
  }

  Value both(Value a, Value b) { return builder.create<arith::AndIOp>(a, b); }
  Value times(Value a, Value b) { return builder.create<arith::MulIOp>(a, b); }

  /// Gives a lagging copy of a loop's variable a name after it.
  static Value lagging(Value value, scf::ForOp loop, int trips) {
    return IndexBuilder::withName(value, getName(loop.getInductionVar()) + "_lag" + Twine(trips));
  }

  /// One loop with extra trips at its end, in which each stage runs if its own trip is in range.
  void rewriteLoop() {
    Value lower = root.getLowerBound(), upper = root.getUpperBound(), step = root.getStep();
    pipelined = createLoop(root, lower, builder.add(upper, builder.multiply(step, lagOf(*stages.rbegin()))), step);
    for (int stage : stages) {
      OpBuilder::InsertionGuard guard(builder);
      Value variable = pipelined.getInductionVar();
      if (lagOf(stage))
        variable =
            lagging(builder.create<arith::SubIOp>(variable, builder.multiply(step, lagOf(stage))), root, lagOf(stage));
      Value started = builder.compare(Predicate::sge, variable, lower),
            unfinished = builder.compare(Predicate::slt, variable, upper);
      enterIf(!lagOf(stage) ? unfinished : stage == *stages.rbegin() ? started : both(started, unfinished));
      markStage();
      View view = {.stage = stage};
      view.values.map(root.getInductionVar(), variable);
      emit(view, Part::Inside, {});
    }
  }

  /// Both loops stay, and only the last run of the inner one has extra trips. A lagging stage may be in an earlier run,
  /// so it counts its own way through both loops. An empty run takes one trip, for the steps around it.
  void rewriteNest() {
    scf::ForOp inner = body.loop;
    auto counter = [&](const Twine &name) {
      Value handle = builder.counter(name);
      builder.set(handle, builder.constant(0));
      return handle;
    };
    Bounds bounds;
    bool isNeverEmpty = bounds.of(inner.getLowerBound()).most < bounds.of(inner.getUpperBound()).least;
    Value filled = counter("filled");
    DenseMap<int, std::pair<Value, Value>> cursors;
    for (int stage : stages)
      if (lagOf(stage))
        cursors[stage] = {counter(getName(root.getInductionVar()) + "_done"),
                          counter(getName(inner.getInductionVar()) + "_done")};

    outer = createLoop(root, root.getLowerBound(), root.getUpperBound(), root.getStep());
    View current = {.stage = *stages.begin()};
    current.values.map(root.getInductionVar(), outer.getInductionVar());
    emit(current, Part::Before, {});
    Value lower = get(current, inner.getLowerBound()), step = get(current, inner.getStep());
    Value upper = builder.create<arith::MaxSIOp>(get(current, inner.getUpperBound()), builder.add(lower, 1));
    Value isLastRun =
        builder.compare(Predicate::sge, builder.add(outer.getInductionVar(), root.getStep()), root.getUpperBound());
    Value extra = builder.create<arith::SelectOp>(isLastRun, builder.multiply(step, lagOf(*stages.rbegin())),
                                                  builder.constant(0));
    pipelined = createLoop(inner, lower, IndexBuilder::withName(builder.add(upper, extra), "end"), step);

    for (int stage : stages) {
      OpBuilder::InsertionGuard guard(builder);
      View view = {.stage = stage};
      auto [outerDone, innerDone] = cursors.lookup(stage);
      Value item = outer.getInductionVar(), variable = pipelined.getInductionVar();
      bool isBare = stage == *stages.begin() && !hasSteps(stage, Part::After);
      if (outerDone) {
        item = lagging(builder.add(root.getLowerBound(), times(builder.get(outerDone), root.getStep())), root,
                       lagOf(stage));
        enterIf(both(builder.compare(Predicate::sge, builder.get(filled), builder.constant(lagOf(stage))),
                     builder.compare(Predicate::slt, item, root.getUpperBound())));
      } else {
        enterIf(builder.compare(Predicate::slt, variable, isBare ? get(current, inner.getUpperBound()) : upper));
      }
      markStage();
      view.values.map(root.getInductionVar(), item);
      Value start = get(view, inner.getLowerBound()), end = get(view, inner.getUpperBound()),
            stride = get(view, inner.getStep());
      if (outerDone)
        variable = lagging(builder.add(start, times(builder.get(innerDone), stride)), inner, lagOf(stage));
      view.values.map(inner.getInductionVar(), variable);
      Value isLast = builder.compare(Predicate::sge, builder.add(variable, stride), end);
      if (stage != *stages.begin())
        emit(view, Part::Before, builder.compare(Predicate::eq, variable, start));
      emit(view, Part::Inside, isBare || isNeverEmpty ? Value() : builder.compare(Predicate::slt, variable, end));
      emit(view, Part::After, isLast);
      if (!outerDone)
        continue;
      for (auto [cursor, wraps] : {std::pair(outerDone, false), std::pair(innerDone, true)}) {
        Value now = builder.get(cursor), next = builder.add(now, 1);
        builder.set(cursor,
                    builder.create<arith::SelectOp>(isLast, wraps ? builder.constant(0) : next, wraps ? next : now));
      }
    }
    builder.set(filled, builder.add(builder.get(filled), 1));
  }

  /// Copies a stage's steps of one part, under `condition` if there is one.
  void emit(View view, Part part, Value condition) {
    SmallVector<const Step *> steps;
    for (const Step &step : body.steps)
      if (step.stage == view.stage && step.part == part)
        steps.push_back(&step);
    if (steps.empty())
      return;
    OpBuilder::InsertionGuard guard(builder);
    if (condition)
      enterIf(condition);
    if (condition && part == Part::Inside)
      markStage();
    if (part == Part::Inside)
      builder.getInsertionBlock()->getParentOp()->setAttr(lagAttrName, builder.getI32IntegerAttr(lagOf(view.stage)));
    partBlock = builder.getInsertionBlock();
    emitArms(view, steps, 0);
  }

  void emitArms(View &view, ArrayRef<const Step *> steps, size_t depth) {
    while (!steps.empty()) {
      if (steps.front()->arms.size() == depth) {
        copy(view, steps.consume_front()->op);
        continue;
      }
      Region *arm = steps.front()->arms[depth];
      auto inArm =
          steps.take_while([&](const Step *step) { return step->arms.size() > depth && step->arms[depth] == arm; });
      steps = steps.drop_front(inArm.size());
      Value condition = get(view, arm->getParentOp()->getOperand(0));
      if (arm->getRegionNumber())
        condition = builder.create<arith::XOrIOp>(condition, builder.create<arith::ConstantIntOp>(1, 1));
      OpBuilder::InsertionGuard guard(builder);
      enterIf(condition);
      View nested = view;
      emitArms(nested, inArm, depth + 1);
    }
  }

  void copy(View &view, Operation *op) {
    forEachInput(op, [&](Value input) { get(view, input); });
    builder.clone(*op, view.values);
  }

  /// `value` for the stage's trip, computed here if it is not at hand.
  Value get(View &view, Value value) {
    Operation *definition = value.getDefiningOp();
    auto loop = dyn_cast<scf::ForOp>(value.getParentRegion()->getParentOp());
    if (!definition && loop && root->isAncestor(loop) && !view.values.contains(value))
      view.values.map(value, count(view, loop, cast<BlockArgument>(value)));
    if (view.values.contains(value) || !definition || !root->isAncestor(definition))
      return view.values.lookupOrDefault(value);
    auto *tile = body.tiles.find(dyn_cast<pto::AllocTileOp>(definition));
    // A stage may name a tile that it never touches, in the arm of a choice that is never taken.
    if (tile == body.tiles.end() ||
        llvm::none_of(tile->second.steps, [&](int step) { return body.steps[step].stage == view.stage; }))
      copy(view, definition);
    else
      view.values.map(value, getTile(view, tile->first, tile->second));
    return view.values.lookup(value);
  }

  Value count(View &view, scf::ForOp loop, BlockArgument carried) {
    Value start = get(view, loop.getLowerBound()), step = get(view, loop.getStep());
    Value first = get(view, loop.getTiedLoopInit(carried)->get()), increment = get(view, body.getIncrement(carried));
    Value trips = builder.create<arith::DivUIOp>(
        builder.create<arith::SubIOp>(view.values.lookup(loop.getInductionVar()), start), step);
    return IndexBuilder::withName(builder.add(first, times(trips, increment)), getName(carried));
  }

  Value getTile(View &view, pto::AllocTileOp old, const Tile &tile) {
    int firstStage =
        body.steps[std::ranges::min(tile.steps, {}, [&](int step) { return body.steps[step].stage; })].stage;
    pto::AllocTileOp &declared = declarations[old];
    if (!declared)
      declared = declare(old, tile, firstStage);
    int delay = tile.local ? lagOf(view.stage) - lagOf(firstStage) : 0;
    if (!delay && !old.getValidRows() && !old.getValidCols())
      return declared;
    auto extent = [&](Value valid) { return valid ? get(view, valid) : Value(); };
    Value rows = extent(old.getValidRows()), cols = extent(old.getValidCols());
    return builder.create<DelayOp>(declared.getType(), declared, delay, rows, cols);
  }

  /// Declares a tile where it outlives all its steps. Its valid extents are given at each use.
  pto::AllocTileOp declare(pto::AllocTileOp old, const Tile &tile, int firstStage) {
    OpBuilder::InsertionGuard guard(builder);
    bool inOneStage = llvm::all_of(tile.steps, [&](int step) { return body.steps[step].stage == firstStage; });
    if (!tile.local && lagOf(firstStage))
      builder.setInsertionPoint(outer);
    else if (!tile.local)
      builder.setInsertionPointToStart(outer.getBody());
    else if (!inOneStage)
      builder.setInsertionPointToStart(pipelined.getBody());
    else if (builder.getInsertionBlock() != partBlock)
      builder.setInsertionPoint(partBlock->findAncestorOpInBlock(*builder.getInsertionBlock()->getParentOp()));

    auto rows = old.getValidRows() ? builder.constant(old.getType().getRows()) : Value();
    auto cols = old.getValidCols() ? builder.constant(old.getType().getCols()) : Value();
    auto declared = builder.create<pto::AllocTileOp>(old.getType(), Value(), rows, cols);
    declared->setLoc(old.getLoc());
    if (tile.local || !lagOf(firstStage))
      declared->setDiscardableAttrs(old->getDiscardableAttrDictionary());
    if (int span = tile.local ? getLagSpan(body, tile, lag) : 0)
      setCopies(declared, span + 1);
    return declared;
  }

  Body &body;
  int lag;
  scf::ForOp root;
  IndexBuilder builder;
  std::set<int> stages;
  /// The new loops.
  scf::ForOp outer;
  scf::ForOp pipelined;
  /// Where the steps of the current part go.
  Block *partBlock = nullptr;
  DenseMap<pto::AllocTileOp, pto::AllocTileOp> declarations;
};

} // namespace

void pipelining::rewrite(Body &body, int lag) { Rewriter(body, lag).run(); }
