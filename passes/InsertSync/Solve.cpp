#include "passes/InsertSync/Solve.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::sync;

namespace {

/// A search for a conflict gives up, and assumes one, after this many accesses that may still be in flight.
constexpr int maxSearched = 256;
/// No more events than this can be pending on one pair of pipes, so older trips need no closer look.
constexpr int maxDistance = 8;

template <typename Predicate>
bool anyPipe(PipeSet pipes, Predicate predicate) {
  return llvm::any_of(allPipes, [&](Pipe pipe) { return (pipes & bit(pipe)) && predicate(number(pipe)); });
}

class Solver {
public:
  explicit Solver(Scope &scope) : scope(scope), order(scope.order), size(scope.statements.size()) {
    order = Order(size, scope.repeats);
    for (int index = 0; index < size; ++index) {
      scope.statements[index].barriers.clear();
      for (const Access &access : scope.statements[index].accesses)
        if (access.kind != Access::Kind::Closes)
          records[{access.footprint->space, number(access.pipe)}][access.writes].push_back({index, &access});
    }
  }

  void run(const Ids &budget) {
    creditHandWrittenSync();
    for (int index = 0; index < size; ++index) {
      order.enter(index);
      for (const Access &access : scope.statements[index].accesses)
        for (Pipe from : allPipes)
          if (from != access.pipe)
            if (std::optional<Edge> edge = findConflict(index, access, from, never, scope.period))
              order.add(*edge);
    }
    order.settle();
    scope.streams = fitStreams(order, budget);

    // Barriers that each trip needs anyway often serve the next trip too, so they are placed first.
    Clock barriers;
    barriers.fill(never);
    placeBarriers(barriers, 0);
    if (!scope.loop)
      return;
    for (int &position : barriers)
      position = scope.repeats ? std::max(position - size, never) : never;
    scope.summary.clear();
    placeBarriers(barriers, scope.period);
    summarize(barriers);
  }

private:
  struct Record {
    int statement;
    const Access *access;
  };

  /// A wait follows the last set of its event, or the kernel is at fault anyway.
  void creditHandWrittenSync() {
    DenseMap<std::tuple<Attribute, Attribute, Attribute>, int> lastSet;
    auto key = [](auto op) { return std::tuple(op.getFromAttr(), op.getToAttr(), op.getEventAttr()); };
    for (int position = scope.repeats ? -size : 0; position < size; ++position) {
      int index = position < 0 ? position + size : position;
      const Statement &statement = scope.statements[index];
      if (statement.branch >= 0)
        continue;
      if (auto set = dyn_cast<pto::SetFlagOp>(statement.op)) {
        lastSet[key(set)] = position;
      } else if (auto wait = dyn_cast<pto::WaitFlagOp>(statement.op); wait && position >= 0) {
        if (auto source = lastSet.find(key(wait)); source != lastSet.end())
          order.add({wait.getFrom(), wait.getTo(), (source->second + size) % size, index, source->second < 0});
      } else if (auto barrier = dyn_cast<pto::BarrierOp>(statement.op); barrier && barrier.getPipe() == Pipe::All) {
        order.fence({.target = index});
      }
    }
    if (!order.edges.empty())
      order.settle();
  }

  bool areInOppositeArms(int earlier, int later) const {
    for (int index = scope.statements[later].branch; index >= 0; index = scope.branches[index].parent)
      if (const Branch &branch = scope.branches[index]; branch.begin <= earlier)
        return earlier < branch.middle && branch.middle <= later;
    return false;
  }

