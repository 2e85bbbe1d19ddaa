#include "passes/InsertSync/Placement.h"

#include "dialects/PTO/Kernel.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::sync;

void sync::createEvent(IndexBuilder &builder, bool sets, Pipe from, Pipe to, Value id, const Twine &guards) {
  Operation *op = nullptr;
  if (std::optional<int64_t> constant = getConstantIntValue(id))
    op = sets ? builder.create<pto::SetFlagOp>(from, to, static_cast<pto::Event>(*constant)).getOperation()
              : builder.create<pto::WaitFlagOp>(from, to, static_cast<pto::Event>(*constant));
  else
    op = sets ? builder.create<pto::SetFlagDynOp>(from, to, id).getOperation()
              : builder.create<pto::WaitFlagDynOp>(from, to, id);
  op->setAttr(pto::guardsAttrName, builder.getStringAttr(guards));
}

void sync::createBarrier(IndexBuilder &builder, Pipe pipe, const Twine &guards) {
  builder.create<pto::BarrierOp>(pipe)->setAttr(pto::guardsAttrName, builder.getStringAttr(guards));
}

namespace {

std::string explain(Reason reason) {
  if (reason.kind == Reason::Kind::EventId)
    return "an event id can be used again";
  return (reason.subject->name.empty() ? "a tile" : reason.subject->name) +
         (reason.kind == Reason::Kind::Written ? " is written" : " can be overwritten");
}

/// The ids that a loop's body has computed so far, by the terms of their formula. Most are needed several times.
using KnownIds = llvm::SmallDenseMap<std::tuple<Value, int, int, int, int>, Value, 16>;

/// Edge `index` of a stream whose ids start at `firstId`.
struct Event {
  const Edge &edge() const { return stream->edges[index]; }
  bool rotates() const { return stream->edges.size() % stream->width; }

  /// The set or wait of the event that is awaited `ahead` trips after trip `trip`, which is null for 0.
  void create(IndexBuilder &builder, bool sets, Value trip, int ahead, KnownIds *known = nullptr) const {
    int count = stream->edges.size(), offset = llvm::mod(ahead * count + index, stream->width);
    auto key = std::tuple(trip, count % stream->width, offset, stream->width, firstId);
    Value id = known ? known->lookup(key) : Value();
    if (!trip || !rotates())
      id = builder.constant(offset + firstId);
    else if (!id)
      id = builder.add(builder.rotate(builder.multiply(trip, count % stream->width), offset, stream->width), firstId);
    if (known && trip && id.getParentBlock() == trip.getParentBlock())
      known->try_emplace(key, id);
    createEvent(builder, sets, edge().from, edge().to,
                getConstantIntValue(id) ? id : IndexBuilder::withName(id, "event"), explain(edge().reason));
  }

  const Stream *stream;
  int index;
  int firstId;
};

/// An event that is pending between trips, and so between runs, of a loop whose trips `counter` counts.
struct Carried {
  Event event;
  Value counter;
};

void prime(IndexBuilder builder, ArrayRef<Carried> carried, bool sets, bool atKernelStart = false) {
  for (auto [event, counter] : carried)
    for (int ahead = 0; ahead < event.edge().distance; ++ahead)
      event.create(builder, sets, event.rotates() && !atKernelStart ? builder.get(counter) : Value(), ahead);
}

class Placer {
public:
  Placer(const Scope &scope, const Ids &firstId, SmallVector<Carried> &carried)
      : scope(scope), firstId(firstId), carried(carried) {}

  void run() {
    std::vector<std::array<SmallVector<Event, 0>, 2>> waitsAndSets(scope.statements.size());
    for (const Stream &stream : scope.streams)
      for (auto [index, edge] : llvm::enumerate(stream.edges)) {
        Event event = {&stream, static_cast<int>(index), firstId[stream.pair] + scope.nestedIds[stream.pair]};
        if (scope.repeats && event.rotates() && !counter)
          counter = getTripCounter(scope.loop);
        if (edge.distance)
          carried.push_back({event, counter});
        waitsAndSets[edge.target][0].push_back(event);
        waitsAndSets[edge.source][1].push_back(event);
      }

    // The set that is awaited first goes first, and the wait that is likely to take longest goes last.
    for (auto &[waits, sets] : waitsAndSets) {
      std::ranges::stable_sort(
          sets, {}, [](const Event &event) { return std::pair(event.edge().distance, event.edge().target); });
      std::ranges::stable_sort(waits, {}, [&](const Event &event) { return scope.order.start(event.edge()); });
    }

    for (auto [index, statement] : llvm::enumerate(scope.statements)) {
      const auto &[waits, sets] = waitsAndSets[index];
      std::optional<Edge> fence = scope.order.fences[index];
      if (fence && fence->reason.kind == Reason::Kind::Given)
        fence.reset();
      if (fence)
        remarkOn(statement.op, *fence);
      // A barrier before the waits costs no time if they hold the pipe.
      IndexBuilder builder(statement.op);
      for (OpBuilder::InsertPoint place : statement.before) {
        builder.restoreInsertionPoint(place);
        for (auto [pipe, reason] : statement.barriers)
          createBarrier(builder, pipe, explain(reason));
      }
      if (fence || !waits.empty())
        onEveryPath(index, /*after=*/false, [&](IndexBuilder &builder) {
          createAll(builder, waits, /*sets=*/false);
          if (fence)
            createBarrier(builder, Pipe::All, explain(fence->reason));
        });
      if (statement.loop)
        placeLoop(statement);
      if (!sets.empty())
        onEveryPath(index, /*after=*/true, [&](IndexBuilder &builder) { createAll(builder, sets, /*sets=*/true); });
    }
  }

private:
  void remarkOn(Operation *op, const Edge &fence) {
    if (!remarked.insert(pairOf(fence.from, fence.to)).second)
      return;
    InFlightDiagnostic remark = emitRemark(op->getLoc());
    remark << "no event id is left from " << shortName(fence.from) << " to " << shortName(fence.to);
    if (!fence.reason.subject->name.empty())
      remark << " for %" << fence.reason.subject->name;
    remark << ", so a PIPE_ALL barrier stops the core here";
  }

