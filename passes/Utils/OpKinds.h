// Which kinds of op a kernel has.

#ifndef SLUICE_PASSES_UTILS_OPKINDS_H
#define SLUICE_PASSES_UTILS_OPKINDS_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/DenseSet.h"

namespace sluice {

/// A walk over a long kernel misses the cache at every op. One walk that fills this spares those that would find
/// nothing.
class OpKinds {
public:
  void add(mlir::Operation *op) { kinds.insert(op->getName().getTypeID()); }

  template <typename... Ops>
  bool hasAny() const {
    return (kinds.contains(mlir::TypeID::get<Ops>()) || ...);
  }

private:
  llvm::SmallDenseSet<mlir::TypeID, 64> kinds;
};

} // namespace sluice

#endif // SLUICE_PASSES_UTILS_OPKINDS_H
