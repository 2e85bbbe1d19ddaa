// Prints a lowered kernel as pto-isa C++, with its launcher.

#ifndef SLUICE_PASSES_EMITCPP_EMITCPP_H
#define SLUICE_PASSES_EMITCPP_EMITCPP_H

#include "passes/Emit/Prepare.h"

namespace sluice {
namespace cpp {

class CodeBuilder;

/// What a kernel is written against, if not pto-isa.
struct Library {
  /// How the `__global__` function is declared.
  struct Entry {
    std::string specifier, symbol;
  };
  /// Builds the top of the file. `symbol` is the usual name of the `__global__` function.
  Entry (*beginFile)(CodeBuilder &, const OutlinedKernel &, std::string symbol);
  mlir::LogicalResult (*convertCore)(CodeBuilder &, const OutlinedKernel &, mlir::func::FuncOp core,
                                     llvm::StringRef name);
};

} // namespace cpp

/// Returns a module of EmitC ops. Leaves `module` fit only to be erased.
mlir::OwningOpRef<mlir::ModuleOp> convertToEmitC(mlir::ModuleOp module, const cpp::Library *library = nullptr);

/// Converts `module` and prints it. `header`, if given, receives the launcher's C header.
mlir::LogicalResult emitCpp(mlir::ModuleOp module, llvm::raw_ostream &output, llvm::raw_ostream *header = nullptr,
                            const cpp::Library *library = nullptr);

} // namespace sluice

#endif // SLUICE_PASSES_EMITCPP_EMITCPP_H
