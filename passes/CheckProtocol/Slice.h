// Cuts the ops that decide some accesses out of an entry, and turns them into a `Program`.

#ifndef SLUICE_PASSES_CHECKPROTOCOL_SLICE_H
#define SLUICE_PASSES_CHECKPROTOCOL_SLICE_H

#include "passes/CheckProtocol/Model.h"

#include "mlir/IR/Operation.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"

namespace sluice::protocol {

/// Numbers for the FIFOs of a network and for the pure ops that the model does not interpret.
struct Numbering {
  llvm::DenseMap<mlir::StringAttr, int> fifos;
  /// For the one FIFO of a network with an end in GM: what a view adds to its supply, and a released object takes.
  int unitsOfView = 0, spentByRelease = 0;
  llvm::DenseMap<std::tuple<mlir::OperationName, mlir::Attribute, mlir::Type, unsigned>, int> functions;
};

class Slice {
public:
  explicit Slice(mlir::Block &entry) : entry(entry) {}

  /// Includes an acquire, a release, a barrier or a `cf.assert`, and all that decides whether it runs.
  void addRoot(mlir::Operation *op);

  /// Includes fills or drains that follow each other in one block.
  void addSupply(llvm::ArrayRef<mlir::Operation *> parts);

  /// Follows an acquired object to its uses, other than those that `isSafe` clears. That is asked only about uses that
  /// see the object directly or through views.
  void watch(mlir::Value object, llvm::function_ref<bool(mlir::Operation *)> isSafe);

  /// Requires a value that is computed from the arguments alone not to be 0, wherever it is computed.
  void requireNonZero(mlir::Value value);

  bool usesSubblock() const { return readsSubblock; }
  /// Whether it depends on the block's number, or on data that only a run knows.
  bool mayDifferByBlock() const { return differsByBlock; }
  mlir::Operation *getUnsupported() const { return unsupported; }

  /// Fills in the code of `program`.
  void encode(Program &program, Numbering &numbering);

private:
  friend class Encoder;

  void addOp(mlir::Operation *op, bool isControl);
  void addValue(mlir::Value value);
  void addPendingValues();
  /// Whether equal operands give equal results, on every core and at any time.
  bool isFunction(mlir::Operation *op);

  mlir::Block &entry;
  llvm::DenseMap<mlir::Block *, llvm::SmallVector<mlir::Operation *>> blocks;
  /// The included ops. One that is not `control` is there for its results alone, and may be run speculatively.
  llvm::DenseSet<mlir::Operation *> ops, control;
  llvm::DenseSet<mlir::Operation *> supplyStarts;
  llvm::DenseSet<mlir::Value> scalars, objects;
  llvm::SmallVector<mlir::Value> pendingValues, nonZero;
  /// The object behind each view.
  llvm::DenseMap<mlir::Value, mlir::Value> viewed;
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<mlir::Value, 2>> uses;
  llvm::DenseMap<mlir::Value, bool> readOnlyPointers;
  bool readsSubblock = false, differsByBlock = false;
  mlir::Operation *unsupported = nullptr;
};

/// The one value that stands for those that structured control flow keeps in the same place, such as a loop's carried
/// argument and its result.
mlir::Value getCarrier(mlir::Value value);

} // namespace sluice::protocol

#endif // SLUICE_PASSES_CHECKPROTOCOL_SLICE_H
