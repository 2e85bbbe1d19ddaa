// Types and ops of the IR, as the machine describes them.

#include "simulator/interpreter/Interpreter.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::sim;

/// The last word of an attribute: `RINT` of `#pto<round_mode RINT>`, or `nd` of `#pto.layout<nd>`.
static std::string spellOption(Attribute attribute) {
  if (auto integer = dyn_cast<IntegerAttr>(attribute))
    return std::to_string(integer.getType().isInteger(1) ? !integer.getValue().isZero()
                                                         : integer.getValue().getSExtValue());
  if (auto string = dyn_cast<StringAttr>(attribute))
    return string.str();
  std::string printed;
  llvm::raw_string_ostream(printed) << attribute;
  StringRef word = StringRef(printed).rtrim('>');
  return word.substr(word.find_last_of(" <") + 1).str();
}

std::optional<ElementType> sim::toElementType(Type type) {
  using enum ElementType;
  if (!type.isInteger())
    return type.isF16() ? F16 : type.isBF16() ? BF16 : type.isF32() ? std::optional(F32) : std::nullopt;
  for (ElementType integer : {I8, I16, I32, I64, U8, U16, U32, U64})
    if (type.getIntOrFloatBitWidth() == 8 * bytesOf(integer) && type.isUnsignedInteger() == isUnsigned(integer))
      return integer;
  return std::nullopt;
}

Tile sim::toTile(pto::TileType type) {
  auto valid = [](int64_t stated, int64_t extent) { return ShapedType::isDynamic(stated) ? extent : stated; };
  Fractal fractal = !type.isBoxed()                                           ? Fractal::None
                    : type.getFractalLayout() == pto::FractalLayout::RowMajor ? Fractal::RowMajor
                                                                              : Fractal::ColMajor;
  return {.memory = type.getMemory(),
          .type = toElementType(type.getElementType()).value_or(ElementType::U8),
          .layout = {type.getRows(), type.getCols(), type.isRowMajor(), fractal, type.getFractalBytes()},
          .rows = type.getRows(),
          .cols = type.getCols(),
          .validRows = valid(type.getValidRows(), type.getRows()),
          .validCols = valid(type.getValidCols(), type.getCols()),
          .pad = static_cast<int>(type.getPad()),
          .compact = type.getCompact() != 0};
}

std::optional<Opcode> sim::toOpcode(Operation *tileOp) {
  std::optional<Opcode> opcode = findOpcode(tileOp->getName().stripDialect());
  for (StringAttr name : tileOp->getName().getAttributeNames())
    if (Attribute value = tileOp->getAttr(name); value && opcode)
      opcode->options.emplace_back(name.str(), spellOption(value));
  return opcode;
}
