#include "passes/EmitAscendC/EmitAscendC.h"

#include "dialects/AscendC/Calls.h"
#include "dialects/AscendC/Ops.h"
#include "dialects/PTO/PipeOps.h"
#include "dialects/Source/Names.h"
#include "passes/Emit/KernelType.h"
#include "passes/Emit/Prepare.h"
#include "passes/EmitCpp/Converter.h"
#include "passes/EmitCpp/EmitCpp.h"
#include "passes/EmitCpp/Printer.h"
#include "passes/EmitCpp/Text.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace sluice;
using ascendc::Parameter;
using llvm::formatv;

namespace {

class FunctionConverter final : public cpp::Converter {
public:
  using Converter::Converter;

  LogicalResult run(StringRef name, StringRef specifiers) {
    OpBuilder::InsertionGuard guard(builder);
    emitc::FuncOp function = builder.function(name, specifiers);
    if (specifiers.empty())
      function.removeSpecifiersAttr();
    for (Value argument : source.getArguments()) {
      Type type = convertType(argument.getType());
      if (!type)
        return emitError(argument.getLoc()) << describe(argument, "an argument") << " has no form in Ascend C";
      define(argument, builder.addParameter(function, type, argument.getLoc()));
    }
    auto fillsUb = [](Operation *op) {
      return op->getName().stripDialect() == "fixpipe_ub" ? WalkResult::interrupt() : WalkResult::advance();
    };
    if (source.walk(fillsUb).wasInterrupted())
      builder.verbatim("static constexpr AscendC::FixpipeConfig RowsInUb = {AscendC::CO2Layout::ROW_MAJOR, true};");
    if (pto::getDeclaredCore(source))
      comment(builder.call("AscendC::InitSocState", {}), "an earlier kernel may have left the mask or atomics set");
    if (failed(convertBlock(source.front())))
      return failure();
    if (specifiers.empty())
      builder.verbatim("return;");
    builder.create<emitc::ReturnOp>(Value());
    prune(function);
    return success();
  }

private:
  static std::string spellElement(Value tensor) { return cpp::spell(ascendc::getElementType(tensor.getType())); }

  Type convertType(Type type) {
    Type element = ascendc::getElementType(type);
    if (!element)
      return builder.convertType(type);
    return builder.opaque(formatv("AscendC::{0}Tensor<{1}>", isa<ascendc::LocalTensorType>(type) ? "Local" : "Global",
                                  cpp::spell(element)));
  }

  Value expression(const Twine &callee, ValueRange operands) {
    return builder.call(callee, operands, builder.opaque("auto")).getResult(0);
  }

  Value declare(Type type, ValueRange arguments, StringRef name) {
    Operation *object = builder.call(cpp::spell(type), arguments, type);
    object->setLoc(named(object->getLoc(), name));
    return object->getResult(0);
  }

  void declareLocal(ascendc::LocalTensorOp op) {
    static constexpr StringLiteral positions[] = {"GM", "VECCALC", "A1", "A2", "B2", "CO1", "C2", "C2PIPE2GM"};
    SmallVector<Value> arguments;
    if (Value address = op.getAddress()) {
      suggestName(address, "offset");
      arguments = {builder.literal("AscendC::TPosition::" + positions[static_cast<int>(*op.getMemory())]),
                   lookup(address), builder.integer(op.getType().getSize())};
    }
    define(op, declare(convertType(op.getType()), arguments, "tensor"));
  }

  /// Its elements need not be those of `pointer`. Without a pointer it stays empty.
  Value declareGlobal(Type element, Value pointer, StringRef name) {
    Value tensor = declare(convertType(ascendc::GlobalTensorType::get(element.getContext(), 0, element)), {}, name);
    if (pointer)
      builder.call(".SetGlobalBuffer",
                   {tensor, builder.cast(pointer, builder.convertType(builder.getType<pto::PtrType>(element)))});
    return tensor;
  }

  /// Templates deduce their type from a scalar too, so it must have exactly the tensor's.
  Value convertElement(Value scalar, Value tensor) {
    Type element = ascendc::getElementType(tensor.getType());
    return element.isInteger() ? builder.create<emitc::CastOp>(element, lookup(scalar)) : lookup(scalar);
  }

  Value convertMask(ValueRange words) {
    Type word = builder.getIntegerType(64, /*isSigned=*/false);
    return declare(builder.opaque("uint64_t[]"),
                   {builder.cast(lookup(words[0]), word), builder.cast(lookup(words[1]), word)}, "mask_list");
  }

