// Finds conflicting accesses that nothing orders.

#include "simulator/machine/Machine.h"
#include "simulator/machine/Text.h"

#include <ranges>

namespace sluice::sim {
namespace {

std::string_view verb(Mode mode) { return mode == Mode::Read ? "reads" : mode == Mode::Write ? "writes" : "adds to"; }

std::string missingSync(const Access &earlier, const Access &later, bool sequential) {
  CoreId first = earlier.stamp.core(), second = later.stamp.core();
  std::string_view from = shortName(earlier.stamp.pipe()), to = shortName(later.stamp.pipe());
  if (first.block != second.block)
    return "nothing orders two blocks but an all-core barrier, so give each its own bytes";
  if (first.kind == second.kind && first.subblock != second.subblock)
    return "no cross-core flag orders the two vector cores, so give each its own bytes with pto.get_subblock_idx";
  if (first.kind != second.kind && sequential)
    return "nothing orders the two cores, since a FIFO orders only its own objects; pass the data through one";
  // Which of two cores got there first is an accident of the schedule.
  if (first.kind != second.kind)
    return text("a cross-core flag is missing between them, signalled from ", from, " of ", first.name(), " or from ",
                to, " of ", second.name());
  if (from == to)
    return text("a PIPE_", to, " barrier is missing between them");
  return text("the flag ", from, "->", to, " is missing between them");
}

} // namespace

void Processor::reportRace(const Storage &storage, ByteRange bytes, const Access &earlier, const Access &later) {
  if (machine.hasReported(FaultKind::Race, later.where.site, earlier.where.site))
    return;
  bool sequential = machine.launch.sequential;
  auto place = [&](const Access &access) {
    std::string core = machine.describe(access.stamp.core());
    return sequential ? core : text(shortName(access.stamp.pipe()), " of ", core);
  };
  std::string what = text("bytes ", bytes.begin, " to ", bytes.end - 1, " of ", storage.name);
  if (later.name && later.name != storage.name)
    what = text(later.name, ", ", what);
  bool isAlias = earlier.name && later.name && std::string_view(earlier.name) != later.name;
  report(FaultKind::Race, later.where,
         text("on ", place(later), " ", verb(later.mode), " ", what, ", which ", machine.describe(earlier.where),
              " on ", place(earlier), " ", verb(earlier.mode), isAlias ? text(" as ", earlier.name) : "", "; ",
              missingSync(earlier, later, sequential)),
         {{earlier.where, text("the other access is this ", machine.describe(earlier.where))}});
}

void Processor::touch(Storage &storage, std::span<const ByteRange> ranges, Mode mode, const char *name) {
  if (storage.isReadOnly ||
      ((machine.launch.sequential || !machine.launch.checksLocalRaces) && storage.memory != Memory::Global))
    return;
  if (!storage.cachedLines.empty())
    checkCachedLines(storage, ranges, mode);
  Access access = current;
  access.mode = mode;
  access.name = name;
  const Clock &clock = state(access.stamp.pipe()).clock;
  auto isOrdered = [&](const Access &earlier) {
    bool samePipe = earlier.stamp.block == access.stamp.block && earlier.stamp.counter == access.stamp.counter;
    return clock.knows(earlier.stamp, id.block) ||
           (samePipe ? currentFollowsItsPipe || earlier.stamp == access.stamp
                     : storage.memory == Memory::Acc && earlier.stamp.tick <= currentFollowsInL0C);
  };

  // The first unordered access, and the span of the bytes that it shares with this one.
  std::optional<std::pair<Access, ByteRange>> race;
  auto check = [&](const Access &earlier, ByteRange bytes) {
    if (isOrdered(earlier))
      return;
    if (!race)
      race = {earlier, bytes};
    else if (race->first.stamp == earlier.stamp)
      race->second.end = bytes.end;
  };
  // One access stands for an earlier one of its mode if all that follows it must follow the earlier one too.
  auto standsFor = [&](const Access &earlier) {
    return earlier.mode == mode &&
           ((earlier.stamp.block == id.block && earlier.stamp.counter == access.stamp.counter) ||
            clock.knows(earlier.stamp, id.block));
  };
  // Nothing can follow a block that has ended in isolation, so its access stands for all later ones.
  auto isFinal = [&](const Access &earlier) {
    return earlier.mode == mode && earlier.stamp.block < machine.isolatedBlocks;
  };

  for (ByteRange range : ranges) {
    auto first = storage.cover(range), at = first;
    for (;; ++at) {
      Segment &segment = at->second;
      // The latest first: ordering this access after that one tends to mend the others too.
      for (const Access &earlier : std::views::reverse(segment.since))
        if (mode == Mode::Write || earlier.mode != mode)
          check(earlier, {at->first, segment.end});
      check(segment.write, {at->first, segment.end});
      if (mode != Mode::Write && std::ranges::none_of(segment.since, isFinal)) {
        // An op that works in place writes these bytes next, which must follow the pipe's last read before its own.
        Stamp spared;
        for (const Access &earlier : segment.since)
          if (storage.memory == Memory::Vec && standsFor(earlier) && !isOrdered(earlier))
            spared = earlier.stamp;
        std::erase_if(segment.since,
                      [&](const Access &earlier) { return standsFor(earlier) && earlier.stamp != spared; });
        segment.since.push_back(access);
      }
      if (segment.end == range.end)
        break;
    }
    if (mode != Mode::Write)
      continue;
    if (at != first)
      storage.history.erase(std::next(first), std::next(at));
    first->second.end = range.end;
    first->second.write = access;
    first->second.since.clear();
  }
  if (race)
    reportRace(storage, race->second, race->first, access);
}

} // namespace sluice::sim
