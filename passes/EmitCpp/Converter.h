// Converts one function's scalars and control flow to EmitC. A back end derives from it, and adds the pto ops.

#ifndef SLUICE_PASSES_EMITCPP_CONVERTER_H
#define SLUICE_PASSES_EMITCPP_CONVERTER_H

#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace sluice::cpp {

/// Adds shorthands for EmitC's expressions and statements.
class CodeBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  mlir::Type opaque(const llvm::Twine &name) { return mlir::emitc::OpaqueType::get(getContext(), name.str()); }
  /// The type that holds a scalar or a GM pointer. Null if C++ has none.
  mlir::Type convertType(mlir::Type type);

  mlir::Value literal(const llvm::Twine &text, mlir::Type type = {});
  mlir::Value integer(int64_t value, mlir::Type type = {});
  mlir::Value cast(mlir::Value value, mlir::Type type);
  mlir::Value bitCast(mlir::Value value, mlir::Type type);
  mlir::Value compare(mlir::emitc::CmpPredicate predicate, mlir::Value lhs, mlir::Value rhs);
  mlir::Value select(mlir::Value condition, mlir::Value ifTrue, mlir::Value ifFalse);
  mlir::Value negate(mlir::Value condition);
  /// An operator whose result has the type of `lhs`, and is computed at that width.
  template <typename Op>
  mlir::Value binary(mlir::Value lhs, mlir::Value rhs) {
    constexpr bool takesTypeFromLeft =
        llvm::is_one_of<Op, mlir::emitc::BitwiseLeftShiftOp, mlir::emitc::BitwiseRightShiftOp>::value;
    if (plainInts.contains(lhs) && (takesTypeFromLeft || plainInts.contains(rhs)))
      lhs = create<mlir::emitc::CastOp>(lhs.getType(), lhs);
    return create<Op>(lhs.getType(), lhs, rhs);
  }

  /// A call that has a result of `type`, or is a statement if there is none.
  mlir::emitc::CallOpaqueOp call(const llvm::Twine &callee, mlir::ValueRange operands, mlir::Type type = {});
  void verbatim(const llvm::Twine &line) { create<mlir::emitc::VerbatimOp>(line.str()); }
  /// Builds `if (condition) { body }`.
  void when(mlir::Value condition, llvm::function_ref<void()> body);
  /// Starts a function, and moves into its body.
  mlir::emitc::FuncOp function(const llvm::Twine &name, llvm::StringRef specifiers, mlir::Type result = {});
  mlir::Value addParameter(mlir::emitc::FuncOp function, mlir::Type type, mlir::Location loc);

private:
  mlir::Block *functionBody = nullptr;
  /// By type and text. They stand at the start of `functionBody`, since most are used many times.
  llvm::DenseMap<mlir::Type, llvm::StringMap<mlir::Value>> literals;
  /// Values whose text C++ reads as an `int`, whatever their type.
  llvm::DenseSet<mlir::Value> plainInts;
};

class Converter {
public:
  Converter(CodeBuilder &builder, mlir::func::FuncOp source);
  virtual ~Converter() = default;

protected:
  /// Converts an op that is neither arith nor scf.
  virtual mlir::LogicalResult convertOther(mlir::Operation *op) = 0;

  /// Converts all of `block` but its terminator.
  mlir::LogicalResult convertBlock(mlir::Block &block);
  /// Erases the expressions that nothing uses.
  static void prune(mlir::emitc::FuncOp function);

  mlir::Value lookup(mlir::Value source) const { return values.lookup(source); }
  llvm::SmallVector<mlir::Value> lookup(mlir::ValueRange sources) const;
  /// Records that `converted` stands for `source`, and passes on the author's name.
  void define(mlir::Value source, mlir::Value converted);

  /// Names the shared parts of the expression for `source` that have no name yet.
  void suggestName(mlir::Value source, llvm::StringRef name);

  /// Puts `text` after `statement`, on its line.
  void comment(mlir::Operation *statement, llvm::StringRef text);
  /// Gives the statement for a sync op the reason that the op has, if any.
  void commentOnSync(mlir::Operation *statement, mlir::Operation *op);
  /// Converts an op that reads or writes one element with `reader` or `writer`, which take its operands in order.
  void convertElementAccess(mlir::Operation *op, llvm::StringRef reader, llvm::StringRef writer);
  template <typename CrossCoreOp>
  mlir::Value getFlagId(CrossCoreOp op) {
    return op.getStaticId() ? builder.integer(*op.getStaticId()) : lookup(op.getDynamicId());
  }

  CodeBuilder &builder;
  mlir::func::FuncOp source;

private:
  mlir::LogicalResult convert(mlir::Operation *op);
  mlir::LogicalResult convertFor(mlir::scf::ForOp loop);
  mlir::LogicalResult convertIf(mlir::scf::IfOp branch);
  mlir::LogicalResult convertWhile(mlir::scf::WhileOp loop);

  /// The variable that `converted` was loaded from, if it still has that value.
  mlir::Value getHolder(mlir::Value converted) const;
  /// A variable for each of the values that `op` carries. It is that of the matching one of `earlier`, if that has one
  /// and is not needed after `op`. A loop's variables start as `earlier`.
  llvm::SmallVector<mlir::Value> declare(mlir::Operation *op, mlir::ValueRange carried,
                                         llvm::ArrayRef<mlir::Value> earlier = {});
  void load(mlir::ValueRange variables, mlir::ValueRange carried);
  void assign(mlir::ValueRange variables, mlir::ValueRange sources);

  llvm::DenseMap<mlir::Value, mlir::Value> values;
  /// By variable.
  llvm::DenseMap<mlir::Value, mlir::Value> latestLoads;
  llvm::DenseSet<mlir::Value> possiblyNegative;
  llvm::DenseSet<mlir::Operation *> suggested;
};

/// The value of an arith op whose converted operands are `operands`. Null if it has no form in C++.
mlir::Value convertArith(CodeBuilder &builder, mlir::Operation *op, mlir::ValueRange operands, bool mayBeNegative);

} // namespace sluice::cpp

#endif // SLUICE_PASSES_EMITCPP_CONVERTER_H
