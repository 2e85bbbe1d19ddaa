// Objects that are not private to the end that holds them.

#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/PipeOps.h"
#include "dialects/PTO/TileRules.h"
#include "passes/Analysis/Origins.h"
#include "passes/ExpandFifos/Expansions.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::expand;
using namespace sluice::objectfifo;

namespace {

struct ObjectUse {
  pto::TileOp op;
  Touch touch;
  CreateOp fifo;
  Port port;
  /// Whether the operand is an object of this end on every path.
  bool isCertain;

  bool isView() const { return isa<pto::PartitionViewType>(touch.value.getType()); }
  /// Whether both vector cores have the same bytes.
  bool isBroadcast() { return isView() && fifo.getEnd(port) == End::Vector && !fifo.getSplit(); }
};

/// The uses of the objects of FIFOs that repeat or have a view end.
SmallVector<ObjectUse> findUses(ModuleOp module, SymbolTable &symbols) {
  SmallVector<ObjectUse> uses;
  auto matters = [](CreateOp fifo) {
    return fifo.getRepeats() > 1 || isa<pto::PartitionViewType>(fifo.getObjectType(Port::Produce)) ||
           isa<pto::PartitionViewType>(fifo.getObjectType(Port::Consume));
  };
  if (llvm::none_of(module.getOps<CreateOp>(), matters))
    return uses;
  Bounds bounds;
  module.walk([&](pto::TileOp op) {
    for (Touch touch : getTouches(op)) {
      auto origins = findOrigins(touch.value, bounds);
      for (const Origin &origin : origins) {
        auto acquire = origin.root.getDefiningOp<AcquireOp>();
        auto fifo = acquire ? symbols.lookup<CreateOp>(acquire.getFifo()) : nullptr;
        if (!fifo || !matters(fifo))
          continue;
        bool isCertain = llvm::all_of(origins, [&](const Origin &other) {
          auto source = other.root.getDefiningOp<AcquireOp>();
          return source && source.getFifo() == acquire.getFifo();
        });
        uses.push_back({op, touch, fifo, acquire.getPort(), isCertain});
        if (isCertain)
          break;
      }
    }
  });
  return uses;
}

/// A fill reads its views, and a drain writes them, long after it has run. A slot may have been given up by then.
LogicalResult checkGmViews(ModuleOp module) {
  if (llvm::none_of(module.getOps<CreateOp>(), [](CreateOp fifo) { return fifo.hasGmEnd(); }))
    return success();
  Bounds bounds;
  WalkResult result = module.walk([&](YieldOp yield) -> WalkResult {
    for (const Origin &origin : findOrigins(yield.getView(), bounds))
      if (isa_and_present<AcquireOp, pto::DeclareGlobalOp>(origin.root.getDefiningOp()))
        return yield->getParentOp()->emitOpError("takes views of the kernel's arguments, not of a slot; load or store "
                                                 "the slot's pieces yourself, or read them through an objectfifo.link");
    return success();
  });
  return failure(result.wasInterrupted());
}

} // namespace

LogicalResult expand::checkSharedObjects(ModuleOp module, SymbolTable &symbols) {
  if (failed(checkGmViews(module)))
    return failure();
  for (ObjectUse use : findUses(module, symbols)) {
    auto error = [&] { return use.op.emitOpError(); };
    StringRef name = use.fifo.getSymName();
    bool consumes = use.port == Port::Consume;
    if (consumes && use.touch.writes && (use.fifo.getRepeats() > 1 || use.isBroadcast()))
      return error() << "writes an object of @" << name << ", which is read-only because "
                     << (use.fifo.getRepeats() > 1 ? "it repeats" : "both vector cores read it");
    if (!consumes && use.isBroadcast() && (!use.touch.writes || !use.isCertain))
      return error() << "can only store to a view of @" << name << " that it gets straight from the acquire, since "
                     << "only vector core 0 fills it; 'split rows' gives each core a part";
    auto view = dyn_cast<pto::PartitionViewType>(use.touch.value.getType());
    if (view && isLoad(use.op) &&
        failed(pto::verifyLoad(error, view, pto::Layout::ND, cast<pto::TileType>(use.op.getDst().getType()))))
      return failure();
    if (view && use.op.getFamily() == pto::Family::Store && use.op.getInputs().size() == 1 &&
        failed(pto::verifyStore(error, cast<pto::TileType>(use.op.getInputs()[0].getType()), view, pto::Layout::ND)))
      return failure();
  }
  return success();
}

void expand::protectViews(ModuleOp module, SymbolTable &symbols) {
  DenseSet<Operation *> guarded;
  for (ObjectUse use : findUses(module, symbols))
    if (use.port == Port::Produce && use.isBroadcast() && guarded.insert(use.op).second) {
      IndexBuilder builder(use.op);
      builder.enterFirstCore();
      use.op->moveBefore(builder.getInsertionBlock(), builder.getInsertionPoint());
    }
}
