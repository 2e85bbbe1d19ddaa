// What `sluice run` says about time.

#include "simulator/machine/Text.h"
#include "tools/Run.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace sluice;
using sim::PipeLoad;
using sim::text;

namespace {

/// Within this factor of its busiest pipe, a kernel has little left to gain from a better schedule.
constexpr double wellOverlapped = 1.10;
/// How many ops or waits are named.
constexpr size_t maxCulprits = 3;

unsigned lineOf(const sim::Site &site) {
  auto place = site.loc->findInstanceOf<FileLineColLoc>();
  return place ? place.getLine() : 0;
}

double share(int64_t part, int64_t whole) { return whole ? static_cast<double>(part) / static_cast<double>(whole) : 0; }

/// The sites that take the most cycles. Copies of one op count as one.
std::vector<std::pair<std::string, int64_t>> rank(const std::map<uint32_t, int64_t> &cyclesBySite,
                                                  const std::vector<sim::Site> &sites) {
  std::map<std::string, int64_t> byName;
  for (auto [index, cycles] : cyclesBySite) {
    const sim::Site &site = sites[index];
    byName[text(site.name, " at line ", lineOf(site), site.guards.empty() ? "" : text(" [", site.guards, "]"))] +=
        cycles;
  }
  std::vector<std::pair<std::string, int64_t>> ranked(byName.begin(), byName.end());
  llvm::stable_sort(ranked, [](const auto &a, const auto &b) { return a.second > b.second; });
  ranked.resize(std::min(ranked.size(), maxCulprits));
  return ranked;
}

std::string_view adviceForWork(Pipe pipe) {
  switch (pipe) {
  case Pipe::MTE2:
    return "load fewer bytes: keep tiles that are used again, or use larger ones";
  case Pipe::MTE1:
    return "move fewer bytes into L0: keep one factor there while the other changes";
  case Pipe::M:
    return "multiply less, or in a narrower type";
  case Pipe::V:
    return "do less vector work: fold ops together, or move some to the cube core";
  case Pipe::FIX:
    return "take fewer results out of the accumulator: accumulate longer";
  case Pipe::MTE3:
    return "store fewer bytes, or in a narrower type";
  default:
    return "do less work on single elements";
  }
}

struct Limit {
  /// "work", "waits", "fill" or "blocks".
  std::string_view kind;
  std::string sentence;
  std::vector<std::pair<std::string, int64_t>> culprits = {};
};

Limit findLimit(const sim::Simulation &simulation, const sim::Launch &launch) {
  const sim::Outcome &outcome = simulation.outcome;
  const PipeLoad *busiest = outcome.busiestPipe();
  if (!busiest)
    return {"work", "nothing: no pipe does any work"};
  std::string pipe = text(shortName(busiest->pipe), " of ", busiest->core.name(),
                          launch.blocks > 1 ? text(" of block ", busiest->core.block) : "");
  if (share(outcome.cycles, busiest->busyCycles) <= wellOverlapped)
    return {"work", text("the work on ", pipe, "; ", adviceForWork(busiest->pipe)),
            rank(busiest->work, simulation.sites)};
  // A pipe often does a little, such as clearing a tile, long before its steady work begins or after it ends.
  auto idleUntil = [&](int64_t work) {
    auto after = llvm::partition_point(busiest->progress, [&](auto point) { return point.first <= work; });
    return std::prev(after)->second - std::prev(after)->first;
  };
  int64_t margin = busiest->busyCycles / 20, atStart = idleUntil(margin);
  int64_t stalled = idleUntil(busiest->busyCycles - margin) - atStart;
  int64_t atEnd = outcome.cycles - busiest->busyCycles - atStart - stalled;
  if (stalled >= atStart + atEnd)
    return {"waits",
            text("waits, which idle ", pipe, " for ", stalled,
                 " cycles; see the remarks for a loop that is not pipelined, or use smaller tiles or deeper FIFOs so "
                 "that the other side can run ahead"),
            rank(busiest->stalls, simulation.sites)};
  if (outcome.queuesBlocks)
    return {"blocks", "the number of cores: some blocks wait for others to end; launch fewer, with more work each"};
  return {"fill",
          text("filling and draining the pipes: ", pipe, " idles for ", sim::counted(atStart, "cycle"),
               " at the start and ", atEnd, " at the end; more or smaller tiles in each block hide more of that")};
}

} // namespace

void sluice::printTiming(const sim::Simulation &simulation, const sim::Launch &launch, raw_ostream &output) {
  const sim::Outcome &outcome = simulation.outcome;
  output << llvm::formatv("{0} modelled cycles ({1:F2} us) on {2}", outcome.cycles,
                          static_cast<double>(outcome.cycles) / Costs::clockHz * 1e6,
                          sim::counted(launch.blocks, "block"));
  if (launch.sequential) {
    output << ", unlowered: each core does one op at a time\n";
    return;
  }
  if (const PipeLoad *busiest = outcome.busiestPipe())
    output << llvm::formatv(", {0:F2} times the busiest pipe", share(outcome.cycles, busiest->busyCycles));
  output << "\n";
  for (const PipeLoad &pipe : outcome.pipes)
    output << llvm::formatv("  {0,-9} {1,-5} {2,10} {3,5:P0}\n", pipe.core.shortName(), shortName(pipe.pipe),
                            pipe.busyCycles, share(pipe.busyCycles, outcome.cycles));
  Limit limit = findLimit(simulation, launch);
  output << "limited by " << limit.sentence << "\n";
  for (const auto &[what, cycles] : limit.culprits)
    output << llvm::formatv("  {0,10}  {1}\n", cycles, what);
}

std::string sluice::formatReport(const sim::Simulation &simulation, const sim::Launch &launch) {
  using llvm::json::Array, llvm::json::Object;
  auto string = [](StringRef raw) { return llvm::json::isUTF8(raw) ? raw.str() : llvm::json::fixUTF8(raw); };
  const sim::Outcome &outcome = simulation.outcome;
  Array pipes, faults, culprits;
  for (const PipeLoad &pipe : outcome.pipes)
    pipes.push_back(Object{{"block", pipe.core.block},
                           {"core", pipe.core.shortName()},
                           {"pipe", string(shortName(pipe.pipe))},
                           {"cycles", pipe.busyCycles}});
  for (const sim::Fault &fault : outcome.faults)
    faults.push_back(Object{{"kind", string(spelling(fault.kind))},
                            {"line", lineOf(simulation.sites[fault.where.site])},
                            {"message", string(fault.message)}});
  Limit limit = findLimit(simulation, launch);
  for (const auto &[what, cycles] : limit.culprits)
    culprits.push_back(Object{{"op", string(what)}, {"cycles", cycles}});
  const PipeLoad *busiest = outcome.busiestPipe();
  Object report{
      {"cycles", outcome.cycles},
      {"busiest_pipe_cycles", busiest ? busiest->busyCycles : 0},
      {"busiest_pipe", busiest ? text(busiest->core.shortName(), " ", shortName(busiest->pipe)) : ""},
      {"pipes", std::move(pipes)},
      {"limit", Object{{"kind", string(limit.kind)}, {"text", limit.sentence}, {"ops", std::move(culprits)}}},
      {"faults", std::move(faults)},
      {"blocks", launch.blocks},
      {"bandwidths", launch.costs.bandwidths == Bandwidths::Nominal ? "nominal" : "fitted"},
      {"cross_core_latency", launch.costs.crossCoreLatency},
  };
  return llvm::formatv("{0:2}\n", llvm::json::Value(std::move(report)));
}
