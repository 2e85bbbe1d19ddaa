#include "passes/Analysis/FlagPlan.h"

#include "dialects/PTO/Kernel.h"
#include "passes/Analysis/FlagIds.h"
#include "passes/Analysis/RoundTrip.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;

namespace {

/// What a plan may do. Each step is tried only if ids are still short.
enum class Thrift {
  /// Leave out the "free" signals that cost no slots beyond a stated depth.
  None,
  /// Leave out all that round trips imply, and share ids.
  Share,
  /// Also give FIFOs that state no depth the least that works, so that more of them fit on one counter.
  Shrink,
  /// Also bring back the "free" signals. Without them a ring may need too many slots to share a counter.
  SignalAll
};

class Planner {
public:
  explicit Planner(const Channels &channels) : channels(channels) {
    for (const Channel &channel : channels.all)
      if (!usesPipe(channel.pool))
        roundTrips.emplace_back(&channel, findRoundTrip(channels, channel));
  }

  SmallVector<FlagGroup, 0> plan(Thrift thrift, int ids) {
    SmallVector<FlagGroup, 0> alone, groups;
    for (auto [channel, roundTrip] : roundTrips)
      alone.push_back(planAlone(*channel, roundTrip, thrift));
    int needed = countIds(alone);
    for (FlagGroup &next : alone) {
      // No more groups than ids can ever be served, so later ones are not worth a search.
      auto open = MutableArrayRef(groups).take_back(thrift != Thrift::None && needed > ids ? std::max(ids, 1) : 0);
      FlagGroup *host = llvm::find_if(open, [&](const FlagGroup &group) {
        return group.window + next.window <= getLimit(*next.members.front()) && canJoin(group, next);
      });
      if (host == open.end()) {
        groups.push_back(std::move(next));
        continue;
      }
      join(*host, next);
      needed -= next.countIds();
    }
    return groups;
  }

  /// Joins `groups` past what one counter holds, until they need at most `ids` ids. Null if they never do.
  std::optional<SmallVector<FlagGroup, 0>> spread(SmallVector<FlagGroup, 0> groups, int ids) {
    auto withCounters = [&] { return llvm::map_to_vector<0>(groups, fitCounters); };
    // Each id counts no more objects than before, so this saves only the ids for "free".
    for (size_t host = 0; host < groups.size() && std::ssize(groups) <= 2 * ids; ++host)
      for (size_t next = host + 1; next < groups.size() && groups[host].signalsFree;) {
        if (!canJoin(groups[host], groups[next])) {
          ++next;
          continue;
        }
        join(groups[host], groups[next]);
        groups.erase(groups.begin() + next);
        if (SmallVector<FlagGroup, 0> fitted = withCounters(); countIds(fitted) <= ids)
          return fitted;
      }
    return std::nullopt;
  }

private:
  static void join(FlagGroup &group, const FlagGroup &other) {
    group.members.append(other.members);
    group.windows.insert(other.windows.begin(), other.windows.end());
    group.window += other.window;
  }

  /// Chooses the least batch with which one id counts the "free" signals, and enough ids for the "ready" ones.
  static FlagGroup fitCounters(FlagGroup group) {
    int limit = getLimit(*group.members.front());
    if (group.members.size() == 1)
      return group;
    while (countSlots(group.window, group.batch) > limit * group.batch)
      ++group.batch;
    group.window = countSlots(group.window, group.batch);
    group.readyIds = llvm::divideCeilSigned(group.window, limit);
    return group;
  }

  static int getLimit(const Channel &channel) { return pto::getTarget(channel.pool).maxPendingSignals; }

  static FlagGroup planAlone(const Channel &channel, std::optional<int> roundTrip, Thrift thrift) {
    // A reply frees a slot only if its wait holds the whole core, which is a loss where waits can hold one pipe.
    if (thrift == Thrift::SignalAll || (thrift == Thrift::None && pto::getTarget(channel.pool).hasIntraBlockFlags))
      roundTrip.reset();
    if (roundTrip && (thrift != Thrift::None || !PoolOp(channel.pool).getFixed() || *roundTrip <= channel.getDepth()))
      return {{&channel}, false, 1, *roundTrip, {{&channel, *roundTrip}}};
    int batch = channel.getBatch(), slots = channel.getSlotsFor(channel.getDepth());
    if (channel.isDirect())
      slots = channel.getDepth() / batch * batch;
    else if (thrift >= Thrift::Shrink || slots > getLimit(channel))
      slots = channel.getSlotsFor(channel.getLeastDepth());
    return {{&channel}, true, batch, slots, {{&channel, slots}}};
  }

