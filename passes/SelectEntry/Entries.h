// The kernels of a file.

#ifndef SLUICE_PASSES_SELECTENTRY_ENTRIES_H
#define SLUICE_PASSES_SELECTENTRY_ENTRIES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace sluice {

struct Entry {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  /// For `sluice-select-entry`. Empty if it needs none.
  std::string name;
};

/// Gives each kernel of a file a module of its own.
std::vector<Entry> separateEntries(mlir::OwningOpRef<mlir::ModuleOp> module);

} // namespace sluice

#endif // SLUICE_PASSES_SELECTENTRY_ENTRIES_H
