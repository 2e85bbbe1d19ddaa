#include "passes/EmitCpp/Converter.h"

#include "dialects/PTO/Kernel.h"
#include "dialects/Source/Names.h"
#include "passes/EmitCpp/Printer.h"
#include "passes/EmitCpp/Signs.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::cpp;

//===----------------------------------------------------------------------===//
// CodeBuilder
//===----------------------------------------------------------------------===//

Type CodeBuilder::convertType(Type type) {
  if (auto pointer = dyn_cast<pto::PtrType>(type))
    return emitc::PointerType::get(opaque("__gm__ " + spell(pointer.getElementType())));
  if (type.isIndex())
    return getI64Type();
  return emitc::isSupportedIntegerType(type) || emitc::isSupportedFloatType(type) ? type : nullptr;
}

Value CodeBuilder::literal(const Twine &text, Type type) {
  SmallString<64> buffer;
  StringRef spelled = text.toStringRef(buffer);
  Value &known = literals[type][spelled];
  if (!known) {
    InsertionGuard guard(*this);
    setInsertionPointToStart(functionBody);
    known = create<emitc::LiteralOp>(type ? type : opaque("auto"), spelled);
  }
  return known;
}

Value CodeBuilder::integer(int64_t value, Type type) {
  Value result = literal(value == INT64_MIN ? Twine("INT64_MIN") : Twine(value), type ? type : getI64Type());
  plainInts.insert(result);
  return result;
}

Value CodeBuilder::cast(Value value, Type type) {
  if (value.getType() == type)
    return value;
  // A small number reads the same in every integer type.
  int8_t tiny = 0;
  uint16_t small = 0;
  if (auto number = value.getDefiningOp<emitc::LiteralOp>(); number && type.isInteger() && !type.isInteger(1)) {
    if (!number.getValue().getAsInteger(10, tiny) && tiny >= 0)
      return integer(tiny, type);
    if (!number.getValue().getAsInteger(10, small) && type.getIntOrFloatBitWidth() >= 32)
      return integer(small, type);
  }
  return create<emitc::CastOp>(type, value);
}

Value CodeBuilder::bitCast(Value value, Type type) {
  if (plainInts.contains(value))
    value = create<emitc::CastOp>(value.getType(), value);
  return call("__builtin_bit_cast", {literal(spell(type)), value}, type).getResult(0);
}

Value CodeBuilder::compare(emitc::CmpPredicate predicate, Value lhs, Value rhs) {
  return create<emitc::CmpOp>(getI1Type(), predicate, lhs, rhs);
}

Value CodeBuilder::select(Value condition, Value ifTrue, Value ifFalse) {
  Value result = create<emitc::ConditionalOp>(ifTrue.getType(), condition, ifTrue, ifFalse);
  if (plainInts.contains(ifTrue) && plainInts.contains(ifFalse))
    plainInts.insert(result);
  return result;
}

Value CodeBuilder::negate(Value condition) {
  using enum emitc::CmpPredicate;
  if (auto test = condition.getDefiningOp<emitc::CmpOp>(); test && test.getLhs().getType().isInteger()) {
    static constexpr emitc::CmpPredicate opposites[] = {ne, eq, ge, gt, le, lt};
    return compare(opposites[static_cast<int>(test.getPredicate())], test.getLhs(), test.getRhs());
  }
  return create<emitc::LogicalNotOp>(getI1Type(), condition);
}

emitc::CallOpaqueOp CodeBuilder::call(const Twine &callee, ValueRange operands, Type type) {
  return create<emitc::CallOpaqueOp>(type ? TypeRange(type) : TypeRange(), callee.str(), operands);
}

void CodeBuilder::when(Value condition, function_ref<void()> body) {
  auto branch = create<emitc::IfOp>(condition, /*addThenBlock=*/true, /*addElseBlock=*/false);
  InsertionGuard guard(*this);
  setInsertionPointToStart(&branch.getThenRegion().front());
  body();
  create<emitc::YieldOp>();
}

emitc::FuncOp CodeBuilder::function(const Twine &name, StringRef specifiers, Type result) {
  auto function = create<emitc::FuncOp>(name.str(), getFunctionType({}, result ? TypeRange(result) : TypeRange()));
  function.setSpecifiersAttr(getStrArrayAttr({specifiers}));
  setInsertionPointToStart(functionBody = function.addEntryBlock());
  literals.clear();
  plainInts.clear();
  return function;
}

Value CodeBuilder::addParameter(emitc::FuncOp function, Type type, Location loc) {
  Value parameter = function.front().addArgument(type, loc);
  function.setFunctionType(getFunctionType(function.front().getArgumentTypes(), function.getResultTypes()));
  return parameter;
}

//===----------------------------------------------------------------------===//
// Converter
//===----------------------------------------------------------------------===//

