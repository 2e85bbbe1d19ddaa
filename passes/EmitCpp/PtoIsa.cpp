#include "passes/EmitCpp/PtoIsa.h"

#include "dialects/PTO/TileOps.h"
#include "dialects/PTO/TileRules.h"
#include "dialects/Source/Names.h"
#include "passes/Emit/NameTable.h"
#include "passes/Emit/Windows.h"
#include "passes/EmitCpp/Pipes.h"
#include "passes/EmitCpp/Printer.h"
#include "passes/EmitCpp/Text.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;
using llvm::formatv;

namespace {

/// A GlobalTensor has this many dimensions.
constexpr size_t tensorRank = 5;

/// pto-isa cannot read a static valid extent of 0.
bool isRunTimeExtent(int64_t valid) { return ShapedType::isDynamic(valid) || valid == 0; }

std::string spellTile(TileType type) {
  static constexpr StringLiteral fractalLayouts[] = {"NoneBox", "RowMajor", "ColMajor"};
  static constexpr StringLiteral pads[] = {"Null", "Zero", "Max", "Min"};
  auto valid = [](int64_t extent) { return isRunTimeExtent(extent) ? "DYNAMIC" : std::to_string(extent); };
  // Each template argument, and whether it differs from pto-isa's default.
  SmallVector<std::pair<std::string, bool>> arguments = {
      {"TileType::" + cpp::typeName(spelling(type.getMemory()), ""), true},
      {cpp::spell(type.getElementType()), true},
      {std::to_string(type.getRows()), true},
      {std::to_string(type.getCols()), true},
      {type.isRowMajor() ? "BLayout::RowMajor" : "BLayout::ColMajor", !type.isRowMajor()},
      {valid(type.getValidRows()), !type.isFullyValid()},
      {valid(type.getValidCols()), !type.isFullyValid()},
      {("SLayout::" + fractalLayouts[static_cast<int>(type.getFractalLayout())]).str(), type.isBoxed()},
      {std::to_string(type.getFractalBytes()), type.getFractalBytes() != 512},
      {("PadValue::" + pads[type.getPad()]).str(), type.getPad() != 0},
      {"CompactMode::Normal", type.getCompact() != 0}};
  while (!arguments.back().second)
    arguments.pop_back();
  return "Tile<" + llvm::join(llvm::make_first_range(arguments), ", ") + ">";
}

class CoreConverter final : public cpp::Converter {
public:
  CoreConverter(cpp::CodeBuilder &builder, const OutlinedKernel &kernel, func::FuncOp core)
      : Converter(builder, core), kernel(kernel) {}

  LogicalResult run(StringRef name) {
    OpBuilder::InsertionGuard guard(builder);
    emitc::FuncOp function = builder.function(name, "static AICORE");
    for (Value argument : source.getArguments())
      define(argument, builder.addParameter(function, builder.convertType(argument.getType()), argument.getLoc()));
    if (getDeclaredCore(source) == Core::Vector)
      resetMask("an earlier kernel may have left the mask set");
    if (failed(convertBlock(source.front())))
      return failure();
    builder.create<emitc::ReturnOp>(Value());
    prune(function);

    builder.setInsertionPointToStart(&function.front());
    for (const std::string &line : aliasLines)
      builder.verbatim(line);
    if (!aliasLines.empty())
      builder.verbatim("");
    return success();
  }

private:
  void resetMask(StringRef why) {
    comment(builder.call("set_mask_norm", {}), why);
    builder.call("set_vector_mask", {builder.integer(-1), builder.integer(-1)});
  }

  /// The alias for `definition`, which is the C++ form of `type`.
  Type alias(Type type, const std::string &definition, const Twine &fallback) {
    Type &known = aliases[definition];
    if (!known) {
      std::string name = aliasNames.claim(cpp::typeName(kernel.typeNames.lookup(type), fallback.str()));
      aliasLines.push_back("using " + name + " = " + definition + ";");
      known = builder.opaque(name);
    }
    return known;
  }

