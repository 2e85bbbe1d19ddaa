#include "passes/SelectEntry/CoreDependence.h"

#include "dialects/PTO/TileOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;

CoreDependence::CoreDependence(ModuleOp module) : symbols(module) {
  SmallVector<Value> elements;
  bool splits = false;
  module.walk([&](Operation *op) {
    if (isa<pto::GetSubblockIdxOp>(op))
      add(op->getResults());
    else if (isa<pto::TGetValOp>(op))
      elements.push_back(op->getResult(0));
    else if (auto fifo = dyn_cast<CreateOp>(op))
      splits |= fifo.getSplit().has_value();
    else if (auto call = dyn_cast<func::CallOp>(op))
      callers[symbols.lookup(call.getCallee())].push_back(op);
  });
  // Tiles are not followed: once anything tells the cores apart, any tile may differ.
  if (splits || !values.empty())
    add(elements);
  while (!pending.empty())
    for (OpOperand &use : pending.pop_back_val().getUses())
      follow(use);
}

bool CoreDependence::steers(GmEnd end) const {
  return divergent.contains(end) || values.contains(end.getView()) || values.contains(end.getCount());
}

void CoreDependence::add(ValueRange more) {
  for (Value value : more)
    if (values.insert(value).second)
      pending.push_back(value);
}

void CoreDependence::follow(OpOperand &use) {
  Operation *user = use.getOwner();
  Operation *owner = user->hasTrait<OpTrait::IsTerminator>() ? user->getParentOp() : user;
  unsigned index = use.getOperandNumber();
  auto forLoop = dyn_cast<scf::ForOp>(owner);
  auto whileLoop = dyn_cast<scf::WhileOp>(owner);
  bool decidesPath = isa<scf::ForOp>(user) ? index < forLoop.getNumControlOperands()
                                           : isa<scf::IfOp, scf::IndexSwitchOp, scf::ConditionOp>(user) && index == 0;
  if (decidesPath) {
    diverge(owner);
    add(owner->getResults());
    for (Region &region : owner->getRegions())
      add(region.getArguments());
  } else if (forLoop) {
    index -= user == owner ? forLoop.getNumControlOperands() : 0;
    add({forLoop.getRegionIterArg(index), forLoop.getResult(index)});
  } else if (isa<scf::ConditionOp>(user)) {
    add({whileLoop.getAfterArguments()[index - 1], whileLoop.getResult(index - 1)});
  } else if (whileLoop) {
    add(whileLoop.getBeforeArguments()[index]);
  } else if (isa<scf::YieldOp>(user)) {
    add(owner->getResult(index));
  } else if (auto call = dyn_cast<func::CallOp>(user)) {
    add(symbols.lookup<func::FuncOp>(call.getCallee()).getArgument(index));
  } else if (isa<func::ReturnOp>(user)) {
    for (Operation *caller : callers[owner])
      add(caller->getResult(index));
  } else {
    add(user->getResults());
  }
}

void CoreDependence::diverge(Operation *op) {
  op->walk<WalkOrder::PreOrder>([&](Operation *inner) {
    if (!divergent.insert(inner).second)
      return WalkResult::skip();
    if (auto call = dyn_cast<func::CallOp>(inner))
      diverge(symbols.lookup(call.getCallee()));
    return WalkResult::advance();
  });
}
