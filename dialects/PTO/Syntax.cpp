#include "dialects/PTO/Syntax.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;

namespace {

using Operand = OpAsmParser::UnresolvedOperand;

/// A2/A3 has one precision for each op. The phases ask for the unit flag, whose work events do just as well.
/// ptoas notes on a load or a store the layout that its view has already.
constexpr StringLiteral droppedOptions[] = {"layout", "precisionType", "accPhase", "stPhase"};

ParseResult parseTypedOperand(OpAsmParser &parser, OperationState &state, Operand operand) {
  Type type;
  return failure(parser.parseColonType(type) || parser.resolveOperand(operand, type, state.operands));
}

/// `(%a, %b {options} : A, B)`. After the types may come the axis of a gather, or the scale of a store.
ParseResult parseInputs(OpAsmParser &parser, OperationState &state) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<Operand> operands;
  SmallVector<Type> types;
  if (parser.parseKeyword("ins") || parser.parseLParen() || parser.parseOperand(operands.emplace_back()))
    return failure();
  Operand next;
  while (succeeded(parser.parseOptionalComma())) {
    OptionalParseResult parsed = parser.parseOptionalOperand(next);
    if (!parsed.has_value())
      break;
    if (failed(*parsed))
      return failure();
    operands.push_back(next);
  }
  if (parser.parseOptionalAttrDict(state.attributes) || parser.parseColon())
    return failure();
  do {
    if (parser.parseType(types.emplace_back()))
      return failure();
  } while (types.size() < operands.size() && succeeded(parser.parseOptionalComma()));
  if (parser.resolveOperands(operands, types, loc, state.operands))
    return failure();

  if (succeeded(parser.parseOptionalKeyword("fp")) || succeeded(parser.parseOptionalComma())) {
    loc = parser.getCurrentLocation();
    std::string axis;
    if (!state.attributes.get("maskPattern")) {
      if (parser.parseOperand(next) || parseTypedOperand(parser, state, next))
        return failure();
    } else if (failed(parser.parseOptionalString(&axis)) || axis != "row") {
      return parser.emitError(loc, "applies a pattern only along each \"row\"");
    }
  }
  return parser.parseRParen();
}

/// `outs(%d : D)`, `outs(%d, %scratch : D, S)` for `tquant`, or `outs : TYPE` for an op with a result.
ParseResult parseOutputs(OpAsmParser &parser, OperationState &state, Family family) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<Operand, 2> operands;
  SmallVector<Type, 2> types;
  SmallVector<Value, 2> values;
  if (parser.parseKeyword("outs"))
    return failure();
  if (family == Family::GetElement)
    return parser.parseColonType(state.types.emplace_back());
  if (parser.parseLParen() || parser.parseOperandList(operands, family == Family::Quantize ? -1 : 1) ||
      parser.parseColonTypeList(types) || parser.parseRParen() || parser.resolveOperands(operands, types, loc, values))
    return failure();
  llvm::append_range(state.operands, llvm::reverse(values));
  return success();
}

/// `%p[%i] : P -> TYPE` for a load, and `%x, %p[%i] : P, TYPE` for a store.
ParseResult parseGlobalAccess(OpAsmParser &parser, OperationState &state, bool stores) {
  Operand value, pointer, index;
  PtrType pointerType;
  Type type, indexType = parser.getBuilder().getIndexType();
  if ((stores && (parser.parseOperand(value) || parser.parseComma())) || parser.parseOperand(pointer) ||
      parser.parseLSquare() || parser.parseOperand(index) || parser.parseRSquare() ||
      parser.parseOptionalAttrDict(state.attributes) || parser.parseColon() ||
      parser.parseCustomTypeWithFallback(pointerType) || (stores ? parser.parseComma() : parser.parseArrow()) ||
      parser.parseType(type))
    return failure();
  auto resolve = [&](Operand operand, Type as) { return parser.resolveOperand(operand, as, state.operands); };
  if (stores)
    return failure(resolve(index, indexType) || resolve(value, type) || resolve(pointer, pointerType));
  state.addTypes(type);
  return failure(resolve(pointer, pointerType) || resolve(index, indexType));
}

