// The way from the command line's FILE to a lowered kernel.

#ifndef SLUICE_TOOLS_FRONTEND_H
#define SLUICE_TOOLS_FRONTEND_H

#include "passes/Pipeline/Pipeline.h"
#include "passes/SelectEntry/Entries.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/SourceMgr.h"

namespace sluice {

/// Owns the source and the context, and prints diagnostics to stderr.
class Frontend {
public:
  Frontend();

  /// Parses FILE and selects its entry. Null after an error.
  mlir::OwningOpRef<mlir::ModuleOp> load();

  /// Parses FILE, and gives a module for each of its entries, or for the one that `--entry` names. Empty after an
  /// error.
  std::vector<Entry> loadAll();

  /// Runs the passes on a loaded module. The command line adds to `options`.
  mlir::LogicalResult lower(mlir::ModuleOp module, LoweringOptions options = {});
  /// Takes a module that was lowered for Ascend C on to the ascendc dialect.
  mlir::LogicalResult selectAscendC(mlir::ModuleOp module);

  llvm::SourceMgr sources;
  std::unique_ptr<mlir::MLIRContext> context;

private:
  mlir::OwningOpRef<mlir::ModuleOp> parse();
  /// Null after an error.
  mlir::OwningOpRef<mlir::ModuleOp> select(mlir::OwningOpRef<mlir::ModuleOp> module, const std::string &name);

  mlir::SourceMgrDiagnosticHandler diagnostics;
};

} // namespace sluice

#endif // SLUICE_TOOLS_FRONTEND_H
