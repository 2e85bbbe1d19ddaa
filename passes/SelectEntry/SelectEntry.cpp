#include "dialects/ObjectFifo/Ops.h"
#include "dialects/PTO/Kernel.h"
#include "dialects/Source/Names.h"
#include "passes/Analysis/Origins.h"
#include "passes/SelectEntry/Entries.h"
#include "passes/SelectEntry/Fifos.h"
#include "passes/SelectEntry/Pass.h"
#include "passes/SelectEntry/Reachable.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/StringSet.h"

namespace sluice {
#define GEN_PASS_DEF_SELECTENTRY
#include "passes/SelectEntry/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;

namespace {

/// The spellings that ptoas accepts.
constexpr StringLiteral entryMarks[] = {pto::entryAttrName, "hacc.entry", "pto.kernel", "pto.aicore"};

SmallVector<func::FuncOp> findCandidates(ModuleOp module) {
  SmallVector<func::FuncOp> marked = llvm::filter_to_vector(module.getOps<func::FuncOp>(), [](func::FuncOp function) {
    return llvm::any_of(entryMarks, [&](StringRef mark) { return function->hasAttr(mark); });
  });
  if (!marked.empty())
    return marked;
  llvm::StringSet<> called;
  module.walk([&](func::CallOp call) { called.insert(call.getCallee()); });
  return llvm::filter_to_vector(module.getOps<func::FuncOp>(), [&](func::FuncOp function) {
    return !function.isExternal() && !called.contains(function.getName());
  });
}

/// Whether the candidates are the two halves of one kernel.
bool isPair(ArrayRef<func::FuncOp> candidates) {
  if (candidates.size() != 2)
    return false;
  std::optional<Core> first = pto::getDeclaredCore(candidates[0]), second = pto::getDeclaredCore(candidates[1]);
  return first && second && first != second && !candidates[0]->hasAttr(pto::entryAttrName);
}

/// `@mm_cube` and `@mm_vector` give `mm`.
std::string nameForPair(StringRef first, StringRef second) {
  StringRef shared = first.take_front(std::ranges::mismatch(first, second).in1 - first.begin());
  size_t end = shared.rfind('_');
  return end == StringRef::npos || end == 0 ? "kernel" : shared.take_front(end).str();
}

func::FuncOp pairByName(ModuleOp module, ArrayRef<func::FuncOp> pair) {
  func::FuncOp first = pair[0], second = pair[1];
  OpBuilder builder(module.getContext());
  auto entry = func::FuncOp::create(unnamed(first.getLoc()), nameForPair(first.getName(), second.getName()),
                                    builder.getFunctionType({}, {}));
  SymbolTable(module).insert(entry);
  builder.setInsertionPointToStart(entry.addEntryBlock());
  llvm::StringMap<BlockArgument> byName;
  for (func::FuncOp function : pair) {
    SmallVector<Value> operands;
    for (BlockArgument argument : function.getArguments()) {
      BlockArgument &shared = byName[getName(argument)];
      if (!shared || getName(argument).empty()) {
        (void)entry.insertArgument(entry.getNumArguments(), argument.getType(), {}, argument.getLoc());
        shared = entry.getArguments().back();
      } else if (shared.getType() != argument.getType()) {
        emitError(argument.getLoc()) << describe(argument) << " is " << argument.getType() << " here, but "
                                     << shared.getType() << " in @" << first.getName()
                                     << "; arguments of one name are one argument of the kernel";
        return {};
      }
      for (NamedAttribute attribute : function_interface_impl::getArgAttrs(function, argument.getArgNumber()))
        if (attribute.getName() != objectfifo::multipleOfAttrName)
          entry.setArgAttr(shared.getArgNumber(), attribute.getName(), attribute.getValue());
      operands.push_back(shared);
    }
    builder.create<func::CallOp>(unnamed(function.getLoc()), function, operands);
  }
  builder.create<func::ReturnOp>(entry.getLoc());
  return entry;
}

/// Marks the entry's arguments that a called function says may overlap, since only the entry's marks outlive inlining.
void liftOverlaps(func::FuncOp entry) {
  SymbolTable symbols(entry->getParentOp());
  auto isMarked = [](BlockArgument argument) {
    auto function = dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp());
    return function && function.getArgAttr(argument.getArgNumber(), objectfifo::mayOverlapAttrName);
  };
  SmallVector<Value> marked;
  for (auto function : symbols.getOp()->getRegion(0).getOps<func::FuncOp>())
    if (function != entry)
      llvm::copy_if(function.getArguments(), std::back_inserter(marked), isMarked);
  if (marked.empty())
    return;
  DenseMap<Operation *, SmallVector<func::CallOp>> callers;
  symbols.getOp()->walk([&](func::CallOp call) { callers[symbols.lookup(call.getCallee())].push_back(call); });
  llvm::SetVector<Value> pointers(marked.begin(), marked.end());
  Bounds bounds;
  for (size_t next = 0; next < pointers.size(); ++next) {
    auto argument = dyn_cast<BlockArgument>(pointers[next]);
    if (!argument)
      continue;
    Operation *function = argument.getOwner()->getParentOp();
    if (function == entry)
      entry.setArgAttr(argument.getArgNumber(), objectfifo::mayOverlapAttrName, UnitAttr::get(entry.getContext()));
    for (func::CallOp call : callers.lookup(function))
      for (const Origin &origin : findOrigins(call.getOperand(argument.getArgNumber()), bounds))
        pointers.insert(origin.root);
  }
}

void expandMultiples(func::FuncOp function) {
  auto builder = OpBuilder::atBlockBegin(&function.front());
  for (BlockArgument argument : function.getArguments()) {
    auto factor =
        cast_or_null<IntegerAttr>(function.removeArgAttr(argument.getArgNumber(), objectfifo::multipleOfAttrName));
    if (!factor)
      continue;
    Location loc = unnamed(argument.getLoc());
    auto constant = [&](int64_t value) {
      return builder.create<arith::ConstantOp>(loc, builder.getIntegerAttr(argument.getType(), value));
    };
    int64_t divisor = factor.getValue().getSExtValue();
    Value rest = builder.create<arith::RemSIOp>(loc, argument, constant(divisor));
    Value holds = builder.create<arith::CmpIOp>(loc, arith::CmpIPredicate::eq, rest, constant(0));
    builder.create<cf::AssertOp>(loc, holds, (getName(argument) + " must be a multiple of " + Twine(divisor)).str());
  }
}

struct SelectEntry : sluice::impl::SelectEntryBase<SelectEntry> {
  using Base::Base;

