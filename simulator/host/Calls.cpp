#include "simulator/host/Calls.h"

#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/TileRules.h"
#include "simulator/host/Headers.h"
#include "simulator/host/Scanner.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::host;

namespace {

/// The option that a plain number after an op's operands stands for.
struct NumberOption {
  StringLiteral op, attribute;
  unsigned bits;
};
constexpr NumberOption numberOptions[] = {
    {"TCI", "descending", 1}, {"TCOLSUM", "isBinary", 1}, {"TTRI", "upperOrLower", 32}};

/// Where pto-isa's TCVT does not saturate unless it is asked to, as the source's type and the targets.
constexpr std::pair<StringLiteral, StringLiteral> wrappingConversions[] = {
    {"f16", "i8, ui8, i16"}, {"f32", "i16"}, {"i32", "i16"}, {"i64", "i32"}};

/// Builds one tile op, on operands that have only their types, and verifies it.
class OpChecker {
public:
  OpChecker(Location loc, StringRef name, ArrayRef<sluice_operand> arguments, const Target &target)
      : builder(loc, loc.getContext()), name(name), arguments(arguments),
        state(loc, *findTileOp(*loc.getContext(), name)), info(state.name.getInterface<pto::TileOp>()->getInfo()) {
    builder.setInsertionPointToEnd(&block);
    // The op has no module to say this.
    state.addAttribute(pto::targetAttrName, builder.getStringAttr(target.name));
  }

  /// Fills in the opcode and operands of `call`.
  LogicalResult run(Call &call) {
    for (size_t index = 1; index < arguments.size(); ++index) {
      const sluice_operand &argument = arguments[index];
      bool isOption = argument.kind == SLUICE_OPTION || (argument.kind == SLUICE_INTEGER &&
                                                         (index > info.inputs.size() || info.inputs[index - 1] == 'W'));
      if (!isOption)
        call.operands.push_back({index});
      else if (failed(addOption(argument)))
        return failure();
    }
    // pto-isa's short form of an op that accumulates leaves out the first input.
    if (name.ends_with("_ACC") && call.operands.size() + 1 == info.inputs.size())
      call.operands.insert(call.operands.begin(), {0});
    // TQUANT takes its offset after its scratch tile.
    if (info.family == pto::Family::Quantize && call.operands.size() == 4)
      std::swap(call.operands[2], call.operands[3]);
    call.operands.push_back({0});
    for (Call::Operand &operand : call.operands)
      if (failed(addOperand(operand)))
        return failure();
    if (info.family == pto::Family::Convert && !state.attributes.get("sat_mode"))
      addDefaultSaturation();

    if (failed(state.name.verifyInherentAttrs(state.attributes, [&] { return error(); })))
      return failure();
    Operation *op = builder.OpBuilder::create(state);
    if (failed(state.name.verifyInvariants(op)))
      return failure();
    if (auto tileOp = cast<pto::TileOp>(op); pto::needsScratch(tileOp) && !tileOp.getScratch())
      return error() << "needs a scratch tile";
    if (info.family == pto::Family::SetElement)
      return success();
    std::optional<sim::Opcode> opcode = sim::toOpcode(op);
    if (!opcode)
      return error() << "cannot be simulated";
    call.opcode = std::move(*opcode);
    call.opcode.unitFlag = unitFlag;
    call.opcode.isPtoIsaCall = true;
    return success();
  }

private:
  InFlightDiagnostic error() { return builder.emitError() << name << " "; }
  MLIRContext *context() { return builder.getContext(); }
  Type parse(StringRef element) { return parseType(element, context()); }
  static int64_t toExtent(int64_t extent) { return extent == SLUICE_DYNAMIC ? ShapedType::kDynamic : extent; }

