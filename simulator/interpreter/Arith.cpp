// The scalar ops of the arith dialect.

#include "simulator/interpreter/Translator.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/StringSwitch.h"

#include <cmath>

using namespace mlir;
using namespace sluice;
using namespace sluice::sim;

namespace {

unsigned widthOf(Type type) { return type.isIndex() ? 64 : type.getIntOrFloatBitWidth(); }
uint64_t zeroExtend(int64_t value, unsigned width) { return value & llvm::maskTrailingOnes<uint64_t>(width); }

const llvm::fltSemantics &semanticsOf(Type type) { return cast<FloatType>(type).getFloatSemantics(); }

APFloat toAPFloat(Type type, double value) {
  APFloat rounded(value);
  bool inexact = false;
  rounded.convert(semanticsOf(type), APFloat::rmNearestTiesToEven, &inexact);
  return rounded;
}

/// Both operands of an integer op, read as signed and as unsigned. An op with one operand has it twice.
struct Integers {
  int64_t a, b;
  uint64_t ua, ub;
  unsigned width;
};
using IntegerFunction = uint64_t (*)(Integers);

IntegerFunction findIntegerFunction(StringRef name) {
  using I = Integers;
  using U = uint64_t;
  // The one signed division that overflows is by -1.
  return llvm::StringSwitch<IntegerFunction>(name)
      .Case("addi", [](I x) -> U { return x.ua + x.ub; })
      .Case("subi", [](I x) -> U { return x.ua - x.ub; })
      .Case("muli", [](I x) -> U { return x.ua * x.ub; })
      .Case("divui", [](I x) -> U { return x.ua / x.ub; })
      .Case("remui", [](I x) -> U { return x.ua % x.ub; })
      .Case("ceildivui", [](I x) -> U { return llvm::divideCeil(x.ua, x.ub); })
      .Case("divsi", [](I x) -> U { return x.b == -1 ? -x.ua : x.a / x.b; })
      .Case("remsi", [](I x) -> U { return x.b == -1 ? 0 : x.a % x.b; })
      .Case("ceildivsi", [](I x) -> U { return x.b == -1 ? -x.ua : llvm::divideCeilSigned(x.a, x.b); })
      .Case("floordivsi", [](I x) -> U { return x.b == -1 ? -x.ua : llvm::divideFloorSigned(x.a, x.b); })
      .Case("andi", [](I x) -> U { return x.ua & x.ub; })
      .Case("ori", [](I x) -> U { return x.ua | x.ub; })
      .Case("xori", [](I x) -> U { return x.ua ^ x.ub; })
      .Case("shli", [](I x) -> U { return x.ub < x.width ? x.ua << x.ub : 0; })
      .Case("shrui", [](I x) -> U { return x.ub < x.width ? x.ua >> x.ub : 0; })
      .Case("shrsi", [](I x) -> U { return x.a >> std::min<U>(x.ub, 63); })
      .Case("minsi", [](I x) -> U { return std::min(x.a, x.b); })
      .Case("maxsi", [](I x) -> U { return std::max(x.a, x.b); })
      .Case("minui", [](I x) -> U { return std::min(x.ua, x.ub); })
      .Case("maxui", [](I x) -> U { return std::max(x.ua, x.ub); })
      .Cases("index_cast", "extsi", "trunci", [](I x) -> U { return x.a; })
      .Cases("index_castui", "extui", [](I x) -> U { return x.ua; })
      .Default(nullptr);
}

/// The second result of the ops that have two.
IntegerFunction findHighFunction(StringRef name) {
  return llvm::StringSwitch<IntegerFunction>(name)
      .Case("addui_extended", [](Integers x) -> uint64_t { return zeroExtend(x.ua + x.ub, x.width) < x.ua; })
      .Case("mului_extended", [](Integers x) -> uint64_t { return __uint128_t(x.ua) * x.ub >> x.width; })
      .Case("mulsi_extended", [](Integers x) -> uint64_t { return __int128_t(x.a) * x.b >> x.width; })
      .Default(nullptr);
}

using FloatFunction = double (*)(double, double);

FloatFunction findFloatFunction(StringRef name) {
  return llvm::StringSwitch<FloatFunction>(name)
      .Case("addf", [](double a, double b) { return a + b; })
      .Case("subf", [](double a, double b) { return a - b; })
      .Case("mulf", [](double a, double b) { return a * b; })
      .Case("divf", [](double a, double b) { return a / b; })
      .Case("remf", [](double a, double b) { return std::fmod(a, b); })
      .Case("maxnumf", [](double a, double b) { return std::fmax(a, b); })
      .Case("minnumf", [](double a, double b) { return std::fmin(a, b); })
      .Case("maximumf", [](double a, double b) { return llvm::maximum(APFloat(a), APFloat(b)).convertToDouble(); })
      .Case("minimumf", [](double a, double b) { return llvm::minimum(APFloat(a), APFloat(b)).convertToDouble(); })
      .Case("negf", [](double a, double) { return -a; })
      .Cases("extf", "truncf", [](double a, double) { return a; })
      .Default(nullptr);
}

Step integerStep(Translator &translator, Operation *op, IntegerFunction function, Value result) {
  StringRef name = op->getName().stripDialect();
  bool divides = name.contains("div") || name.starts_with("rem");
  return [=, site = divides ? translator.addSite(op) : 0, a = translator.use(op->getOperands().front()),
          b = translator.use(op->getOperands().back()), to = translator.define(result),
          width = widthOf(op->getOperand(0).getType()), resultWidth = widthOf(result.getType())](Thread &thread) {
    int64_t x = thread.integer(a), y = thread.integer(b);
    if (divides && y == 0)
      thread.fail(FaultKind::Arithmetic, site, "divides by zero");
    uint64_t bits = function({x, y, zeroExtend(x, width), zeroExtend(y, width), width});
    thread.slots[to].operand = llvm::SignExtend64(bits, resultWidth);
  };
}

/// Conversions between integers and floats.
Step castStep(Operation *op, unsigned from, unsigned to) {
  Type source = op->getOperand(0).getType(), type = op->getResult(0).getType();
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op))
    return [=, isSigned = isa<arith::SIToFPOp>(op)](Thread &thread) {
      APFloat value(semanticsOf(type));
      value.convertFromAPInt(APInt(widthOf(source), thread.integer(from), true), isSigned,
                             APFloat::rmNearestTiesToEven);
      thread.slots[to].operand = value.convertToDouble();
    };
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
    return [=, isUnsigned = isa<arith::FPToUIOp>(op)](Thread &thread) {
      llvm::APSInt value(widthOf(type), isUnsigned);
      bool exact = false;
      APFloat(thread.get<double>(from)).convertToInteger(value, APFloat::rmTowardZero, &exact);
      thread.slots[to].operand = value.getSExtValue();
    };
  if (!isa<arith::BitcastOp>(op))
    return {};
  return [=](Thread &thread) {
    APInt bits = source.isFloat() ? toAPFloat(source, thread.get<double>(from)).bitcastToAPInt()
                                  : APInt(widthOf(source), thread.integer(from), true);
    if (type.isFloat())
      thread.slots[to].operand = APFloat(semanticsOf(type), bits).convertToDouble();
    else
      thread.slots[to].operand = bits.getSExtValue();
  };
}

} // namespace

