// pto-isa's `TPipe` and `SYNCALL` on A2/A3, as the flags and transfers that they are made of.

#ifndef SLUICE_SIMULATOR_MACHINE_SLOTPIPE_H
#define SLUICE_SIMULATOR_MACHINE_SLOTPIPE_H

#include "simulator/machine/Processor.h"

namespace sluice::sim {

/// What a vector core has of a slot. The numbers are pto-isa's.
enum class SlotSplit { None = 0, Rows = 1, Cols = 2, OddRows = 3, OddCols = 4 };

/// One core's `TPipe` object. It keeps pto-isa's credit arithmetic even where that is unsafe, so that the machine finds
/// the race or the hang that the chip would have.
class SlotPipe {
public:
  struct Options {
    int firstFlag;
    /// Bit 0 for a ring from cube to vector, and bit 1 for one from vector to cube.
    int directions;
    int64_t slotBytes;
    int slots;
    int localSlots;
    /// That of the store with which a tile is pushed.
    UnitFlag unitFlag = UnitFlag::Off;

    bool isTwoWay() const { return directions == 3; }
    /// The elements from `start` that hold all the slots.
    View cover(View start) const;
  };

  /// `ring` points at the first slot. `localAddress` is where this core's popped tiles go.
  SlotPipe(Processor &core, Options options, const View &ring, int64_t localAddress)
      : core(core), options(options), ring(ring), localAddress(localAddress) {}

  /// The tile form. `pop` moves `tile` to the next local slot.
  void push(const Tile &tile, SlotSplit split, const Where &where);
  void pop(Tile &tile, SlotSplit split, const Where &where);

  /// The view form. `allocate` and `pop` point `view` at a slot, and leave its shape and strides alone.
  void allocate(View &view, SlotSplit split, const Where &where);
  void push(const Where &where);
  void pop(View &view, SlotSplit split, const Where &where);
  void free(const Where &where);

  /// The destructor: takes the credits that the consumer sends if it frees every slot.
  void drain(const Where &where);

private:
  bool isCube() const { return core.id.kind == Core::Cube; }
  /// How many objects a credit stands for.
  int period() const { return options.slots <= 2 ? options.slots : options.slots / 2; }
  /// The flag for "ready" of the ring that this core fills or drains. The next one is for "free".
  int readyFlag(bool fills) const { return options.firstFlag + (isSecondRing(fills) ? 2 : 0); }
  bool isSecondRing(bool fills) const { return options.isTwoWay() && fills != isCube(); }

  void awaitRoom(const Where &where);
  View getPart(const Tile &tile, int64_t number, bool fills, SlotSplit split) const;
  void point(View &view, int64_t number, SlotSplit split) const;

  Processor &core;
  Options options;
  View ring;
  int64_t localAddress;
  int64_t pushed = 0, popped = 0, creditsTaken = 0;
};

/// The cores, of all blocks, that meet at a `SYNCALL`. The numbers are pto-isa's.
enum class BarrierCores { Vector = 0, Cube = 1, Both = 2 };

void syncAll(Processor &core, BarrierCores cores, const Where &where);

} // namespace sluice::sim

#endif // SLUICE_SIMULATOR_MACHINE_SLOTPIPE_H
