#include "simulator/timeline/Timeline.h"

#include "simulator/machine/Text.h"
#include "target/Costs.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

using namespace sluice;
using namespace sluice::sim;
using llvm::StringRef;

namespace {

constexpr size_t maxTextBytes = 80;

/// Symbols and paths can hold any bytes, but JSON and XML cannot.
std::string printable(StringRef name) {
  std::string shown = name.take_front(maxTextBytes).str();
  if (!llvm::json::isUTF8(shown))
    shown = llvm::json::fixUTF8(shown);
  std::ranges::replace_if(shown, [](char letter) { return llvm::isASCII(letter) && !llvm::isPrint(letter); }, '?');
  for (StringRef notACharacter : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"})
    for (size_t at = shown.find(notACharacter); at != std::string::npos; at = shown.find(notACharacter, at))
      shown.replace(at, notACharacter.size(), "?");
  return shown;
}

Timeline::Label toLabel(const Site &site) {
  StringRef op = site.name;
  op.consume_front("pto.");
  Timeline::Label label = {printable(site.guards.empty() ? op.str() : "until " + site.guards.str()), ""};
  if (auto place = site.loc->findInstanceOf<mlir::FileLineColLoc>())
    label.place = text(printable(llvm::sys::path::filename(place.getFilename())), ":", place.getLine());
  return label;
}

/// When each object of a FIFO passed one of its ends, for each core at that end.
using Passages = std::array<std::vector<int64_t>, coresPerBlock>;

/// An object has passed once it has for all the cores.
void addChanges(const Passages &passages, int64_t change, std::map<int64_t, int64_t> &changes) {
  std::optional<size_t> objects;
  for (const std::vector<int64_t> &times : passages)
    if (!times.empty())
      objects = std::min(objects.value_or(SIZE_MAX), times.size());
  for (size_t object = 0; object < objects.value_or(0); ++object) {
    int64_t last = 0;
    for (const std::vector<int64_t> &times : passages)
      last = std::max(last, times.empty() ? 0 : times[object]);
    changes[last] += change;
  }
}

/// An object enters with its ready signal. It leaves with the first free signal after the consumer's wait for it, or
/// with the first load after that wait if the compiler has dropped the signal.
std::vector<Timeline::Occupancy> findOccupancy(const Simulation &simulation, int64_t end) {
  struct Ends {
    Passages sent, left;
    std::array<size_t, coresPerBlock> freed{};
  };
  std::map<std::pair<int, StringRef>, Ends> fifos;
  // By block and core: the objects that it has waited for since its last load.
  std::map<std::pair<int, int>, std::vector<std::pair<Ends *, size_t>>> unread;
  for (const Span &span : simulation.outcome.spans) {
    const Site &site = simulation.sites[span.where.site];
    int core = span.core.index();
    if (span.kind == Span::Kind::Work && span.pipe == Pipe::MTE2)
      for (auto [ends, object] : std::exchange(unread[{span.core.block, core}], {}))
        if (object >= ends->freed[core])
          ends->left[core][object] = span.end;
    if (site.signal.empty() || span.kind == Span::Kind::Work)
      continue;
    Ends &ends = fifos[{span.core.block, site.fifo}];
    if (site.signal == "ready" && span.kind != Span::Kind::Set)
      unread[{span.core.block, core}].emplace_back(&ends, ends.left[core].size());
    if (site.signal == "ready")
      (span.kind == Span::Kind::Set ? ends.sent : ends.left)[core].push_back(span.end);
    else if (span.kind == Span::Kind::Set)
      while (ends.freed[core] < ends.left[core].size())
        ends.left[core][ends.freed[core]++] = span.end;
  }

  std::vector<Timeline::Occupancy> result;
  for (const auto &[key, ends] : fifos) {
    std::map<int64_t, int64_t> changes = {{0, 0}};
    addChanges(ends.sent, 1, changes);
    addChanges(ends.left, -1, changes);
    result.push_back({key.first, "@" + printable(key.second), {}});
    int64_t count = 0;
    for (auto [time, change] : changes)
      if (time <= end)
        result.back().steps.emplace_back(time, count += change);
  }
  return result;
}

} // namespace

Timeline::Timeline(const Simulation &simulation, StringRef kernelName, int launchedBlocks)
    : kernel(printable(kernelName)), launchedBlocks(launchedBlocks), cycles(simulation.outcome.cycles) {
  const Outcome &outcome = simulation.outcome;
  for (const Site &site : simulation.sites)
    labels.push_back(toLabel(site));

  std::map<std::tuple<int, int, Pipe>, Lane> byPipe;
  for (const Span &span : outcome.spans) {
    recordedBlocks = std::max(recordedBlocks, span.core.block + 1);
    int64_t end = std::min(span.end, outcome.spansEnd);
    shownCycles = std::max(shownCycles, end);
    // Even a wait that finds its flag set takes this long.
    int64_t least = span.kind == Span::Kind::Wait ? Costs::issueCycles + Costs::syncCycles : 0;
    if (span.kind == Span::Kind::Set || end - span.start <= least)
      continue;
    Activity activity = span.kind == Span::Kind::Work ? Activity::Work
                        : span.pipe == Pipe::S        ? Activity::CoreWait
                                                      : Activity::PipeWait;
    Lane &lane = byPipe.try_emplace({span.core.block, span.core.index(), span.pipe}, Lane{span.core, span.pipe, {}})
                     .first->second;
    lane.slices.push_back({span.start, end, activity, span.where.site});
  }
  for (auto &[key, lane] : byPipe)
    lanes.push_back(std::move(lane));
  if (outcome.spansEnd >= cycles && recordedBlocks == launchedBlocks)
    shownCycles = cycles;
  fifos = findOccupancy(simulation, shownCycles);
}

std::string Timeline::caption(int shownBlocks) const {
  std::string words = text(kernel, ": ", cycles, " modelled cycles");
  if (shownCycles < cycles)
    words += text("; the first ", shownCycles, " are shown");
  if (shownBlocks > 0 && shownBlocks < launchedBlocks)
    words += text("; the first ", shownBlocks, " of ", launchedBlocks, " blocks are shown");
  return words;
}