double sim::roundTo(Type type, double value) { return toAPFloat(type, value).convertToDouble(); }

Step sim::translateArith(Translator &translator, Operation *op) {
  StringRef name = op->getName().stripDialect();
  if (IntegerFunction function = findIntegerFunction(name))
    return integerStep(translator, op, function, op->getResult(0));
  if (IntegerFunction function = findHighFunction(name))
    return [low = integerStep(translator, op, findIntegerFunction(name.starts_with("add") ? "addi" : "muli"),
                              op->getResult(0)),
            high = integerStep(translator, op, function, op->getResult(1))](Thread &thread) {
      low(thread);
      high(thread);
    };

  Slots in = translator.use(op->getOperands());
  unsigned to = translator.define(op->getResult(0));
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    if (auto integer = dyn_cast<IntegerAttr>(constant.getValue()))
      return [to, value = integer.getValue().getSExtValue()](Thread &thread) { thread.slots[to].operand = value; };
    if (auto real = dyn_cast<FloatAttr>(constant.getValue()))
      return [to, value = real.getValueAsDouble()](Thread &thread) { thread.slots[to].operand = value; };
    return {};
  }
  if (isa<arith::SelectOp>(op))
    return [=](Thread &thread) { thread.slots[to] = thread.slots[in[thread.integer(in[0]) ? 1 : 2]]; };
  // Sign extension keeps the order of unsigned numbers too. It also makes `true` -1.
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return [=, predicate = compare.getPredicate()](Thread &thread) {
      thread.slots[to].operand = -int64_t(
          arith::applyCmpPredicate(predicate, APInt(64, thread.integer(in[0])), APInt(64, thread.integer(in[1]))));
    };
  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    return [=, predicate = compare.getPredicate()](Thread &thread) {
      thread.slots[to].operand = -int64_t(
          arith::applyCmpPredicate(predicate, APFloat(thread.get<double>(in[0])), APFloat(thread.get<double>(in[1]))));
    };
  if (FloatFunction function = findFloatFunction(name); function && !op->getAttr("roundingmode"))
    return [=, type = op->getResult(0).getType()](Thread &thread) {
      thread.slots[to].operand = roundTo(type, function(thread.get<double>(in.front()), thread.get<double>(in.back())));
    };
  return castStep(op, in.front(), to);
}