  LogicalResult addOption(const sluice_operand &argument) {
    if (const Enumerator *enumerator = argument.kind == SLUICE_OPTION ? findEnumerator(argument.integer) : nullptr) {
      state.addAttributes(
          cast<DictionaryAttr>(parseAttribute(("{" + enumerator->attribute + "}").str(), context())).getValue());
      unitFlag = std::max(unitFlag, enumerator->unitFlag);
      return success();
    }
    const auto *option = llvm::find_if(numberOptions, [&](const NumberOption &each) { return each.op == name; });
    if (argument.kind == SLUICE_OPTION || option == std::end(numberOptions) || state.attributes.get(option->attribute))
      return error() << "has an argument, " << argument.integer << ", that the simulator does not know";
    state.addAttribute(option->attribute,
                       builder.getIntegerAttr(builder.getIntegerType(option->bits),
                                              option->bits == 1 ? !!argument.integer : int32_t(argument.integer)));
    return success();
  }

  void addDefaultSaturation() {
    auto from = dyn_cast<pto::TileType>(state.operands.front().getType());
    auto to = dyn_cast<pto::TileType>(state.operands.back().getType());
    bool wraps = from && to && llvm::any_of(wrappingConversions, [&](auto conversion) {
                   return pto::isOneOf(from.getElementType(), conversion.first) &&
                          pto::isOneOf(to.getElementType(), conversion.second);
                 });
    state.addAttribute("sat_mode", pto::SaturationModeAttr::get(context(), wraps ? pto::SaturationMode::OFF
                                                                                 : pto::SaturationMode::ON));
  }

  /// pto-isa converts a scalar to the element type of the tile that it meets.
  Type getScalarType(size_t index) {
    if (index > 0 && index <= info.inputs.size() && info.inputs[index - 1] == 'i')
      return builder.getIndexType();
    if (info.family == pto::Family::Store)
      return builder.getI64Type();
    auto isTile = [](const sluice_operand &argument) { return argument.kind == SLUICE_TILE; };
    const sluice_operand *tile = llvm::find_if(arguments.drop_front(), isTile);
    if (tile == arguments.end() || info.family == pto::Family::Iota)
      tile = arguments.begin();
    return isTile(*tile) && info.family != pto::Family::Triangle
               ? parse(static_cast<const sluice_tile_type *>(tile->type)->element)
               : builder.getI32Type();
  }

  Value addTile(const sluice_tile_type &given, sim::Operand &prototype) {
    auto complain = [&] { return error(); };
    auto type = pto::TileType::getChecked(complain, context(), static_cast<Memory>(given.memory), parse(given.element),
                                          int64_t(given.rows), int64_t(given.cols), toExtent(given.valid_rows),
                                          toExtent(given.valid_cols), static_cast<pto::BlockLayout>(given.block_layout),
                                          static_cast<pto::FractalLayout>(given.fractal_layout),
                                          int64_t(given.fractal_bytes), int64_t(given.pad), int64_t(given.compact));
    if (!type || failed(pto::verifyStorage(complain, type)))
      return {};
    sim::Tile tile = sim::toTile(type);
    tile.hasStaticLength = (tile.layout.linesAreColumns() ? given.valid_rows : given.valid_cols) != SLUICE_DYNAMIC;
    prototype = tile;
    return block.addArgument(type, state.location);
  }

  Value addView(const sluice_view_type &given, sim::Operand &prototype) {
    Type element = parse(given.element);
    std::optional<sim::ElementType> simulated = sim::toElementType(element);
    std::optional<pto::Layout> layout = pto::symbolizeLayout(given.layout);
    if (!simulated || !layout) {
      error() << "has a tensor that the simulator lacks: " << (simulated ? "its layout is NZ" : given.element);
      return {};
    }
    prototype = sim::View{.type = *simulated};
    SmallVector<int64_t> shape = llvm::map_to_vector(given.shape, toExtent);
    auto type = pto::PartitionViewType::getChecked([&] { return error(); }, context(), ArrayRef(shape), element);
    if (!type)
      return {};
    // The verifier looks for the layout on the op that made the view.
    Value pointer = block.addArgument(pto::PtrType::get(context(), element), state.location);
    Value tensor =
        builder.create<pto::MakeTensorViewOp>(pto::TensorViewType::get(context(), shape, element), pointer,
                                              ValueRange(), ValueRange(), pto::LayoutAttr::get(context(), *layout));
    return builder.create<pto::PartitionViewOp>(type, tensor, ValueRange(), ValueRange());
  }

