#include "passes/SelectEntry/GmEnds.h"

#include "dialects/ObjectFifo/Ops.h"
#include "dialects/PTO/Kernel.h"
#include "passes/Analysis/Supplies.h"
#include "passes/Utils/IndexBuilder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;
using arith::CmpIPredicate;

namespace {

/// `op` and the ops of its block from which it is computed, in their order. None is before `first`.
SmallVector<Operation *> findNeeded(Operation *op, Operation *first) {
  llvm::SetVector<Operation *> needed;
  needed.insert(op);
  for (size_t next = 0; next < needed.size(); ++next)
    needed[next]->walk([&](Operation *inner) {
      for (Value operand : inner->getOperands())
        if (Operation *source = operand.getDefiningOp();
            source && source->getBlock() == op->getBlock() && !source->isBeforeInBlock(first))
          needed.insert(source);
    });
  SmallVector<Operation *> ops = needed.takeVector();
  llvm::sort(ops, [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  return ops;
}

SmallVector<Operation *> findNeeded(Operation *op) { return findNeeded(op, &op->getBlock()->front()); }

/// The ops of `block` from which `value` is computed.
SmallVector<Operation *> findSources(Value value, Block *block) {
  Operation *source = value.getDefiningOp();
  return source && source->getBlock() == block ? findNeeded(source) : SmallVector<Operation *>();
}

bool uses(ArrayRef<Operation *> ops, Value value) {
  return llvm::any_of(value.getUsers(), [&](Operation *user) {
    return llvm::any_of(ops, [&](Operation *op) { return op->isAncestor(user); });
  });
}

/// Whether a fill or a drain in a loop or a branch needs only pure ops there, and no value that the loop carries.
bool canLeave(Operation *end) {
  SmallVector<Operation *> needed = findNeeded(end);
  return llvm::all_of(ArrayRef(needed).drop_back(), isMemoryEffectFree) &&
         llvm::none_of(end->getBlock()->getArguments(),
                       [&](BlockArgument argument) { return argument.getArgNumber() > 0 && uses(needed, argument); });
}

/// Computes the count of `end` outside its block.
Value cloneCount(IndexBuilder &builder, GmEnd end, IRMapping values = {}) {
  for (Operation *op : findSources(end.getCount(), end->getBlock()))
    builder.clone(*op, values);
  return values.lookupOrDefault(end.getCount());
}

/// Computes the view of the object `number` of `end`.
Value cloneView(IndexBuilder &builder, GmEnd end, Value number, IRMapping values = {}) {
  SmallVector<Operation *> needed = findNeeded(end);
  needed.pop_back();
  llvm::append_range(needed, llvm::make_pointer_range(end.getBody().without_terminator()));
  values.map(end.getBody().getArgument(0), number);
  for (Operation *op : needed)
    builder.clone(*op, values);
  return values.lookupOrDefault(end.getView());
}

/// Builds a fill or a drain like `end`.
void buildEnd(IndexBuilder builder, GmEnd end, Value count, function_ref<Value(IndexBuilder &, Value)> buildView) {
  Operation *op = builder.insert(end->cloneWithoutRegions());
  op->setOperand(0, count);
  BlockArgument number = end.getBody().getArgument(0);
  Block *body = builder.createBlock(&op->getRegion(0), {}, number.getType(), number.getLoc());
  builder.create<YieldOp>(buildView(builder, body->getArgument(0)));
}

/// The count is 0 unless the arm of `end` is taken.
void hoistFromBranch(scf::IfOp branch, GmEnd end) {
  IndexBuilder builder(branch);
  auto count = builder.create<scf::IfOp>(builder.getIndexType(), branch.getCondition(), /*withElseRegion=*/true);
  for (Region &arm : count->getRegions()) {
    IndexBuilder inside(&arm.front());
    bool isTaken = arm.getRegionNumber() == end->getParentRegion()->getRegionNumber();
    inside.create<scf::YieldOp>(isTaken ? cloneCount(inside, end) : inside.constant(0));
  }
  buildEnd(builder, end, count.getResult(0),
           [&](IndexBuilder &inside, Value number) { return cloneView(inside, end, number); });
}

/// Makes one fill or drain of those of a FIFO in a loop's body.
class LoopHoister {
public:
  LoopHoister(scf::ForOp loop, ArrayRef<Operation *> ends) : loop(loop), ends(ends) {}

  bool canHoist() const {
    auto isAlike = [&](Operation *end) {
      Value view = GmEnd(end).getView();
      return view.getType() == GmEnd(ends.front()).getView().getType() && view.getDefiningOp<pto::PartitionViewOp>() &&
             view.getDefiningOp()->getOperand(0).getType() == getWindow(ends.front())->getOperand(0).getType();
    };
    return ends.size() == 1 || llvm::all_of(ends, isAlike);
  }

  void hoist() {
    IndexBuilder builder(loop);
    Value total, each;
    if (llvm::any_of(ends, [&](Operation *end) { return changesWithTrip(GmEnd(end).getCount()); })) {
      total = overTrips(builder, builder.constant(0), [&](IndexBuilder &inside, Value trip, ValueRange sum) {
        return SmallVector<Value>{inside.add(sum[0], countTrip(inside, trip))};
      })[0];
    } else {
      auto bound = [&](Value value) { return asType(builder, value, builder.getIndexType()); };
      Value lower = bound(loop.getLowerBound());
      Value span = builder.createOrFold<arith::SubIOp>(bound(loop.getUpperBound()), lower);
      Value trips = builder.createOrFold<arith::CeilDivSIOp>(span, bound(loop.getStep()));
      each = countFirstTrip(builder, trips);
      total = builder.createOrFold<arith::MulIOp>(trips, each);
    }
    buildEnd(builder, GmEnd(ends.front()), total, [&](IndexBuilder &inside, Value number) {
      auto [trip, rest] = each ? divide(inside, number, each) : search(inside, number);
      return pickView(inside, ends, trip, rest);
    });
  }

private:
  static Operation *getWindow(Operation *end) { return GmEnd(end).getView().getDefiningOp(); }

  static Value asType(IndexBuilder &builder, Value value, Type type) {
    return value.getType() == type ? value : builder.createOrFold<arith::IndexCastOp>(type, value);
  }

  bool changesWithTrip(Value value) {
    return value == loop.getInductionVar() || uses(findSources(value, loop.getBody()), loop.getInductionVar());
  }

  /// Here and below, a trip is given as the value of the loop's variable.
  IRMapping at(Value trip) {
    IRMapping values;
    values.map(loop.getInductionVar(), trip);
    return values;
  }

  Value countObjects(IndexBuilder &builder, Operation *end, Value trip) {
    Value count = cloneCount(builder, GmEnd(end), at(trip));
    return builder.createOrFold<arith::MaxSIOp>(count, builder.constant(0));
  }

  Value countTrip(IndexBuilder &builder, Value trip) {
    Value sum = builder.constant(0);
    for (Operation *end : ends)
      sum = builder.add(countObjects(builder, end, trip), sum);
    return sum;
  }

  /// A count may divide by something that is 0 only if the loop has no trips.
  Value countFirstTrip(IndexBuilder &builder, Value trips) {
    auto isSafe = [&](Operation *end) {
      return llvm::all_of(findSources(GmEnd(end).getCount(), loop.getBody()), isPure);
    };
    if (llvm::all_of(ends, isSafe))
      return countTrip(builder, loop.getLowerBound());
    auto branch = builder.create<scf::IfOp>(builder.getIndexType(),
                                            builder.compare(CmpIPredicate::sgt, trips, builder.constant(0)), true);
    IndexBuilder then(branch.thenBlock()), otherwise(branch.elseBlock());
    then.create<scf::YieldOp>(countTrip(then, loop.getLowerBound()));
    otherwise.create<scf::YieldOp>(otherwise.constant(0));
    return branch.getResult(0);
  }

  ValueRange overTrips(IndexBuilder &builder, ValueRange initial,
                       function_ref<SmallVector<Value>(IndexBuilder &, Value, ValueRange)> step) {
    auto copy = builder.create<scf::ForOp>(loop.getLowerBound(), loop.getUpperBound(), loop.getStep(), initial);
    IndexBuilder inside(copy.getBody());
    inside.create<scf::YieldOp>(step(inside, copy.getInductionVar(), copy.getRegionIterArgs()));
    return copy.getResults();
  }

  /// The trip of the object `number`, and its number within that trip, if every trip has `each` objects.
  std::pair<Value, Value> divide(IndexBuilder &builder, Value number, Value each) {
    // With no objects this never runs, but the proof takes every divisor to be nonzero.
    each = builder.createOrFold<arith::MaxSIOp>(each, builder.constant(1));
    Value done = asType(builder, builder.createOrFold<arith::DivUIOp>(number, each), loop.getStep().getType());
    Value trip = builder.add(builder.createOrFold<arith::MulIOp>(done, loop.getStep()), loop.getLowerBound());
    return {trip, builder.createOrFold<arith::RemUIOp>(number, each)};
  }

  /// The same, if the trips differ. It is the last trip whose first object is not after `number`.
  std::pair<Value, Value> search(IndexBuilder &builder, Value number) {
    ValueRange found = overTrips(
        builder, {loop.getLowerBound(), number, number}, [&](IndexBuilder &inside, Value trip, ValueRange last) {
          Value left = last[2], isReached = inside.compare(CmpIPredicate::sge, left, inside.constant(0));
          return SmallVector<Value>{inside.create<arith::SelectOp>(isReached, trip, last[0]),
                                    inside.create<arith::SelectOp>(isReached, left, last[1]),
                                    inside.create<arith::SubIOp>(left, countTrip(inside, trip))};
        });
    return {found[0], found[1]};
  }

  /// A branch picks the operands of the window, since its size may be needed. Equal constants stay constants.
  Value pickView(IndexBuilder &builder, ArrayRef<Operation *> rest, Value trip, Value number) {
    if (rest.size() == 1)
      return cloneView(builder, GmEnd(rest.front()), number, at(trip));
    Value count = countObjects(builder, rest.front(), trip);
    auto branch = builder.create<scf::IfOp>(getWindow(rest.front())->getOperandTypes(),
                                            builder.compare(CmpIPredicate::slt, number, count), true);
    IndexBuilder then(branch.thenBlock()), otherwise(branch.elseBlock());
    Operation *first = pickView(then, rest.take_front(), trip, number).getDefiningOp();
    Operation *later =
        pickView(otherwise, rest.drop_front(), trip, otherwise.create<arith::SubIOp>(number, count)).getDefiningOp();
    then.create<scf::YieldOp>(first->getOperands());
    otherwise.create<scf::YieldOp>(later->getOperands());
    SmallVector<Value> operands = branch.getResults();
    for (auto [operand, a, b] : llvm::zip(operands, first->getOperands(), later->getOperands()))
      if (std::optional<int64_t> known = getConstantIntValue(a); known && known == getConstantIntValue(b))
        operand = builder.constant(*known);
      else if (a == b)
        operand = a;
    Operation *window = builder.clone(*first);
    window->setOperands(operands);
    return window->getResult(0);
  }

  scf::ForOp loop;
  ArrayRef<Operation *> ends;
};

/// For each FIFO, some ops together with those around them and the calls that reach them.
class Holders {
public:
  explicit Holders(ModuleOp module) {
    module.walk([&](func::CallOp call) { callers[call.getCallee()].push_back(call); });
  }

  void add(CreateOp fifo, Operation *start) {
    for (SmallVector<Operation *> work = {start}; !work.empty();) {
      Operation *op = work.pop_back_val();
      if (!op || !ops.insert({fifo, op}).second)
        continue;
      if (auto function = dyn_cast<func::FuncOp>(op))
        work.append(callers[function.getName()]);
      else
        work.push_back(op->getParentOp());
    }
  }

  bool contains(CreateOp fifo, Operation *op) const { return ops.contains({fifo, op}); }

private:
  DenseMap<StringRef, SmallVector<Operation *>> callers;
  DenseSet<std::pair<Operation *, Operation *>> ops;
};

} // namespace

void sluice::hoistGmEnds(ModuleOp module) {
  DenseMap<Attribute, CreateOp> roots = findGmRoots(module);
  if (roots.empty())
    return;
  Holders accesses(module), stuckEnds(module);
  DenseMap<CreateOp, size_t> endCounts;
  module.walk([&](Operation *op) {
    if (CreateOp fifo = isa<AcquireOp, ReleaseOp>(op) ? roots.lookup(op->getAttr("fifo")) : nullptr)
      accesses.add(fifo, op);
    else if (GmEnd::is(op))
      ++endCounts[roots.at(GmEnd(op).getFifo())];
  });
  auto hasNoAccessAfter = [&](CreateOp fifo, Operation *end) {
    auto rest = llvm::make_range(end->getIterator(), end->getBlock()->end());
    return llvm::none_of(rest, [&](Operation &op) { return accesses.contains(fifo, &op); });
  };

  module.walk([&](Operation *parent) {
    llvm::MapVector<CreateOp, SmallVector<Operation *>> byFifo;
    for (Region &region : parent->getRegions())
      for (Operation &op : region.getOps())
        if (GmEnd::is(&op) && !isa<func::FuncOp>(parent))
          byFifo[roots.at(GmEnd(&op).getFifo())].push_back(&op);
    for (auto &[fifo, ends] : byFifo) {
      auto loop = dyn_cast<scf::ForOp>(parent);
      auto branch = dyn_cast<scf::IfOp>(parent);
      // A FIFO's only ends may stand after the accesses that they serve.
      bool mayComeLast = accesses.contains(fifo, parent) && ends.size() == endCounts[fifo] &&
                         ends.front()->getBlock() == ends.back()->getBlock();
      bool servesLaterCode =
          (loop || branch) && !mayComeLast && llvm::any_of(ends, std::bind_front(hasNoAccessAfter, fifo));
      if (!servesLaterCode || stuckEnds.contains(fifo, parent) || !llvm::all_of(ends, canLeave) ||
          (loop && !LoopHoister(loop, ends).canHoist())) {
        stuckEnds.add(fifo, parent);
        continue;
      }
      if (loop) {
        LoopHoister(loop, ends).hoist();
        endCounts[fifo] -= ends.size() - 1;
      }
      for (Operation *end : ends) {
        if (branch)
          hoistFromBranch(branch, GmEnd(end));
        end->erase();
      }
    }
  });
}

bool sluice::canMoveAboveSection(Operation *end) {
  return isa<pto::CubeSectionOp, pto::VectorSectionOp>(end->getParentOp()) && canLeave(end);
}

void sluice::moveAboveSection(Operation *end) {
  Operation *section = end->getParentOp();
  for (Operation *op : findNeeded(end))
    op->moveBefore(section);
}

bool sluice::moveUp(Operation *op, Operation *point) {
  SmallVector<Operation *> ops = findNeeded(op, point);
  if (ops.front() == point || !llvm::all_of(ArrayRef(ops).drop_back(), isMemoryEffectFree))
    return false;
  for (Operation *each : ops)
    each->moveBefore(point);
  return true;
}