/// Folds arithmetic on constants, so that extents and strides that are known become part of the C++ types.
static void foldConstants(func::FuncOp function) {
  function.walk<WalkOrder::PreOrder>([](Operation *op) {
    SmallVector<Value> folded;
    auto isConstant = [](Value operand) { return matchPattern(operand, m_Constant()); };
    if (!isa<arith::ArithDialect>(op->getDialect()) || llvm::none_of(op->getOperands(), isConstant) ||
        failed(OpBuilder(op).tryFold(op, folded)) || folded.empty())
      return WalkResult::advance();
    op->replaceAllUsesWith(folded);
    op->erase();
    return WalkResult::skip();
  });
}

Converter::Converter(CodeBuilder &builder, func::FuncOp source) : builder(builder), source(source) {
  foldConstants(source);
  possiblyNegative = findPossiblyNegative(source);
}

SmallVector<Value> Converter::lookup(ValueRange sources) const {
  return llvm::map_to_vector(sources, [&](Value value) { return lookup(value); });
}

void Converter::define(Value source, Value converted) {
  values[source] = converted;
  Operation *op = converted.getDefiningOp();
  StringRef name = getName(source);
  // Where a cast needs no code, the later name is the one that the author goes on to use.
  if (op && !isa<emitc::LiteralOp, emitc::LoadOp>(op) && !name.empty() && !llvm::isDigit(name.front()))
    op->setLoc(named(op->getLoc(), name));
}

void Converter::comment(Operation *statement, StringRef text) {
  statement->setDiscardableAttr(commentAttrName, builder.getStringAttr(text));
}

void Converter::commentOnSync(Operation *statement, Operation *op) {
  if (auto guards = dyn_cast_or_null<StringAttr>(op->getDiscardableAttr(pto::guardsAttrName)))
    comment(statement, guards);
}

void Converter::convertElementAccess(Operation *op, StringRef reader, StringRef writer) {
  auto access = cast<pto::TileOp>(op);
  SmallVector<Value> arguments = lookup(access.getInputs());
  if (Value dst = access.getDst()) {
    arguments.insert(arguments.begin(), lookup(dst));
    builder.call(writer, arguments);
    return;
  }
  Value result = op->getResult(0);
  define(result, builder.call(reader, arguments, builder.convertType(result.getType())).getResult(0));
}

void Converter::prune(emitc::FuncOp function) {
  function->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->getNumResults() && op->use_empty())
      op->erase();
  });
}

LogicalResult Converter::convertBlock(Block &block) {
  for (Operation &op : block.without_terminator())
    if (failed(convert(&op)))
      return failure();
  return success();
}

LogicalResult Converter::convert(Operation *op) {
  builder.setLoc(unnamed(op->getLoc()));
  if (!isa<arith::ArithDialect, scf::SCFDialect>(op->getDialect()))
    return convertOther(op);
  for (Type type : op->getResultTypes())
    if (!builder.convertType(type))
      return op->emitOpError() << "has a result of type " << type << ", which C++ lacks";
  return llvm::TypeSwitch<Operation *, LogicalResult>(op)
      .Case([&](scf::ForOp loop) { return convertFor(loop); })
      .Case([&](scf::IfOp branch) { return convertIf(branch); })
      .Case([&](scf::WhileOp loop) { return convertWhile(loop); })
      .Default([&](Operation *) -> LogicalResult {
        bool mayBeNegative =
            llvm::any_of(op->getOperands(), [&](Value value) { return possiblyNegative.contains(value); });
        Value result = convertArith(builder, op, lookup(op->getOperands()), mayBeNegative);
        if (!result)
          return op->emitOpError("has no form in C++");
        define(op->getResult(0), result);
        return success();
      });
}

/// Whether no use of `value` can run after `op`.
static bool isDeadAfter(Value value, Operation *op) {
  for (;; op = op->getParentOp()) {
    for (Operation *user : value.getUsers())
      if (Operation *sibling = op->getBlock()->findAncestorOpInBlock(*user); sibling && op->isBeforeInBlock(sibling))
        return false;
    if (op->getBlock() == value.getParentBlock())
      return true;
    if (!isa<scf::IfOp>(op->getParentOp()))
      return false;
  }
}

Value Converter::getHolder(Value converted) const {
  auto load = converted ? converted.getDefiningOp<emitc::LoadOp>() : nullptr;
  return load && latestLoads.lookup(load.getOperand()) == converted ? load.getOperand() : Value();
}

void Converter::suggestName(Value source, StringRef name) {
  Operation *op = source.getDefiningOp(), *converted = lookup(source).getDefiningOp();
  if (!op || !converted || !isa<arith::ArithDialect>(op->getDialect()) || isa<emitc::LoadOp>(converted) ||
      !suggested.insert(op).second)
    return;
  // A name would keep a value with one use out of the expression that uses it.
  if (getName(converted->getResult(0)).empty() && !source.hasOneUse())
    converted->setLoc(named(converted->getLoc(), name));
  for (Value operand : op->getOperands())
    if (getName(operand).empty() && operand.getType().isIntOrIndex() && !operand.getType().isInteger(1))
      suggestName(operand, name);
}

