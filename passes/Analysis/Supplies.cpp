#include "passes/Analysis/Supplies.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;

DenseMap<Attribute, CreateOp> sluice::findGmRoots(ModuleOp module) {
  DenseMap<Attribute, Attribute> targets;
  module.walk([&](LinkOp link) { targets[link.getSourceAttr()] = link.getTargetAttr(); });
  DenseMap<Attribute, CreateOp> roots;
  for (CreateOp fifo : module.getOps<CreateOp>())
    for (Attribute name = FlatSymbolRefAttr::get(fifo);
         fifo.hasGmEnd() && name && roots.try_emplace(name, fifo).second;)
      name = targets.lookup(name);
  return roots;
}

LogicalResult Supplies::find(ModuleOp module) {
  roots = findGmRoots(module);
  return roots.empty() ? success() : visit(*module.getBody());
}

LogicalResult Supplies::visitAccess(Operation *access) {
  CreateOp fifo = roots.lookup(access->getAttr("fifo"));
  bool isFilled = fifo && fifo.getFrom() == End::Gm, acquires = isa<AcquireOp>(access);
  if (!fifo || (isFilled && !acquires))
    return success();
  Current &now = current[fifo];
  byAccess[access] = now.supply;
  if (acquires != isFilled)
    return success();
  now.isUsed = true;
  if (now.supply)
    return success();
  StringRef kind = isFilled ? "fill" : "drain";
  return access->emitOpError() << "needs an objectfifo." << kind << " of @" << fifo.getSymName()
                               << " before it, in its own block or one around it; a " << kind
                               << " in an scf.for or scf.if also serves later accesses if none follows it in there, "
                               << "its count and views are pure, and the views of one loop have one type";
}

LogicalResult Supplies::visit(Block &block) {
  llvm::SmallDenseMap<Operation *, Supply *> outer;
  for (Operation &op : block) {
    if (GmEnd::is(&op)) {
      CreateOp fifo = roots.at(GmEnd(&op).getFifo());
      Current &now = current[fifo];
      if (outer.try_emplace(fifo, now.supply).second || now.isUsed) {
        now = {&all.emplace_back()};
        byFifo[fifo].push_back(now.supply);
      }
      now.supply->push_back(&op);
      continue;
    }
    if (isa<AcquireOp, ReleaseOp>(op) && failed(visitAccess(&op)))
      return failure();
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        if (failed(visit(inner)))
          return failure();
  }
  for (auto [fifo, supply] : outer)
    current[fifo] = {supply, /*isUsed=*/true};
  return success();
}
