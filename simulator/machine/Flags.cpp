// In-core events and cross-core flags.

#include "simulator/machine/Machine.h"
#include "simulator/machine/Text.h"

namespace sluice::sim {
namespace {

/// A kernel is timed even where it sets a flag too often, but only so far: each set takes memory.
constexpr size_t maxPendingSets = 1 << 16;

std::string eventName(Pipe from, Pipe to, int64_t event) {
  return text(shortName(from), "->", shortName(to), " event ", event);
}

} // namespace

//===----------------------------------------------------------------------===//
// Events
//===----------------------------------------------------------------------===//

Processor::Event &Processor::findEvent(Pipe from, Pipe to, int64_t event, const Where &where) {
  auto [found, isNew] = events.try_emplace({from, to, event});
  if (!isNew)
    return found->second;
  const Target &target = *machine.launch.target;
  if (!target.hasEvents(id.kind, from, to)) {
    report(FaultKind::Flag, where,
           text("uses ", eventName(from, to, event), ", but ", id.name(), " has no events between those pipes"));
  } else if (event < 0 || event >= target.events) {
    report(FaultKind::Flag, where,
           text("uses ", eventName(from, to, event), ", but the ids run from 0 to ", target.events - 1));
  } else if (event >= target.usableEvents) {
    report(FaultKind::Flag, where,
           text("uses ", eventName(from, to, event), ", which is reserved; a kernel may use ids 0 to ",
                target.usableEvents - 1));
  }
  if (events.size() > maxPendingSets)
    stop();
  return found->second;
}

void Processor::setEvent(Pipe from, Pipe to, int64_t event, const Where &where) {
  Event &bit = findEvent(from, to, event, where);
  Token token = release(from, where);
  if (!bit.sets.empty()) {
    if (!machine.hasReported(FaultKind::Flag, where.site, bit.sets.back().where.site))
      report(FaultKind::Flag, where,
             text("sets ", eventName(from, to, event), " on ", machine.describe(id),
                  " a second time, with no wait in between"),
             {{bit.sets.back().where, text("it was set by this ", machine.describe(bit.sets.back().where))}});
    if (bit.sets.size() > maxPendingSets)
      stop();
  } else if (!token.clock.knows(bit.lastWait, id.block) &&
             !machine.hasReported(FaultKind::Flag, where.site, bit.lastWaitAt.site)) {
    report(FaultKind::Flag, where,
           text("may set ", eventName(from, to, event), " on ", machine.describe(id), " a second time: nothing holds ",
                shortName(from), " until ", shortName(to), " has taken the last set; use another id"),
           {{bit.lastWaitAt, text("this ", machine.describe(bit.lastWaitAt), " may not have happened yet")}});
  }
  bit.sets.push_back(std::move(token));
}

void Processor::waitEvent(Pipe from, Pipe to, int64_t event, const Where &where) {
  Event &bit = findEvent(from, to, event, where);
  // A set that comes later in the program would be issued only if no queue fills up first, so it does not count.
  waitUntil(
      where, [&] { return !bit.sets.empty(); },
      [&] { return text("for ", eventName(from, to, event), ", which is not set before this wait"); });
  bit.lastWait = holdPipe(to, bit.sets.front(), where);
  bit.lastWaitAt = where;
  bit.sets.pop_front();
}

/// Makes `pipe` wait for `token`, and returns the wait.
Stamp Processor::holdPipe(Pipe pipe, const Token &token, const Where &where) {
  schedule(pipe, Span::Kind::Wait, Costs::syncCycles, where, token.time);
  if (runsOn(pipe) == Pipe::S) {
    heldBy = where.site;
    return passWait(token.clock);
  }
  state(pipe).clock.join(token.clock);
  return tick(pipe);
}

void Processor::checkScalarEvents(const Where &where) {
  for (auto [from, to] : {std::pair(Pipe::V, Pipe::S), std::pair(Pipe::S, Pipe::V)})
    if (auto found = events.find({from, to, 0}); found != events.end() && !found->second.sets.empty()) {
      const Where &set = found->second.sets.front().where;
      report(FaultKind::Flag, where,
             text("may set ", eventName(from, to, 0), " inside pto-isa while it is already set; use another id"),
             {{set, text("it was set by this ", machine.describe(set))}});
    }
}

//===----------------------------------------------------------------------===//
// Cross-core flags
//===----------------------------------------------------------------------===//

void Processor::setFftsBase(std::string_view problem, const Where &where) {
  hasFftsBase = true;
  if (!problem.empty() && machine.launch.target->needsFftsBase)
    report(FaultKind::Ffts, where, problem);
}

void Processor::checkFlag(int64_t flag, bool mayBeReserved, const Where &where) {
  const Target &target = *machine.launch.target;
  if (target.needsFftsBase && !machine.launch.sequential && !hasFftsBase) {
    report(FaultKind::Ffts, where,
           text("uses cross-core id ", flag, " before ", machine.describe(id),
                " has its FFTS base address; every core needs pto.set_ffts first"));
    hasFftsBase = true;
  }
  if (flag < 0 || flag >= target.flags)
    report(FaultKind::Flag, where, text("uses cross-core id ", flag, ", but the ids run from 0 to ", target.flags - 1));
  else if (flag >= target.usableFlags && !mayBeReserved)
    report(FaultKind::Flag, where,
           text("uses cross-core id ", flag,
                ", which is reserved for the all-core barriers; a kernel may use ids 0 to ", target.usableFlags - 1));
}

void Processor::signal(Pipe pipe, int64_t flag, SignalMode mode, const Where &where, bool isBarrier) {
  checkFlag(flag, /*mayBeReserved=*/isBarrier || mode == SignalMode::AllOfKind, where);
  if (pipe == Pipe::S || pipe == Pipe::All || !machine.launch.target->hasPipe(id.kind, pipe)) {
    report(FaultKind::Flag, where, text("signals from ", sluice::spelling(pipe), ", which ", id.name(), " cannot do"));
    pipe = Pipe::S;
  }
  if (mode == SignalMode::VectorPair && id.kind == Core::Cube)
    return report(FaultKind::Flag, where, "signals in mode 1, which is only for the vector cores");
  Token token = release(pipe, where);
  token.time += machine.launch.costs.crossCoreLatency;
  // The hardware keeps only the low bits of the id.
  int wrapped = static_cast<int>(flag & (machine.launch.target->flags - 1));
  if (mode == SignalMode::AllOfKind) {
    machine.signalAll(*this, wrapped, std::move(token));
    if (auto &waiting = machine.allCoreSignals[{id.kind, wrapped}];
        waiting.contains({id.block, id.index()}) && waiting[{id.block, id.index()}].size() > maxPendingSets)
      giveUp(where);
    return;
  }
  bool hasReceiver = false;
  for (const std::unique_ptr<Processor> &receiver : block.cores)
    if (receiver && (receiver->id.kind == id.kind) == (mode == SignalMode::VectorPair)) {
      deliver(*receiver, wrapped, mode, token);
      hasReceiver = true;
    }
  if (!hasReceiver)
    report(FaultKind::Flag, where, text("signals cross-core id ", flag, ", but the kernel has no core to receive it"));
}

void Processor::deliver(Processor &receiver, int flag, SignalMode mode, const Token &token) {
  Lane &lane = receiver.flags[flag].lanes[static_cast<int>(mode)][mode == SignalMode::AllOfKind ? 0 : id.subblock];
  // A signal from another pipe can overtake those before it. The earlier waits may then take either, and only the
  // last wait is sure to follow both.
  Token last = token;
  for (auto earlier = lane.signals.rbegin(); earlier != lane.signals.rend() && mode != SignalMode::AllOfKind;
       ++earlier) {
    if (token.clock.knows(earlier->stamp, id.block) || lane.peak > machine.launch.target->maxPendingSignals)
      continue;
    last.clock.join(earlier->clock);
    earlier->clock.meet(token.clock);
  }
  if (!lane.signals.empty())
    last.clock.join(lane.signals.back().clock);
  lane.signals.push_back(std::move(last));
  ++lane.sent;

  while (!lane.unknownWaits.empty() && token.clock.knows(lane.unknownWaits.front(), id.block))
    lane.unknownWaits.pop_front();
  int64_t pending = std::ssize(lane.signals) + std::ssize(lane.unknownWaits);
  if (lane.peak <= machine.launch.target->maxPendingSignals)
    lane.overflowAt = token.where;
  lane.peak = std::max(lane.peak, pending);
  if (lane.signals.size() > maxPendingSets)
    stop();
}

int Processor::sendersOf(SignalMode mode) const {
  bool fromVectorCores = mode == SignalMode::VectorPair || (mode == SignalMode::OtherKind && id.kind == Core::Cube);
  return fromVectorCores ? vectorCoresPerBlock : 1;
}

void Processor::awaitSignal(int64_t flag, const Where &where) {
  // The wait does not name a mode, so whether the id is reserved is for the signal to say.
  checkFlag(flag, /*mayBeReserved=*/true, where);
  Flag &counter = flags[static_cast<int>(flag & (machine.launch.target->flags - 1))];
  std::span<Lane> ready;
  auto findReady = [&] {
    for (SignalMode mode : {SignalMode::OtherKind, SignalMode::VectorPair, SignalMode::AllOfKind}) {
      ready = std::span(counter.lanes[static_cast<int>(mode)]).first(sendersOf(mode));
      if (std::ranges::none_of(ready, [](const Lane &lane) { return lane.signals.empty(); }))
        return true;
    }
    return false;
  };
  waitUntil(where, findReady, [&] {
    std::string what = text("for a signal on cross-core id ", flag);
    auto &lanes = counter.lanes[static_cast<int>(SignalMode::OtherKind)];
    if (machine.allCoreSignals.contains({id.kind, flag}))
      return text(what, " from all ", sluice::spelling(id.kind), " cores");
    if (id.kind == Core::Vector)
      return text(what, "; the cube core has sent ", lanes[0].sent, ", all taken");
    return text(what, " from both vector cores, which have sent ", lanes[0].sent, " and ", lanes[1].sent);
  });

  spend(1, where);
  Clock learnt;
  int64_t time = issueTime + Costs::issueCycles;
  for (Lane &lane : ready) {
    learnt.join(lane.signals.front().clock);
    time = std::max(time, lane.signals.front().time);
    lane.signals.pop_front();
  }
  Stamp stamp = passWait(learnt);
  for (Lane &lane : ready)
    if (lane.unknownWaits.size() <= maxPendingSets)
      lane.unknownWaits.push_back(stamp);
  holdUntil(time + Costs::syncCycles, where);
}

/// The core at the other end of an intra-block flag.
Processor &Processor::findPeer(Pipe pipe, int64_t flag, const Where &where) {
  const Target &target = *machine.launch.target;
  auto require = [&](bool holds, const auto &...message) {
    if (holds)
      return;
    report(FaultKind::Flag, where, text(message...));
    stop();
  };
  bool isCube = id.kind == Core::Cube;
  int ids = target.flags * (isCube ? vectorCoresPerBlock : 1);
  require(target.hasIntraBlockFlags, "uses an intra-block flag, which ", target.name, " lacks");
  require(target.hasPipe(id.kind, pipe), "names ", sluice::spelling(pipe), ", which ", id.name(), " lacks");
  require(flag >= 0 && flag < ids, "uses cross-core id ", flag, ", but on ", id.name(), " the ids run from 0 to ",
          ids - 1);
  checkFlag(flag % target.flags, /*mayBeReserved=*/false, where);
  Processor *peer = block.cores[isCube ? 1 + flag / target.flags : 0].get();
  require(peer != nullptr, "uses cross-core id ", flag, ", but the kernel has no core at its other end");
  return *peer;
}

void Processor::setIntraBlock(Pipe pipe, int64_t flag, const Where &where) {
  Processor &receiver = findPeer(pipe, flag, where);
  Token token = release(pipe, where);
  token.time += machine.launch.costs.crossCoreLatency;
  deliver(receiver, static_cast<int>(flag % machine.launch.target->flags), SignalMode::OneCore, token);
}

void Processor::waitIntraBlock(Pipe pipe, int64_t flag, const Where &where) {
  CoreId sender = findPeer(pipe, flag, where).id;
  Flag &counter = flags[static_cast<int>(flag % machine.launch.target->flags)];
  Lane &lane = counter.lanes[static_cast<int>(SignalMode::OneCore)][sender.subblock];
  // As with events, a signal that depends on later code of this core does not count: a queue may fill up first.
  waitUntil(
      where, [&] { return !lane.signals.empty(); },
      [&] {
        return text("for a signal on cross-core id ", flag, "; ", sender.name(), " has sent ", lane.sent,
                    ", all taken");
      });
  Stamp stamp = holdPipe(pipe, lane.signals.front(), where);
  lane.signals.pop_front();
  if (lane.unknownWaits.size() <= maxPendingSets)
    lane.unknownWaits.push_back(stamp);
}

//===----------------------------------------------------------------------===//
// At exit
//===----------------------------------------------------------------------===//

void Processor::reportOverflows() {
  int limit = machine.launch.target->maxPendingSignals;
  for (auto &[number, flag] : flags)
    for (auto &lanes : flag.lanes)
      for (Lane &lane : lanes)
        if (lane.peak > limit)
          report(FaultKind::Flag, lane.overflowAt,
                 text("may overflow cross-core id ", number, " of ", machine.describe(id), ": up to ", lane.peak,
                      " signals can be pending, but the counter holds ", limit,
                      "; make the sender wait for the receiver"));
}

void Processor::reportLeftovers() {
  reportFullUnits();
  for (auto &[key, bit] : events)
    if (auto [from, to, event] = key; !bit.sets.empty())
      report(FaultKind::Flag, bit.sets.back().where,
             text("leaves ", eventName(from, to, event), " set on ", machine.describe(id),
                  " when the kernel ends; every set needs a wait, on every path"));
  for (auto &[number, flag] : flags)
    for (auto &lanes : flag.lanes)
      for (Lane &lane : lanes)
        if (!lane.signals.empty())
          report(FaultKind::Flag, lane.signals.back().where,
                 text("leaves ", counted(std::ssize(lane.signals), "signal"), " on cross-core id ", number, " of ",
                      machine.describe(id), " when the kernel ends; every signal needs a wait"));
}

Processor::Leftovers Processor::getLeftovers() const {
  Leftovers left;
  for (const auto &[key, bit] : events)
    if (!bit.sets.empty())
      left.events[key].sets.push_back({.where = bit.sets.back().where});
  for (const auto &[number, flag] : flags)
    for (size_t mode = 0; mode < flag.lanes.size(); ++mode)
      for (size_t sender = 0; sender < vectorCoresPerBlock; ++sender)
        for (const Token &signal : flag.lanes[mode][sender].signals)
          left.flags[number].lanes[mode][sender].signals.push_back({.where = signal.where});
  return left;
}

} // namespace sluice::sim