  /// Declares an object that has the name of `value`.
  Value declareObject(Value value, Type type, ValueRange arguments, StringRef fallback) {
    Operation *object = builder.call(cpp::spell(type), arguments, type);
    StringRef name = getName(value);
    object->setLoc(named(object->getLoc(), name.empty() ? fallback : name));
    return object->getResult(0);
  }

  Value declareTile(Value tile) {
    auto type = cast<TileType>(tile.getType());
    Type &converted = tileTypes[type];
    if (!converted)
      converted = alias(type, spellTile(type),
                        formatv("{0}{1}x{2}", spelling(type.getMemory()), type.getRows(), type.getCols()));
    SmallVector<Value, 2> extents;
    for (auto [valid, extent] : llvm::zip(std::array{type.getValidRows(), type.getValidCols()}, getValidExtents(tile)))
      if (isRunTimeExtent(valid))
        extents.push_back(valid == 0 ? builder.integer(0) : lookup(cast<Value>(extent)));
    Value object = declareObject(tile, converted, extents, "tile");
    define(tile, object);
    return object;
  }

  void convertReshape(ReshapeOp reshape) {
    Value object = declareTile(reshape);
    // pto-isa's CPU simulator refuses to reshape between floats and integers.
    if (reshape.getType().getElementType() == reshape.getSource().getType().getElementType()) {
      builder.call("TRESHAPE", {object, lookup(reshape.getSource())});
      return;
    }
    Value root = reshape.getSource();
    while (auto earlier = root.getDefiningOp<ReshapeOp>())
      root = earlier.getSource();
    builder.call("TASSIGN", {object, lookup(root.getDefiningOp<AllocTileOp>().getAddr())});
  }

  /// The address of a window's first element.
  Value convertOrigin(PartitionViewOp window, MakeTensorViewOp tensor) {
    Value pointer = lookup(tensor.getPointer());
    for (auto [offset, stride] : llvm::zip(window.getOffsets(), tensor.getStrides())) {
      std::optional<int64_t> knownOffset = getConstantIntValue(offset), knownStride = getConstantIntValue(stride);
      int64_t product = 0;
      if (knownOffset == 0 || knownStride == 0)
        continue;
      suggestName(offset, "first");
      Value distance = knownOffset && knownStride && !llvm::MulOverflow(*knownOffset, *knownStride, product)
                           ? builder.integer(product)
                       : knownStride == 1 ? lookup(offset)
                                          : builder.binary<emitc::MulOp>(lookup(offset), lookup(stride));
      pointer = builder.binary<emitc::AddOp>(pointer, distance);
    }
    return pointer;
  }

  /// Spells a `Shape` or a `Stride`, and collects its run-time entries.
  std::string spellDimensions(StringRef kind, ValueRange entries, ArrayRef<int64_t> inType,
                              SmallVectorImpl<Value> &dynamic) {
    SmallVector<std::string> texts(tensorRank - entries.size(), "1");
    for (auto [index, entry] : llvm::enumerate(entries)) {
      int64_t known = getConstantIntValue(entry).value_or(inType.empty() ? ShapedType::kDynamic : inType[index]);
      texts.push_back(known > 0 ? std::to_string(known) : "DYNAMIC");
      if (known <= 0)
        dynamic.push_back(lookup(entry));
    }
    return formatv("pto::{0}<{1}>", kind, llvm::join(texts, ", "));
  }

