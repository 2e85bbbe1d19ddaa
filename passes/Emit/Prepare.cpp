#include "passes/Emit/Prepare.h"

#include "dialects/PTO/PipeOps.h"
#include "dialects/PTO/TileRules.h"
#include "dialects/Source/Names.h"
#include "passes/Emit/FitOps.h"
#include "passes/Emit/Windows.h"
#include "passes/Utils/Simplify.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Unicode.h"

using namespace mlir;
using namespace sluice;

namespace {

/// Only pto-isa knows where a pipe's entry lies, so it cannot be taken apart and passed along.
LogicalResult checkPipeOp(Operation *op) {
  auto isPipeOp = [](Operation *user) { return pto::PipeAccess::of(user).has_value(); };
  auto isTransferred = [](Operation *user) {
    return isa<pto::PartitionViewOp>(user) && llvm::all_of(user->getUsers(), llvm::IsaPred<pto::TileOp>);
  };
  if (auto pipe = dyn_cast<pto::InitializePipeOp>(op))
    if (!pipe.getFlagBase() || !llvm::all_of(op->getUsers(), isPipeOp) ||
        (!isa<pto::PtrType>(pipe.getRing().getType()) && !pipe.getRing().getDefiningOp<pto::MakeTensorViewOp>()))
      return op->emitOpError(
          "can be emitted only with a flag_base, and a ring that is a pointer or a make_tensor_view");
  if (auto tile = dyn_cast<pto::DeclareTileOp>(op))
    if (ShapedType::isDynamicShape({tile.getType().getValidRows(), tile.getType().getValidCols()}) ||
        !llvm::all_of(op->getUsers(), pto::followsPop))
      return op->emitOpError("has an alias or a run-time extent; only a lowered kernel can be emitted");
  if (isa<pto::DeclareGlobalOp>(op))
    for (Operation *user : op->getUsers())
      if (!isPipeOp(user) && !isTransferred(user))
        return user->emitError("a pipe's view, or a window on it, cannot pass through a loop, a branch or a select");
  return success();
}

LogicalResult checkLowered(Operation *op, func::FuncOp entry) {
  if (isa<pto::InitializePipeOp, pto::DeclareTileOp, pto::DeclareGlobalOp>(op))
    return checkPipeOp(op);
  if (auto tile = dyn_cast<pto::AllocTileOp>(op); tile && !tile.getAddr())
    return op->emitError() << describe(tile) << " has no address; only a lowered kernel can be emitted";
  if (isa<pto::PartitionViewOp>(op) && isa<pto::PartitionViewType>(op->getOperand(0).getType()) &&
      !llvm::all_of(op->getUsers(), llvm::IsaPred<pto::TileOp>))
    return op->emitOpError("cuts a window that a branch, a loop or a select has passed on, so it cannot be passed on "
                           "in turn");
  if (auto tileOp = dyn_cast<pto::TileOp>(op);
      tileOp ? pto::needsScratch(tileOp) && !tileOp.getScratch() : isa<pto::SetValidShapeOp, pto::AssignOp>(op))
    return op->emitOpError("has not been through sluice-complete-ops; only a lowered kernel can be emitted");
  if (isa<cf::AssertOp, pto::CubeSectionOp, pto::VectorSectionOp>(op))
    return op->getParentOp() == entry ? success() : op->emitOpError("can be emitted only at the top of the entry");
  if (!isa_and_present<pto::PTODialect, arith::ArithDialect>(op->getDialect()) &&
      op->getName().getDialectNamespace() != "ascendc" &&
      !isa<scf::ForOp, scf::IfOp, scf::WhileOp, scf::YieldOp, scf::ConditionOp, func::ReturnOp>(op))
    return op->emitOpError("cannot be emitted; a lowered kernel has only pto and arith ops, loops and branches");
  return success();
}

LogicalResult fitToPtoIsa(ArrayRef<pto::TileOp> ops, const Target &target) {
  Bounds bounds;
  for (pto::TileOp op : ops) {
    if (failed(refuseUnsafeForm(op, target.ptoIsaPort)))
      return failure();
    pto::TileOp fill = guardEmptyReduction(op, bounds);
    if ((fill && failed(fitOperands(fill, target))) ||
        failed(isTransfer(op) ? fitTransfer(op, bounds) : fitOperands(op, target)))
      return failure();
  }
  return success();
}

/// Makes a function of what `core` runs, and calls it from the end of `entry`.
func::FuncOp outline(func::FuncOp entry, Core core) {
  OpBuilder builder(entry);
  Location loc = unnamed(entry.getLoc());
  auto function = builder.create<func::FuncOp>(loc, (entry.getName() + "_" + StringRef(spelling(core))).str(),
                                               entry.getFunctionType());
  function.setPrivate();
  function->setAttr(pto::kernelKindAttrName, pto::KernelKindAttr::get(entry.getContext(), core));
  Block *body = builder.createBlock(&function.getBody());
  IRMapping values;
  for (BlockArgument argument : entry.getArguments())
    values.map(argument, body->addArgument(argument.getType(), argument.getLoc()));

  for (Operation &op : entry.front()) {
    std::optional<Core> owner = pto::getDeclaredCore(&op);
    if (owner == core)
      body->getOperations().splice(body->end(), op.getRegion(0).front().getOperations());
    else if (!owner && !isa<cf::AssertOp, func::CallOp>(op))
      builder.clone(op, values);
  }
  for (auto [shared, copy] : values.getValueMap())
    Value(shared).replaceUsesWithIf(copy, [&](OpOperand &use) { return function->isAncestor(use.getOwner()); });
  eraseUnusedValues(function);

  llvm::BitVector unused;
  SmallVector<Value> operands;
  for (auto [parameter, argument] : llvm::zip(function.getArguments(), entry.getArguments())) {
    unused.push_back(parameter.use_empty());
    if (!parameter.use_empty())
      operands.push_back(argument);
  }
  (void)function.eraseArguments(unused);
  builder.setInsertionPoint(entry.front().getTerminator());
  builder.create<func::CallOp>(loc, function, operands);
  return function;
}

} // namespace

