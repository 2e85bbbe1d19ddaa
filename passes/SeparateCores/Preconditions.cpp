#include "passes/SeparateCores/Preconditions.h"

#include "dialects/PTO/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace sluice;

namespace {

struct SameOp : llvm::DenseMapInfo<Operation *> {
  static unsigned getHashValue(Operation *op) {
    using Equivalence = OperationEquivalence;
    return Equivalence::computeHash(op, Equivalence::directHashValue, Equivalence::ignoreHashValue,
                                    Equivalence::IgnoreLocations);
  }
  static bool isEqual(Operation *first, Operation *second) {
    auto isKey = [](Operation *op) { return op != getEmptyKey() && op != getTombstoneKey(); };
    return first == second ||
           (isKey(first) && isKey(second) &&
            OperationEquivalence::isEquivalentTo(first, second, OperationEquivalence::IgnoreLocations));
  }
};
using HoistedOps = DenseSet<Operation *, SameOp>;

/// Inserts a copy of `op` at the builder, unless an op above it already does the same.
void cloneOnce(Operation &op, OpBuilder &builder, IRMapping &values, HoistedOps &hoisted) {
  Operation *clone = builder.clone(op, values);
  if (auto [known, isNew] = hoisted.insert(clone); !isNew) {
    values.map(op.getResults(), (*known)->getResults());
    clone->erase();
  }
}

/// Moves the asserts of `section` above `firstSection`, with copies of what they need.
LogicalResult hoistFrom(Operation *section, Operation *firstSection, HoistedOps &hoisted) {
  Block &body = section->getRegion(0).front();
  OpBuilder builder(firstSection);
  IRMapping values;
  for (Operation &op : llvm::make_early_inc_range(body)) {
    if (!isa<arith::ArithDialect>(op.getDialect()) && !isa<pto::GetBlockNumOp, cf::AssertOp>(op))
      continue;
    if (!llvm::all_of(op.getOperands(),
                      [&](Value value) { return isa<BlockArgument>(value) || values.contains(value); }))
      continue;
    // An assert above the sections has been copied into both.
    cloneOnce(op, builder, values, hoisted);
    if (isa<cf::AssertOp>(op))
      op.erase();
  }
  WalkResult rest = section->walk([](cf::AssertOp assertion) -> WalkResult {
    return assertion.emitError("a cf.assert is a precondition, which the launcher checks: it may depend only on scalar "
                               "arguments and the block count, outside any loop or branch");
  });
  return failure(rest.wasInterrupted());
}

} // namespace

LogicalResult sluice::hoistPreconditions(ArrayRef<Operation *> sections) {
  HoistedOps hoisted;
  return failure(llvm::any_of(
      sections, [&](Operation *section) { return failed(hoistFrom(section, sections.front(), hoisted)); }));
}
