#include "passes/Utils/Reservations.h"

#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/PipeOps.h"
#include "passes/Analysis/Bounds.h"

using namespace mlir;
using namespace sluice;

LogicalResult sluice::placeReservations(ModuleOp module) {
  SmallVector<pto::ReserveBufferOp> automatic;
  module.walk([&](pto::ReserveBufferOp buffer) {
    if (buffer.getAutomatic())
      automatic.push_back(buffer);
  });
  if (automatic.empty())
    return success();

  // What is computed from a reservation's address needs no other bytes.
  llvm::SetVector<Operation *> liesInReservation(automatic.begin(), automatic.end());
  for (size_t next = 0; next < liesInReservation.size(); ++next)
    if (Operation *op = liesInReservation[next];
        llvm::all_of(op->getResultTypes(), llvm::IsaPred<IntegerType, IndexType>))
      liesInReservation.insert(op->user_begin(), op->user_end());

  Bounds bounds;
  std::array<SmallVector<Interval>, numMemories> taken;
  auto take = [&](Memory memory, Interval address, int64_t bytes) {
    taken[static_cast<int>(memory)].push_back(address + Interval{0, bytes - 1});
  };
  module.walk([&](Operation *op) {
    if (auto tile = dyn_cast<pto::AllocTileOp>(op); tile && tile.getAddr() && !liesInReservation.contains(tile))
      take(tile.getType().getMemory(), bounds.of(tile.getAddr()), tile.getType().getBytes());
    else if (auto buffer = dyn_cast<pto::ReserveBufferOp>(op); buffer && buffer.getBase())
      take(buffer.getLocation(), {*buffer.getBase(), *buffer.getBase()}, buffer.getSize());
  });

  for (pto::ReserveBufferOp buffer : automatic) {
    const MemorySpec &memory = pto::getTarget(module).memory(buffer.getLocation());
    SmallVector<Interval> &ranges = taken[static_cast<int>(buffer.getLocation())];
    int64_t bytes = buffer.getSize();
    auto below = [&](int64_t end) { return end < bytes ? -1 : (end - bytes) / memory.placement * memory.placement; };
    int64_t base = below(memory.usableBytes);
    std::ranges::sort(ranges, std::greater(), &Interval::most);
    for (Interval range : ranges)
      if (base >= 0 && range.overlaps({base, base + bytes - 1}))
        base = below(range.least);
    if (base < 0)
      return buffer.emitError() << "out of " << shortName(buffer.getLocation()) << ": no " << bytes
                                << " bytes in a row are free for \"" << buffer.getBufferName() << "\" among the "
                                << memory.usableBytes << ", beside the other reservations and the tiles with addresses";
    buffer.setAutomatic(false);
    buffer.setBase(base);
    take(buffer.getLocation(), {base, base}, bytes);
  }
  return success();
}
