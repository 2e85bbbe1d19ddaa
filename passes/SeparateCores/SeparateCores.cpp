#include "dialects/ObjectFifo/Ops.h"
#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/PipeOps.h"
#include "dialects/Source/Definitions.h"
#include "dialects/Source/Names.h"
#include "passes/SeparateCores/Pass.h"
#include "passes/SeparateCores/Preconditions.h"
#include "passes/Utils/Simplify.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

namespace sluice {
#define GEN_PASS_DEF_SEPARATECORES
#include "passes/SeparateCores/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;

namespace {

/// The only core that can run `op`, if there is one.
std::optional<Core> getRequiredCore(Operation *op, SymbolTable &symbols) {
  auto onlyCoreWith = [](auto... pipes) -> std::optional<Core> {
    bool cube = (hasPipe(Core::Cube, pipes) && ...), vector = (hasPipe(Core::Vector, pipes) && ...);
    return cube == vector ? std::nullopt : std::optional(cube ? Core::Cube : Core::Vector);
  };
  return llvm::TypeSwitch<Operation *, std::optional<Core>>(op)
      .Case([](pto::TileOp tileOp) { return tileOp.getCore(); })
      .Case<objectfifo::AcquireOp, objectfifo::ReleaseOp>([&](auto access) -> std::optional<Core> {
        auto fifo = symbols.lookup<objectfifo::CreateOp>(access.getFifo());
        return fifo ? std::optional(fifo.getCore(access.getPort())) : std::nullopt;
      })
      .Case<objectfifo::FillOp, objectfifo::DrainOp>([&](auto end) {
        return symbols.lookup<objectfifo::CreateOp>(end.getFifo()).getCore(objectfifo::Port::Produce);
      })
      .Case<pto::SetFlagOp, pto::WaitFlagOp, pto::SetFlagDynOp, pto::WaitFlagDynOp>(
          [&](auto flag) { return onlyCoreWith(flag.getFrom(), flag.getTo()); })
      .Case<pto::TPushOp, pto::TPopOp>([](auto access) -> std::optional<Core> {
        auto tile = dyn_cast<pto::TileType>(access.getEntry().getType());
        return tile ? std::optional(coreOf(tile.getMemory())) : std::nullopt;
      })
      .Case<pto::BarrierOp, pto::SyncSetOp, pto::SetIntraBlockOp, pto::WaitIntraBlockOp>(
          [&](auto sync) { return onlyCoreWith(sync.getPipe()); })
      .Default([](Operation *) { return std::nullopt; });
}

/// The kinds of core that the kernel declares or, if it declares none, the one that its first op needs.
SmallVector<Core> findCores(ModuleOp module, SymbolTable &symbols) {
  SmallVector<Core> cores;
  std::optional<Core> required;
  module.walk([&](Operation *op) {
    if (std::optional<Core> core = pto::getDeclaredCore(op); core && !llvm::is_contained(cores, *core))
      cores.push_back(*core);
    if (!required)
      required = getRequiredCore(op, symbols);
  });
  if (cores.empty())
    cores.push_back(required.value_or(Core::Vector));
  llvm::sort(cores);
  return cores;
}

bool meets(pto::SyncAllOp barrier, Core core) {
  return barrier.getCoreType() != (core == Core::Cube ? pto::SyncCoreType::Vector : pto::SyncCoreType::Cube);
}

/// In a kernel with one kind of core, a barrier of both kinds never ends, and one of the other kind orders nothing.
LogicalResult checkBarriers(ModuleOp module, Core onlyKind) {
  bool isCube = onlyKind == Core::Cube;
  Core missing = isCube ? Core::Vector : Core::Cube;
  WalkResult result = module.walk([&](pto::SyncAllOp barrier) -> WalkResult {
    if (!meets(barrier, missing))
      return success();
    return barrier.emitOpError() << "is for the " << spelling(missing) << " cores, but the kernel has none; use "
                                 << "#pto.sync_core_type<" << (isCube ? "aic_only" : "aiv_only") << ">";
  });
  return failure(result.wasInterrupted());
}

/// Copies what one kind of core runs.
class Projector {
public:
  Projector(Core core, SymbolTable &symbols, OpBuilder builder) : core(core), symbols(symbols), builder(builder) {}

