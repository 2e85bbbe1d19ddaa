#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/PipeOps.h"
#include "dialects/Source/Names.h"
#include "passes/Analysis/Accesses.h"
#include "passes/Analysis/Channels.h"
#include "passes/Analysis/Origins.h"
#include "passes/LowerToPipes/Pass.h"
#include "passes/Utils/PipeRing.h"
#include "target/SlotCredits.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <ranges>

namespace sluice {
#define GEN_PASS_DEF_LOWERTOPIPES
#include "passes/LowerToPipes/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;

namespace {

/// The fewest slots that are safe and let the producer be `depth` ahead. Two slots would refill only when both are
/// empty.
constexpr int countPipeSlots(int depth) { return depth <= 3 ? 3 : 2 * (depth - 1); }
static_assert(std::ranges::all_of(std::views::iota(1, maxPipeDepth + 1), [](int depth) {
  SlotCredits credits = {countPipeSlots(depth)};
  return credits.areExact() && credits.window() >= depth;
}));

bool mayHoldSeveral(const Channels &channels, const Channel::End &end) {
  if (end.endpoint->hasAttr(severalViewsAttrName))
    return true;
  // The author holds one at a time, but pipelining may have put the wait and the post into different stages.
  DenseSet<Operation *> pipelined;
  end.section->walk([&](scf::IfOp stage) {
    if (stage->hasAttr(lagAttrName))
      pipelined.insert(getEnclosingLoop(stage));
  });
  SmallVector<Trace::Mark> marks;
  for (Operation *op : llvm::concat<Operation *const>(end.waits, end.posts))
    for (Operation *loop = getEnclosingLoop(op); loop; loop = getEnclosingLoop(loop))
      if (pipelined.contains(loop)) {
        marks.push_back({op, isa<WaitOp>(op) ? 1 : -1});
        break;
      }
  return channels.trace(marks).getPeakSum().value_or(2) > 1;
}

LogicalResult check(const Channels &channels, const Channel &channel) {
  if (channel.getLeastDepth() > maxPipeDepth)
    return refusePipe(channel.pool) << "it needs depth " << channel.getLeastDepth()
                                    << ", and with TPipe's batched credits a "
                                    << "flag counts enough slots only for depth " << maxPipeDepth;
  if (channel.getBatch() > 1)
    return refusePipe(channel.pool) << "TPipe chooses its own batch";
  for (const Channel::End &end : channel.ends)
    if (mayHoldSeveral(channels, end))
      return refusePipe(channel.pool)
             << "the " << spelling(EndpointOp(end.endpoint).getCore())
             << " core may hold several of its views at once, and TPipe keeps track only of the latest";
  return success();
}

class Lowering {
public:
  Lowering(const Channel &channel, int firstFlag)
      : channel(channel), whole(cast<pto::PartitionViewType>(PoolOp(channel.pool).getType())), firstFlag(firstFlag),
        slots(countPipeSlots(std::min(channel.getDepth(), maxPipeDepth))) {
    for (const Channel::End &end : channel.ends)
      if (std::optional<Split> axis = EndpointOp(end.endpoint).getSplit())
        split = getPipeSplit(axis);
  }