void print(OpAsmPrinter &printer, TileOp op, bool isOld) {
  ArrayRef<NamedAttribute> attributes = op->getAttrDictionary().getValue();
  Family family = op.getFamily();
  OperandRange inputs = op.getInputs();
  Value dst = op.getDst();
  if (!op.getCore()) {
    Value pointer = dst ? dst : inputs[0], value = dst ? inputs[1] : op->getResult(0);
    if (dst)
      printer << ' ' << value << ',';
    printer << ' ' << pointer << '[' << inputs[dst ? 0 : 1] << ']';
    printer.printOptionalAttrDict(attributes);
    printer << " : " << pointer.getType() << (dst ? ", " : " -> ") << value.getType();
    return;
  }

  // These follow the types of the `ins`, and the destination.
  Value scale, scratch;
  if (family == Family::Store && inputs.size() == 2 && !(isOld && isa<TileType>(inputs[1].getType())))
    scale = inputs.back();
  if (family == Family::Quantize && op.getScratch())
    scratch = inputs.back();
  inputs = inputs.drop_back(scale || scratch);

  bool inside = op.getInfo().attributesInside || (isOld && family == Family::Iota);
  bool hasPattern = family == Family::Gather && inputs.size() == 1;
  printer << " ins(" << inputs << (hasPattern ? "," : "");
  if (inside)
    printer.printOptionalAttrDict(attributes);
  printer << " : " << inputs.getTypes() << (hasPattern && !isOld ? ", \"row\"" : "");
  if (scale)
    printer << (isa<TileType>(scale.getType()) ? " fp " : ", ") << scale << " : " << scale.getType();
  if (!dst)
    printer << ") outs : " << op->getResultTypes();
  else if (scratch)
    printer << ") outs(" << dst << ", " << scratch << " : " << dst.getType() << ", " << scratch.getType() << ')';
  else
    printer << ") outs(" << dst << " : " << dst.getType() << ')';
  if (!inside)
    printer.printOptionalAttrDict(attributes);
}

//===----------------------------------------------------------------------===//
// Ops that are other spellings of ours
//===----------------------------------------------------------------------===//

/// Parses the rest as the op called `name`.
ParseResult parseAs(StringRef name, OpAsmParser &parser, OperationState &state) {
  state.name = OperationName(name, parser.getContext());
  return state.name.getRegisteredInfo()->getParseAssemblyFn()(parser, state);
}

/// The valid extent that ptoas 0.27 gives a subset. A source that is valid in part counts as repeating that part.
int64_t inferValidExtent(int64_t sourceValid, Value offset, int64_t size) {
  std::optional<int64_t> start = getConstantIntValue(offset);
  if (ShapedType::isDynamic(sourceValid) || !start)
    return ShapedType::kDynamic;
  return sourceValid ? std::min(size, sourceValid - std::max<int64_t>(*start, 0) % sourceValid) : 0;
}

/// `%t[%i, %j] sizes [r, c] : T`
ParseResult parseSubset(OpAsmParser &parser, OperationState &state) {
  state.name = OperationName(SubviewOp::getOperationName(), parser.getContext());
  SMLoc loc = parser.getCurrentLocation();
  Operand source;
  SmallVector<Operand, 2> offsets;
  int64_t rows = 0, cols = 0;
  TileType from;
  if (parser.parseOperand(source) || parser.parseOperandList(offsets, 2, AsmParser::Delimiter::Square) ||
      parser.parseKeyword("sizes") || parser.parseLSquare() || parser.parseInteger(rows) || parser.parseComma() ||
      parser.parseInteger(cols) || parser.parseRSquare() || parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(from) || parser.resolveOperand(source, from, state.operands) ||
      parser.resolveOperands(offsets, parser.getBuilder().getIndexType(), state.operands))
    return failure();
  state.attributes.set("sizes", parser.getBuilder().getDenseI64ArrayAttr({rows, cols}));
  state.addTypes(parser.getChecked<TileType>(loc, parser.getContext(), from.getMemory(), from.getElementType(), rows,
                                             cols, inferValidExtent(from.getValidRows(), state.operands[1], rows),
                                             inferValidExtent(from.getValidCols(), state.operands[2], cols),
                                             from.getBlockLayout(), from.getFractalLayout(), from.getFractalBytes(),
                                             from.getPad(), from.getCompact()));
  return success(state.types.back() != nullptr);
}

