// Reading a kernel's source.

#ifndef SLUICE_DIALECTS_SOURCE_SOURCE_H
#define SLUICE_DIALECTS_SOURCE_SOURCE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/Error.h"

namespace llvm {
class MemoryBuffer;
class SourceMgr;
} // namespace llvm

namespace sluice {

/// Registers the dialects that a kernel may use.
void registerKernelDialects(mlir::DialectRegistry &registry);

/// A context with those dialects and no threads, whose diagnostics do not print their ops.
std::unique_ptr<mlir::MLIRContext> createKernelContext();

/// Reads a file, or standard input for "-". Text comes back as UTF-8 without a byte-order mark.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> readSource(llvm::StringRef path);

/// Parses and verifies the main buffer of `sources`, as text or bytecode, and records its names (see Names.h).
/// A `target` that is not empty replaces the module's.
mlir::OwningOpRef<mlir::ModuleOp> parseKernel(llvm::SourceMgr &sources, mlir::MLIRContext *context,
                                              llvm::StringRef target = {});

} // namespace sluice

#endif // SLUICE_DIALECTS_SOURCE_SOURCE_H
