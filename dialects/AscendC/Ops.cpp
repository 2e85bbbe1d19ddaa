#include "dialects/AscendC/Ops.h"

#include "dialects/AscendC/Calls.h"
#include "dialects/PTO/TileRules.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::ascendc;

namespace {

ParseResult parseElements(AsmParser &parser, int64_t &size, Type &element) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<int64_t> shape;
  bool isUnstated = succeeded(parser.parseOptionalStar());
  if ((isUnstated ? parser.parseXInDimensionList() : parser.parseDimensionList(shape, /*allowDynamic=*/false)) ||
      parser.parseType(element))
    return failure();
  if (!isUnstated && (shape.size() != 1 || shape.front() > UINT32_MAX))
    return parser.emitError(loc, "a tensor has one extent, which fits in 32 bits, or `*`");
  constexpr StringLiteral types = "f16, bf16, f32, i8, i16, i32, i64, ui8, ui16, ui32, ui64";
  if (!pto::isOneOf(element, types))
    return parser.emitError(loc) << "a tensor holds " << types << ", not " << element;
  size = isUnstated ? ShapedType::kDynamic : shape.front();
  return success();
}

void printElements(AsmPrinter &printer, int64_t size, Type element) {
  printer << (ShapedType::isDynamic(size) ? "*" : std::to_string(size)) << 'x' << element;
}

ParseResult parseCall(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  SmallVector<Type> types;
  SMLoc loc = parser.getCurrentLocation();
  return failure(parser.parseOperandList(operands) || parser.parseOptionalAttrDict(state.attributes) ||
                 parser.parseColonTypeList(types) || parser.resolveOperands(operands, types, loc, state.operands));
}

void printCall(Operation *op, OpAsmPrinter &printer, StringRef) {
  printer << op->getName() << ' ' << op->getOperands();
  printer.printOptionalAttrDict(op->getAttrs());
  printer << " : " << op->getOperandTypes();
}

LogicalResult verifyOperand(Operation *op, const Call &call, const Parameter &parameter, Value operand) {
  using enum Parameter::Kind;
  Type type = operand.getType(), own = getElementType(type), element = getElementType(op->getOperand(0).getType());
  auto require = [&](bool holds, const auto &...expected) -> LogicalResult {
    if (holds)
      return success();
    return ((op->emitOpError("needs ") << ... << expected) << " as " << parameter.name << ", not " << type);
  };
  if (parameter.kind == Element) {
    element = getElementType(getScalarModel(op).getType());
    return require(pto::standsFor(type, element), element);
  }
  if (parameter.kind == BitMask)
    return require(type.isInteger(64), "two 64-bit integers");
  if (parameter.kind == Integer) {
    if (failed(require(type.isIndex() || (type.isInteger() && type.getIntOrFloatBitWidth() <= 64), "an integer")))
      return failure();
    int64_t known = type.isInteger(1) ? 0 : getConstantIntValue(operand).value_or(0);
    if (known < 0 || known > parameter.limit)
      return op->emitOpError() << "needs " << parameter.name << " from 0 to " << parameter.limit << ", not " << known;
    return success();
  }
  bool isLocal = isa<LocalTensorType>(type);
  return failure(failed(require(!!own, "a tensor")) ||
                 failed(require(parameter.kind != Local || isLocal, "a local tensor")) ||
                 failed(require(parameter.kind != Global || !isLocal, "a global tensor")) ||
                 failed(require(call.converts || own == element, "elements of ", element)));
}

LogicalResult verifyAttribute(Operation *op, const Call &call, NamedAttribute attribute) {
  StringRef name = attribute.getName();
  Type dst = op->getOperand(0).getType();
  if (name.contains('.') || (name == atomicAttrName && isa<GlobalTensorType>(dst)) ||
      (call.callee == "Cast" && name == (getElementType(dst).isInteger() ? wrapsAttrName : saturatesAttrName)))
    return success();
  auto parameter = llvm::find_if(call.parameters, [&](const Parameter &each) { return each.name == name; });
  if (parameter == call.parameters.end() || parameter->kind != Parameter::Kind::Choice)
    return op->emitOpError() << "has no option called " << attribute.getName();
  auto number = dyn_cast<IntegerAttr>(attribute.getValue());
  if (!number || !number.getType().isInteger(32) || number.getValue().uge(parameter->choices.size()))
    return op->emitOpError() << "needs " << name << " to be an i32 below " << parameter->choices.size();
  return success();
}

LogicalResult verifyCall(Operation *op) {
  const Call &call = *findCall(op);
  SmallVector<const Parameter *> parameters;
  for (const Parameter &parameter : call.parameters)
    parameters.append(parameter.countOperands(), &parameter);
  if (op->getNumOperands() != parameters.size() || op->getNumResults() || op->getNumRegions() ||
      op->getNumSuccessors()) {
    InFlightDiagnostic error = op->emitOpError() << "takes just " << parameters.size() << " operands: ";
    llvm::interleaveComma(parameters, error, [&](const Parameter *parameter) { error << parameter->name; });
    return error;
  }
  for (auto [parameter, operand] : llvm::zip(parameters, op->getOperands()))
    if (failed(verifyOperand(op, call, *parameter, operand)))
      return failure();
  Type element = getElementType(op->getOperand(0).getType());
  if (!call.elementTypes.empty() && !pto::isOneOf(element, call.elementTypes))
    return op->emitOpError() << "supports " << call.elementTypes << ", not " << element;
  return success(
      llvm::all_of(op->getAttrs(), [&](NamedAttribute each) { return succeeded(verifyAttribute(op, call, each)); }));
}

} // namespace

#include "dialects/AscendC/Dialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/AscendC/Types.cpp.inc"
#define GET_OP_CLASSES
#include "dialects/AscendC/Ops.cpp.inc"

void AscendCDialect::initialize() {
  getContext()->loadDialect<pto::PTODialect>();
  addTypes<LocalTensorType, GlobalTensorType>();
  addOperations<LocalTensorOp, GlobalTensorOp, SubtensorOp, GetValueOp>();
  // A class for each of these would add nothing but minutes of compile time.
  for (StringRef name : getCalls().keys())
    registerDynamicOp(
        DynamicOpDefinition::get(name, this, verifyCall, [](Operation *) { return success(); }, parseCall, printCall));
}

Type ascendc::getElementType(Type tensor) {
  return llvm::TypeSwitch<Type, Type>(tensor)
      .Case<LocalTensorType, GlobalTensorType>([](auto type) { return type.getElementType(); })
      .Default([](Type) { return Type(); });
}

LogicalResult LocalTensorOp::verify() {
  if (getMemory().has_value() != !!getAddress() || getMemory() == Memory::Global)
    return emitOpError("needs both a local memory and an address, or neither");
  if (getAddress() && ShapedType::isDynamic(getType().getSize()))
    return emitOpError("needs a size, since it has an address");
  return success();
}

LogicalResult GlobalTensorOp::verify() {
  if (!isa<pto::PtrType, pto::TensorViewType>(getBase().getType()))
    return emitOpError("needs a pointer or a tensor view");
  return success();
}

LogicalResult GetValueOp::verify() {
  if (Type element = getSource().getType().getElementType(); !pto::standsFor(getType(), element))
    return emitOpError() << "reads " << element << ", not " << getType();
  return success();
}