ParseResult parseOtherOp(OpAsmParser &parser, OperationState &state) {
  StringRef name = state.name.stripDialect();
  if (name == "subset")
    return parseSubset(parser, state);
  StringRef ours = StringSwitch<StringRef>(name)
                       .Case("tstore_fp", "pto.tstore")
                       .Case("record_event", SetFlagOp::getOperationName())
                       .Case("wait_event", WaitFlagOp::getOperationName())
                       .Default("");
  if (!ours.empty())
    return parseAs(ours, parser, state);

  InFlightDiagnostic error = parser.emitError(parser.getNameLoc(), "is not supported");
  if (name.starts_with("comm."))
    return error << ": Sluice compiles kernels for one device";
  if (name == "initialize_l2l_pipe")
    return error << ": on A5 pto-isa's TPipe can overwrite unread slots at every depth; use a FIFO with transport = "
                 << "\"direct\"";
  // The name may lack its `t`, be cut short, or have a letter wrong.
  for (unsigned distance : {0, 1})
    for (RegisteredOperationName known : parser.getContext()->getRegisteredOperations())
      if (StringRef own = known.stripDialect();
          known.getDialectNamespace() == PTODialect::getDialectNamespace() &&
          (distance == 0 ? own == ("t" + name).str() || (name.contains('.') && own.starts_with(name))
                         : name.size() > 4 && own.edit_distance(name, true, distance) <= distance))
        return error << "; the nearest op is " << known;
  return error << "; docs/reference/pto.md lists the ops that are";
}

} // namespace

std::optional<Dialect::ParseOpHook> PTODialect::getParseOperationHook(StringRef) const {
  return ParseOpHook(parseOtherOp);
}

ParseResult pto::parseTileOp(OpAsmParser &parser, OperationState &state, const TileOpInfo &info) {
  SMLoc loc = parser.getNameLoc();
  if (state.name.getStringRef().ends_with("_scalar"))
    return parseGlobalAccess(parser, state, info.family == Family::SetElement);
  if (parseInputs(parser, state) || parseOutputs(parser, state, info.family) ||
      parser.parseOptionalAttrDict(state.attributes))
    return failure();
  for (StringRef option : droppedOptions)
    state.attributes.erase(option);
  if (Attribute mode = state.attributes.erase("satmode"))
    state.addAttribute("sat_mode", mode);
  if (std::optional<NamedAttribute> twice = state.attributes.findDuplicate())
    return parser.emitError(loc) << twice->getName() << " is given twice";
  // Without this, an attribute of the wrong kind would be dropped when it becomes a property.
  return state.name.verifyInherentAttrs(state.attributes, [&] { return parser.emitError(loc); });
}

void pto::printTileOp(OpAsmPrinter &printer, TileOp op) { print(printer, op, /*isOld=*/false); }

void pto::printOldTileOp(OpAsmPrinter &printer, TileOp op) {
  bool hasScales =
      op.getFamily() == Family::Store && op.getInputs().size() == 2 && isa<TileType>(op.getInputs()[1].getType());
  printer << op->getName() << (hasScales ? "_fp" : "");
  print(printer, op, /*isOld=*/true);
}