void sluice::eraseUnusedValues(func::FuncOp function) {
  function->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    // Asking for the sub-block is what gives a vector-only kernel two cores, even if the answer is unused.
    if (op->getNumResults() && !op->getNumRegions() && !isa<pto::GetSubblockIdxOp>(op) && isOpTriviallyDead(op))
      op->erase();
  });
}

FailureOr<OutlinedKernel> sluice::prepareForEmission(ModuleOp module) {
  module.getContext()->loadDialect<arith::ArithDialect, cf::ControlFlowDialect, scf::SCFDialect>();
  OutlinedKernel kernel;
  func::FuncOp entry = kernel.entry = pto::getEntry(module);
  if (!entry || entry.isExternal() || entry.getNumResults())
    return module.emitError("needs a pto.entry function with a body and no results");
  bool hasHandles = false, hasNestedWindows = false;
  SmallVector<pto::TileOp> tileOps;
  WalkResult checked = entry.getBody().walk([&](Operation *op) -> WalkResult {
    kernel.kinds.add(op);
    if (auto tileOp = dyn_cast<pto::TileOp>(op))
      tileOps.push_back(tileOp);
    hasHandles |= carriesHandles(op);
    hasNestedWindows |= isa<pto::PartitionViewOp>(op) && isa<pto::PartitionViewType>(op->getOperand(0).getType());
    return checkLowered(op, entry);
  });
  if (checked.wasInterrupted())
    return failure();
  for (BlockArgument argument : entry.getArguments()) {
    if (!argument.getType().isIntOrIndexOrFloat() && !isa<pto::PtrType>(argument.getType()))
      return emitError(argument.getLoc()) << describe(argument, "an argument") << " must be a pointer or a scalar";
    if (llvm::any_of(argument.getUsers(), llvm::IsaPred<pto::SetFftsOp>))
      entry.setArgAttr(argument.getArgNumber(), pto::fftsAttrName, UnitAttr::get(module.getContext()));
  }
  if (hasHandles) {
    if (failed(flattenHandles(entry)))
      return failure();
    entry.walk([&](Operation *op) { kernel.kinds.add(op); });
  }
  if (hasNestedWindows)
    entry.walk(skipOuterWindow);
  if (kernel.kinds.hasAny<pto::SubviewOp>())
    entry.walk([](pto::SubviewOp window) { stateValidExtents(window); });
  if (failed(checkTransfers(entry, tileOps)) || failed(fitToPtoIsa(tileOps, pto::getTarget(entry))))
    return failure();

  for (Core core : {Core::Cube, Core::Vector})
    if (pto::getDeclaredCore(entry) == core ||
        llvm::any_of(entry.front(), [&](Operation &op) { return pto::getDeclaredCore(&op) == core; }))
      kernel.cores.push_back(outline(entry, core));
  if (kernel.cores.empty())
    return entry.emitError("needs a section, or a pto.kernel_kind, to say which core runs it");
  entry->removeAttr(pto::kernelKindAttrName);
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(entry.front())))
    if (op.use_empty() && !isa<cf::AssertOp, func::CallOp, func::ReturnOp>(op))
      op.erase();

  if (auto aliases = module->getAttrOfType<DictionaryAttr>(typeNamesAttrName))
    for (NamedAttribute alias : aliases)
      if (auto type = dyn_cast<TypeAttr>(alias.getValue()))
        kernel.typeNames.try_emplace(type.getValue(), alias.getName());
  return kernel;
}

std::string sluice::asComment(StringRef text) {
  std::string comment;
  while (!text.empty()) {
    StringRef letter = text.take_front(llvm::getNumBytesForUTF8(text.front()));
    // Formatting characters, such as those that reverse the text, have no width.
    bool keep = letter != "\\" && llvm::sys::unicode::columnWidthUTF8(letter) > 0 &&
                !(letter == "/" && StringRef(comment).ends_with("??"));
    comment += keep ? letter : " ";
    text = text.drop_front(keep ? letter.size() : 1);
  }
  return StringRef(comment).trim().str();
}

pto::Layout sluice::getTransferLayout(Operation *transfer) {
  pto::TileType tile = typeOf(transfer->getOperand(cast<pto::TileOp>(transfer).getFamily() == pto::Family::Load));
  return pto::linesAreColumns(tile) ? pto::Layout::DN : pto::Layout::ND;
}
