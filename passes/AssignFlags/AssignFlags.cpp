#include "dialects/PTO/Kernel.h"
#include "passes/Analysis/FlagIds.h"
#include "passes/Analysis/FlagPlan.h"
#include "passes/AssignFlags/Pass.h"
#include "passes/Utils/IndexBuilder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace sluice {
#define GEN_PASS_DEF_ASSIGNFLAGS
#include "passes/AssignFlags/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;

namespace {

std::string listNames(const FlagGroup &group) {
  std::string names;
  for (const Channel *member : group.members)
    names += (names.empty() ? "@" : ", @") + member->getName().str();
  return names;
}

LogicalResult checkPlan(ArrayRef<FlagGroup> groups, const FlagIds &ids, const Target &target) {
  for (const FlagGroup &group : groups)
    if (const Channel &channel = *group.members.front(); group.window > group.readyIds * target.maxPendingSignals) {
      InFlightDiagnostic error = emitError(channel.pool->getLoc());
      error << "flag: @" << channel.getName() << " needs " << group.window << " slots for depth "
            << channel.getLeastDepth();
      if (group.batch > 1)
        error << " with batch = " << group.batch;
      return error << ", but a cross-core flag counts at most " << target.maxPendingSignals << " objects";
    }
  if (countIds(groups) <= ids.countSpare())
    return success();
  InFlightDiagnostic error = emitError(groups.back().members.back()->pool->getLoc());
  error << "flag: the FIFOs between cores need " << countIds(groups) << " flags, and " << ids.countSpare()
        << " are available; FIFOs of one direction share flags if both cores use them in one order, and a flag "
        << "counts at most " << target.maxPendingSignals << " objects of their depths";
  for (const FlagGroup &group : groups)
    error.attachNote(group.members.front()->pool->getLoc())
        << listNames(group) << (group.members.size() > 1 ? " share " : " needs ") << group.countIds();
  ids.noteUsers(error);
  return error;
}

/// Replaces the waits and posts of one group.
class Signaller {
public:
  /// `holdsCore` makes each wait for an object stop the whole core, even on a chip that can stop one pipe.
  Signaller(const FlagGroup &group, FlagIds &ids, bool holdsCore) : group(group), holdsCore(holdsCore) {
    for (int turn = 0; turn < group.readyIds; ++turn)
      readyIds.push_back(*ids.take());
    freeId = group.signalsFree ? *ids.take() : 0;
  }

  void run() {
    for (const Channel *member : group.members)
      for (Role role : {Role::Fills, Role::Drains})
        for (Operation *op : llvm::concat<Operation *const>(member->end(role).waits, member->end(role).posts))
          replace(*member, role, op);
    if (!group.signalsFree)
      return;
    const Channel &first = *group.members.front();
    IndexBuilder start(&first.end(Role::Drains).section->getRegion(0).front());
    forEachCredit(start, first, Role::Drains, "every slot starts free");
    IndexBuilder finish = atExit(first, Role::Fills);
    forEachCredit(finish, first, Role::Fills, "leave no signal behind");
    if (Value freed = counters.lookup({Role::Drains, /*posts=*/true})) {
      IndexBuilder last = atExit(first, Role::Drains);
      enterIfAtBatch(last, last.get(freed), arith::CmpIPredicate::ne);
      addSignal(last, first, Role::Drains, /*posts=*/true, "the last batch is short");
    }
  }

private:
  /// How many objects of the group this end has waited for, or posted, before the one that it now counts.
  Value countObject(IndexBuilder &builder, Role role, bool posts) {
    Value &counter = counters[{role, posts}];
    if (!counter)
      counter = builder.counter(group.members.front()->getName() + (!posts                ? "_begun"
                                                                    : role == Role::Fills ? "_sent"
                                                                                          : "_freed"));
    Value number = builder.get(counter);
    builder.set(counter, builder.add(number, 1));
    return number;
  }

  /// The id whose turn it is to say that the group's object `number` is ready.
  Value pickReadyId(IndexBuilder &builder, Value number) const {
    Value turn = builder.rotate(number, 0, group.readyIds), id = builder.add(turn, readyIds.front());
    // Step over the ids that the author has taken.
    for (int later = 1; later < group.readyIds; ++later)
      if (readyIds[later] != readyIds[later - 1] + 1)
        id = builder.create<arith::SelectOp>(builder.compare(arith::CmpIPredicate::uge, turn, builder.constant(later)),
                                             builder.add(turn, readyIds[later] - later), id);
    return IndexBuilder::withName(id, "ready_id");
  }

