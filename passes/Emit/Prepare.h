// The rewrites that bring a lowered kernel close to what the vendor's tools can say.

#ifndef SLUICE_PASSES_EMIT_PREPARE_H
#define SLUICE_PASSES_EMIT_PREPARE_H

#include "dialects/PTO/Kernel.h"
#include "passes/Utils/OpKinds.h"

namespace sluice {

/// A kernel as one function per kind of core.
struct OutlinedKernel {
  /// Holds the preconditions, and a call of each of `cores`.
  mlir::func::FuncOp entry;
  /// `pto.kernel_kind` functions, which take only the arguments that they use.
  llvm::SmallVector<mlir::func::FuncOp, 2> cores;
  /// The author's alias of each type that has one.
  llvm::DenseMap<mlir::Type, llvm::StringRef> typeNames;
  /// Of the pto ops in `cores`. It may have more.
  OpKinds kinds;
};

/// Checks that `module` is lowered, flattens its handles, fits its ops to pto-isa and outlines its cores.
mlir::FailureOr<OutlinedKernel> prepareForEmission(mlir::ModuleOp module);

/// Calls `visit` for each value that `op` passes on unchanged, with a result or block argument that receives it.
void forEachFlow(mlir::Operation *op, llvm::function_ref<void(mlir::Value from, mlir::Value to)> visit);

/// Whether `op` is a select, or part of a loop or a branch, through which a tile or a view flows.
bool carriesHandles(mlir::Operation *op);

/// Where a tile or view flows through a loop, a branch or a select, passes the scalars that describe it instead. After
/// this each has a defining op, so its pitch, strides and layout can be part of a C++ type.
mlir::LogicalResult flattenHandles(mlir::func::FuncOp function);

/// Erases the pure ops and tiles that nothing uses.
void eraseUnusedValues(mlir::func::FuncOp function);

/// The layout in which a load or a store sees its view. pto-isa wants that of the tile.
pto::Layout getTransferLayout(mlir::Operation *transfer);

/// `text` on one line of printable characters, which cannot end or prolong a `//` comment.
std::string asComment(llvm::StringRef text);

} // namespace sluice

#endif // SLUICE_PASSES_EMIT_PREPARE_H
