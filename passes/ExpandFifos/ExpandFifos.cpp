#include "dialects/PTO/Kernel.h"
#include "passes/ExpandFifos/Expansions.h"
#include "passes/ExpandFifos/Pass.h"
#include "passes/Utils/Simplify.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace sluice {
#define GEN_PASS_DEF_EXPANDFIFOS
#include "passes/ExpandFifos/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;
using namespace sluice::expand;
using namespace sluice::objectfifo;

namespace {

/// A producer on the vector core sends the initial objects before anything else.
LogicalResult sendInitialObjects(CreateOp fifo, func::FuncOp entry) {
  Operation *section = pto::getSections(entry).back();
  if (pto::getDeclaredCore(section) != Core::Vector)
    return fifo.emitOpError("needs a vector core to fill its initial objects, but the kernel has no code for one");
  CopyBuilder builder(&section->getRegion(0).front());
  builder.setLoc(fifo.getLoc());
  for (int object = 0; object < fifo.countInitial(); ++object) {
    Value tile = IndexBuilder::withName(builder.acquire(fifo, Port::Produce), fifo.getSymName() + "_initial");
    builder.splat(tile, fifo.getInitialValue(object));
    builder.release(fifo, Port::Produce);
  }
  fifo.removeInitialAttr();
  return success();
}

bool isPlain(CreateOp fifo, const AccessIndex &accesses) {
  return !fifo.hasGmEnd() && !fifo.getRepeat() && !fifo.getInitial() &&
         llvm::none_of(std::array{Port::Produce, Port::Consume}, [&](Port port) {
           return isRagged(fifo.getObjectType(port)) || statesValid(accesses.at(fifo, port));
         });
}

struct ExpandFifos : sluice::impl::ExpandFifosBase<ExpandFifos> {
  /// Expands FIFOs that feed no link any more, so that all their accesses exist.
  LogicalResult expandRound(ArrayRef<CreateOp> fifos, const DenseMap<StringRef, LinkOp> &byTarget,
                            SymbolTable &symbols) {
    ModuleOp module = getOperation();
    AccessIndex repeated(module);
    for (CreateOp fifo : fifos) {
      // A drain repeats by itself.
      if (fifo.getTo() == End::Gm)
        continue;
      if (fifo.getRepeats() > 1)
        expandRepeats(fifo, repeated.at(fifo, Port::Consume), fifo.getRepeats());
      fifo.removeRepeatAttr();
    }
    AccessIndex accesses(module);
    HeldCounts heldCounts(module);
    Supplies supplies;
    if (failed(supplies.find(module)))
      return failure();
    for (CreateOp fifo : fifos)
      if (failed(expandEnds(fifo, byTarget.lookup(fifo.getSymName()), accesses.of(fifo),
                            {symbols, heldCounts, supplies, readAhead})))
        return failure();
    return success();
  }

  LogicalResult run(ModuleOp module, func::FuncOp entry) {
    SymbolTable symbols(module);
    if (failed(checkSharedObjects(module, symbols)))
      return failure();
    readAhead = chooseReadAhead(module, symbols);
    DenseMap<StringRef, LinkOp> byTarget;
    DenseSet<StringRef> sources;
    for (LinkOp link : module.getOps<LinkOp>()) {
      byTarget[link.getTarget()] = link;
      sources.insert(link.getSource());
    }
    AccessIndex accesses(module);
    SmallVector<CreateOp> round;
    for (CreateOp fifo : module.getOps<CreateOp>()) {
      if (fifo.countInitial() && fifo.getFrom() == End::Vector && failed(sendInitialObjects(fifo, entry)))
        return failure();
      if (!sources.contains(fifo.getSymName()) && (byTarget.contains(fifo.getSymName()) || !isPlain(fifo, accesses)))
        round.push_back(fifo);
    }
    bool changes = !round.empty();
    while (!round.empty()) {
      SmallVector<CreateOp> next;
      for (CreateOp fifo : round)
        if (LinkOp link = byTarget.lookup(fifo.getSymName()))
          next.push_back(symbols.lookup<CreateOp>(link.getSource()));
      if (failed(expandRound(round, byTarget, symbols)))
        return failure();
      round = std::move(next);
    }
    protectViews(module, symbols);
    if (changes)
      simplify(entry);
    return success();
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    func::FuncOp entry = pto::getEntry(module);
    if (!entry || module.getOps<CreateOp>().empty())
      return markAllAnalysesPreserved();
    if (failed(run(module, entry)))
      signalPassFailure();
  }

  DenseSet<Operation *> readAhead;
};

} // namespace
