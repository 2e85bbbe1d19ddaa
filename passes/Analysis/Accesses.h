// The acquires and releases at each end of each FIFO.

#ifndef SLUICE_PASSES_ANALYSIS_ACCESSES_H
#define SLUICE_PASSES_ANALYSIS_ACCESSES_H

#include "passes/Analysis/HeldCounts.h"

namespace sluice {

/// Those of one end, in the order of the text.
using Accesses = llvm::ArrayRef<mlir::Operation *>;

class AccessIndex {
public:
  explicit AccessIndex(mlir::Operation *root) {
    root->walk([&](mlir::Operation *op) {
      if (llvm::isa<objectfifo::AcquireOp, objectfifo::ReleaseOp>(op))
        byEnd[{op->getAttr("fifo"), op->getAttrOfType<objectfifo::PortAttr>("port").getValue()}].push_back(op);
    });
  }

  Accesses at(objectfifo::CreateOp fifo, objectfifo::Port port) const {
    auto found = byEnd.find({mlir::FlatSymbolRefAttr::get(fifo), port});
    return found == byEnd.end() ? Accesses() : found->second;
  }

  /// By port.
  std::array<Accesses, 2> of(objectfifo::CreateOp fifo) const {
    return {at(fifo, objectfifo::Port::Produce), at(fifo, objectfifo::Port::Consume)};
  }

private:
  llvm::DenseMap<std::pair<mlir::Attribute, objectfifo::Port>, llvm::SmallVector<mlir::Operation *>> byEnd;
};

/// On an endpoint that gets views of GM slots, and may hold more than one.
inline constexpr llvm::StringLiteral severalViewsAttrName = "several_views";

/// At least 1.
inline int getLargestAcquire(Accesses accesses) {
  unsigned largest = 1;
  for (mlir::Operation *access : accesses)
    largest = std::max(largest, access->getNumResults());
  return static_cast<int>(largest);
}

/// Whether each object of an end begins and ends in one block.
inline bool isStraight(Accesses accesses) {
  Straightness straightness;
  for (mlir::Operation *access : accesses)
    straightness.follow(access);
  return straightness.holds();
}

inline bool statesValid(Accesses accesses) {
  return llvm::any_of(accesses, [](mlir::Operation *access) { return access->getNumOperands() != 0; });
}

} // namespace sluice

#endif // SLUICE_PASSES_ANALYSIS_ACCESSES_H
