#include "dialects/ObjectFifo/Ops.h"
#include "dialects/Source/Names.h"
#include "passes/Analysis/Accesses.h"
#include "passes/SplitFifos/Pass.h"

namespace sluice {
#define GEN_PASS_DEF_SPLITFIFOS
#include "passes/SplitFifos/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;

namespace {

/// GM is plentiful, and a few slots let each core ride out the other's slow trips.
constexpr uint32_t defaultGlobalDepth = 4;

void split(CreateOp fifo, const std::array<Accesses, 2> &byPort, SymbolTable &symbols) {
  OpBuilder builder(fifo);
  std::string name = fifo.getSymName().str();
  Location loc = named(fifo.getLoc(), name);
  auto addPool = [&](const Twine &poolName, std::optional<uint32_t> stated, uint32_t least, Type type) {
    auto pool = builder.create<PoolOp>(loc, poolName.str(), stated.value_or(least), stated.has_value(), type, nullptr);
    return FlatSymbolRefAttr::get(symbols.insert(pool));
  };

  uint32_t least = std::max<uint32_t>(fifo.getLeastDepth().value_or(1),
                                      std::max(getLargestAcquire(byPort[0]), getLargestAcquire(byPort[1])));
  symbols.remove(fifo);
  FlatSymbolRefAttr shared =
      fifo.crossesCores() ? addPool(name, fifo.getDepth(), std::max(least, defaultGlobalDepth), fifo.getSlotType())
                          : addPool(name, fifo.getDepth(), least, fifo.getProducerType());
  if (Operation *pool = symbols.lookup(shared.getAttr()); fifo.crossesCores()) {
    pool->setAttr(fifo.getLeastDepthAttrName(), builder.getI32IntegerAttr(least));
    for (StringAttr option : {fifo.getTransportAttrName(), fifo.getBatchAttrName()})
      if (Attribute value = fifo->getAttr(option))
        pool->setAttr(option, value);
  }
  for (Port port : {Port::Produce, Port::Consume}) {
    Accesses accesses = byPort[static_cast<int>(port)];
    bool produces = port == Port::Produce;
    End end = fifo.getEnd(port);
    FlatSymbolRefAttr via;
    Type type = fifo.getObjectType(port);
    if (isa<pto::TileType>(type) && (fifo.crossesCores() || type != fifo.getProducerType()))
      via = addPool(name + (produces ? "_out" : "_in"), fifo.getLocalDepth(port), getLargestAcquire(accesses), type);
    auto endpoint = builder.create<EndpointOp>(loc, name + (produces ? "_producer" : "_consumer"), end,
                                               produces ? Role::Fills : Role::Drains, shared.getValue(), via,
                                               end == End::Vector ? fifo.getSplitAttr() : nullptr);
    if (!via && fifo.crossesCores() && getLargestAcquire(accesses) > 1)
      endpoint->setAttr(severalViewsAttrName, builder.getUnitAttr());
    auto reference = FlatSymbolRefAttr::get(symbols.insert(endpoint));
    for (Operation *access : accesses)
      access->setAttr("fifo", reference);
  }
  fifo.erase();
}

struct SplitFifos : sluice::impl::SplitFifosBase<SplitFifos> {
  void runOnOperation() override {
    if (getOperation().getOps<CreateOp>().empty())
      return markAllAnalysesPreserved();
    AccessIndex accesses(getOperation());
    SymbolTable symbols(getOperation());
    for (CreateOp fifo : llvm::make_early_inc_range(getOperation().getOps<CreateOp>()))
      if (std::array<Accesses, 2> byPort = accesses.of(fifo); byPort[0].empty() && byPort[1].empty())
        symbols.erase(fifo);
      else
        split(fifo, byPort, symbols);
  }
};

} // namespace
