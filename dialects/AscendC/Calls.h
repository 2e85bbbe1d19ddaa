// The calls of Ascend C. One description of each serves the verifier, the emitter and the simulator.

#ifndef SLUICE_DIALECTS_ASCENDC_CALLS_H
#define SLUICE_DIALECTS_ASCENDC_CALLS_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/StringMap.h"

#include <string>
#include <vector>

namespace sluice::ascendc {

struct Parameter {
  enum class Kind {
    Local,
    Global,
    /// A local or a global tensor.
    Tensor,
    /// A value with the element type of the tensor that `getScalarModel` gives.
    Element,
    Integer,
    /// Two integers with a bit for each lane.
    BitMask,
    /// An i32 attribute, which numbers one of `choices`. It is 0 if left out.
    Choice,
    /// The text `name`, for a field that we never vary.
    Fixed,
    /// The parameters between these two are the fields of the structure `name`.
    Open,
    Close,
  };

  unsigned countOperands() const { return kind == Kind::BitMask ? 2 : kind <= Kind::Integer ? 1 : 0; }

  Kind kind;
  std::string name;
  /// The greatest value of an integer. The least is 0.
  int64_t limit = INT32_MAX;
  /// Whether it is a field that the structure's constructor does not take.
  bool isAssigned = false;
  /// As C++ spells them.
  std::vector<std::string> choices = {};
  /// The function that takes it beforehand, if the call itself finds it in a register.
  std::string setter = {};
};

struct Call {
  /// The function in the namespace `AscendC`.
  std::string callee;
  std::vector<Parameter> parameters;
  /// The element types of the destination, as `pto::isOneOf` reads them. Empty if it takes any.
  llvm::StringRef elementTypes;
  /// Whether the tensors may differ in element type.
  bool converts;
};

/// On a call whose destination is in GM: it adds to what is there.
inline constexpr llvm::StringLiteral atomicAttrName = "atomic";
/// On a cast: integers that do not fit wrap, or floats saturate. Each sets a register for the length of the call.
inline constexpr llvm::StringLiteral wrapsAttrName = "wraps", saturatesAttrName = "saturates";

/// By the name of the op, without the dialect's.
const llvm::StringMap<Call> &getCalls();

/// Null if `op` is no call.
const Call *findCall(mlir::Operation *op);

/// The tensor whose element type a call's scalar has: its source, or its destination if it has none.
mlir::Value getScalarModel(mlir::Operation *op);

/// The number that `op` gives a parameter of the kind `Choice`.
int64_t getChoice(mlir::Operation *op, const Parameter &parameter);

} // namespace sluice::ascendc

#endif // SLUICE_DIALECTS_ASCENDC_CALLS_H
