#include "passes/InsertSync/Access.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::sync;

static bool overlap(ArrayRef<ByteRange> a, ArrayRef<ByteRange> b) {
  while (!a.empty() && !b.empty()) {
    if (a.front().end <= b.front().begin)
      a = a.drop_front();
    else if (b.front().end <= a.front().begin)
      b = b.drop_front();
    else
      return true;
  }
  return false;
}

bool sync::mayEverMeet(const Footprint &a, const Footprint &b) {
  return a.space == b.space && (a.window || overlap(a.hull, b.hull));
}

bool sync::mayMeet(const Footprint &earlier, const Footprint &later, Separation separation) {
  auto [loop, trips, nested] = separation;
  if (!mayEverMeet(earlier, later))
    return false;
  if (earlier.buffer != later.buffer)
    return !nested && overlap(earlier.copies > 1 ? ArrayRef(earlier.hull) : earlier.bytes,
                              later.copies > 1 ? ArrayRef(later.hull) : later.bytes);
  if (earlier.endpoint && (nested || earlier.endpoint != later.endpoint || earlier.object != later.object ||
                           (earlier.object && trips && loop == earlier.freshIn)))
    return false;
  // A signal about a slot in GM covers every window of it.
  if (earlier.window.has_value() != later.window.has_value())
    return true;
  if (earlier.window) {
    auto meetIn = [&](Operation *scope) {
      // The runs of a stage are trips of the loop around it.
      return earlier.window->mayMeetAcrossTrips(*later.window, isa<scf::IfOp>(scope) ? getEnclosingLoop(scope) : scope);
    };
    return trips ? meetIn(loop) && !(nested && meetIn(nested)) : earlier.window->mayMeet(*later.window);
  }

  int shift = earlier.delay - later.delay;
  // Event ids have no buffer, and a loop does not order its own use of them from one run to the next.
  if (nested && earlier.buffer && (loop != earlier.rotatesIn || shift % earlier.copies == 0))
    return false;
  return (shift + (loop == earlier.rotatesIn ? trips : 0)) % earlier.copies == 0 && overlap(earlier.bytes, later.bytes);
}