  func::FuncOp choose(ModuleOp module) {
    SmallVector<func::FuncOp> candidates = findCandidates(module);
    if (auto named = module.lookupSymbol<func::FuncOp>(entryName); named && !named.isExternal())
      return named;
    if (entryName.empty() && candidates.size() == 1 && !candidates[0].isExternal())
      return candidates[0];
    if (entryName.empty() && isPair(candidates))
      return pairByName(module, candidates);
    InFlightDiagnostic error = emitError(module.getLoc());
    if (!entryName.empty())
      error << "there is no function called @" << entryName;
    else if (candidates.size() > 1)
      error << "there are several kernels; choose one with --entry";
    else
      error << "there is no kernel here: it would be a func.func with a body";
    for (func::FuncOp candidate : candidates)
      error.attachNote(candidate.getLoc()) << "@" << candidate.getName() << " is here";
    return {};
  }

  void runOnOperation() override {
    func::FuncOp entry = choose(getOperation());
    if (!entry || failed(keepReachable(entry)) || failed(settleFifos(entry)))
      return signalPassFailure();
    liftOverlaps(entry);
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      for (StringRef mark : entryMarks)
        function->removeAttr(mark);
      expandMultiples(function);
    }
    entry->setAttr(pto::entryAttrName, UnitAttr::get(&getContext()));
  }
};

} // namespace

std::vector<Entry> sluice::separateEntries(OwningOpRef<ModuleOp> module) {
  SmallVector<func::FuncOp> candidates = findCandidates(*module);
  // Among more than two functions for single cores, it is not plain which belong together.
  auto mayBeHalf = [](func::FuncOp function) {
    return pto::getDeclaredCore(function) && !function->hasAttr(pto::entryAttrName);
  };
  auto differs = [&](func::FuncOp function) {
    return pto::getDeclaredCore(function) != pto::getDeclaredCore(candidates.front());
  };
  std::vector<Entry> entries;
  if (candidates.size() < 2 || (llvm::any_of(candidates, mayBeHalf) && llvm::any_of(candidates, differs))) {
    entries.push_back({std::move(module), ""});
    return entries;
  }
  // A copy of every kernel for every other would take quadratic time.
  DenseSet<Operation *> uncalled(llvm::from_range, candidates);
  SymbolTable symbols(*module);
  module->walk([&](func::CallOp call) { uncalled.erase(symbols.lookup(call.getCallee())); });
  for (func::FuncOp candidate : candidates) {
    entries.push_back({module->cloneWithoutRegions(), candidate.getName().str()});
    Block &body = entries.back().module->getBodyRegion().emplaceBlock();
    IRMapping mapping;
    for (Operation &op : module->getOps())
      if (&op == candidate || !uncalled.contains(&op))
        body.push_back(op.clone(mapping));
  }
  return entries;
}
