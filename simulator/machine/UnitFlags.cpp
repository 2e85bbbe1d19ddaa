// The unit flag: a bit for each 512 bytes of L0C, which orders the matrix unit and FIX without events.

#include "simulator/machine/Machine.h"
#include "simulator/machine/Text.h"

namespace sluice::sim {

/// Both pipes go through the units at an even pace and in the order of their addresses, so one can follow the other
/// before that has finished.
void Processor::issueWithUnitFlag(Pipe pipe, int64_t cycles, const Where &where, bool followsItsPipe,
                                  const Region &accumulator, bool flips) {
  constexpr int64_t unitBytes = 512;
  units.resize(machine.launch.target->memory(Memory::Acc).bytes / unitBytes);
  std::vector<int64_t> touched;
  for (ByteRange range : accumulator.ranges)
    for (int64_t unit = range.begin / unitBytes; unit * unitBytes < range.end; ++unit)
      if (touched.empty() || touched.back() < unit)
        touched.push_back(unit);

  bool needsFull = pipe == Pipe::FIX;
  auto blocker = std::ranges::find_if(touched, [&](int64_t unit) { return units[unit].isFull != needsFull; });
  // As with events, an op that comes later in the program does not count.
  waitUntil(
      where, [&] { return blocker == touched.end(); },
      [&] {
        return text("for the unit flag of L0C at ", *blocker * unitBytes, ", which no earlier ",
                    needsFull ? "matmul with AccPhase::Final has set" : "store with STPhase::Final has cleared");
      });

  int64_t count = std::ssize(touched), notBefore = 0;
  uint32_t follows = 0;
  for (int64_t index = 0; index < count; ++index) {
    const Unit &unit = units[touched[index]];
    notBefore = std::max(notBefore, unit.flippedAt - cycles * index / count);
    follows = std::max(follows, unit.flippedBy);
  }
  int64_t start = issue(pipe, cycles, where, followsItsPipe, notBefore) - cycles;
  currentFollowsInL0C = follows;
  for (int64_t index = 0; flips && index < count; ++index)
    units[touched[index]] = {!needsFull, start + cycles * (index + 1) / count, current.stamp.tick, where};
}

/// The next kernel's first matmul would wait for ever.
void Processor::reportFullUnits() {
  if (auto full = std::ranges::find_if(units, &Unit::isFull); full != units.end())
    report(FaultKind::Flag, full->where, "sets unit flags that no store with STPhase::Final has cleared at exit");
}

} // namespace sluice::sim