  Value construct(const Twine &structure, ValueRange arguments, ArrayRef<std::pair<StringRef, Value>> assigned) {
    if (assigned.empty())
      return expression(structure, arguments);
    Value object = declare(builder.opaque(structure), arguments, "params");
    for (auto [field, value] : assigned)
      builder.call("." + field + " =", {object, value});
    return object;
  }

  void convertCall(Operation *op, const ascendc::Call &call) {
    Value dst = op->getOperand(0);
    ValueRange operands = op->getOperands();
    // The fields of an open structure follow the call's arguments.
    SmallVector<Value> arguments;
    std::string structure;
    size_t firstField = 0;
    SmallVector<std::pair<StringRef, Value>> assigned;
    for (const Parameter &parameter : call.parameters) {
      switch (parameter.kind) {
      case Parameter::Kind::Open:
        structure = parameter.name;
        if (StringRef(structure).ends_with("<T>"))
          structure.replace(structure.size() - 2, 1, spellElement(dst));
        firstField = arguments.size();
        break;
      case Parameter::Kind::Close:
        arguments[firstField] =
            construct("AscendC::" + structure, ArrayRef(arguments).drop_front(firstField), assigned);
        arguments.truncate(firstField + 1);
        break;
      case Parameter::Kind::Fixed:
        arguments.push_back(builder.literal(parameter.name));
        break;
      case Parameter::Kind::Choice:
        arguments.push_back(builder.literal(parameter.choices[ascendc::getChoice(op, parameter)]));
        break;
      case Parameter::Kind::Element:
        arguments.push_back(convertElement(operands.front(), ascendc::getScalarModel(op)));
        break;
      case Parameter::Kind::BitMask:
        arguments.push_back(convertMask(operands));
        break;
      default:
        suggestName(operands.front(), llvm::convertToSnakeFromCamelCase(parameter.name));
        arguments.push_back(lookup(operands.front()));
      }
      operands = operands.drop_front(parameter.countOperands());
      if (parameter.isAssigned)
        assigned.emplace_back(parameter.name, arguments.pop_back_val());
      if (!parameter.setter.empty())
        builder.call("AscendC::" + parameter.setter, arguments.pop_back_val());
    }

    std::string callee = (call.callee == "SetValue" ? "." : "AscendC::") + call.callee;
    if (StringRef form = op->getName().stripDialect(); form.consume_front("fixpipe_"))
      callee += formatv("<{0}, {1}, {2}>", spellElement(dst), spellElement(op->getOperand(1)),
                        form == "nz" ? "AscendC::CFG_NZ" : "RowsInUb");
    callInMode(op, callee, arguments);
  }

  /// Each chip documents its own way to the same bit of the control register.
  void setWrapping(bool wraps) {
    if (pto::getTarget(source).hasVectorRegisters)
      builder.call("AscendC::SetCtrlSpr<59, 59>", builder.integer(wraps));
    else
      builder.call("AscendC::SetSaturationFlag<AscendC::SaturationMode::CAST>",
                   builder.literal(wraps ? "false" : "true"));
  }

  /// Sets the registers that the call needs, and afterwards restores those that other calls depend on.
  void callInMode(Operation *op, StringRef callee, ValueRange arguments) {
    if (op->getName().stripDialect() == "data_copy_scaled") {
      builder.call("AscendC::SetFixpipeNz2ndFlag", {builder.integer(1), builder.integer(1), builder.integer(1)});
      barrier(Pipe::FIX);
    }
    if (op->hasAttr(ascendc::atomicAttrName)) {
      builder.call("AscendC::SetAtomicAdd<" + spellElement(op->getOperand(0)) + ">", {});
      builder.call(callee, arguments);
      builder.call("AscendC::DisableDmaAtomic", {});
    } else if (op->hasAttr(ascendc::wrapsAttrName)) {
      setWrapping(true);
      builder.call(callee, arguments);
      setWrapping(false);
    } else if (op->hasAttr(ascendc::saturatesAttrName)) {
      // The runtime chooses this mode for the whole launch.
      Value before = declare(builder.opaque("int64_t"), expression("AscendC::GetCtrlSpr<48, 48>", {}), "float_mode");
      builder.call("AscendC::SetCtrlSpr<48, 48>", builder.integer(0));
      builder.call(callee, arguments);
      builder.call("AscendC::SetCtrlSpr<48, 48>", before);
    } else {
      builder.call(callee, arguments);
    }
  }

  Operation *barrier(Pipe pipe) { return builder.call(formatv("AscendC::PipeBarrier<{0}>", spelling(pipe)), {}); }