  void addSignal(IndexBuilder &builder, const Channel &channel, Role role, bool posts, StringRef purpose = {}) {
    bool ready = posts == (role == Role::Fills);
    Value turning = ready && group.readyIds > 1 ? pickReadyId(builder, countObject(builder, role, posts)) : nullptr;
    IntegerAttr fixed = turning ? nullptr : builder.getI32IntegerAttr(ready ? readyIds.front() : freeId);
    auto pipe = builder.getAttr<pto::PipeAttr>(ready && !posts && holdsCore ? Pipe::S : channel.getPipe(role));
    Operation *signal = posts ? builder.create<pto::SyncSetOp>(pipe, fixed, turning, IntegerAttr()).getOperation()
                              : builder.create<pto::SyncWaitOp>(pipe, fixed, turning, IntegerAttr());
    describeSignal(signal, channel.getName(), ready, purpose);
    if (channel.isFirstCoreOnly())
      signal->setAttr(firstCoreOnlyAttrName, builder.getUnitAttr());
  }

  /// Moves into a branch on whether `count` objects are, or are not, a whole number of batches.
  void enterIfAtBatch(IndexBuilder &builder, Value count, arith::CmpIPredicate predicate) const {
    Value condition = builder.compare(predicate, builder.rotate(count, 0, group.batch), builder.constant(0));
    builder.setInsertionPointToStart(builder.create<scf::IfOp>(condition, /*withElseRegion=*/false).thenBlock());
  }

  void replace(const Channel &channel, Role role, Operation *op) {
    IndexBuilder builder(op);
    bool posts = isa<PostOp>(op), ready = posts == (role == Role::Fills);
    if (!ready && group.batch > 1)
      enterIfAtBatch(builder, builder.add(countObject(builder, role, posts), posts), arith::CmpIPredicate::eq);
    if (ready || group.signalsFree)
      addSignal(builder, channel, role, posts);
    op->erase();
  }

  /// Ahead of the barrier that ends the core's work, so that it covers these signals too.
  static IndexBuilder atExit(const Channel &channel, Role role) {
    Block &body = channel.end(role).section->getRegion(0).front();
    IndexBuilder builder(&body);
    builder.setLoc(channel.pool->getLoc());
    auto barrier = body.empty() ? nullptr : dyn_cast<pto::BarrierOp>(body.back());
    builder.setInsertionPoint(&body, barrier && barrier.getPipe() == Pipe::All ? barrier->getIterator() : body.end());
    return builder;
  }

  void forEachCredit(IndexBuilder &builder, const Channel &channel, Role role, StringRef purpose) {
    builder.setLoc(channel.pool->getLoc());
    if (int credits = group.window / group.batch; credits > 1) {
      Value zero = builder.constant(0), end = builder.constant(credits);
      auto loop = builder.create<scf::ForOp>(zero, end, builder.constant(1));
      IndexBuilder::withName(loop.getInductionVar(), "slot");
      builder.setInsertionPointToStart(loop.getBody());
    }
    addSignal(builder, channel, role, role == Role::Drains, purpose);
  }

  const FlagGroup &group;
  bool holdsCore;
  SmallVector<int> readyIds;
  int freeId;
  /// By end, and by whether they count its posts or its waits.
  DenseMap<std::pair<Role, int>, Value> counters;
};

struct AssignFlags : sluice::impl::AssignFlagsBase<AssignFlags> {
  void runOnOperation() override {
    Channels channels(getOperation());
    if (channels.all.empty())
      return markAllAnalysesPreserved();
    if (failed(channels.checkEnds()))
      return signalPassFailure();
    FlagIds ids(getOperation());
    SmallVector<FlagGroup, 0> groups = planFlags(channels, ids.countSpare());
    if (failed(checkPlan(groups, ids, pto::getTarget(getOperation()))))
      return signalPassFailure();
    bool reliesOnReplies = pto::getTarget(getOperation()).hasIntraBlockFlags &&
                           llvm::any_of(groups, [](const FlagGroup &group) { return !group.signalsFree; });
    for (const FlagGroup &group : groups)
      for (const Channel *member : group.members)
        if (!member->isDirect())
          PoolOp(member->pool).setDepth(group.getSlots(channels, *member));
    for (const FlagGroup &group : groups)
      Signaller(group, ids, reliesOnReplies).run();
    // The slots of a direct pool have their addresses already.
    for (Channel &channel : channels.all)
      if (channel.isDirect()) {
        for (Channel::End &end : channel.ends)
          end.endpoint.erase();
        channel.pool.erase();
      }
  }
};

} // namespace
