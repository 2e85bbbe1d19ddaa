#include "passes/EmitCpp/Signs.h"

#include "passes/Emit/Prepare.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace sluice;

namespace {

bool isAtLeast(Value value, int64_t bound) { return getConstantIntValue(value).value_or(bound - 1) >= bound; }

/// The operands of which one must be negative for the result to be, or null if it can be anyway.
std::optional<ValueRange> getCauses(Operation *op) {
  using namespace arith;
  ValueRange none, operands = op->getOperands();
  Type type = op->getResult(0).getType();
  if (isa<ConstantOp>(op))
    return isAtLeast(op->getResult(0), 0) ? std::optional(none) : std::nullopt;
  if (isa<pto::GetBlockIdxOp, pto::GetBlockNumOp, pto::GetSubblockIdxOp, pto::GetSubblockNumOp, ExtUIOp>(op))
    return none;
  if (isa<AddIOp, MulIOp>(op))
    return cpp::mayWrap(op) ? std::nullopt : std::optional(operands);
  if (isa<DivUIOp, ShRUIOp>(op))
    return isAtLeast(operands[1], isa<DivUIOp>(op) ? 2 : 1) ? none : operands.take_front();
  if (isa<RemUIOp, AndIOp, MaxSIOp, MinUIOp>(op))
    return operands.take_back();
  if (isa<IndexCastOp, IndexCastUIOp>(op))
    return type.isIndex() || type.isInteger(64) ? std::optional(operands) : std::nullopt;
  if (isa<DivSIOp, CeilDivSIOp, CeilDivUIOp, FloorDivSIOp, RemSIOp, MinSIOp, MaxUIOp, OrIOp, XOrIOp, ShRSIOp, ExtSIOp>(
          op))
    return operands;
  return std::nullopt;
}

} // namespace

bool cpp::mayWrap(Operation *op) {
  return !op->getResult(0).getType().isIndex() &&
         !cast<arith::ArithIntegerOverflowFlagsInterface>(op).hasNoSignedWrap();
}

DenseSet<Value> cpp::findPossiblyNegative(Operation *function) {
  SmallVector<Value> worklist(function->getRegion(0).getArguments());
  DenseMap<Value, SmallVector<Value, 2>> flows;
  auto spreads = [&](Value from, Value to) { flows[from].push_back(to); };
  auto passesValuesOn = llvm::IsaPred<scf::ForOp, scf::IfOp, scf::WhileOp, arith::SelectOp>;
  function->walk([&](Operation *op) {
    if (auto loop = dyn_cast<scf::ForOp>(op))
      spreads(loop.getLowerBound(), loop.getInductionVar());
    if (passesValuesOn(op))
      return forEachFlow(op, spreads);
    for (Value result : op->getResults())
      if (result.getType().isIntOrIndex() && !getCauses(op))
        worklist.push_back(result);
  });
  DenseSet<Value> negative;
  while (!worklist.empty()) {
    Value value = worklist.pop_back_val();
    if (!negative.insert(value).second)
      continue;
    worklist.append(flows.lookup(value));
    for (Operation *user : value.getUsers())
      if (user->getNumResults() && user->getResult(0).getType().isIntOrIndex() && !passesValuesOn(user) &&
          llvm::is_contained(getCauses(user).value_or(ValueRange()), value))
        worklist.push_back(user->getResult(0));
  }
  return negative;
}