SmallVector<Value> Converter::declare(Operation *op, ValueRange carried, ArrayRef<Value> earlier) {
  SmallVector<Value> variables;
  for (auto [index, value] : llvm::enumerate(carried)) {
    Value before = earlier.empty() ? nullptr : earlier[index], variable = getHolder(lookup(before));
    if (variable && isDeadAfter(before, op) && !llvm::is_contained(variables, variable)) {
      variables.push_back(variable);
      continue;
    }
    variables.push_back(builder.OpBuilder::create<emitc::VariableOp>(
        named(builder.getLoc(), getName(value)), emitc::LValueType::get(builder.convertType(value.getType())),
        emitc::OpaqueAttr::get(builder.getContext(), "")));
    if (before && !isa<scf::IfOp>(op))
      builder.create<emitc::AssignOp>(variables.back(), lookup(before));
  }
  return variables;
}

void Converter::load(ValueRange variables, ValueRange carried) {
  for (auto [variable, value] : llvm::zip_equal(variables, carried))
    latestLoads[variable] = values[value] =
        builder.create<emitc::LoadOp>(builder.convertType(value.getType()), variable);
}

void Converter::assign(ValueRange variables, ValueRange sources) {
  for (auto [variable, value] : llvm::zip_equal(variables, lookup(sources)))
    if (getHolder(value) != variable)
      builder.create<emitc::AssignOp>(variable, value);
}

LogicalResult Converter::convertFor(scf::ForOp loop) {
  SmallVector<Value> variables = declare(loop, loop.getRegionIterArgs(), llvm::to_vector(loop.getInitArgs()));
  auto converted =
      builder.create<emitc::ForOp>(lookup(loop.getLowerBound()), lookup(loop.getUpperBound()), lookup(loop.getStep()));
  converted.getInductionVar().setLoc(loop.getInductionVar().getLoc());
  values[loop.getInductionVar()] = converted.getInductionVar();
  builder.setInsertionPointToStart(converted.getBody());
  load(variables, loop.getRegionIterArgs());
  if (failed(convertBlock(*loop.getBody())))
    return failure();
  assign(variables, loop.getYieldedValues());
  builder.setInsertionPointAfter(converted);
  load(variables, loop.getResults());
  return success();
}

LogicalResult Converter::convertIf(scf::IfOp branch) {
  // A result that one side passes through unchanged may stay in its variable.
  SmallVector<Value> unchanged(branch.getNumResults());
  for (auto [index, value] : llvm::enumerate(unchanged))
    for (scf::YieldOp yield : {branch.thenYield(), branch.elseYield()})
      if (getHolder(lookup(yield.getOperand(index))))
        value = yield.getOperand(index);
  SmallVector<Value> variables = declare(branch, branch.getResults(), unchanged), kept, keptIn;
  for (auto [variable, value] : llvm::zip(variables, unchanged)) {
    if (getHolder(lookup(value)) == variable) {
      kept.push_back(value);
      keptIn.push_back(variable);
    }
  }
  SmallVector<Value> outside = lookup(kept);

  auto converted = builder.create<emitc::IfOp>(lookup(branch.getCondition()), true, !branch.getElseRegion().empty());
  for (auto [from, to] : llvm::zip(branch->getRegions(), converted->getRegions())) {
    if (from.empty())
      continue;
    builder.setInsertionPointToStart(&to.front());
    load(keptIn, kept);
    if (failed(convertBlock(from.front())))
      return failure();
    assign(variables, from.front().getTerminator()->getOperands());
    builder.create<emitc::YieldOp>();
  }
  builder.setInsertionPointAfter(converted);
  for (auto [value, before] : llvm::zip(kept, outside))
    values[value] = before;
  load(variables, branch.getResults());
  return success();
}

LogicalResult Converter::convertWhile(scf::WhileOp loop) {
  scf::ConditionOp test = loop.getConditionOp();
  SmallVector<Value> used, exits;
  for (auto [result, exit] : llvm::zip(loop.getResults(), test.getArgs())) {
    if (!result.use_empty()) {
      used.push_back(result);
      exits.push_back(exit);
    }
  }
  SmallVector<Value> variables = declare(loop, loop.getBeforeArguments(), llvm::to_vector(loop.getInits()));
  SmallVector<Value> results = declare(loop, used);
  Value zero = builder.integer(0);
  auto converted = builder.create<emitc::ForOp>(zero, builder.integer(1), zero);
  builder.setInsertionPointToStart(converted.getBody());
  load(variables, loop.getBeforeArguments());
  if (failed(convertBlock(*loop.getBeforeBody())))
    return failure();
  builder.when(builder.negate(lookup(test.getCondition())), [&] {
    assign(results, exits);
    builder.verbatim("break;");
  });
  for (auto [argument, value] : llvm::zip(loop.getAfterArguments(), lookup(test.getArgs())))
    values[argument] = value;
  if (failed(convertBlock(*loop.getAfterBody())))
    return failure();
  assign(variables, loop.getYieldOp().getOperands());
  builder.setInsertionPointAfter(converted);
  load(results, used);
  return success();
}