  LogicalResult addOperand(Call::Operand &operand) {
    const sluice_operand &argument = arguments[operand.index];
    Value value;
    if (argument.kind == SLUICE_TILE)
      value = addTile(*static_cast<const sluice_tile_type *>(argument.type), operand.prototype);
    else if (argument.kind == SLUICE_VIEW)
      value = addView(*static_cast<const sluice_view_type *>(argument.type), operand.prototype);
    else
      value = block.addArgument(getScalarType(operand.index), state.location);
    if (!value)
      return failure();
    operand.type = value.getType();
    state.addOperands(value);
    return success();
  }

  Block block;
  ImplicitLocOpBuilder builder;
  StringRef name;
  ArrayRef<sluice_operand> arguments;
  OperationState state;
  const pto::TileOpInfo &info;
  sim::UnitFlag unitFlag = sim::UnitFlag::Off;
};

} // namespace

StringRef Calls::findInSource(sluice_place place, StringRef name, unsigned &column) {
  unsigned buffer = sources.getNumBuffers();
  while (buffer && sources.getMemoryBuffer(buffer)->getBufferIdentifier() != place.file)
    --buffer;
  std::string found;
  if (!buffer)
    buffer = sources.AddIncludeFile(place.file, {}, found);
  const char *start = buffer ? sources.FindLocForLineAndColumn(buffer, place.line, 1).getPointer() : nullptr;
  StringRef text = start ? StringRef(start, sources.getMemoryBuffer(buffer)->getBufferEnd() - start) : "";
  size_t offset = text.split('\n').first.find(name);
  column = offset == StringRef::npos ? 1 : offset + 1;
  return text.substr(offset);
}

uint32_t Calls::findSite(sluice_place place, const char *name) {
  auto [known, isNew] = knownSites.try_emplace({place.file, place.line, name}, sites.size());
  if (isNew) {
    unsigned column = 0;
    findInSource(place, name, column);
    sites.push_back({FileLineColLoc::get(&context, place.file, place.line, column), StringAttr::get(&context, name)});
  }
  return known->second;
}

std::optional<Call> Calls::build(sluice_place place, const char *name, ArrayRef<sluice_operand> arguments) {
  Call call = {findSite(place, name)};
  if (failed(OpChecker(sites[call.site].loc, name, arguments, *target).run(call)))
    return std::nullopt;
  unsigned column = 0;
  SmallVector<StringRef> texts = splitArguments(findInSource(place, name, column));
  for (Call::Operand &operand : call.operands)
    if (auto *tile = std::get_if<sim::Tile>(&operand.prototype); tile && operand.index < texts.size())
      tile->name = StringAttr::get(&context, texts[operand.index]).data();
  return call;
}

const Call *Calls::findTileOp(sluice_place place, const char *name, ArrayRef<sluice_operand> arguments) {
  SmallVector<int64_t, 16> words = {findSite(place, name)};
  size_t scalars = 0;
  for (const sluice_operand &argument : llvm::reverse(arguments)) {
    // The last number may be an option, which is part of what is verified.
    bool mayBeOption = argument.kind == SLUICE_OPTION ||
                       (argument.kind == SLUICE_INTEGER && scalars++ == 0 &&
                        llvm::any_of(numberOptions, [&](const NumberOption &each) { return each.op == name; }));
    words.append({argument.kind, mayBeOption ? argument.integer : reinterpret_cast<int64_t>(argument.type)});
  }
  StringRef key(reinterpret_cast<const char *>(words.data()), words.size_in_bytes());
  if (auto known = knownCalls.find(key); known != knownCalls.end())
    return &known->second;
  std::optional<Call> call = build(place, name, arguments);
  return call ? &knownCalls.try_emplace(key, std::move(*call)).first->second : nullptr;
}
