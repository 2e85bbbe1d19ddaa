// What an op touches, and when two such accesses conflict.

#ifndef SLUICE_PASSES_INSERTSYNC_ACCESS_H
#define SLUICE_PASSES_INSERTSYNC_ACCESS_H

#include "passes/Analysis/Origins.h"
#include "passes/Analysis/Periodic.h"
#include "passes/Analysis/Window.h"
#include "passes/InsertSync/Order.h"

namespace sluice::sync {

using PipeSet = unsigned;
inline PipeSet bit(Pipe pipe) { return 1U << number(pipe); }

/// A part of a local memory, of a GM tensor, or of the event ids of one pair of pipes.
struct Footprint {
  bool isOfEventIds() const { return !buffer && !window; }

  /// Footprints in different spaces never meet.
  const void *space = nullptr;
  /// The tile's declaration, or the pool.
  mlir::Operation *buffer = nullptr;
  /// The addresses in the buffer's first copy, and in any of its copies.
  llvm::SmallVector<ByteRange, 1> bytes;
  ByteRange hull;

  /// Each trip of `rotatesIn` takes the next copy. This footprint is in that of `delay` trips ago.
  int copies = 1;
  int delay = 0;
  mlir::Operation *rotatesIn = nullptr;

  /// Set if the pool's own signals order this endpoint's accesses against the other's.
  mlir::Operation *endpoint = nullptr;
  /// The object's number, if each object of the endpoint begins and ends in one trip of `freshIn`.
  mlir::Value object;
  mlir::Operation *freshIn = nullptr;

  /// The trips in which a tile that the author picks by hand has this footprint.
  Trips trips;

  std::optional<Window> window;
  std::string name;
};

struct Access {
  /// A wait `Opens` a footprint: later accesses must follow it. A set `Closes` one: it must follow earlier accesses.
  enum class Kind { Data, Opens, Closes };

  const Footprint *footprint;
  Pipe pipe;
  bool writes = true;
  Kind kind = Kind::Data;
  /// Whether the hardware orders it with other such accesses on its pipe.
  bool inOrder = false;
  /// The trips in which it can happen.
  Trips trips;

  /// For an access in a nested loop: the pipes whose work before the loop is complete when the access starts, and those
  /// that know it to be complete when the loop ends.
  PipeSet follows = 0;
  PipeSet precedes = 0;
};

/// How two accesses lie in a loop body.
struct Separation {
  /// Null for the code outside all loops.
  mlir::Operation *loop;
  int trips;
  /// The nested loop that holds both, if any. It orders its own trips, through all its runs, as far as it can see them.
  mlir::Operation *nested;
};

bool mayEverMeet(const Footprint &a, const Footprint &b);
bool mayMeet(const Footprint &earlier, const Footprint &later, Separation separation);

} // namespace sluice::sync

#endif // SLUICE_PASSES_INSERTSYNC_ACCESS_H