  void run(const DenseMap<StringRef, SmallVector<SlotOp>> &slotsByEndpoint) {
    Value pointer = addRingArgument(channel.pool, whole.getElementType(), slots * getBytes(whole));
    for (Role role : {Role::Fills, Role::Drains}) {
      EndpointOp endpoint = channel.end(role).endpoint;
      lower(channel.end(role), pointer, slotsByEndpoint.lookup(endpoint.getSymName()));
    }
    for (const Channel::End &end : channel.ends)
      end.endpoint->erase();
    channel.pool->erase();
  }

private:
  void lower(const Channel::End &end, Value pointer, ArrayRef<SlotOp> uses) const {
    EndpointOp endpoint = end.endpoint;
    bool fills = endpoint.getRole() == Role::Fills;
    std::array shape = {whole.getRows(), whole.getCols()};
    if (endpoint.getSplit())
      shape[split - 1] /= vectorCoresPerBlock;
    auto type = pto::TensorViewType::get(whole.getContext(), shape, whole.getElementType());

    IndexBuilder builder(&end.section->getRegion(0).front());
    builder.setLoc(unnamed(channel.pool->getLoc()));
    auto constants = [&](ArrayRef<int64_t> numbers) {
      return llvm::map_to_vector(numbers, [&](int64_t number) { return builder.constant(number); });
    };
    Value start = getOwnRing(builder, pointer, slots * getBytes(whole));
    SmallVector<Value> extents = constants(shape), strides = constants({whole.getCols(), 1});
    Value first = builder.create<pto::MakeTensorViewOp>(type, start, extents, strides, nullptr);
    Value pipe = builder.create<pto::InitializePipeOp>(
        builder.getType<pto::SlotPipeType>(), getPipeDirection(channel.getProducer()), getBytes(whole), slots, nullptr,
        builder.getI32IntegerAttr(firstFlag), nullptr, IndexBuilder::withName(first, channel.getName() + "_slots"),
        ValueRange());
    auto entry = builder.create<pto::DeclareGlobalOp>(type);
    if (shape[1] != whole.getCols())
      entry->setAttr(entry.stridesAttrName, builder.getDenseI64ArrayAttr({whole.getCols(), 1}));
    IndexBuilder::withName(pipe, channel.getName());
    IndexBuilder::withName(entry, channel.getName() + "_entry");

    for (Operation *op : llvm::concat<Operation *const>(end.waits, end.posts)) {
      builder = IndexBuilder(op);
      bool posts = isa<PostOp>(op);
      StringRef name = fills ? (posts ? pto::TPushOp::getOperationName() : pto::TAllocOp::getOperationName())
                             : (posts ? pto::TFreeOp::getOperationName() : pto::TPopOp::getOperationName());
      describeSignal(builder.OpBuilder::create(builder.getLoc(), builder.getStringAttr(name), {entry, pipe}, {},
                                               builder.getNamedAttr("split", builder.getI32IntegerAttr(split))),
                     channel.getName(), posts == fills);
      op->erase();
    }
    // A slot is pure, so only its users are sure to stand between the wait and the post.
    for (SlotOp slot : uses) {
      for (OpOperand &use : llvm::make_early_inc_range(slot->getUses())) {
        builder = IndexBuilder(use.getOwner());
        SmallVector<Value> origin = constants({0, 0});
        SmallVector<Value> sizes = constants(cast<pto::PartitionViewType>(slot.getType()).getShape());
        use.set(IndexBuilder::withName(builder.create<pto::PartitionViewOp>(slot.getType(), entry, origin, sizes),
                                       channel.getName() + "_slot"));
      }
      slot.erase();
    }
  }

  const Channel &channel;
  pto::PartitionViewType whole;
  int firstFlag;
  int slots;
  int split = 0;
};

struct LowerToPipes : sluice::impl::LowerToPipesBase<LowerToPipes> {
  static LogicalResult run(ModuleOp module) {
    Channels channels(module);
    if (failed(channels.checkEnds()))
      return failure();
    FlagIds ids(module);
    DenseMap<StringRef, SmallVector<SlotOp>> slots;
    module.walk([&](SlotOp slot) { slots[slot.getEndpoint()].push_back(slot); });
    for (const Channel &channel : channels.all) {
      if (!usesPipe(channel.pool))
        continue;
      if (failed(check(channels, channel)))
        return failure();
      std::optional<int> flag = takePipeFlags(channel.pool, ids);
      if (!flag)
        return failure();
      Lowering(channel, *flag).run(slots);
    }
    return success();
  }

  void runOnOperation() override {
    if (llvm::none_of(getOperation().getOps<PoolOp>(), usesPipe))
      return markAllAnalysesPreserved();
    if (failed(run(getOperation())))
      signalPassFailure();
  }
};

} // namespace
