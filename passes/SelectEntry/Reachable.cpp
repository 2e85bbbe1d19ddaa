#include "passes/SelectEntry/Reachable.h"

#include "dialects/ObjectFifo/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace sluice;

namespace {

/// Limits on the kernel once every call is inlined. Later passes recurse once per level of nesting.
constexpr int64_t maxOps = 1'000'000;
constexpr int maxNesting = 200;
/// MLIR copies a function's type for each argument that it gains.
constexpr unsigned maxArguments = 1024;

bool isScalar(Type type) {
  return type.isIndex() || type.isF16() || type.isBF16() || type.isF32() || type.isF64() ||
         (type.isInteger() && llvm::is_contained({1U, 8U, 16U, 32U, 64U}, type.getIntOrFloatBitWidth()));
}

LogicalResult checkSupported(Operation *op) {
  // These can be run as written.
  if (op->getName().getDialectNamespace() == "ascendc")
    return success();
  if (!isa_and_present<arith::ArithDialect, pto::PTODialect, objectfifo::ObjectFifoDialect>(op->getDialect()) &&
      !isa<cf::AssertOp, func::CallOp, func::ReturnOp, scf::ConditionOp, scf::ForOp, scf::IfOp, scf::IndexSwitchOp,
           scf::WhileOp, scf::YieldOp>(op))
    return op->emitOpError("is not supported in a kernel");
  for (Type type : op->getResultTypes())
    if (!isScalar(type) && !isa<pto::PTODialect>(type.getDialect()))
      return op->emitOpError() << "yields " << type << ", but a kernel has only scalars, pointers, views and tiles";
  return success();
}

class CallTree {
public:
  struct Size {
    int64_t ops = 0;
    int nesting = 0;
  };

  explicit CallTree(ModuleOp module) : symbols(module) {}

  FailureOr<Size> measure(func::FuncOp function, int level) {
    if (!function.getBody().hasOneBlock())
      return function.emitError("a kernel's functions have one block; use scf for control flow");
    if (function.getNumArguments() > maxArguments)
      return function.emitError() << "a function has at most " << maxArguments << " arguments";
    sizes[function] = std::nullopt;
    FailureOr<Size> size = measure(function.getBody().front(), level);
    if (succeeded(size))
      sizes[function] = size;
    return size;
  }

  bool contains(func::FuncOp function) const { return sizes.contains(function); }

private:
  FailureOr<Size> measureCallee(func::CallOp call, int level) {
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    if (callee.isExternal())
      return call.emitError() << "cannot call " << call.getCalleeAttr()
                              << ": it has no body, so its pipes and effects are unknown";
    auto known = sizes.find(callee);
    if (known == sizes.end())
      return measure(callee, level);
    if (!known->second)
      return call.emitError() << "cannot inline the recursive call to " << call.getCalleeAttr();
    return *known->second;
  }

  FailureOr<Size> measure(Block &block, int level) {
    Size total;
    for (Operation &op : block) {
      auto add = [&](FailureOr<Size> part) {
        if (failed(part))
          return false;
        total.ops += part->ops;
        total.nesting = std::max(total.nesting, part->nesting + 1);
        return true;
      };
      ++total.ops;
      if (level + total.nesting > maxNesting)
        return op.emitError() << "calls, loops and branches are nested more than " << maxNesting << " deep";
      if (failed(checkSupported(&op)))
        return failure();
      if (auto call = dyn_cast<func::CallOp>(op); call && !add(measureCallee(call, level + 1)))
        return failure();
      // The cases of a switch become a chain of branches.
      for (auto [index, region] : llvm::enumerate(op.getRegions()))
        if (!region.empty() && !add(measure(region.front(), level + (isa<scf::IndexSwitchOp>(op) ? index + 1 : 1))))
          return failure();
      if (total.ops > maxOps)
        return op.emitError() << "the kernel has more than " << maxOps << " ops once its calls are inlined";
    }
    return total;
  }

  SymbolTable symbols;
  /// Null while the function is being measured.
  DenseMap<Operation *, std::optional<Size>> sizes;
};

} // namespace

LogicalResult sluice::keepReachable(func::FuncOp entry) {
  if (entry.getNumResults())
    return entry.emitError() << "the entry @" << entry.getName() << " must return nothing";
  for (BlockArgument argument : entry.getArguments())
    if (!isScalar(argument.getType()) && !isa<pto::PtrType>(argument.getType()))
      return emitError(argument.getLoc()) << "an entry takes pointers and scalars, not " << argument.getType();

  auto module = cast<ModuleOp>(entry->getParentOp());
  CallTree calls(module);
  if (failed(calls.measure(entry, 0)))
    return failure();
  for (Operation &op : llvm::make_early_inc_range(module.getOps())) {
    auto function = dyn_cast<func::FuncOp>(op);
    if (function && !calls.contains(function))
      function.erase();
    else if (isa<ModuleOp>(op))
      return op.emitError("a kernel is one module; move the contents of this one out of it");
    else if (!function && !isa<SymbolOpInterface, objectfifo::LinkOp>(op))
      return op.emitOpError("must be inside a function");
  }
  return success();
}
