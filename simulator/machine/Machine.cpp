// Runs the blocks and their cores, and collects the outcome.

#include "simulator/machine/Machine.h"

#include "simulator/machine/Text.h"

#include <ranges>

namespace sluice::sim {
namespace {

/// After this many, more faults only bury the first.
constexpr size_t maxFaults = 20;

auto coresOf(BlockState &block) {
  return block.cores | std::views::filter([](const auto &core) { return core != nullptr; }) |
         std::views::transform([](const auto &core) -> Processor & { return *core; });
}

} // namespace

std::string_view spelling(FaultKind kind) {
  constexpr std::string_view names[] = {"deadlock", "race",     "bounds",     "uninitialized", "ffts",
                                        "flag",     "argument", "arithmetic", "limit"};
  return names[static_cast<int>(kind)];
}

std::string CoreId::name() const { return kind == Core::Cube ? "the cube core" : text("vector core ", subblock); }

std::string CoreId::shortName() const { return kind == Core::Cube ? "cube" : text("vector ", subblock); }

const PipeLoad *Outcome::busiestPipe() const {
  return pipes.empty() ? nullptr : &*std::ranges::max_element(pipes, {}, &PipeLoad::busyCycles);
}

std::string Machine::describe(const Where &where) const {
  std::string iteration = program.iteration(where);
  return program.opName(where.site) + (iteration.empty() ? "" : " (" + iteration + ")");
}

std::string Machine::describe(CoreId core) const {
  return launch.blocks == 1 ? core.name() : text(core.name(), " of block ", core.block);
}

bool Machine::hasReported(FaultKind kind, uint32_t site, uint32_t otherSite) const {
  return reported.contains({kind, std::min(site, otherSite), std::max(site, otherSite)});
}

void Machine::report(Fault fault) {
  uint32_t site = fault.where.site, other = fault.notes.empty() ? site : fault.notes.front().where.site;
  if (!reported.insert({fault.kind, std::min(site, other), std::max(site, other)}).second)
    return;
  if (finishedLaunches > 0)
    fault.message = text("in launch ", finishedLaunches + 1, ", ", fault.message);
  // The first fault of a kind is always kept.
  if (outcome.faults.size() < maxFaults || !std::ranges::count(outcome.faults, fault.kind, &Fault::kind))
    outcome.faults.push_back(std::move(fault));
}

Mark Machine::taint(const Region &region, const Where &where, bool isSpill) {
  const void *source = region.name ? static_cast<const void *>(region.name) : region.storage;
  auto [known, isNew] = taintBySource.try_emplace({where.site, source, isSpill}, UINT8_MAX);
  if (isNew && firstTaint + taints.size() < UINT8_MAX) {
    known->second = static_cast<Mark>(firstTaint + taints.size());
    taints.push_back({where, region.name ? region.name : region.storage->name, isSpill});
  }
  return known->second;
}

void Machine::reportTaint(Mark mark, const Where &where, std::string_view use) {
  if (mark == padding) {
    // Kernels that pad their tensors to whole fractals do this on purpose.
    if (std::ranges::none_of(outcome.warnings, [&](const Note &note) { return note.where.site == where.site; }))
      outcome.warnings.push_back({where, text(describe(where),
                                              " takes arbitrary values from beyond the valid extents of "
                                              "a matmul, and the result ",
                                              use)});
    return;
  }
  size_t index = mark - firstTaint;
  if (index >= taints.size())
    return report({FaultKind::Uninitialized, where,
                   text("the result of ", describe(where), " depends on data that nothing has written, and ", use)});
  const Taint &origin = taints[index];
  std::string cause = origin.isSpill ? text(" leaves junk just past the valid elements of ", origin.what)
                                     : text(" reads elements of ", origin.what, " that nothing has written");
  Fault fault = {
      FaultKind::Uninitialized, origin.where,
      text(describe(origin.where), cause, ", and the result ", use,
           origin.isSpill ? "; write those afterwards, with pto.tfillpad or a load into a tile with pad=" : "")};
  if (origin.where.site != where.site)
    fault.notes.push_back({where, text("through this ", describe(where))});
  report(std::move(fault));
}

int Machine::residentLimit() const {
  return launch.target->residentBlocks * (launch.hasCube ? 1 : vectorCoresPerBlock / launch.vectorCores);
}

void Machine::startBlock() {
  outcome.queuesBlocks = startedBlocks >= residentLimit();
  int64_t startTime = outcome.queuesBlocks ? freeCores.extract(freeCores.begin()).value() : 0;
  BlockState &block = resident.emplace_back();
  auto addCore = [&](CoreId id) {
    auto &core = block.cores[id.index()] = std::make_unique<Processor>(*this, block, id, startTime);
    if (auto left = leftovers.extract({id.block, id.index()})) {
      core->events = std::move(left.mapped().events);
      core->flags = std::move(left.mapped().flags);
    }
  };
  if (launch.hasCube)
    addCore({startedBlocks, Core::Cube});
  for (int subblock = 0; subblock < launch.vectorCores; ++subblock)
    addCore({startedBlocks, Core::Vector, subblock});
  ++startedBlocks;
}

/// Gives each core that can run a turn, and says whether there was one.
bool Machine::advance(BlockState &block) {
  bool progressed = false;
  for (Processor &core : coresOf(block)) {
    if (stopped || core.fiber.hasReturned() || (core.obstacle && !core.obstacle->isGone()))
      continue;
    core.fiber.resume();
    progressed = true;
  }
  if (!block.finished && std::ranges::all_of(coresOf(block), [](Processor &core) { return core.fiber.hasReturned(); }))
    finishBlock(block);
  return progressed;
}

void Machine::finishBlock(BlockState &block) {
  block.finished = true;
  int64_t end = 0, busiest = 0;
  for (Processor &core : coresOf(block)) {
    end = std::max(end, core.endTime());
    for (const Processor::PipeState &pipe : core.pipes)
      busiest = std::max(busiest, pipe.load.busyCycles);
  }
  freeCores.insert(end);
  outcome.cycles = std::max(outcome.cycles, end);
  if (const PipeLoad *best = outcome.busiestPipe(); busiest > (best ? best->busyCycles : 0)) {
    outcome.pipes.clear();
    for (Processor &core : coresOf(block))
      for (Processor::PipeState &pipe : core.pipes)
        if (pipe.load.busyCycles > 0)
          outcome.pipes.push_back(std::move(pipe.load));
  }
  program.finishBlock(*this, coresOf(block).front().id.block);
}

void Machine::reportDeadlock() {
  std::vector<Note> waits;
  // One block shows the pattern. A second would repeat it.
  BlockState &block = *std::ranges::find(resident, false, &BlockState::finished);
  std::string summary;
  for (Processor &core : coresOf(block)) {
    if (core.fiber.hasReturned()) {
      summary += text("; ", core.id.name(), " has finished");
      continue;
    }
    std::string iteration = program.iteration(core.blockedAt);
    waits.push_back({core.blockedAt, text(describe(core.id), iteration.empty() ? "" : " (" + iteration + ")", " waits ",
                                          core.obstacle->describe())});
  }
  report({FaultKind::Deadlock, waits.front().where, waits.front().message + summary, {waits.begin() + 1, waits.end()}});
}

void Machine::signalAll(Processor &sender, int flag, Token token) {
  if (launch.blocks > residentLimit()) {
    sender.report(
        FaultKind::Deadlock, token.where,
        text("needs every block to be running, but the chip holds ", residentLimit(), " of the ", launch.blocks));
    sender.stop();
  }
  Core kind = sender.id.kind;
  auto &bySender = allCoreSignals[{kind, flag}];
  bySender[{sender.id.block, sender.id.index()}].push_back(std::move(token));
  if (std::ssize(bySender) < int64_t(launch.blocks) * (kind == Core::Cube ? 1 : launch.vectorCores))
    return;

  Token joined = bySender.begin()->second.front();
  auto known = std::make_shared<std::vector<Clock::Counters>>(launch.blocks);
  for (auto &[from, tokens] : bySender) {
    const Token &next = tokens.front();
    joined.time = std::max(joined.time, next.time);
    Clock::join((*known)[from.first], next.clock.own);
    for (int block = 0; next.clock.others && block < launch.blocks; ++block)
      Clock::join((*known)[block], (*next.clock.others)[block]);
    tokens.pop_front();
  }
  std::erase_if(bySender, [](const auto &entry) { return entry.second.empty(); });
  for (BlockState &block : resident)
    for (Processor &core : coresOf(block))
      if (core.id.kind == kind) {
        joined.clock = {(*known)[core.id.block], known};
        core.deliver(core, flag, SignalMode::AllOfKind, joined);
      }
}

Outcome Machine::run(std::span<Storage *const> buffers) {
  runLaunch(buffers);
  while (outcome.finished && ++finishedLaunches < launch.repeats) {
    outcome = {.faults = std::move(outcome.faults), .warnings = std::move(outcome.warnings)};
    resident.clear();
    startedBlocks = isolatedBlocks = 0;
    freeCores.clear();
    allCoreSignals.clear();
    // Everything in a launch follows the one before.
    for (Storage *buffer : buffers) {
      buffer->history.clear();
      buffer->cachedLines.clear();
    }
    runLaunch(buffers);
  }
  return std::move(outcome);
}

void Machine::runLaunch(std::span<Storage *const> buffers) {
  auto checkFlags = [&](bool atExit) {
    for (BlockState &block : resident)
      for (Processor &core : coresOf(block)) {
        core.reportOverflows();
        if (!atExit)
          continue;
        core.reportLeftovers();
        if (finishedLaunches + 1 < launch.repeats)
          leftovers[{core.id.block, core.id.index()}] = core.getLeftovers();
      }
  };
  while (!stopped) {
    bool progressed = false;
    for (BlockState &block : resident)
      progressed |= advance(block);
    if (progressed)
      continue;
    auto running = std::ranges::count(resident, false, &BlockState::finished);
    if (running == 0 && allCoreSignals.empty()) {
      checkFlags(/*atExit=*/true);
      resident.clear();
      isolatedBlocks = startedBlocks;
    }
    if (startedBlocks < launch.blocks && (running == 0 || !allCoreSignals.empty())) {
      startBlock();
      continue;
    }
    if (running != 0)
      reportDeadlock();
    outcome.finished = running == 0;
    break;
  }
  checkFlags(outcome.finished);
  if (!outcome.finished)
    return;

  for (auto &[flag, bySender] : allCoreSignals)
    if (!bySender.empty()) {
      const Where &where = bySender.begin()->second.front().where;
      report({FaultKind::Flag, where,
              text(describe(where), " signals all ", sluice::spelling(flag.first), " cores on cross-core id ",
                   flag.second, ", but the kernel ends before all the others have done so")});
    }
  // In a race the reader may have come first, and then seen bytes that were about to be written.
  if (std::ranges::count(outcome.faults, FaultKind::Race, &Fault::kind))
    return;
  for (const Storage *buffer : buffers)
    buffer->findTaintedResults([&](const Access &write, Mark mark, int64_t byte) {
      reportTaint(mark, write.where, text("reaches byte ", byte, " of ", buffer->name));
    });
}

} // namespace sluice::sim
