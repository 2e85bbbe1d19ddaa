#include "passes/SelectEntry/Fifos.h"

#include "dialects/ObjectFifo/Ops.h"
#include "dialects/PTO/Kernel.h"
#include "passes/SelectEntry/Forwarding.h"
#include "passes/SelectEntry/GmEnds.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;

namespace {

/// The values that may differ between the two vector cores.
class CoreDependence {
public:
  CoreDependence(ModuleOp module, SymbolTable &symbols) {
    DenseMap<Operation *, SmallVector<Operation *>> callers;
    module.walk([&](Operation *op) {
      if (isa<pto::GetSubblockIdxOp>(op))
        add(op->getResults());
      if (auto call = dyn_cast<func::CallOp>(op))
        callers[symbols.lookup(call.getCallee())].push_back(op);
    });
    while (!pending.empty())
      for (OpOperand &use : pending.pop_back_val().getUses()) {
        Operation *user = use.getOwner();
        if (auto call = dyn_cast<func::CallOp>(user)) {
          add(symbols.lookup<func::FuncOp>(call.getCallee()).getArgument(use.getOperandNumber()));
        } else if (isa<func::ReturnOp>(user)) {
          for (Operation *caller : callers[user->getParentOp()])
            add(caller->getResult(use.getOperandNumber()));
        } else {
          Operation *owner = user->hasTrait<OpTrait::IsTerminator>() ? user->getParentOp() : user;
          add(owner->getResults());
          for (Region &region : owner->getRegions())
            add(region.getArguments());
        }
      }
  }

  bool isEmpty() const { return values.empty(); }

  /// Whether the views of `drain`, their count, or the branch that it is in, depend on the core.
  bool steers(DrainOp drain) const {
    for (Operation *op = drain->getParentOp(); op; op = op->getParentOp())
      if (isa<scf::IfOp, scf::IndexSwitchOp>(op) && values.contains(op->getOperand(0)))
        return true;
    return values.contains(GmEnd(drain).getView()) || values.contains(drain.getCount());
  }

private:
  void add(ValueRange more) {
    for (Value value : more)
      if (values.insert(value).second)
        pending.push_back(value);
  }

  DenseSet<Value> values;
  SmallVector<Value> pending;
};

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

  void shareOutDrains() {
    auto fifos = llvm::filter_to_vector(module.getOps<CreateOp>(), [](CreateOp fifo) { return fifo.hasGmEnd(); });
    if (fifos.empty())
      return;
    // A split asks for two vector cores even in a kernel without a cube core.
    CoreDependence dependence(module, symbols);
    bool splits = llvm::any_of(fifos, [](CreateOp fifo) { return fifo.getSplit().has_value(); });
    if (splits && dependence.isEmpty())
      OpBuilder::atBlockBegin(&entry.front()).create<pto::GetSubblockIdxOp>(entry.getLoc());
    auto isForCube = [](Operation *op) {
      return pto::getDeclaredCore(op) == Core::Cube ? WalkResult::interrupt() : WalkResult::advance();
    };
    if (!splits && dependence.isEmpty() && !module.walk(isForCube).wasInterrupted())
      return;
    for (CreateOp fifo : fifos)
      if (fifo.getFrom() == End::Vector && !fifo.getSplit())
        for (Operation *drain : uses[fifo.getSymNameAttr()].gmEnds)
          cast<DrainOp>(drain).setFirstCoreOnly(!dependence.steers(cast<DrainOp>(drain)));
  }

  func::FuncOp entry;
  ModuleOp module;
  SymbolTable symbols;
  llvm::MapVector<StringAttr, Uses> uses;
  SmallVector<Operation *> calls;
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
