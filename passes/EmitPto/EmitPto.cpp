#include "passes/EmitPto/EmitPto.h"

#include "dialects/PTO/PipeOps.h"
#include "dialects/PTO/TileRules.h"
#include "dialects/Source/Names.h"
#include "passes/Emit/KernelType.h"
#include "passes/Emit/Windows.h"
#include "passes/EmitCpp/Text.h"
#include "passes/EmitPto/Layouts.h"
#include "passes/EmitPto/Operands.h"
#include "passes/EmitPto/Printer.h"
#include "passes/EmitPto/Signals.h"
#include "passes/EmitPto/TileOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace sluice;

namespace {

/// ptoas prints `Inf.0f` and `NaN.0f`, which are not C++. It does not fold a narrowing that overflows.
void computeIfNotFinite(arith::ConstantOp constant) {
  auto number = dyn_cast<FloatAttr>(constant.getValue());
  if (!number || number.getValue().isFinite())
    return;
  ImplicitLocOpBuilder builder(named(constant.getLoc(), "too_large"), constant);
  Type single = builder.getF32Type(), wanted = number.getType();
  APFloat largest = APFloat::getLargest(APFloat::IEEEsingle(), number.getValue().isNegative());
  Value value = builder.create<arith::ConstantOp>(FloatAttr::get(single, largest));
  value = builder.create<arith::TruncFOp>(builder.getF16Type(), value);
  value = builder.create<arith::ExtFOp>(wanted.isF64() ? wanted : single, value);
  if (number.getValue().isNaN())
    value = builder.create<arith::SubFOp>(value, value);
  if (value.getType() != wanted)
    value = builder.create<arith::TruncFOp>(wanted, value);
  value.setLoc(constant.getLoc());
  constant.replaceAllUsesWith(value);
  constant.erase();
}

/// Makes `op` mean to ptoas what it means to us.
LogicalResult respell(Operation *op, PtoasVersion version) {
  if (version == PtoasVersion::V027) {
    if (auto access = pto::PipeAccess::of(op);
        isa<pto::SyncAllOp, pto::DeclareGlobalOp>(op) || (access && access->split > 2))
      return op->emitError("ptoas 0.27 has no syncall, no pipes of views and no odd splits; emit for 0.60");
    if (isa<scf::WhileOp>(op) && !isa<func::FuncOp>(op->getParentOp()))
      emitWarning(op->getLoc(), "ptoas 0.27 often fails on an scf.while in a loop or a branch; if so, emit for 0.60");
    if (auto pipe = dyn_cast<pto::InitializePipeOp>(op);
        pipe && !pipe.getLocalAddresses().empty() && pipe.getSlotNum() != 4 && pipe.getSlotNum() != 8)
      return op->emitOpError() << "has " << pipe.getSlotNum() << " slots, but ptoas 0.27 takes only 4 or 8";
    if (auto setup = dyn_cast<pto::SetFftsOp>(op);
        setup && (setup.getBase().getParentBlock()->getParentOp() != op->getParentOfType<func::FuncOp>() ||
                  !isa<BlockArgument>(setup.getBase()) ||
                  !llvm::all_of(setup.getBase().getUsers(), llvm::IsaPred<pto::SetFftsOp>)))
      return op->emitOpError("needs, for ptoas 0.27, a kernel argument that has no other use");
  }
  llvm::TypeSwitch<Operation *>(op)
      // It cannot read a flag_base that does not follow this.
      .Case([](pto::InitializePipeOp pipe) {
        if (!pipe.getLocalAddresses().empty())
          pipe.setLocalSlotNum(pipe.getLocalSlots());
      })
      // Without this it leaves the strides unset.
      .Case([](pto::DeclareGlobalOp view) {
        view->setAttr(view.stridesAttrName, Builder(view).getDenseI64ArrayAttr(view.getStrides()));
      })
      .Case<arith::ConstantOp>(computeIfNotFinite)
      // Its MLIR is older than these flags.
      .Case([](arith::TruncIOp truncate) { truncate.setOverflowFlags(arith::IntegerOverflowFlags::none); });
  return success();
}

/// 0.60 refuses a subview that has another pad value or packing than its source.
bool onlyChangesType(pto::SubviewOp window) {
  pto::TileType from = window.getSource().getType(), to = window.getType();
  return from.getRows() == to.getRows() && from.getCols() == to.getCols() && pto::isContiguous(window);
}

/// ptoas checks dead code too, and refuses the empty view in the guarded copy of an object that is always empty.
void takeConstantBranches(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  bool changed = false;
  function.walk([&](scf::IfOp branch) {
    std::optional<int64_t> condition = getConstantIntValue(branch.getCondition());
    if (!condition)
      return;
    changed = true;
    if (Block *arm = *condition ? branch.thenBlock() : branch.elseBlock()) {
      Operation *yield = arm->getTerminator();
      rewriter.inlineBlockBefore(arm, branch);
      branch.replaceAllUsesWith(yield->getOperands());
      yield->erase();
    }
    branch.erase();
  });
  if (changed)
    eraseUnusedValues(function);
}

FailureOr<OutlinedKernel> prepareForPtoas(ModuleOp module, PtoasVersion version) {
  // ptoas copies the names of functions into its C++.
  if (func::FuncOp entry = pto::getEntry(module))
    entry.setName(cpp::functionName(entry.getName()));
  extractByMoves(module, version);
  FailureOr<OutlinedKernel> kernel = prepareForEmission(module);
  if (failed(kernel))
    return failure();
  for (func::FuncOp function : kernel->cores) {
    takeConstantBranches(function);
    stateLayouts(function);
    // 0.27's pto.subset has no valid extents of its own. 0.60 refuses a `?` whose value it finds to be constant.
    placeWindows(function, [&](pto::SubviewOp window) {
      return version == PtoasVersion::V027 || onlyChangesType(window) ||
             llvm::any_of(window->getUsers(), [&](Operation *user) { return needsOtherTiles(user, version); }) ||
             ShapedType::isDynamicShape({window.getType().getValidRows(), window.getType().getValidCols()});
    });
    // ptoas can lose the brackets in its C++ for divisions that round up or down.
    RewritePatternSet expansions(module.getContext());
    arith::populateCeilFloorDivExpandOpsPatterns(expansions);
    walkAndApplyPatterns(function, std::move(expansions));
    if (failed(respellTileOps(function, version)) || failed(respellSignals(function, version)) ||
        function.walk([&](Operation *op) -> WalkResult { return respell(op, version); }).wasInterrupted())
      return failure();
  }
  return kernel;
}

/// What ptoas leaves to whoever builds its C++, if the kernel signals but has only one kind of core. Otherwise empty.
std::string describeMixedBuild(OutlinedKernel &kernel) {
  KernelType type(kernel);
  if (kernel.cores.size() > 1 || !type.signals || !pto::getTarget(kernel.entry).needsFftsBase)
    return {};
  return "compile the C++ with --cce-aicore-arch=" + type.architecture +
         (type.needsMetadata ? ", after adding " + declareMixed(kernel.entry.getName()) : "");
}

} // namespace