  /// Declares a GlobalTensor for each layout in which `window` is used.
  void convertWindow(PartitionViewOp window) {
    auto tensor = window.getSource().getDefiningOp<MakeTensorViewOp>();
    for (Layout layout : {Layout::ND, Layout::DN}) {
      if (llvm::none_of(window->getUsers(),
                        [&](Operation *user) { return isa<TileOp>(user) && getTransferLayout(user) == layout; }))
        continue;
      SmallVector<Value> sizes, strides, arguments = {convertOrigin(window, tensor)};
      std::string shape = spellDimensions("Shape", window.getSizes(), window.getType().getShape(), sizes);
      std::string stride = spellDimensions("Stride", tensor.getStrides(), {}, strides);
      Type type = alias(window.getType(),
                        formatv("GlobalTensor<{0}, {1}, {2}{3}>", cpp::spell(window.getType().getElementType()), shape,
                                stride, layout == Layout::DN ? ", Layout::DN" : ""),
                        "view");
      auto construct = [&](StringRef member, ValueRange entries) {
        return builder.call(cpp::spell(type) + "::" + member, entries, builder.opaque("auto")).getResult(0);
      };
      if (!sizes.empty() || !strides.empty())
        arguments.push_back(sizes.empty() ? builder.literal("{}") : construct("Shape", sizes));
      if (!strides.empty())
        arguments.push_back(construct("Stride", strides));
      windows[{window, layout}] = declareObject(window, type, arguments, "view");
    }
  }

  /// A regular op is its intrinsic, called with the destination and then the inputs. The others add options.
  void convertTileOp(TileOp op) {
    if (op.getFamily() == Family::GetElement || op.getFamily() == Family::SetElement)
      return op.getCore() ? convertElementAccess(op, ".GetValue", ".SetValue")
                          : convertElementAccess(op, cpp::subscript, cpp::subscript);
    auto convertOperand = [&](Value value) {
      return isa<PartitionViewType>(value.getType()) ? windows.lookup({value, getTransferLayout(op)}) : lookup(value);
    };
    SmallVector<Value> arguments = {convertOperand(op.getDst())};
    llvm::append_range(arguments, llvm::map_range(op.getInputs(), convertOperand));
    auto spellArgument = [&](size_t index) { return cpp::spell(arguments[index].getType()); };
    std::string callee = op.getInfo().intrinsic.str();

    llvm::TypeSwitch<Operation *>(op)
        .Case([&](TStoreOp store) {
          bool adds = store.getAtomicType() == AtomicType::Add, clamps = store.getReluPreMode() == ReluPreMode::Relu;
          bool hasScales = arguments.size() == 3 && isa<TileType>(op.getInputs().back().getType());
          if (hasScales)
            callee += "_FP";
          else if (arguments.size() == 3)
            arguments.back() = builder.cast(arguments.back(), builder.opaque("uint64_t"));
          if (adds || clamps)
            callee += formatv("<{0}, {1}{2}, AtomicType::{3}{4}>", spellArgument(1), spellArgument(0),
                              hasScales ? ", " + spellArgument(2) : "", adds ? "AtomicAdd" : "AtomicNone",
                              clamps ? ", ReluPreMode::NormalRelu" : "");
        })
        .Case([&](TMovOp move) {
          static constexpr StringLiteral modes[] = {"SingleModeVec0", "SingleModeVec1", "DualModeSplitM",
                                                    "DualModeSplitN"};
          if (std::optional<AccToVecMode> mode = move.getAccToVecMode())
            callee += formatv("<{0}, {1}, AccToVecMode::{2}>", spellArgument(0), spellArgument(1),
                              modes[static_cast<int>(*mode)]);
        })
        .Case([&](TCvtOp convert) {
          StringRef mode = stringifyEnum(convert.getRmode());
          mode.consume_front("CAST_");
          arguments.push_back(builder.literal("RoundMode::CAST_" + mode));
          arguments.push_back(builder.literal("SaturationMode::" + stringifyEnum(convert.getSatMode())));
        })
        .Case([&](TTriOp triangle) { callee += formatv("<{0}, {1}>", spellArgument(0), triangle.getUpperOrLower()); })
        .Case([&](TColSumOp sum) {
          if (op.getScratch())
            arguments.push_back(builder.literal(sum.getIsBinary() ? "true" : "false"));
        })
        .Case([&](TCIOp count) {
          callee += formatv("<{0}{1}, {2}, {3}>", spellArgument(0), op.getScratch() ? ", " + spellArgument(2) : "",
                            cpp::spell(getElementType(op.getDst().getType())), int(count.getDescending()));
        })
        .Case([&](TCmpSOp compare) {
          arguments.push_back(builder.literal("CmpMode::" + stringifyEnum(compare.getCmpMode()).upper()));
        })
        .Case([&](TGatherOp gather) {
          if (std::optional<MaskPattern> pattern = gather.getMaskPattern())
            callee +=
                formatv("<{0}, {1}, MaskPattern::{2}>", spellArgument(0), spellArgument(1), stringifyEnum(*pattern));
        })
        .Case([&](TQuantOp quantize) {
          callee += formatv("<QuantType::{0}>", stringifyEnum(quantize.getQuantType()));
          if (quantize.getQuantType() == QuantType::INT8_ASYM) {
            std::swap(arguments[3], arguments[4]);
            arguments[4] = builder.call("&", arguments[4], builder.opaque("auto")).getResult(0);
          }
        });
    builder.call(callee, arguments);
    if (op.getFamily() == Family::Iota && op.getScratch())
      resetMask("TCI leaves the mask set");
  }

