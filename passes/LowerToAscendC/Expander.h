// What the expansions of tile ops are written with: integers that fold, loops, tensors and calls.

#ifndef SLUICE_PASSES_LOWERTOASCENDC_EXPANDER_H
#define SLUICE_PASSES_LOWERTOASCENDC_EXPANDER_H

#include "passes/Analysis/Bounds.h"
#include "passes/Emit/Windows.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

#include <variant>

namespace sluice::ascendc {

class Expander;

/// An index or a condition. Arithmetic on known ones builds no op.
struct Int {
  Int(int64_t known) : most(known) {}
  Int(Expander &builder, mlir::Value value, int64_t most = INT64_MAX) : builder(&builder), value(value), most(most) {}

  bool isKnown() const { return !value; }
  bool is(int64_t number) const { return isKnown() && most == number; }

  Expander *builder = nullptr;
  mlir::Value value;
  /// The number if it is known, and otherwise a bound on it.
  int64_t most;
};

Int operator+(Int a, Int b);
Int operator-(Int a, Int b);
Int operator*(Int a, Int b);
/// Divisions take a dividend that is not negative.
Int operator/(Int a, int64_t b);
Int operator%(Int a, int64_t b);
Int divideUp(Int a, int64_t b);
Int min(Int a, Int b);
Int max(Int a, Int b);
Int equal(Int a, Int b);
Int less(Int a, Int b);
Int both(Int a, Int b);

struct Extents {
  Int rows, cols;
};

/// Where a tile lies in the tile that it is cut from.
struct Place {
  /// The nearest view of all of that tile, which may have valid extents of its own.
  mlir::Value root;
  /// That tile's type and elements.
  pto::TileType storage;
  mlir::Value tensor;
  Int row = 0, col = 0;
};

/// Elements in rows, in a tensor. The rows of a column-major tile are its columns.
struct Grid {
  Grid from(Int row, Int col) const;
  int64_t perBlock() const { return blockBytes / elementBytes; }

  mlir::Value tensor;
  Int offset;
  /// In elements. With 0, all rows are the same.
  int64_t pitch;
  int64_t elementBytes;
  /// Whether each row is one block, over and over.
  bool repeatsBlock = false;
};

/// An operand of a call. A grid stands for its first element.
using Argument = std::variant<mlir::Value, Int, Grid>;

class Expander : public mlir::ImplicitLocOpBuilder {
public:
  explicit Expander(mlir::func::FuncOp entry);

  const Target &target;
  Bounds bounds;

  /// Why the op that is being expanded has no lowering, once that is known.
  std::optional<std::string> refusal;
  void refuse(const llvm::Twine &why) { refusal = refusal.value_or(why.str()); }

  Int read(mlir::Value index, int64_t most = INT64_MAX);
  mlir::Value materialize(Int number);
  /// A constant that suits the elements of `tensor`.
  mlir::Value scalar(mlir::Value tensor, double number);

  /// An i16 with `byte` in both halves.
  mlir::Value pairOf(mlir::Value byte);

  /// The pad value of `tile`, whose elements are those of `tensor`.
  mlir::Value getPadValue(mlir::Value tensor, pto::TileType tile);

  using Body = llvm::function_ref<void()>;
  void branch(Int condition, Body ifTrue, Body ifFalse = nullptr);
  void unlessEmpty(Extents extents, Body body) { branch(both(less(0, extents.rows), less(0, extents.cols)), body); }
  void loop(llvm::StringRef counter, Int start, Int stop, int64_t step, llvm::function_ref<void(Int)> body);
  /// Cuts `total`, which is positive, into pieces of at most `step`. `body` takes the start and the size of each.
  void split(llvm::StringRef counter, Int total, int64_t step, llvm::function_ref<void(Int, Int)> body);

  Extents getValid(mlir::Value tile);
  Place locate(mlir::Value tile);
  /// For a tile without fractals.
  Grid getGrid(mlir::Value tile);
  /// The valid extents, counted as `getGrid` does.
  Extents getGridExtents(mlir::Value tile);
  /// The same bytes as elements of another type.
  Grid retype(Grid grid, mlir::Type element);
  mlir::Value getGlobalTensor(mlir::Value view, mlir::Type element);
  mlir::Value advance(mlir::Value tensor, Int offset);

  mlir::Operation *call(const llvm::Twine &name, llvm::ArrayRef<Argument> arguments,
                        llvm::ArrayRef<mlir::NamedAttribute> options = {});
  /// Makes the next vector call see the results of the earlier ones.
  void orderVectorCalls();
  /// Runs `body` between the vector calls before and after it, so that to other ops it is still the vector pipe's work.
  void onScalarPipe(Body body);

private:
  /// By tile or view, and element type.
  llvm::DenseMap<std::pair<mlir::Value, mlir::Type>, mlir::Value> tensors;
};

/// The expansions, which build before `op`.
void expandTransfer(Expander &builder, pto::TileOp op);
void expandCubeOp(Expander &builder, pto::TileOp op);
/// This one is for the vector core's ops that no vector call can do. It says whether `op` is one.
bool expandByElements(Expander &builder, pto::TileOp op);
void expandVectorOp(Expander &builder, pto::TileOp op);

/// Stores the accumulator to rows that are `pitch` elements apart.
void storeAccumulator(Expander &builder, pto::TileOp store, mlir::Value dst, Int pitch);

} // namespace sluice::ascendc

#endif // SLUICE_PASSES_LOWERTOASCENDC_EXPANDER_H