  Operation *convertCacheOp(pto::CacheInvalidOp op) {
    Value address = op.getAddress();
    Value tensor = declareGlobal(builder.getIntegerType(8, /*isSigned=*/false), lookup(address), "line");
    return builder.call(formatv("AscendC::DataCacheCleanAndInvalid<uint8_t, AscendC::CacheLine::{0}>",
                                address ? "SINGLE_CACHE_LINE" : "ENTIRE_DATA_CACHE"),
                        tensor);
  }

  Operation *convertEvent(StringRef callee, Pipe from, Pipe to, Value id) {
    // The enum has no name for this pair, though the chip has its events.
    if (from == Pipe::MTE3 && to == Pipe::FIX)
      return builder.call(
          callee == "SetFlag" ? "set_flag" : "wait_flag",
          {builder.literal("PIPE_MTE3"), builder.literal("PIPE_FIX"), builder.cast(id, builder.opaque("event_t"))});
    return builder.call(
        formatv("AscendC::{0}<AscendC::HardEvent::{1}_{2}>", callee, spelling(from).substr(5), spelling(to).substr(5)),
        id);
  }
  Value eventId(pto::Event id) { return builder.integer(static_cast<int>(id)); }
  Value eventId(Value id) {
    suggestName(id, "turn");
    return lookup(id);
  }

  template <typename SignalOp>
  Operation *convertSignal(SignalOp op, bool sets, unsigned mode) {
    // On A5 a wait holds only the pipe that it names, but `pto.sync.wait` holds the core.
    Pipe pipe = std::is_same_v<SignalOp, pto::SyncWaitOp> ? Pipe::S : op.getPipe();
    return builder.call(formatv("AscendC::CrossCore{0}Flag<{1}, {2}>", sets ? "Set" : "Wait", mode, spelling(pipe)),
                        getFlagId(op));
  }

  /// The statement for a sync op, or null if `op` is none.
  Operation *convertSync(Operation *op) {
    using namespace pto;
    return llvm::TypeSwitch<Operation *, Operation *>(op)
        .Case<SetFlagOp, SetFlagDynOp, WaitFlagOp, WaitFlagDynOp>([&](auto sync) {
          return convertEvent(isa<SetFlagOp, SetFlagDynOp>(op) ? "SetFlag" : "WaitFlag", sync.getFrom(), sync.getTo(),
                              eventId(sync.getEvent()));
        })
        .Case<SyncSetOp, SyncWaitOp>(
            [&](auto sync) { return convertSignal(sync, isa<SyncSetOp>(op), sync.getFftsMode()); })
        .Case<SetIntraBlockOp, WaitIntraBlockOp>(
            [&](auto sync) { return convertSignal(sync, isa<SetIntraBlockOp>(op), 4); })
        .Case([&](BarrierOp wait) { return barrier(wait.getPipe()); })
        .Case([&](SyncAllOp all) {
          if (all.getCoreType() != SyncCoreType::Cube)
            return &*builder.call(formatv("AscendC::SyncAll<{0}>", all.getCoreType() == SyncCoreType::Vector), {});
          // SyncAll has no form for the cube cores alone. This is its id for them.
          barrier(Pipe::All);
          builder.call("AscendC::CrossCoreSetFlag<0, PIPE_FIX>", builder.integer(11));
          return &*builder.call("AscendC::CrossCoreWaitFlag", builder.integer(11));
        })
        .Case([&](SetFftsOp setup) {
          return builder.call("AscendC::SetSyncBaseAddr",
                              builder.cast(lookup(setup.getBase()), builder.opaque("uint64_t")));
        })
        .Case([&](CacheInvalidOp invalidate) { return convertCacheOp(invalidate); })
        .Case([&](FenceOp) {
          for (Pipe pipe : {Pipe::MTE2, Pipe::MTE3, Pipe::FIX})
            if (getTarget(op).hasPipe(getDeclaredCore(source).value_or(Core::Vector), pipe))
              barrier(pipe);
          return builder.call("AscendC::DataSyncBarrier<AscendC::MemDsbT::DDR>", {});
        })
        .Default([](Operation *) { return nullptr; });
  }

  Value position(StringRef callee) { return builder.call("AscendC::" + callee, {}, builder.getI64Type()).getResult(0); }