  Operation *convertCacheOp(CacheInvalidOp op) {
    Value address = op.getAddress();
    if (!address)
      return builder.call("dcci",
                          {builder.literal("(__gm__ void *)0"), builder.literal("cache_line_t::ENTIRE_DATA_CACHE")});
    auto window = address.getDefiningOp<PartitionViewOp>();
    address = window ? convertOrigin(window, window.getSource().getDefiningOp<MakeTensorViewOp>()) : lookup(address);
    return builder.call("dcci", {builder.cast(address, emitc::PointerType::get(builder.opaque("__gm__ void"))),
                                 builder.literal("cache_line_t::SINGLE_CACHE_LINE")});
  }

  Operation *convertFence() {
    for (Pipe each : {Pipe::MTE2, Pipe::MTE3, Pipe::FIX})
      if (getTarget(source).hasPipe(*getDeclaredCore(source), each))
        builder.call("pipe_barrier", pipe(each));
    return builder.call("dsb", builder.literal("DSB_DDR"));
  }

  Value pipe(Pipe which) { return builder.literal(StringRef(spelling(which))); }
  Value event(Event id) { return builder.literal(stringifyEnum(id)); }
  Value event(Value id) {
    std::optional<int64_t> known = getConstantIntValue(id);
    std::optional<Event> fixed = known && llvm::isUInt<32>(*known) ? symbolizeEvent(*known) : std::nullopt;
    suggestName(id, "turn");
    return fixed ? event(*fixed) : builder.cast(lookup(id), builder.opaque("event_t"));
  }

  /// The statement for a sync op, or null if `op` is none.
  Operation *convertSync(Operation *op) {
    return llvm::TypeSwitch<Operation *, Operation *>(op)
        .Case<SetFlagOp, SetFlagDynOp, WaitFlagOp, WaitFlagDynOp>([&](auto sync) {
          return builder.call(isa<SetFlagOp, SetFlagDynOp>(op) ? "set_flag" : "wait_flag",
                              {pipe(sync.getFrom()), pipe(sync.getTo()), event(sync.getEvent())});
        })
        .Case([&](BarrierOp barrier) { return builder.call("pipe_barrier", pipe(barrier.getPipe())); })
        .Case([&](CacheInvalidOp invalidate) { return convertCacheOp(invalidate); })
        .Case([&](FenceOp) { return convertFence(); })
        .Case([&](SetFftsOp setup) {
          return builder.call("set_ffts_base_addr", builder.cast(lookup(setup.getBase()), builder.opaque("uint64_t")));
        })
        .Case([&](SyncSetOp signal) {
          Operation *message = builder.call("getFFTSMsg", {builder.integer(signal.getFftsMode()), getFlagId(signal)},
                                            builder.getI64Type());
          return builder.call("ffts_cross_core_sync", {pipe(signal.getPipe()), message->getResult(0)});
        })
        .Case([&](SyncWaitOp wait) {
          // A chip whose waits can hold a single pipe wants to be told which.
          return getTarget(op).hasIntraBlockFlags ? builder.call("wait_flag_dev", {pipe(Pipe::S), getFlagId(wait)})
                                                  : builder.call("wait_flag_dev", getFlagId(wait));
        })
        .Case<SetIntraBlockOp, WaitIntraBlockOp>([&](auto sync) {
          return builder.call(op->getName().stripDialect(), {pipe(sync.getPipe()), getFlagId(sync)});
        })
        .Default([&](Operation *) { return cpp::convertPipeCall(builder, op, lookup(op->getOperands())); });
  }

