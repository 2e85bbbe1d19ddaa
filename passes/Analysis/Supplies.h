// Which fills or drains give the views for each access to a FIFO that has an end in GM.

#ifndef SLUICE_PASSES_ANALYSIS_SUPPLIES_H
#define SLUICE_PASSES_ANALYSIS_SUPPLIES_H

#include "dialects/ObjectFifo/Ops.h"

#include <deque>

namespace sluice {

/// Fills, or drains, of one FIFO that stand in one block with no access between them. They serve the accesses after
/// them, up to the next supply or the end of the block, which must use up exactly their objects.
using Supply = llvm::SmallVector<mlir::Operation *, 1>;

/// For each FIFO whose objects come from GM or go there, by name, the FIFO that has the end in GM.
llvm::DenseMap<mlir::Attribute, objectfifo::CreateOp> findGmRoots(mlir::ModuleOp module);

class Supplies {
public:
  /// For a module whose calls have been inlined. Fails, after an error, if an access has no supply.
  mlir::LogicalResult find(mlir::ModuleOp module);

  /// The supply of an access, which may reach its FIFO through links. Null for the release of a filled object, and for
  /// an acquire that comes before its object's drain.
  const Supply *of(mlir::Operation *access) const { return byAccess.lookup(access); }

  /// In the order of the text.
  llvm::ArrayRef<Supply *> of(objectfifo::CreateOp fifo) { return byFifo[fifo]; }

private:
  struct Current {
    Supply *supply = nullptr;
    bool isUsed = false;
  };

  mlir::LogicalResult visit(mlir::Block &block);
  mlir::LogicalResult visitAccess(mlir::Operation *access);

  llvm::DenseMap<mlir::Attribute, objectfifo::CreateOp> roots;
  llvm::DenseMap<mlir::Operation *, Current> current;
  std::deque<Supply> all;
  llvm::DenseMap<mlir::Operation *, const Supply *> byAccess;
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<Supply *, 1>> byFifo;
};

} // namespace sluice

#endif // SLUICE_PASSES_ANALYSIS_SUPPLIES_H
