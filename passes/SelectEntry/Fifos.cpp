#include "passes/SelectEntry/Fifos.h"

#include "dialects/ObjectFifo/Ops.h"
#include "dialects/PTO/Kernel.h"
#include "passes/SelectEntry/CoreDependence.h"
#include "passes/SelectEntry/Forwarding.h"
#include "passes/SelectEntry/GmEnds.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;

namespace {

struct Uses {
  /// By port: acquires and releases, and the link that serves it.
  std::array<SmallVector<Operation *>, 2> accesses;
  std::array<LinkOp, 2> links;
  SmallVector<Operation *> gmEnds;
};

class Settler {
public:
  explicit Settler(func::FuncOp entry) : entry(entry), module(entry->getParentOfType<ModuleOp>()), symbols(module) {}

  LogicalResult run() {
    SmallVector<LinkOp> links;
    module.walk([&](Operation *op) {
      if (isa<AcquireOp, ReleaseOp>(op))
        of(op->getAttrOfType<FlatSymbolRefAttr>("fifo"))
            .accesses[op->getAttrOfType<PortAttr>("port").getValue() == Port::Consume]
            .push_back(op);
      else if (GmEnd::is(op))
        of(GmEnd(op).getFifo()).gmEnds.push_back(op);
      else if (auto link = dyn_cast<LinkOp>(op))
        links.push_back(link);
      else if (isa<func::CallOp>(op))
        calls.push_back(op);
      asksForSubblock |= isa<pto::GetSubblockIdxOp>(op);
      hasTwoVectorCores |=
          isa<pto::GetSubblockIdxOp, pto::GetSubblockNumOp>(op) || pto::getDeclaredCore(op) == Core::Cube;
    });
    if (failed(keepLinks(links)))
      return failure();
    for (CreateOp fifo : llvm::make_early_inc_range(module.getOps<CreateOp>()))
      if (!uses.contains(fifo.getSymNameAttr()))
        symbols.erase(fifo);
      else if (fifo.hasGmEnd())
        placeGmEnds(fifo);
    shareOutDrains();
    return success();
  }

private:
  Uses &of(FlatSymbolRefAttr fifo) { return uses[fifo.getAttr()]; }

  LogicalResult claim(LinkOp link, FlatSymbolRefAttr fifo, Port port) {
    Uses &known = of(fifo);
    size_t index = port == Port::Consume;
    Operation *rival = known.accesses[index].empty() ? known.links[index] : known.accesses[index].front();
    known.links[index] = link;
    return rival ? reportRival(rival, link, fifo.getValue(), port) : success();
  }

  /// Keeps the links that feed a FIFO in use.
  LogicalResult keepLinks(ArrayRef<LinkOp> links) {
    DenseMap<StringAttr, SmallVector<LinkOp, 1>> byTarget;
    for (LinkOp link : links)
      byTarget[link.getTargetAttr().getAttr()].push_back(link);
    DenseSet<Operation *> kept;
    for (size_t next = 0; next < uses.size(); ++next)
      for (LinkOp link : byTarget.lookup((uses.begin() + next)->first)) {
        if (failed(claim(link, link.getTargetAttr(), Port::Produce)) ||
            failed(claim(link, link.getSourceAttr(), Port::Consume)))
          return failure();
        kept.insert(link);
      }
    for (LinkOp link : links)
      kept.contains(link) ? link->moveBefore(entry) : link.erase();
    return success();
  }

  /// A fill or a drain may be written after the loop that it serves.
  void placeGmEnds(CreateOp fifo) {
    const Uses *last = &uses[fifo.getSymNameAttr()];
    ArrayRef<Operation *> ends = last->gmEnds;
    while (LinkOp link = last->links[1])
      last = &of(link.getTargetAttr());
    ArrayRef<Operation *> accesses = last->accesses[fifo.getFrom() == End::Gm];
    if (ends.empty())
      return;
    Block *block = ends.front()->getBlock();
    if (!llvm::all_of(ends, [&](Operation *end) { return end->getBlock() == block; }))
      return;
    Operation *first = nullptr;
    bool isCalled = llvm::none_of(accesses, [&](Operation *op) { return block->findAncestorOpInBlock(*op); });
    for (Operation *access : isCalled ? ArrayRef(calls) : accesses)
      if (Operation *around = block->findAncestorOpInBlock(*access);
          around && (!first || around->isBeforeInBlock(first)))
        first = around;
    if (!first || ends.front()->isBeforeInBlock(first))
      return;
    for (Operation *end : ends)
      if (!moveUp(end, first))
        return;
  }

  /// Where both vector cores would write the views of a drain, only the first does.
  void shareOutDrains() {
    auto fifos = llvm::filter_to_vector(module.getOps<CreateOp>(), [](CreateOp fifo) { return fifo.hasGmEnd(); });
    // A split asks for two vector cores even in a kernel without a cube core.
    bool splits = llvm::any_of(fifos, [](CreateOp fifo) { return fifo.getSplit().has_value(); });
    if (splits && !asksForSubblock)
      OpBuilder::atBlockBegin(&entry.front()).create<pto::GetSubblockIdxOp>(entry.getLoc());
    llvm::erase_if(fifos, [](CreateOp fifo) { return fifo.getFrom() != End::Vector || fifo.getSplit(); });
    if (fifos.empty() || !(splits || hasTwoVectorCores))
      return;
    CoreDependence dependence(module);
    for (CreateOp fifo : fifos)
      for (Operation *drain : uses[fifo.getSymNameAttr()].gmEnds)
        cast<DrainOp>(drain).setFirstCoreOnly(!dependence.steers(GmEnd(drain)));
  }

  func::FuncOp entry;
  ModuleOp module;
  SymbolTable symbols;
  llvm::MapVector<StringAttr, Uses> uses;
  SmallVector<Operation *> calls;
  bool asksForSubblock = false, hasTwoVectorCores = false;
};

} // namespace

LogicalResult sluice::settleFifos(func::FuncOp entry) {
  auto module = entry->getParentOfType<ModuleOp>();
  if (module.getOps<CreateOp>().empty())
    return success();
  if (failed(resolveForwarding(module)))
    return failure();
  hoistGmEnds(module);
  return Settler(entry).run();
}
