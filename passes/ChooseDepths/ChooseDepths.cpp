#include "dialects/ObjectFifo/Ops.h"
#include "passes/Analysis/MemoryPlan.h"
#include "passes/Analysis/Profile.h"
#include "passes/ChooseDepths/Pass.h"

#include <cmath>

namespace sluice {
#define GEN_PASS_DEF_CHOOSEDEPTHS
#include "passes/ChooseDepths/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;

namespace {

/// The most slots that a ring between the cores gets for the sake of speed.
constexpr double maxChosenDepth = 8;

/// One more copy of a buffer.
struct Offer {
  Buffer *buffer;
  double gainPerByte;
};

/// A buffer holds up its loop once each copy is in use for as long as the busiest pipe works. Other waits lengthen its
/// use, so the risk starts well before that, and is taken to grow with the square.
SmallVector<Offer> listOffers(const MemoryPlanner &planner, const Profile &profile) {
  SmallVector<Offer> offers;
  for (Buffer *buffer : planner.getMovable()) {
    if (!buffer->loop || buffer->fixed)
      continue;
    double occupancy = profile.getOccupancy(*buffer), busiest = profile.getBusiest(buffer->loop);
    auto stall = [&](int copies) { return std::pow(occupancy / copies, 2) / busiest; };
    // A direct slot is also in use while its signals are on their way, which can take many trips.
    int users = buffer->isDirect() ? static_cast<int>(std::min(std::ceil(occupancy / busiest) + 1, maxChosenDepth))
                                   : buffer->countPipes();
    for (int copies = buffer->isDirect() ? buffer->copies : 1; copies < users; ++copies)
      offers.push_back({buffer, (stall(copies) - stall(copies + 1)) / static_cast<double>(buffer->type.getBytes())});
  }
  std::ranges::stable_sort(offers, std::greater(), &Offer::gainPerByte);
  return offers;
}

void spend(const MemoryPlanner &planner, const Profile &profile, const Target &target) {
  SmallVector<Offer> offers = listOffers(planner, profile);
  if (offers.empty())
    return;
  std::map<int64_t, int64_t> pressure = planner.getPressure(&Buffer::busy);
  SmallVector<Buffer *> granted;
  for (Offer offer : offers) {
    Interval busy = offer.buffer->busy;
    auto points = llvm::make_second_range(llvm::make_range(pressure.find(busy.least), pressure.find(busy.most + 1)));
    int64_t bytes = offer.buffer->getStride(target);
    if (llvm::any_of(points, [&](int64_t used) { return used + bytes > planner.getCapacity(); }))
      continue;
    for (int64_t &used : points)
      used += bytes;
    ++offer.buffer->copies;
    granted.push_back(offer.buffer);
  }
  // The bytes may be there and still not be in one piece.
  while (!granted.empty() && !planner.place(&Buffer::busy) && !planner.place(&Buffer::live))
    for (size_t count = llvm::divideCeil(granted.size(), 8); count; --count)
      --granted.pop_back_val()->copies;

  for (Buffer *buffer : granted) {
    if (auto pool = dyn_cast<objectfifo::PoolOp>(buffer->op))
      pool.setDepth(buffer->copies);
    else
      objectfifo::setCopies(cast<pto::AllocTileOp>(buffer->op), buffer->copies);
  }
}

/// A slot in GM is taken from the start of the producer's work on an object until the consumer's signal is back. That
/// spans the most objects when the inner loops are short.
void deepenGlobalPools(ModuleOp module, ArrayRef<Operation *> sections) {
  if (module.getOps<objectfifo::PoolOp>().empty())
    return;
  double busiest = 1, total = 0;
  for (Operation *section : sections) {
    PipeCycles cycles(section, /*unknownTrips=*/1);
    busiest = std::max(busiest, cycles.busiest());
    total += cycles.total();
  }
  SymbolTable symbols(module);
  DenseMap<objectfifo::PoolOp, double> objects;
  sections.front()->walk([&](objectfifo::PostOp post) {
    objects[objectfifo::getPool(post.getEndpointAttr(), symbols)] +=
        estimateRuns(post, sections.front(), /*unknownTrips=*/1);
  });
  for (auto [pool, count] : objects)
    if (pool.isGlobal() && !pool.getFixed()) {
      double depth = std::min(std::ceil((total + 2 * assumedSignalCycles * count) / busiest), maxChosenDepth);
      pool.setDepth(std::max(pool.getDepth(), static_cast<uint32_t>(depth)));
    }
}

struct ChooseDepths : sluice::impl::ChooseDepthsBase<ChooseDepths> {
  void runOnOperation() override {
    const Target &target = pto::getTarget(getOperation());
    SmallVector<Operation *, 2> sections = pto::getSections(pto::getEntry(getOperation()));
    if (sections.size() == 2)
      deepenGlobalPools(getOperation(), sections);
    for (Operation *section : sections) {
      FailureOr<Buffers> buffers = Buffers::collect(section);
      if (failed(buffers))
        return signalPassFailure();
      Profile profile(section, *buffers);
      for (Memory memory : localMemories)
        spend(MemoryPlanner(buffers->all, memory, target), profile, target);
    }
  }
};

} // namespace
