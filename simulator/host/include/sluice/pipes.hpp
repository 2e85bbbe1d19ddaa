// pto-isa's `TPipe` and `SYNCALL` for A2/A3. The simulator keeps a pipe's state, as it does for IR.

#pragma once

namespace pto {

enum TileSplitAxis : uint8_t { TILE_NO_SPLIT, TILE_UP_DOWN, TILE_LEFT_RIGHT, TILE_UP_DOWN_ODD, TILE_LEFT_RIGHT_ODD };
enum Direction : uint8_t { DIR_C2V = 1, DIR_V2C = 2, DIR_BOTH = 3 };
enum class SyncCoreType : uint8_t { AIVOnly, AICOnly, Mix };

template <uint8_t Flag, uint8_t Directions, uint32_t SlotBytes, uint32_t Slots, uint32_t LocalSlots = 2,
          bool IsNoSplit = false, bool UsesUnitFlag = false>
class TPipe {
  static_assert(Directions >= DIR_C2V && Directions <= DIR_BOTH, "the simulator has DIR_C2V, DIR_V2C and DIR_BOTH");
  static_assert(Slots >= 1 && Slots <= 1024 && LocalSlots >= 1 && LocalSlots <= 1024, "a pipe has 1 to 1024 slots");
  static_assert(Flag + (Directions == DIR_BOTH ? 4 : 2) <= 16, "a pipe's flag ids must be below 16");

public:
  static constexpr uint32_t SyncPeriod = Slots <= 2 ? Slots : Slots / 2;
  struct RingFiFo {
    static constexpr uint32_t SLOT_SIZE = SlotBytes, SLOT_NUM = Slots, LOCAL_SLOT_NUM = LocalSlots;
  };

  TPipe(void *ring, uint32_t inUb, uint32_t inL1, SLUICE_HERE)
      : state{Flag, Directions, SlotBytes,   Slots, LocalSlots, reinterpret_cast<uint64_t>(ring),
              inUb, inL1,       UsesUnitFlag},
        made(place) {
    sluice_host::mark(sluice_host::usesSignals);
    sluice_host::machine->pipe_op(place, SLUICE_OPEN, &state, 0, nullptr);
  }
  TPipe(const TPipe &) = delete;
  ~TPipe() { sluice_host::machine->pipe_op(made, SLUICE_CLOSE, &state, 0, nullptr); }

  /// Gives `entry` the address that the access leaves it with.
  template <class Entry>
  void access(sluice_pipe_op what, Entry &entry, TileSplitAxis split, sluice_place place) {
    sluice_operand operand = sluice_host::describe(entry);
    sluice_host::machine->pipe_op(place, what, &state, split, &operand);
    if constexpr (std::is_same_v<decltype(Entry::type), const sluice_tile_type>)
      entry.address = operand.integer;
    else
      entry.pointer = reinterpret_cast<typename Entry::DType *>(operand.integer);
  }

private:
  sluice_pipe state;
  sluice_place made;
};

#define SLUICE_PIPE_OP(NAME, WHAT)                                                                                     \
  template <class Pipe, class Entry, TileSplitAxis Split>                                                              \
  void NAME(Pipe &pipe, Entry &entry, SLUICE_HERE) {                                                                   \
    pipe.access(WHAT, entry, Split, place);                                                                            \
  }
SLUICE_PIPE_OP(TALLOC, SLUICE_ALLOCATE)
SLUICE_PIPE_OP(TPUSH, SLUICE_PUSH)
SLUICE_PIPE_OP(TPOP, SLUICE_POP)
SLUICE_PIPE_OP(TFREE, SLUICE_FREE)

/// The pop of a tile has freed its slot already.
template <class Pipe, TileSplitAxis Split>
void TFREE(Pipe &) {}

// Sluice looks for the first name after preprocessing.
#define PTO_SYNCALL_AIV_KERNEL_META(kernel) struct sluice_mixed_##kernel
#define PTO_SYNCALL_MIX_AIC_KERNEL_META(kernel, cubes, vectors) struct sluice_mixed_##kernel
#define PTO_SYNCALL_AIC_KERNEL_META(kernel) struct sluice_unmixed_##kernel

template <SyncCoreType Cores = SyncCoreType::AIVOnly>
void SYNCALL(SLUICE_HERE) {
  sluice_host::mark(sluice_host::usesBarrier);
  if (Cores == SyncCoreType::Mix)
    sluice_host::mark(sluice_host::usesSignals);
  sluice_host::machine->sync(place, SLUICE_SYNC_ALL, PIPE_S, PIPE_S, int64_t(Cores));
}

} // namespace pto