  /// The edge from the latest access on `from` that `access` conflicts with and is not known to follow, at most `reach`
  /// trips back. `barrier` is the statement with the last barrier on the access's own pipe.
  std::optional<Edge> findConflict(int index, const Access &access, Pipe from, int barrier, int reach) const {
    auto lists = records.find({access.footprint->space, number(from)});
    if (lists == records.end() || access.kind == Access::Kind::Opens || (access.follows & bit(from)))
      return std::nullopt;
    PipeSet informed = access.follows | bit(access.pipe);
    Clock complete = order.known(index, access.pipe);
    for (Pipe pipe : allPipes)
      if (access.follows & bit(pipe))
        std::ranges::transform(complete, order.known(index, pipe), complete.begin(), std::ranges::max);
    int &own = complete[number(access.pipe)];
    own = std::max(own, barrier - 1);
    reach = scope.repeats ? std::min(reach, maxDistance) : 0;

    auto conflicts = [&](Record record, int trips, bool givingUp) {
      const Access &earlier = *record.access;
      if (from == access.pipe && (earlier.kind != Access::Kind::Data || (earlier.inOrder && access.inOrder)))
        return false;
      if (givingUp || trips == maxDistance)
        return givingUp || mayEverMeet(*earlier.footprint, *access.footprint);
      bool isSignal = earlier.kind != Access::Kind::Data || access.kind != Access::Kind::Data;
      if ((earlier.precedes & informed) ||
          anyPipe(earlier.precedes, [&](int pipe) { return complete[pipe] >= record.statement - trips * size; }))
        return false;
      bool inOneLoop = record.statement == index && scope.statements[index].loop;
      if (Operation *loop = earlier.trips.loop; loop && loop == access.trips.loop) {
        if (loop == scope.loop && !earlier.trips.mayPrecede(access.trips, trips))
          return false;
        // A loop that tells its trips apart by their number cannot do so from one of its runs to the next.
        if (inOneLoop && scope.statements[index].op->isAncestor(loop))
          return mayEverMeet(*earlier.footprint, *access.footprint);
      }
      return !(isSignal && earlier.footprint->buffer != access.footprint->buffer) &&
             mayMeet(*earlier.footprint, *access.footprint,
                     {scope.loop, trips, inOneLoop ? scope.statements[index].op : nullptr}) &&
             (trips || !areInOppositeArms(record.statement, index));
    };

    std::optional<Edge> latest;
    int horizon = complete[number(from)];
    for (int writes = 1; writes >= !access.writes; --writes) {
      ArrayRef<Record> list = lists->second[writes];
      size_t next = std::ranges::lower_bound(list, index, {}, &Record::statement) - list.begin();
      for (int trips = 0, searched = 0; !list.empty(); ++searched) {
        if (!next && (next = list.size(), ++trips > reach))
          break;
        Record record = list[--next];
        if (record.statement - trips * size <= horizon)
          break;
        if (!conflicts(record, trips, searched >= maxSearched))
          continue;
        Reason reason = {access.footprint->isOfEventIds() ? Reason::Kind::EventId
                         : access.writes                  ? Reason::Kind::Reused
                                                          : Reason::Kind::Written,
                         record.access->footprint};
        latest = {from, access.pipe, record.statement, index, trips, reason};
        horizon = order.start(*latest);
      }
    }
    return latest;
  }

  /// `barriers` has, for each pipe, the last statement with a barrier that every path passes.
  void placeBarriers(Clock &barriers, int reach) {
    size_t nextBranch = 0;
    placeBarriers(0, size, nextBranch, barriers, reach);
  }

  void placeBarriers(int index, int end, size_t &nextBranch, Clock &barriers, int reach) {
    while (index < end) {
      if (nextBranch == scope.branches.size() || scope.branches[nextBranch].begin != index) {
        placeBarriersAt(index++, barriers, reach);
        continue;
      }
      const Branch &branch = scope.branches[nextBranch++];
      Clock otherwise = barriers;
      placeBarriers(branch.begin, branch.middle, nextBranch, barriers, reach);
      placeBarriers(branch.middle, branch.end, nextBranch, otherwise, reach);
      std::ranges::transform(barriers, otherwise, barriers.begin(), std::ranges::min);
      index = branch.end;
    }
  }

  void placeBarriersAt(int index, Clock &barriers, int reach) {
    Statement &statement = scope.statements[index];
    if (auto given = dyn_cast<pto::BarrierOp>(statement.op))
      for (Pipe pipe : allPipes)
        if (given.getPipe() == pipe || given.getPipe() == Pipe::All)
          barriers[number(pipe)] = index;
    for (Pipe pipe : llvm::make_first_range(statement.barriers))
      barriers[number(pipe)] = index;
    for (const Access &access : statement.accesses) {
      int &last = barriers[number(access.pipe)];
      if (access.kind != Access::Kind::Data || (access.inOrder && access.pipe != Pipe::M))
        continue;
      if (std::optional<Edge> edge = findConflict(index, access, access.pipe, last, reach)) {
        statement.barriers.emplace_back(access.pipe, edge->reason);
        last = index;
      }
    }
    if (!scope.loop)
      return;
    for (Access access : statement.accesses) {
      PipeSet informed = access.follows | bit(access.pipe);
      for (Pipe pipe : allPipes)
        if (anyPipe(informed, [&](int other) { return order.known(index, allPipes[other])[number(pipe)] >= 0; }))
          access.follows |= bit(pipe);
      if (barriers[number(access.pipe)] >= 0)
        access.follows |= bit(access.pipe);
      scope.summary.push_back(access);
    }
  }

  /// Adds to the summary what is known when a trip ends.
  void summarize(const Clock &barriers) {
    Access *access = scope.summary.begin();
    for (int index = 0; index < size; ++index)
      for (size_t count = scope.statements[index].accesses.size(); count; --count, ++access) {
        PipeSet informed = access->precedes | bit(access->pipe);
        for (Pipe pipe : allPipes)
          if (anyPipe(informed, [&](int other) { return order.known(size - 1, pipe)[other] >= index; }))
            access->precedes |= bit(pipe);
        if (barriers[number(access->pipe)] > index)
          access->precedes |= bit(access->pipe);
      }
    llvm::erase_if(scope.summary, [](const Access &each) { return each.footprint->isOfEventIds(); });
  }

  Scope &scope;
  Order &order;
  int size;
  /// By space and pipe: the reads and the writes, in program order.
  DenseMap<std::pair<const void *, int>, std::array<SmallVector<Record, 0>, 2>> records;
};

} // namespace

void sync::solve(Scope &scope, const Ids &budget) { Solver(scope).run(budget); }
