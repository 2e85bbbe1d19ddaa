#include "passes/Utils/Simplify.h"

#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/PipeOps.h"
#include "dialects/Source/Names.h"
#include "passes/Utils/OpKinds.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/CSE.h"
#include "llvm/ADT/ScopeExit.h"

using namespace mlir;

static void eraseDeadOps(Block &block) {
  for (Operation *op = block.empty() ? nullptr : &block.back(), *previous = nullptr; op; op = previous) {
    previous = op->getPrevNode();
    if (op->use_empty() && !op->getNumRegions() && isOpTriviallyDead(op)) {
      op->erase();
      continue;
    }
    for (Region &region : llvm::reverse(op->getRegions()))
      for (Block &inner : region)
        eraseDeadOps(inner);
    if (op->getNumRegions() && !sluice::pto::getDeclaredCore(op) && isOpTriviallyDead(op))
      op->erase();
  }
}

void sluice::skipOuterWindow(pto::PartitionViewOp window) {
  auto outer = window.getSource().getDefiningOp<pto::PartitionViewOp>();
  if (!outer)
    return;
  OpBuilder builder(window);
  for (auto [offset, base] : llvm::zip(window.getOffsetsMutable(), outer.getOffsets()))
    offset.set(builder.createOrFold<arith::AddIOp>(unnamed(window.getLoc()), base, offset.get()));
  window.getSourceMutable().assign(outer.getSource());
}

/// An alias of a pipe's entry takes the bytes that the entry has at that time, so two such aliases are not the same.
/// Until the result is destroyed, an attribute tells them apart.
static auto separateAliasesOfEntries(func::FuncOp entry, bool hasPipeEntries) {
  static constexpr StringLiteral mark = "pto.alias";
  llvm::SetVector<Value> rebound;
  if (hasPipeEntries)
    entry.walk([&](Operation *op) {
      if (auto access = sluice::pto::PipeAccess::of(op); access && access->rebinds())
        rebound.insert(access->entry);
    });
  int64_t count = 0;
  for (Value value : rebound)
    for (Operation *user : value.getUsers())
      user->setDiscardableAttr(mark, Builder(user).getIndexAttr(count++));
  return llvm::make_scope_exit([=]() mutable {
    if (count)
      entry.walk([](Operation *op) { op->removeDiscardableAttr(mark); });
  });
}

void sluice::simplify(func::FuncOp entry) {
  IRRewriter rewriter(entry.getContext());
  OpKinds kinds;
  entry.walk([&](Operation *op) {
    kinds.add(op);
    if (auto window = dyn_cast<pto::PartitionViewOp>(op))
      skipOuterWindow(window);
    if (!isa<arith::ArithDialect>(op->getDialect()) || isa<arith::ConstantOp>(op))
      return;
    SmallVector<Value> folded;
    rewriter.setInsertionPoint(op);
    if (succeeded(rewriter.tryFold(op, folded)) && !folded.empty())
      rewriter.replaceOp(op, folded);
  });
  // Asking for the sub-block is what gives a vector-only kernel two cores, even if the answer is unused.
  SmallVector<Operation *, 2> sections = pto::getSections(entry);
  auto asksForSubblock = [&] {
    return entry.walk([](pto::GetSubblockIdxOp) { return WalkResult::interrupt(); }).wasInterrupted();
  };
  bool mustAsk = sections.size() == 1 && kinds.hasAny<pto::GetSubblockIdxOp>();
  eraseDeadOps(entry.front());
  DominanceInfo dominance;
  auto marks = separateAliasesOfEntries(entry, kinds.hasAny<pto::TPopOp, pto::TAllocOp>());
  for (Operation *section : sections)
    eliminateCommonSubExpressions(rewriter, dominance, section);
  if (mustAsk && !asksForSubblock())
    OpBuilder::atBlockBegin(&sections.front()->getRegion(0).front()).create<pto::GetSubblockIdxOp>(entry.getLoc());
}
