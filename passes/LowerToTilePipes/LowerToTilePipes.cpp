#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/PipeOps.h"
#include "dialects/Source/Names.h"
#include "passes/Analysis/Accesses.h"
#include "passes/LowerToTilePipes/Pass.h"
#include "passes/Utils/IndexBuilder.h"
#include "passes/Utils/PipeRing.h"
#include "passes/Utils/Reservations.h"
#include "target/SlotCredits.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <deque>

namespace sluice {
#define GEN_PASS_DEF_LOWERTOTILEPIPES
#include "passes/LowerToTilePipes/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;

namespace {

constexpr SlotCredits fourSlots = {4}, eightSlots = {8};

class Lowering {
public:
  Lowering(CreateOp fifo, const std::array<Accesses, 2> &byPort)
      : fifo(fifo), producer(byPort[0]), consumer(byPort[1]),
        depth(std::max({static_cast<int>(fifo.getDepth().value_or(fifo.getLeastDepth().value_or(1))),
                        getLargestAcquire(producer), getLargestAcquire(consumer)})),
        slots(depth <= fourSlots.window() ? fourSlots.slots : eightSlots.slots),
        localSlots(std::min<int>(fifo.getConsumerDepth().value_or(getLargestAcquire(consumer)), slots)),
        split(getPipeSplit(fifo.getSplit())) {}

  LogicalResult run(FlagIds &ids) {
    if (producer.empty() && consumer.empty())
      return success();
    if (std::string reason = findObstacle(); !reason.empty())
      return refusePipe(fifo) << "ptoas 0.27 " << reason << "; emit for 0.60";
    std::optional<int> flag = takePipeFlags(fifo, ids);
    if (!flag)
      return failure();
    popped = cast<pto::TileType>(fifo.getObjectType(Port::Consume));
    slotBytes =
        static_cast<int64_t>(llvm::alignTo(std::max(getBytes(fifo.getSlotType()), popped.getBytes()), blockBytes));
    Value ring = addRingArgument(fifo, popped.getElementType(), slots * slotBytes);
    lowerProducer(open(Port::Produce, ring, *flag));
    lowerConsumer(open(Port::Consume, ring, *flag));
    fifo.erase();
    return success();
  }

private:
  std::string findObstacle() {
    Type produced = fifo.getObjectType(Port::Produce), consumed = fifo.getObjectType(Port::Consume);
    if (depth > eightSlots.window())
      return "has at most 8 slots, which serve depth 5, and it needs depth " + std::to_string(depth);
    if (!isa<pto::TileType>(produced) || !isa<pto::TileType>(consumed))
      return "has no pipes of views, which view ends and ragged objects need";
    if (pto::getElementType(produced) != pto::getElementType(consumed))
      return "has no pipe that converts its elements";
    if (fifo.getFrom() == End::Vector && !fifo.getSplit())
      return "would have both vector cores write the same slot";
    if (fifo.getBatch().value_or(1) > 1)
      return "chooses its own batch";
    if (!isStraight(producer) || producer.empty() || consumer.empty())
      return "needs each object to be acquired and released by its producer in one block of code";
    return "";
  }

  pto::InitializePipeOp open(Port port, Value ring, int flag) {
    Operation *section = (port == Port::Produce ? producer : consumer).front();
    while (!pto::getDeclaredCore(section))
      section = section->getParentOp();
    IndexBuilder builder(&section->getRegion(0).front());
    builder.setLoc(unnamed(fifo.getLoc()));
    Value address = port == Port::Produce
                        ? builder.create<arith::ConstantIntOp>(0, 32).getResult()
                        : builder.create<pto::ReserveBufferOp>(builder.getI32Type(), fifo.getSymName(),
                                                               (localSlots - 1) * slotBytes + popped.getBytes(),
                                                               popped.getMemory(), true, nullptr);
    Value start = getOwnRing(builder, ring, slots * slotBytes);
    builder.setLoc(named(builder.getLoc(), fifo.getSymName()));
    return builder.create<pto::InitializePipeOp>(
        builder.getType<pto::SlotPipeType>(), getPipeDirection(fifo.getCore(Port::Produce)), slotBytes, slots,
        builder.getI32IntegerAttr(localSlots), builder.getI32IntegerAttr(flag), nullptr, start, address);
  }