  void placeLoop(const Statement &statement) {
    Ids nestedFirstId;
    std::ranges::transform(firstId, statement.loop->firstId, nestedFirstId.begin(), std::plus());
    SmallVector<Carried> own;
    Placer(*statement.loop, nestedFirstId, statement.loop->closed ? own : carried).run();
    IndexBuilder builder(statement.op);
    prime(builder, own, /*sets=*/true);
    builder.setInsertionPointAfter(statement.op);
    prime(builder, own, /*sets=*/false);
  }

  void createAll(IndexBuilder &builder, ArrayRef<Event> events, bool sets) {
    // The counter advances at the end of the loop's first region.
    bool advanced = counter && !scope.loop->getRegion(0).isAncestor(builder.getInsertionBlock()->getParent());
    Value &trip = trips[advanced];
    if (counter && !trip)
      trip = IndexBuilder(&scope.loop->getRegion(advanced).front()).get(counter);
    for (const Event &event : events)
      event.create(builder, sets, trip, (sets ? event.edge().distance : 0) - advanced, &knownIds);
  }

  /// Calls `create` next to a statement, and in the other arm of each branch around it. At either end of a branch, one
  /// call outside serves both arms.
  void onEveryPath(int index, bool after, function_ref<void(IndexBuilder &)> create) {
    const Statement &statement = scope.statements[index];
    IndexBuilder builder(statement.op);
    SmallVector<OpBuilder::InsertPoint, 1> places = after ? statement.after : statement.before;
    int inside = statement.branch;
    for (; inside >= 0; inside = scope.branches[inside].parent) {
      const Branch &branch = scope.branches[inside];
      if (branch.op == scope.loop || index != (after ? branch.end - 1 : branch.begin))
        break;
      places = {{branch.op->getBlock(), after ? branch.next : branch.op->getIterator()}};
    }
    for (OpBuilder::InsertPoint place : places) {
      builder.restoreInsertionPoint(place);
      create(builder);
    }
    for (; inside >= 0; inside = scope.branches[inside].parent) {
      const Branch &branch = scope.branches[inside];
      builder.setInsertionPoint(index < branch.middle ? getSecondArm(branch)
                                                      : branch.op->getRegion(0).front().getTerminator());
      create(builder);
    }
  }

  /// The op that was first in the path that skips a branch's first arm.
  Operation *getSecondArm(const Branch &branch) {
    Operation *&first = secondArms[branch.op];
    if (first)
      return first;
    IndexBuilder builder(branch.op);
    if (auto loop = dyn_cast<scf::WhileOp>(branch.op)) {
      builder.setInsertionPoint(loop.getConditionOp());
      Value isLast = builder.create<arith::XOrIOp>(loop.getConditionOp().getCondition(),
                                                   builder.create<arith::ConstantIntOp>(1, 1));
      return first = builder.create<scf::IfOp>(isLast, /*withElseRegion=*/false).thenYield();
    }
    scf::IfOp::ensureTerminator(branch.op->getRegion(1), builder, builder.getLoc());
    return first = &branch.op->getRegion(1).front().front();
  }

  const Scope &scope;
  const Ids &firstId;
  SmallVector<Carried> &carried;
  Value counter;
  std::array<Value, 2> trips;
  KnownIds knownIds;
  DenseMap<Operation *, Operation *> secondArms;
  llvm::SmallDenseSet<int> remarked;
};

} // namespace

void sync::place(Operation *section, const Scope &top, const Ids &firstId) {
  SmallVector<Carried> carried;
  Placer(top, firstId, carried).run();
  IndexBuilder builder(&section->getRegion(0).front());
  prime(builder, carried, /*sets=*/true, /*atKernelStart=*/true);
  builder.setInsertionPointToEnd(builder.getInsertionBlock());
  prime(builder, carried, /*sets=*/false);
}