  LogicalResult copy(Block &block, IRMapping &values) {
    for (Operation &op : block)
      if (!isa<func::ReturnOp>(op) && failed(copy(op, values)))
        return failure();
    return success();
  }

private:
  LogicalResult copy(Operation &op, IRMapping &values) {
    if (std::optional<Core> owner = pto::getDeclaredCore(&op)) {
      if (owner != core && pto::getEnclosingCore(&op) == core)
        return op.emitOpError() << "is inside " << spelling(core) << " code, so no core would run it";
      return owner == core ? copy(op.getRegion(0).front(), values) : success();
    }
    if (auto call = dyn_cast<func::CallOp>(op))
      return inlineCall(call, values);
    if (auto choice = dyn_cast<scf::IndexSwitchOp>(op))
      return expandSwitch(choice, values);
    if (auto barrier = dyn_cast<pto::SyncAllOp>(op); barrier && !meets(barrier, core)) {
      // This is all that pto-isa does on the other kind of core.
      builder.create<pto::BarrierOp>(op.getLoc(), Pipe::All);
      return success();
    }
    if (core == Core::Cube && isa<pto::GetSubblockIdxOp, pto::GetSubblockNumOp>(op)) {
      // The chip answers these only on a vector core.
      int64_t answer = isa<pto::GetSubblockNumOp>(op) ? vectorCoresPerBlock : 0;
      values.map(op.getResult(0), builder.create<arith::ConstantIntOp>(op.getLoc(), answer, 64).getResult());
      return success();
    }
    std::optional<Core> required = getRequiredCore(&op, symbols);
    // Above the sections, a fill or a drain belongs to its FIFO's core.
    if (objectfifo::GmEnd::is(&op) && required != core && !pto::getEnclosingCore(&op))
      return success();
    if (required && required != core)
      return op.emitOpError() << "needs a " << spelling(*required) << " core, but the " << spelling(core)
                              << " core would run it; put it in pto.section." << spelling(*required);

    Operation *clone = builder.cloneWithoutRegions(op, values);
    for (auto [from, to] : llvm::zip(op.getRegions(), clone->getRegions())) {
      if (from.empty())
        continue;
      OpBuilder::InsertionGuard guard(builder);
      Block *block = builder.createBlock(&to);
      for (BlockArgument argument : from.getArguments())
        values.map(argument, block->addArgument(argument.getType(), argument.getLoc()));
      if (failed(copy(from.front(), values)))
        return failure();
    }
    return success();
  }

  LogicalResult inlineCall(func::CallOp call, IRMapping &values) {
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    if (std::optional<Core> owner = pto::getDeclaredCore(callee); owner && owner != core) {
      if (call.getNumResults() || pto::getEnclosingCore(call) == core)
        return call.emitError() << "the " << spelling(core) << " core cannot call " << call.getCalleeAttr()
                                << ", which is a " << spelling(*owner) << " function";
      return success();
    }
    IRMapping inner;
    for (auto [parameter, argument] : llvm::zip(callee.getArguments(), call.getOperands()))
      inner.map(parameter, values.lookupOrDefault(argument));
    if (failed(copy(callee.front(), inner)))
      return failure();
    for (auto [result, returned] : llvm::zip(call.getResults(), callee.front().getTerminator()->getOperands()))
      values.map(result, inner.lookup(returned));
    return success();
  }

  LogicalResult expandSwitch(scf::IndexSwitchOp choice, IRMapping &values) {
    Location loc = unnamed(choice.getLoc());
    OpBuilder::InsertionGuard guard(builder);
    if (choice.getCases().empty())
      return choice.emitOpError("needs at least one case");
    for (auto [index, key] : llvm::enumerate(choice.getCases())) {
      Value matches =
          builder.create<arith::CmpIOp>(loc, arith::CmpIPredicate::eq, values.lookupOrDefault(choice.getArg()),
                                        builder.create<arith::ConstantIndexOp>(loc, key));
      auto branch = builder.create<scf::IfOp>(choice.getLoc(), choice.getResultTypes(), matches, true, true);
      if (index == 0)
        values.map(choice.getResults(), branch.getResults());
      else
        builder.create<scf::YieldOp>(loc, branch.getResults());
      builder.setInsertionPointToStart(branch.thenBlock());
      if (failed(copy(choice.getCaseBlock(index), values)))
        return failure();
      builder.setInsertionPointToStart(branch.elseBlock());
    }
    return copy(choice.getDefaultBlock(), values);
  }

  Core core;
  SymbolTable &symbols;
  OpBuilder builder;
};

struct SeparateCores : sluice::impl::SeparateCoresBase<SeparateCores> {
  LogicalResult run(ModuleOp module) {
    func::FuncOp entry = pto::getEntry(module);
    if (!entry)
      return module.emitError("needs an entry; run sluice-select-entry first");
    SymbolTable symbols(module);
    Block source;
    SmallVector<Core> cores = findCores(module, symbols);
    if (std::optional<Core> kind = pto::getDeclaredCore(entry); kind && cores.size() > 1)
      return entry.emitError() << "@" << entry.getName() << " is a " << spelling(*kind)
                               << " function, but has code for both kinds of core";
    if (cores.size() == 1 && failed(checkBarriers(module, cores.front())))
      return failure();

    Operation *sourceStart = &entry.front().front(), *terminator = entry.front().getTerminator();
    source.getOperations().splice(source.end(), entry.front().getOperations(), sourceStart->getIterator(),
                                  terminator->getIterator());
    OpBuilder builder(terminator);
    SmallVector<Operation *> sections;
    for (Core core : cores) {
      Location loc = unnamed(entry.getLoc());
      Operation *section = core == Core::Cube ? builder.create<pto::CubeSectionOp>(loc).getOperation()
                                              : builder.create<pto::VectorSectionOp>(loc);
      sections.push_back(section);
      IRMapping values;
      if (failed(Projector(core, symbols, OpBuilder::atBlockEnd(&section->getRegion(0).emplaceBlock()))
                     .copy(source, values)))
        return failure();
    }
    source.clear();
    entry->removeAttr(pto::kernelKindAttrName);
    for (auto function : llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
      if (function != entry)
        function.erase();

    // Views that calls returned now form one chain.
    if (failed(checkDefinitions(entry.front())) || failed(hoistPreconditions(sections)))
      return failure();
    simplify(entry);
    return success();
  }

  void runOnOperation() override {
    if (failed(run(getOperation())))
      signalPassFailure();
  }
};

} // namespace
