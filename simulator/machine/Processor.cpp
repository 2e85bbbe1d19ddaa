// A core's time and order: issue, pipe queues and barriers.

#include "simulator/machine/Machine.h"
#include "simulator/machine/Text.h"

namespace sluice::sim {
namespace {

/// What an instruction counts towards the limit, beside its cycles. It is about the time that simulating one takes.
constexpr int64_t stepsPerInstruction = 16;
constexpr int64_t stepsBetweenProgress = 100'000;

} // namespace

Processor::Processor(Machine &machine, BlockState &block, CoreId id, int64_t startTime)
    : machine(machine), id(id), block(block), issueTime(startTime), stepsLeft(machine.launch.maxSteps), fiber([this] {
        this->machine.program.run(*this);
        dropCleanLines();
      }) {
  for (Pipe pipe : allPipes) {
    state(pipe).freeAt = startTime;
    state(pipe).load.core = id;
    state(pipe).load.pipe = pipe;
  }
}

void Processor::report(FaultKind kind, const Where &where, std::string_view predicate, std::vector<Note> notes) {
  machine.report({kind, where, text(machine.describe(where), " ", predicate), std::move(notes)});
}

void Processor::stop() {
  machine.stopped = true;
  while (true)
    fiber.pause();
}

void Processor::giveUp(const Where &where) {
  report(FaultKind::Limit, where,
         text("takes ", machine.describe(id), " past ", machine.launch.maxSteps,
              " steps, so the kernel may never end; if it is just long, raise --max-steps"));
  stop();
}

void Processor::waitFor(const Obstacle &what, const Where &where) {
  obstacle = &what;
  blockedAt = where;
  fiber.pause();
  obstacle = nullptr;
}

Pipe Processor::runsOn(Pipe pipe) const { return machine.launch.sequential ? Pipe::S : pipe; }

Stamp Processor::tick(Pipe pipe) {
  return {pipe == Pipe::All ? ++waitsPassed : ++state(pipe).ticks, static_cast<uint16_t>(id.block),
          static_cast<uint8_t>(id.index() * countersPerCore + static_cast<int>(pipe))};
}

int64_t Processor::endTime() const {
  return std::max(issueTime, std::ranges::max_element(pipes, {}, &PipeState::freeAt)->freeAt);
}

void Processor::record(const Span &span) {
  constexpr int maxSpans = 300'000;
  int blocks = std::min(machine.launch.blocks, machine.launch.target->residentBlocks);
  if (id.block >= blocks)
    return;
  if (recordedSpans++ < maxSpans / (blocks * coresPerBlock))
    machine.outcome.spans.push_back(span);
  else
    machine.outcome.spansEnd = std::min(machine.outcome.spansEnd, span.start);
}

void Processor::holdUntil(int64_t time, const Where &where) {
  time = std::max(time, issueTime);
  if (machine.launch.recordsSpans)
    record({Span::Kind::Wait, id, Pipe::S, issueTime, time, where});
  if (time > issueTime)
    heldBy = where.site;
  issueTime = time;
}

int64_t Processor::schedule(Pipe pipe, Span::Kind kind, int64_t cycles, const Where &where, int64_t notBefore) {
  spend(cycles + stepsPerInstruction, where);
  machine.workSinceProgress += cycles + stepsPerInstruction;
  if (machine.workSinceProgress > stepsBetweenProgress && machine.launch.showProgress) {
    machine.workSinceProgress = 0;
    machine.launch.showProgress(id.block, issueTime);
  }

  PipeState &queue = state(pipe);
  int64_t &oldestEnd = queue.queue[queue.queueHead];
  queue.queueHead = (queue.queueHead + 1) % std::max(machine.launch.target->queueDepth(id.kind, pipe), 1);
  if (oldestEnd > issueTime) {
    issueTime = oldestEnd;
    heldBy = where.site;
  }
  issueTime += Costs::issueCycles;

  int64_t reached = std::max(queue.freeAt, issueTime), start = std::max(reached, notBefore), end = start + cycles;
  PipeLoad &load = queue.load;
  // Idle time counts as a stall only once more work follows it.
  auto stall = [&](uint32_t site, int64_t idle) {
    if (idle == 0 || load.busyCycles == 0)
      return;
    auto known = std::ranges::find(queue.pendingStalls, site, [](const auto &entry) { return entry.first; });
    (known != queue.pendingStalls.end() ? *known : queue.pendingStalls.emplace_back(site, 0)).second += idle;
  };
  stall(heldBy, reached - queue.freeAt);
  stall(where.site, start - reached);
  if (kind == Span::Kind::Work && cycles > 0) {
    for (auto [site, idle] : queue.pendingStalls)
      load.stalls[site] += idle;
    queue.pendingStalls.clear();
    if (load.busyCycles == 0)
      load.firstStart = start;
    if (load.progress.empty() || load.busyCycles > load.progress.back().first + load.busyCycles / 100)
      load.progress.emplace_back(load.busyCycles, start);
    load.lastEnd = end;
    load.busyCycles += cycles;
    load.work[where.site] += cycles;
  }
  if (machine.launch.recordsSpans)
    record({kind, id, pipe, kind == Span::Kind::Work ? start : reached, end, where});
  queue.freeAt = oldestEnd = end;
  if (runsOn(pipe) == Pipe::S)
    issueTime = end;
  return end;
}

int64_t Processor::issue(Pipe pipe, int64_t cycles, const Where &where, bool followsItsPipe, int64_t notBefore) {
  int64_t end = schedule(pipe, Span::Kind::Work, cycles, where, notBefore);
  current.stamp = tick(runsOn(pipe));
  current.where = where;
  currentFollowsItsPipe = followsItsPipe || runsOn(pipe) == Pipe::S;
  currentFollowsInL0C = 0;
  return end;
}

Token Processor::release(Pipe pipe, const Where &where) {
  int64_t time = schedule(pipe, Span::Kind::Set, Costs::syncCycles, where);
  Token token = {state(runsOn(pipe)).clock, time, tick(runsOn(pipe)), where};
  token.clock.own[token.stamp.counter] = token.stamp.tick;
  return token;
}

Stamp Processor::passWait(const Clock &clock) {
  Stamp stamp = tick(Pipe::All);
  for (PipeState &pipe : pipes) {
    pipe.clock.join(clock);
    pipe.clock.own[stamp.counter] = stamp.tick;
  }
  return stamp;
}

void Processor::barrier(Pipe pipe, const Where &where) {
  auto complete = [&](Clock &clock, Pipe which) {
    Stamp stamp = tick(which);
    clock.own[stamp.counter] = stamp.tick;
  };
  if (pipe != Pipe::All) {
    schedule(pipe, Span::Kind::Wait, Costs::syncCycles, where);
    return complete(state(pipe).clock, pipe);
  }
  spend(stepsPerInstruction, where);
  Clock everything;
  for (Pipe each : allPipes) {
    everything.join(state(each).clock);
    complete(everything, each);
  }
  passWait(everything);
  holdUntil(endTime() + Costs::issueCycles + Costs::syncCycles, where);
}

Storage &Processor::memory(Memory which, const Where &where) {
  if (coreOf(which) != id.kind) {
    report(FaultKind::Bounds, where,
           text("needs ", shortName(which), ", which ", id.name(), " does not have; put it in pto.section.",
                sluice::spelling(coreOf(which))));
    stop();
  }
  std::unique_ptr<Storage> &storage = memories[static_cast<int>(which)];
  if (!storage)
    storage =
        std::make_unique<Storage>(which, std::string(shortName(which)), machine.launch.target->memory(which).bytes);
  return *storage;
}

Storage &Processor::memoryOfPeer(int index, Memory which, const Where &where) {
  if (!machine.launch.target->hasDirectPaths || !block.cores[index]) {
    report(FaultKind::Bounds, where,
           text("writes the ", shortName(which), " of another core, ",
                block.cores[index] ? "which only A5 can" : "which the kernel lacks"));
    stop();
  }
  return block.cores[index]->memory(which, where);
}

} // namespace sluice::sim
