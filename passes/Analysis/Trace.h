// What can be said of the order in which a core runs a few of its ops, for all arguments.

#ifndef SLUICE_PASSES_ANALYSIS_TRACE_H
#define SLUICE_PASSES_ANALYSIS_TRACE_H

#include "mlir/IR/Operation.h"

#include <map>

namespace sluice {

/// Numbers values so that two with one number are equal, even on different cores, in matching trips of equal loops.
class ValueNumbers {
public:
  int of(mlir::Value value, int depth = 0);

private:
  llvm::DenseMap<mlir::Value, int> known;
  std::map<llvm::SmallVector<intptr_t>, int> byDefinition;
};

/// A section with all but some marked ops left out.
class Trace {
public:
  struct Mark {
    mlir::Operation *op;
    int label;
  };

  /// `marks` are in one section, in the order of the text.
  explicit Trace(llvm::ArrayRef<Mark> marks);

  /// The most that the labels of the ops run so far can add up to. Null if no bound is known.
  std::optional<int64_t> getPeakSum() const;

  /// Whether both run through the same labels in the same order, given that they run each label equally often.
  bool hasOrderOf(const Trace &other, ValueNumbers &numbers) const;

  /// A marked op, or a loop or a branch with the nodes of each of its regions.
  struct Node {
    mlir::Operation *op;
    int label = 0;
    std::vector<std::vector<Node>> arms = {};
  };

private:
  std::vector<Node> nodes;
};

} // namespace sluice

#endif // SLUICE_PASSES_ANALYSIS_TRACE_H