LogicalResult sluice::emitPto(ArrayRef<ModuleOp> modules, raw_ostream &output, PtoasVersion version) {
  SmallVector<OutlinedKernel, 1> kernels;
  for (ModuleOp module : modules) {
    FailureOr<OutlinedKernel> kernel = prepareForPtoas(module, version);
    if (failed(kernel))
      return failure();
    kernels.push_back(std::move(*kernel));
  }

  output << "// Generated by Sluice for ptoas " << (version == PtoasVersion::V027 ? "0.27" : "0.60")
         << " with --pto-level=level3. Do not edit.\n";
  for (OutlinedKernel &kernel : kernels) {
    std::string caller = kernels.size() > 1 ? "caller of " + asComment(kernel.entry.getName()) : "caller";
    for (auto assertion : kernel.entry.getOps<cf::AssertOp>())
      output << "// The " << caller << " must check: " << asComment(assertion.getMsg()) << "\n";
    if (std::string duty = describeMixedBuild(kernel); !duty.empty()) {
      output << "// The " << caller << " must " << duty << "\n";
      emitWarning(kernel.entry.getLoc())
          << "ptoas does not give a kernel with one kind of core the mixed type that its "
          << "cross-core flags need, so it hangs unless you " << duty;
    }
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(kernel.entry.front())))
      if (!isa<func::CallOp, func::ReturnOp>(op))
        op.erase();
  }
  output << "\n";
  printPto(kernels, version, output);
  return success();
}