  /// The type of these calls differs between the device and pto-isa's CPU simulator.
  void convertPosition(Operation *op, StringRef callee) {
    define(op->getResult(0),
           builder.cast(builder.call(callee, {}, builder.opaque("auto")).getResult(0), builder.getI64Type()));
  }

  LogicalResult convertOther(Operation *op) override {
    LogicalResult result = success();
    llvm::TypeSwitch<Operation *>(op)
        .Case([&](TileOp tileOp) { convertTileOp(tileOp); })
        .Case([&](AllocTileOp tile) {
          suggestName(tile.getAddr(), "offset");
          builder.call("TASSIGN", {declareTile(tile), lookup(tile.getAddr())});
        })
        .Case([&](DeclareTileOp tile) { declareTile(tile); })
        .Case([&](DeclareGlobalOp entry) {
          define(entry, declareObject(entry, alias(entry.getType(), cpp::spellEntry(entry), "entry"), {}, "entry"));
        })
        .Case([&](InitializePipeOp pipe) {
          Type type = alias(pipe.getType(), cpp::spellPipe(pipe), getName(pipe) + "_pipe");
          auto arguments = cpp::getPipeArguments(builder, pipe, [&](Value value) { return lookup(value); });
          define(pipe, declareObject(pipe, type, arguments, "pipe"));
        })
        .Case([&](UnrealizedConversionCastOp address) {
          Value pointer = address.getResult(0);
          define(
              pointer,
              builder.call(".data", lookup(address.getInputs()), builder.convertType(pointer.getType())).getResult(0));
        })
        .Case([&](ReshapeOp reshape) { convertReshape(reshape); })
        .Case([](MakeTensorViewOp) { /* Its windows read its operands. */ })
        .Case([&](PartitionViewOp window) { convertWindow(window); })
        .Case([&](AddPtrOp add) {
          define(add, builder.binary<emitc::AddOp>(lookup(add.getPointer()), lookup(add.getOffset())));
        })
        .Case([&](GetBlockIdxOp) { convertPosition(op, "get_block_idx"); })
        .Case([&](GetBlockNumOp) { convertPosition(op, "get_block_num"); })
        .Case([&](GetSubblockIdxOp) { convertPosition(op, "get_subblockid"); })
        .Case([&](GetSubblockNumOp) { convertPosition(op, "get_subblockdim"); })
        .Default([&](Operation *) {
          Operation *statement = convertSync(op);
          if (!statement)
            result = op->emitOpError("has no form in pto-isa");
          else
            commentOnSync(statement, op);
        });
    return result;
  }

  const OutlinedKernel &kernel;
  NameTable aliasNames;
  llvm::StringMap<Type> aliases;
  SmallVector<std::string> aliasLines;
  DenseMap<Type, Type> tileTypes;
  DenseMap<std::pair<Value, Layout>, Value> windows;
};

} // namespace

LogicalResult cpp::convertCore(CodeBuilder &builder, const OutlinedKernel &kernel, func::FuncOp core, StringRef name) {
  // An extract may have become a move from a window.
  if (kernel.kinds.hasAny<SubviewOp, TExtractOp>())
    placeWindows(core);
  if (kernel.kinds.hasAny<DeclareGlobalOp>())
    exposeEntryAddresses(core);
  return CoreConverter(builder, kernel, core).run(name);
}