  bool canJoin(const FlagGroup &group, const FlagGroup &next) {
    const Channel &newcomer = *next.members.front();
    // Sharing changes the number of slots, and a direct ring's are already placed.
    if (newcomer.isDirect() || group.members.front()->isDirect() ||
        newcomer.isFirstCoreOnly() != group.members.front()->isFirstCoreOnly())
      return false;
    if (group.signalsFree != next.signalsFree || group.batch > 1 || next.batch > 1 ||
        group.members.front()->getProducer() != newcomer.getProducer())
      return false;
    auto trace = [&](Role role, auto ops) {
      SmallVector<Trace::Mark> marks;
      for (auto [label, member] : llvm::enumerate(llvm::concat<const Channel *const>(group.members, next.members)))
        for (Operation *op : member->end(role).*ops)
          marks.push_back({op, static_cast<int>(label)});
      return channels.trace(marks);
    };
    auto agree = [&](Role sender, Role receiver) {
      return trace(sender, &Channel::End::posts).hasOrderOf(trace(receiver, &Channel::End::waits), numbers);
    };
    return agree(Role::Fills, Role::Drains) && (!group.signalsFree || agree(Role::Drains, Role::Fills));
  }

  const Channels &channels;
  SmallVector<std::pair<const Channel *, std::optional<int>>> roundTrips;
  ValueNumbers numbers;
};

} // namespace

int FlagGroup::getSlots(const Channels &channels, const Channel &member) const {
  if (!signalsFree)
    return std::max(member.getDepth(), windows.at(&member));
  // The objects under way are among the last `window` that the producer began. They may all be of one ring, unless the
  // rings take turns: then a count that goes up for `member` and down for the others stays within a range.
  int count = static_cast<int>(members.size());
  int64_t range = 0;
  for (int sign : {1, -1}) {
    SmallVector<Trace::Mark> marks;
    for (const Channel *each : members)
      for (Operation *begun : each->end(Role::Fills).waits)
        marks.push_back({begun, sign * (each == &member ? count - 1 : -1)});
    std::optional<int64_t> peak = channels.trace(marks).getPeakSum();
    if (!peak)
      return window;
    range += *peak;
  }
  return static_cast<int>(std::min<int64_t>(window, std::max<int64_t>((window + range) / count, windows.at(&member))));
}

int sluice::countIds(ArrayRef<FlagGroup> groups) {
  int ids = 0;
  for (const FlagGroup &group : groups)
    ids += group.countIds();
  return ids;
}

SmallVector<FlagGroup, 0> sluice::planFlags(const Channels &channels, int ids) {
  Planner planner(channels);
  for (Thrift thrift : {Thrift::None, Thrift::Share})
    if (SmallVector<FlagGroup, 0> groups = planner.plan(thrift, ids); countIds(groups) <= ids)
      return groups;
  SmallVector<FlagGroup, 0> closest;
  for (Thrift thrift : {Thrift::Shrink, Thrift::SignalAll}) {
    SmallVector<FlagGroup, 0> groups = planner.plan(thrift, ids);
    if (countIds(groups) <= ids)
      return groups;
    if (std::optional<SmallVector<FlagGroup, 0>> spread = planner.spread(groups, ids))
      return *spread;
    if (closest.empty() || countIds(groups) < countIds(closest))
      closest = std::move(groups);
  }
  return closest;
}

bool sluice::flagsSuffice(ModuleOp module) {
  Channels channels(module);
  int ids = FlagIds(module).countSpare();
  if (2 * std::ssize(channels.all) <= ids)
    return true;
  for (const Channel &channel : channels.all)
    ids -= usesPipe(channel.pool) ? 2 : 0;
  return countIds(planFlags(channels, ids)) <= ids;
}