  /// Follows the objects of an end whose every object begins and ends in one block.
  static void lowerStraight(Accesses end, function_ref<Value(IndexBuilder &, Type)> begin,
                            function_ref<void(IndexBuilder &, Value)> finish) {
    std::deque<Value> held;
    for (Operation *op : end) {
      IndexBuilder builder(op);
      for (OpResult object : op->getResults()) {
        if (object.getResultNumber() == held.size())
          held.push_back(IndexBuilder::withName(begin(builder, object.getType()), getName(object)));
        object.replaceAllUsesWith(held[object.getResultNumber()]);
      }
      if (auto release = dyn_cast<ReleaseOp>(op))
        for (unsigned count = release.getCount(); count; --count, held.pop_front())
          finish(builder, held.front());
      op->erase();
    }
  }

  void lowerProducer(Value pipe) const {
    lowerStraight(
        producer,
        [](IndexBuilder &builder, Type type) {
          return builder.create<pto::AllocTileOp>(type, Value(), Value(), Value());
        },
        [&](IndexBuilder &builder, Value tile) { builder.create<pto::TPushOp>(tile, pipe, split); });
  }

  Value pop(IndexBuilder &builder, Value pipe) const {
    Value tile = builder.create<pto::DeclareTileOp>(popped);
    builder.create<pto::TPopOp>(tile, pipe, split);
    return tile;
  }

  void lowerConsumer(pto::InitializePipeOp pipe) const {
    if (isStraight(consumer))
      return lowerStraight(
          consumer, [&](IndexBuilder &builder, Type) { return pop(builder, pipe); },
          [&](IndexBuilder &builder, Value) { builder.create<pto::TFreeOp>(Value(), pipe, split); });

    // Objects outlive the code that pops them, so they are found again by their numbers.
    IndexBuilder builder(pipe);
    Value base = builder.create<arith::ExtSIOp>(builder.getI64Type(), pipe.getLocalAddresses().front());
    Value acquired = builder.counter(getName(pipe) + "_acquired"), released = builder.counter(getName(pipe) + "_done");
    for (Operation *op : consumer) {
      builder = IndexBuilder(op);
      Value oldest = builder.get(released);
      if (auto release = dyn_cast<ReleaseOp>(op)) {
        builder.set(released, builder.add(oldest, release.getCount()));
        builder.create<pto::TFreeOp>(Value(), pipe, split);
      } else {
        Value next = builder.get(acquired), end = builder.add(oldest, op->getNumResults());
        IndexBuilder inside(builder.create<scf::ForOp>(next, end, builder.constant(1)).getBody());
        pop(inside, pipe);
        builder.set(acquired, builder.create<arith::MaxUIOp>(next, end));
      }
      for (OpResult object : op->getResults()) {
        Value offset = builder.multiply(builder.rotate(oldest, object.getResultNumber(), localSlots), slotBytes);
        Value address = builder.create<arith::AddIOp>(builder.create<arith::IndexCastOp>(base.getType(), offset), base);
        object.replaceAllUsesWith(IndexBuilder::withName(
            builder.create<pto::AllocTileOp>(popped, address, Value(), Value()), getName(object)));
      }
      op->erase();
    }
  }

  CreateOp fifo;
  Accesses producer, consumer;
  int depth, slots, localSlots, split;
  pto::TileType popped;
  int64_t slotBytes = 0;
};

struct LowerToTilePipes : sluice::impl::LowerToTilePipesBase<LowerToTilePipes> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    AccessIndex accesses(module);
    FlagIds ids(module);
    for (CreateOp fifo : llvm::make_early_inc_range(module.getOps<CreateOp>()))
      if (fifo.getTransport() == "pipe" && failed(Lowering(fifo, accesses.of(fifo)).run(ids)))
        return signalPassFailure();
    if (failed(placeReservations(module)))
      signalPassFailure();
  }
};

} // namespace
