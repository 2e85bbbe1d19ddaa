// Building the arithmetic of object numbers, slots and ids.

#ifndef SLUICE_PASSES_UTILS_INDEXBUILDER_H
#define SLUICE_PASSES_UTILS_INDEXBUILDER_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace sluice {

class IndexBuilder : public mlir::ImplicitLocOpBuilder {
public:
  /// Inserts before `op`, at its place in the source.
  explicit IndexBuilder(mlir::Operation *op);
  /// Inserts at the start of `block`.
  explicit IndexBuilder(mlir::Block *block);
  /// Inserts where `builder` does.
  IndexBuilder(const mlir::OpBuilder &builder, mlir::Location loc);

  mlir::Value constant(int64_t value);
  mlir::Value add(mlir::Value a, mlir::Value b);
  mlir::Value add(mlir::Value a, int64_t b);
  mlir::Value multiply(mlir::Value a, int64_t b);
  /// `(a + offset) mod divisor`, for `a` that is not negative and an `offset` that may be.
  mlir::Value rotate(mlir::Value a, int64_t offset, int64_t divisor);
  mlir::Value compare(mlir::arith::CmpIPredicate predicate, mlir::Value a, mlir::Value b);

  /// The result of a `pto.get_*` op, as an index.
  template <typename PositionOp>
  mlir::Value position(llvm::StringRef name) {
    return withName(create<mlir::arith::IndexCastOp>(getIndexType(), create<PositionOp>()), name);
  }

  /// Moves into a new branch that only vector core 0 takes.
  void enterFirstCore();

  /// Gives `value` a name for messages and for the emitted code, unless it has one.
  static mlir::Value withName(mlir::Value value, const llvm::Twine &name);

  /// Declares a counter at the start of the section around the insertion point.
  mlir::Value counter(const llvm::Twine &name);
  mlir::Value get(mlir::Value counter);
  void set(mlir::Value counter, mlir::Value value);
};

/// The counter of the trips that `loop` has finished, over all its runs. It is added if there is none.
mlir::Value getTripCounter(mlir::Operation *loop);

} // namespace sluice

#endif // SLUICE_PASSES_UTILS_INDEXBUILDER_H
