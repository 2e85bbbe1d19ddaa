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

/// The address of the first element of a tile that is no handle, as an i64.
mlir::Value buildAddress(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value tile);

/// Gives a subview of a tile that is no handle, unless it is fully valid, the operands that say how much of it is.
void stateValidExtents(pto::SubviewOp window);

/// Refuses a load into fractals whose stride is too long for the chip. Where the stride follows from the arguments,
/// adds that as a precondition.
mlir::LogicalResult requireShortStrides(mlir::func::FuncOp entry);

/// Refuses the forms of tile ops that pto-isa's A5 code gets wrong without a word, and those that fail to compile.
mlir::LogicalResult refuseUnsafeForms(const OutlinedKernel &kernel);

/// Where pto-isa cannot take an op's tiles as they are, gives it other views of them. A `tmov` between two pitches, for
/// one, becomes a loop over its rows.
mlir::LogicalResult fitOperandsToPtoIsa(OutlinedKernel &kernel);

/// Replaces a `textract` within UB by a `tmov` from a window, and returns that.
pto::TileOp extractByMoving(pto::TileOp op);

/// Replaces each subview, or each chosen one, by a tile with its address and its parent's pitch, as pto-isa describes a
/// window. The result is for printing only: tile ops may no longer verify.
void placeWindows(mlir::func::FuncOp function, llvm::function_ref<bool(pto::SubviewOp)> isChosen = nullptr);

/// Erases the pure ops and tiles that nothing uses.
void eraseUnusedValues(mlir::func::FuncOp function);

/// `text` on one line of printable characters, which cannot end or prolong a `//` comment.
std::string asComment(llvm::StringRef text);

} // namespace sluice

#endif // SLUICE_PASSES_EMIT_PREPARE_H