  /// The value of an op that has one and does nothing else, or null.
  Value convertValue(Operation *op) {
    using namespace pto;
    SmallVector<Value> operands = lookup(op->getOperands());
    return llvm::TypeSwitch<Operation *, Value>(op)
        .Case([&](ascendc::GlobalTensorOp tensor) {
          return declareGlobal(tensor.getType().getElementType(), operands[0], "tensor");
        })
        .Case([&](ascendc::SubtensorOp part) {
          suggestName(part.getOffset(), "first");
          return expression(cpp::offset, operands);
        })
        .Case([&](ascendc::GetValueOp read) {
          return builder.call(".GetValue", operands, builder.convertType(read.getType())).getResult(0);
        })
        .Case([&](MakeTensorViewOp) { return operands[0]; })
        .Case([&](AddPtrOp) { return builder.binary<emitc::AddOp>(operands[0], operands[1]); })
        .Case([&](GetBlockIdxOp) {
          // On a vector core, Ascend C numbers the cores and not the blocks.
          Value index = position("GetBlockIdx");
          return getDeclaredCore(source) == Core::Cube ? index
                                                       : builder.binary<emitc::DivOp>(index, position("GetTaskRatio"));
        })
        .Case([&](GetBlockNumOp) { return position("GetBlockNum"); })
        .Case([&](GetSubblockIdxOp) { return position("GetSubBlockIdx"); })
        .Case([&](GetSubblockNumOp) { return position("GetSubBlockNum"); })
        .Default([](Operation *) { return Value(); });
  }

  LogicalResult convertOther(Operation *op) override {
    auto tileOp = dyn_cast<pto::TileOp>(op);
    if (const ascendc::Call *call = ascendc::findCall(op)) {
      convertCall(op, *call);
    } else if (auto tensor = dyn_cast<ascendc::LocalTensorOp>(op)) {
      declareLocal(tensor);
    } else if (tileOp && !tileOp.getCore()) {
      convertElementAccess(op, cpp::subscript, cpp::subscript);
    } else if (Value value = convertValue(op)) {
      define(op->getResult(0), value);
    } else if (Operation *statement = convertSync(op)) {
      commentOnSync(statement, op);
    } else {
      return op->emitOpError("has no form in Ascend C");
    }
    return success();
  }
};

const char *getSpecifier(const KernelType &type) {
  if (!type.onlyKind)
    return "__mix__(1, 2)";
  if (type.onlyKind == Core::Cube)
    return type.signals ? "__mix__(1, 0)" : "__cube__";
  return type.signals ? "__mix__(0, 1)" : "__vector__";
}

cpp::Library::Entry beginFile(cpp::CodeBuilder &builder, const OutlinedKernel &kernel, std::string symbol) {
  builder.verbatim(Twine("// Generated by Sluice. Do not edit.\n// Compile with bisheng -x asc --npu-arch=dav-") +
                   Twine(pto::getTarget(kernel.entry).npuArch) + "\n");
  for (StringRef header : {"cstdint", "cstdio", "kernel_operator.h"})
    builder.create<emitc::IncludeOp>(header, /*is_standard_include=*/true);
  builder.verbatim("");
  return {getSpecifier(KernelType(kernel)), std::move(symbol)};
}

LogicalResult convertCore(cpp::CodeBuilder &builder, const OutlinedKernel &, func::FuncOp core, StringRef name) {
  return FunctionConverter(builder, core).run(name, "static __aicore__ inline");
}

LogicalResult emitFunctions(ModuleOp module, raw_ostream &output) {
  module.getContext()->loadDialect<emitc::EmitCDialect>();
  OwningOpRef<ModuleOp> converted = ModuleOp::create(module.getLoc());
  cpp::CodeBuilder builder(module.getLoc(), module.getContext());
  builder.setInsertionPointToEnd(converted->getBody());
  for (Operation &op : *module.getBody()) {
    auto function = dyn_cast<func::FuncOp>(op);
    if (!function || !function.getBody().hasOneBlock() || function.getNumResults())
      return op.emitOpError("has no form in Ascend C, which needs functions of one block and no result");
    if (failed(FunctionConverter(builder, function).run(cpp::functionName(function.getName()), "")))
      return failure();
    builder.verbatim("");
  }
  cpp::printCpp(*converted, output);
  return success();
}

} // namespace

LogicalResult sluice::emitAscendC(ModuleOp module, raw_ostream &output, raw_ostream *header) {
  if (llvm::none_of(module.getOps(), [](Operation &op) { return op.hasAttr(pto::entryAttrName); }))
    return emitFunctions(module, output);
  static constexpr cpp::Library library = {beginFile, convertCore};
  return emitCpp(module, output, header, &library);
}
