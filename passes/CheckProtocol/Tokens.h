// The finite part of a network's state, and the rules of acquire and release. Proofs and trial runs share them.

#ifndef SLUICE_PASSES_CHECKPROTOCOL_TOKENS_H
#define SLUICE_PASSES_CHECKPROTOCOL_TOKENS_H

#include "passes/CheckProtocol/Model.h"

#include "llvm/ADT/ArrayRef.h"

namespace sluice::protocol {

/// Where the objects of one lane of a FIFO are. All but the producer's are counted in the consumer's units.
struct Lane {
  int producing = 0, ready = 0, consuming = 0;

  int held(bool produces) const { return produces ? producing : consuming; }
  bool isEmpty() const { return producing + ready + consuming == 0; }
  /// How many slots are not free.
  int occupied(const Fifo &fifo) const;
};

class Tokens {
public:
  enum class Step : uint8_t { Done, Blocked, Fault };

  explicit Tokens(const Network &network);

  const Instruction &next(int core) const { return network->cores[core].code[pcs[core]]; }
  const Lane &getLane(int fifo, int lane) const { return lanes[fifo * network->lanes + lane]; }

  /// Executes the core's next instruction, which is an `Acquire`, `Release`, `Meet`, `Use` or `MoveObjects`.
  Step step(int core, llvm::ArrayRef<Fifo> fifos);

  /// A lane that keeps the core's next instruction, an `Acquire`, waiting.
  std::optional<int> findBlockingLane(int core, llvm::ArrayRef<Fifo> fifos) const;

  /// When no core can move: deepens a FIFO so that a producer can, if that is allowed.
  bool deepen(llvm::MutableArrayRef<Fifo> fifos) const;

  /// Whether every core has ended and every FIFO is empty.
  bool isFinished() const;

  /// For a FIFO that is filled from GM: the units that the core has acquired, but not yet spent by a release.
  int countUnspent(int core) const { return getLane(0, network->cores[core].firstLane).consuming; }

  /// The release that gave up the object in a register of the core, if one did.
  const Instruction *findRelease(int core, Register holder) const;

  /// Appends numbers that are equal only for states that behave alike.
  void appendKey(llvm::SmallVectorImpl<int> &key) const;

  llvm::SmallVector<int, 3> pcs;

private:
  /// A register that stands for an object.
  struct Handle {
    int core;
    Register holder;
    int fifo;
    bool produces;
    /// How many older objects the core holds.
    int position;
    const Instruction *release = nullptr;
  };

  Step meet(const Instruction &barrier);
  const Handle *findHandle(int core, Register holder) const;
  void setHandles(int core, llvm::ArrayRef<Register> holders, llvm::ArrayRef<Handle> values);
  llvm::MutableArrayRef<Lane> getLanes(int core, int fifo);

  const Network *network;
  llvm::SmallVector<Lane, 4> lanes;
  /// Sorted by core and register.
  llvm::SmallVector<Handle, 2> handles;
};

} // namespace sluice::protocol

#endif // SLUICE_PASSES_CHECKPROTOCOL_TOKENS_H
