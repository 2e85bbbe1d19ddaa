#include "passes/CheckProtocol/Slice.h"

#include "dialects/ObjectFifo/Ops.h"
#include "dialects/PTO/PipeOps.h"
#include "dialects/PTO/TileOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::protocol;

Value protocol::getCarrier(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument)
    return value;
  Operation *owner = argument.getOwner()->getParentOp();
  if (auto loop = dyn_cast<scf::ForOp>(owner); loop && argument != loop.getInductionVar())
    return loop.getTiedLoopResult(argument);
  if (auto loop = dyn_cast<scf::WhileOp>(owner); loop && argument.getOwner() == loop.getAfterBody())
    return loop.getResult(argument.getArgNumber());
  return value;
}

/// The carrier to which `use` passes its value on, if it does.
static Value findDestination(OpOperand &use) {
  Operation *user = use.getOwner(), *parent = user->getParentOp();
  unsigned index = use.getOperandNumber();
  if (auto loop = dyn_cast<scf::ForOp>(user))
    return loop.getTiedLoopResult(&use);
  if (auto loop = dyn_cast<scf::WhileOp>(isa<scf::YieldOp>(user) ? parent : user))
    return loop.getBeforeArguments()[index];
  if (isa<scf::ConditionOp>(user))
    return parent->getResult(index - 1);
  if (isa<scf::YieldOp>(user))
    return parent->getResult(index);
  return isa<arith::SelectOp>(user) ? user->getResult(0) : Value();
}

void Slice::addOp(Operation *op, bool isControl) {
  for (; op != entry.getParentOp(); op = op->getParentOp()) {
    isControl |= isa<scf::ForOp, scf::WhileOp>(op);
    bool isNew = ops.insert(op).second, isNewControl = isControl && control.insert(op).second;
    if (!isNew && !isNewControl)
      return;
    if (!isNew)
      continue;
    blocks[op->getBlock()].push_back(op);
    if (auto loop = dyn_cast<scf::ForOp>(op))
      pendingValues.append({loop.getLowerBound(), loop.getUpperBound(), loop.getStep()});
    else if (auto loop = dyn_cast<scf::WhileOp>(op))
      pendingValues.push_back(loop.getConditionOp().getCondition());
    else if (isa<scf::IfOp, arith::SelectOp>(op))
      pendingValues.push_back(op->getOperand(0));
    else if (op->getNumRegions() && !isa<pto::CubeSectionOp, pto::VectorSectionOp>(op) && !objectfifo::GmEnd::is(op))
      unsupported = op;
  }
}

static bool isOnlyRead(BlockArgument pointer) {
  auto entry = dyn_cast<FunctionOpInterface>(pointer.getOwner()->getParentOp());
  if (!entry || entry.getArgAttr(pointer.getArgNumber(), objectfifo::mayOverlapAttrName))
    return false;
  llvm::SetVector<Operation *> users(pointer.user_begin(), pointer.user_end());
  for (size_t next = 0; next < users.size(); ++next) {
    Operation *user = users[next];
    if (isa<pto::AddPtrOp, pto::MakeTensorViewOp, pto::PartitionViewOp>(user))
      users.insert_range(user->getUsers());
    else if (!isa<pto::LoadScalarOp, pto::TLoadOp>(user) && !isa<objectfifo::FillOp>(user->getParentOp()))
      return false;
  }
  return true;
}

bool Slice::isFunction(Operation *op) {
  if (!isa<pto::LoadScalarOp>(op))
    return isMemoryEffectFree(op);
  Value pointer = op->getOperand(0);
  while (auto advance = pointer.getDefiningOp<pto::AddPtrOp>())
    pointer = advance.getPointer();
  auto [known, isNew] = readOnlyPointers.try_emplace(pointer);
  if (isNew)
    known->second = isa<BlockArgument>(pointer) && isOnlyRead(cast<BlockArgument>(pointer));
  return known->second;
}

void Slice::addValue(Value value) {
  value = getCarrier(value);
  if (!scalars.insert(value).second)
    return;
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    Operation *owner = argument.getOwner()->getParentOp();
    addOp(owner, true);
    if (auto loop = dyn_cast<scf::WhileOp>(owner))
      for (Operation *source : {owner, loop.getYieldOp().getOperation()})
        pendingValues.push_back(source->getOperand(argument.getArgNumber()));
    return;
  }
  Operation *op = value.getDefiningOp();
  unsigned index = cast<OpResult>(value).getResultNumber();
  addOp(op, false);
  readsSubblock |= isa<pto::GetSubblockIdxOp>(op);
  differsByBlock |= isa<pto::GetBlockIdxOp>(op);
  if (auto loop = dyn_cast<scf::ForOp>(op))
    pendingValues.append({loop.getInitArgs()[index], loop.getYieldedValues()[index]});
  else if (auto loop = dyn_cast<scf::WhileOp>(op))
    pendingValues.push_back(loop.getConditionOp().getArgs()[index]);
  else if (auto branch = dyn_cast<scf::IfOp>(op))
    pendingValues.append({branch.thenYield().getOperand(index), branch.elseYield().getOperand(index)});
  else if (isFunction(op))
    llvm::append_range(pendingValues, op->getOperands());
  else
    differsByBlock = true;
}

void Slice::addPendingValues() {
  while (!pendingValues.empty())
    addValue(pendingValues.pop_back_val());
}

void Slice::addRoot(Operation *op) {
  addOp(op, true);
  if (!isa<objectfifo::AcquireOp, pto::SyncAllOp>(op))
    llvm::append_range(pendingValues, op->getOperands());
  addPendingValues();
}

void Slice::addSupply(ArrayRef<Operation *> parts) {
  supplyStarts.insert(parts.front());
  for (Operation *part : parts)
    addRoot(part);
}

void Slice::requireNonZero(Value value) { nonZero.push_back(value); }

void Slice::watch(Value object, function_ref<bool(Operation *)> isSafe) {
  // Each item is a value and the object, or the carrier of objects, that it is a view of.
  SmallVector<std::pair<Value, Value>> work = {{object, object}};
  while (!work.empty()) {
    auto [value, source] = work.pop_back_val();
    if (value != source)
      viewed[value] = source;
    for (OpOperand &use : value.getUses()) {
      Operation *user = use.getOwner();
      if (Value carrier = findDestination(use)) {
        objects.insert(source);
        if (!objects.insert(carrier).second)
          continue;
        Operation *owner = user->hasTrait<OpTrait::IsTerminator>() ? user->getParentOp() : user;
        addOp(owner, true);
        work.push_back({carrier, carrier});
        for (Region &region : owner->getRegions())
          for (Value argument : region.getArguments())
            if (argument != carrier && getCarrier(argument) == carrier)
              work.push_back({argument, carrier});
      } else if (isMemoryEffectFree(user)) {
        for (Value result : user->getResults())
          if (!result.getType().isIntOrIndexOrFloat())
            work.push_back({result, source});
      } else if (source != object || !isSafe(user)) {
        objects.insert(source);
        uses[user].push_back(source);
        addOp(user, true);
      }
    }
  }
  addPendingValues();
}
