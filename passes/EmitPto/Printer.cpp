#include "passes/EmitPto/Printer.h"

#include "dialects/PTO/PipeOps.h"
#include "dialects/PTO/Syntax.h"
#include "dialects/Source/Names.h"
#include "passes/Emit/NameTable.h"
#include "passes/EmitPto/Operands.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/AsmState.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace sluice;

namespace {

/// `name` as it may follow a `%` or a `!`.
std::string asIdentifier(StringRef name, StringRef fallback) {
  std::string identifier = name.empty() ? fallback.str() : llvm::isDigit(name.front()) ? "_" + name.str() : name.str();
  for (char &letter : identifier)
    if (!llvm::isAlnum(letter) && !StringRef("$.-").contains(letter))
      letter = '_';
  return identifier;
}

/// Integer constants are named after their value, as MLIR does.
std::string getDefaultName(Value value) {
  std::optional<int64_t> constant = getConstantIntValue(value);
  if (!constant)
    return "v";
  Type type = value.getType();
  return "c" + std::to_string(*constant) + (type.isIndex() ? "" : "_i" + std::to_string(type.getIntOrFloatBitWidth()));
}

class Printer final : public OpAsmPrinter {
public:
  Printer(const OutlinedKernel &kernel, PtoasVersion version)
      : kernel(kernel), version(version), state(kernel.entry->getContext()) {}

  void print(ArrayRef<OutlinedKernel> kernels, raw_ostream &output) {
    increaseIndent();
    for (const OutlinedKernel &each : kernels)
      for (func::FuncOp function : llvm::concat<const func::FuncOp>(each.cores, ArrayRef(each.entry))) {
        NameTable::Scope scope(valueTable);
        nameArguments(function);
        printNewline();
        printCustomOrGenericOp(function);
      }
    for (auto &[type, alias] : aliases)
      output << alias << " = " << type << "\n";
    output << (aliases.empty() ? "" : "\n") << "module attributes {" << pto::targetAttrName << " = \""
           << pto::getTarget(kernel.entry).name << "\"} {" << text << "\n}\n";
  }

  raw_ostream &getStream() const override { return stream; }
  void printNewline() override { (stream << '\n').indent(indent); }
  void increaseIndent() override { indent += 2; }
  void decreaseIndent() override { indent -= 2; }

  void printCustomOrGenericOp(Operation *op) override {
    if (op->getNumResults())
      *this << op->getResults() << " = ";
    if (auto setup = dyn_cast<pto::SetFftsOp>(op); setup && isMemRef(setup.getBase()))
      *this << op->getName() << ' ' << setup.getBase() << " : " << fftsMemRef;
    else if (auto tileOp = dyn_cast<pto::TileOp>(op); tileOp && version == PtoasVersion::V027)
      pto::printOldTileOp(*this, tileOp);
    else if (auto pipe = dyn_cast<pto::InitializePipeOp>(op); pipe && pipe.getLocalAddresses().empty())
      printPipeOfViews(pipe);
    else if (auto call = dyn_cast<func::CallOp>(op))
      printCall(call);
    else
      op->getName().getRegisteredInfo()->printAssembly(op, *this, /*defaultDialect=*/"");
    if (auto guards = dyn_cast_or_null<StringAttr>(op->getDiscardableAttr(pto::guardsAttrName)))
      stream << "  // " << asComment(guards);
  }

  void printRegion(Region &region, bool printArguments, bool printTerminator, bool) override {
    stream << '{';
    for (Block &block : region) {
      NameTable::Scope scope(valueTable);
      if (printArguments && block.getNumArguments()) {
        printNewline();
        stream << "^bb0(";
        llvm::interleaveComma(block.getArguments(), stream,
                              [&](BlockArgument argument) { printRegionArgument(argument, {}, false); });
        stream << "):";
      }
      increaseIndent();
      for (Operation &op : block) {
        if (!printTerminator && op.hasTrait<OpTrait::IsTerminator>())
          continue;
        printNewline();
        for (Value result : op.getResults())
          name(result);
        // A loop names its arguments before its region opens.
        NameTable::Scope arguments(valueTable);
        printCustomOrGenericOp(&op);
      }
      decreaseIndent();
    }
    printNewline();
    stream << '}';
  }

  void printRegionArgument(BlockArgument argument, ArrayRef<NamedAttribute> attributes, bool omitType) override {
    printOperand(argument);
    if (!omitType) {
      stream << ": ";
      printTypeOf(argument);
    }
    printOptionalAttrDict(attributes, {});
  }

  void printOperand(Value value) override { printOperand(value, stream); }
  void printOperand(Value value, raw_ostream &output) override { output << '%' << name(value); }

  void printType(Type type) override {
    if (!isa<pto::TileType, pto::TensorViewType, pto::PartitionViewType>(type))
      return type.print(stream, state);
    std::string &alias = aliases[type];
    if (alias.empty()) {
      auto tile = dyn_cast<pto::TileType>(type);
      std::string wanted = asIdentifier(kernel.typeNames.lookup(type), tile ? spelling(tile.getMemory()) : "view");
      llvm::replace(wanted, '.', '_');
      alias = "!" + aliasTable.claim(wanted);
    }
    stream << alias;
  }
  /// Claiming an alias keeps a type from being printed without its dialect's prefix.
  LogicalResult printAlias(Type type) override {
    printType(type);
    return success();
  }
  LogicalResult printAlias(Attribute) override { return failure(); }

  void printAttribute(Attribute attribute) override { attribute.print(stream, state); }
  void printAttributeWithoutType(Attribute attribute) override { attribute.print(stream, state, /*elideType=*/true); }
  void printSymbolName(StringRef symbol) override {
    printAttribute(FlatSymbolRefAttr::get(kernel.entry->getContext(), symbol));
  }
  void printKeywordOrString(StringRef keyword) override { stream << keyword; }

  void printOptionalAttrDict(ArrayRef<NamedAttribute> attributes, ArrayRef<StringRef> elided) override {
    printAttributes(" ", attributes, elided);
  }
  void printOptionalAttrDictWithKeyword(ArrayRef<NamedAttribute> attributes, ArrayRef<StringRef> elided) override {
    printAttributes(" attributes ", attributes, elided);
  }

  void printOptionalLocationSpecifier(Location) override {}
  void printGenericOp(Operation *, bool) override { unused(); }
  void printSuccessor(Block *) override { unused(); }
  void printSuccessorAndUseList(Block *, ValueRange) override { unused(); }
  void shadowRegionArgs(Region &, ValueRange) override { unused(); }
  void printAffineMapOfSSAIds(AffineMapAttr, ValueRange) override { unused(); }
  void printAffineExprOfSSAIds(AffineExpr, ValueRange, ValueRange) override { unused(); }

private:
  static constexpr StringLiteral fftsMemRef = "memref<256xi64>";

  static void unused() { llvm_unreachable("no op of a lowered kernel prints this"); }

  StringRef name(Value value) {
    std::string &known = valueNames[value];
    if (known.empty())
      known = valueTable.claim(asIdentifier(getName(value), getDefaultName(value)));
    return known;
  }

  /// Callers give arguments by name, so even those that are numbers stay as they are.
  void nameArguments(func::FuncOp function) {
    llvm::StringSet<> numbers;
    for (Value argument : function.getArguments())
      if (StringRef own = getName(argument);
          !own.empty() && llvm::all_of(own, llvm::isDigit) && numbers.insert(own).second)
        valueNames[argument] = own;
  }

  /// ptoas 0.27 takes the FFTS address as a memref.
  bool isMemRef(Value value) {
    auto argument = dyn_cast<BlockArgument>(value);
    if (version != PtoasVersion::V027 || !argument || !isa<pto::PtrType>(value.getType()))
      return false;
    auto function = dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp());
    return function && (function.getArgAttr(argument.getArgNumber(), pto::fftsAttrName) ||
                        llvm::any_of(value.getUsers(), llvm::IsaPred<pto::SetFftsOp>));
  }

  void printTypeOf(Value value) {
    if (isMemRef(value))
      stream << fftsMemRef;
    else
      printType(value.getType());
  }

  /// In its own syntax ptoas takes a `flag_base` only after a `local_slot_num`, which a pipe of views must not have.
  void printPipeOfViews(pto::InitializePipeOp pipe) {
    *this << '"' << pipe->getName() << "\"(" << pipe.getRing() << ") <{dir_mask = " << pipe.getDirMask()
          << " : i8, slot_size = " << pipe.getSlotSizeAttr() << ", slot_num = " << pipe.getSlotNumAttr()
          << ", flag_base = " << pipe.getFlagBaseAttr() << ", operandSegmentSizes = array<i32: 1, 0, 0>}> : ("
          << pipe.getRing().getType() << ") -> " << pipe.getType();
  }

  void printCall(func::CallOp call) {
    *this << call->getName() << ' ' << call.getCalleeAttr() << '(' << call.getOperands() << ") : (";
    llvm::interleaveComma(call.getOperands(), stream, [&](Value operand) { printTypeOf(operand); });
    stream << ") -> ()";
  }

  void printAttributes(StringRef prefix, ArrayRef<NamedAttribute> attributes, ArrayRef<StringRef> elided) {
    static constexpr StringLiteral kept[] = {pto::entryAttrName,
                                             pto::kernelKindAttrName,
                                             pto::workspaceAttrName,
                                             pto::fftsAttrName,
                                             pto::DeclareGlobalOp::stridesAttrName,
                                             viewSemanticsAttrName};
    bool isFirst = true;
    for (NamedAttribute attribute : attributes) {
      StringRef key = attribute.getName();
      // Other names with a prefix, or that need quotes, are notes for Sluice or for the author.
      bool isOption = llvm::all_of(key, [](char letter) { return llvm::isAlpha(letter) || letter == '_'; });
      if (llvm::is_contained(elided, key) || !(isOption || llvm::is_contained(kept, key)))
        continue;
      stream << (isFirst ? prefix + "{" : Twine(", ")) << key;
      if (!isa<UnitAttr>(attribute.getValue()))
        *this << " = " << attribute.getValue();
      isFirst = false;
    }
    if (!isFirst)
      stream << '}';
  }

  const OutlinedKernel &kernel;
  PtoasVersion version;
  AsmState state;
  std::string text;
  mutable llvm::raw_string_ostream stream{text};
  unsigned indent = 0;
  NameTable valueTable, aliasTable;
  DenseMap<Value, std::string> valueNames;
  llvm::MapVector<Type, std::string> aliases;
};

} // namespace

void sluice::printPto(ArrayRef<OutlinedKernel> kernels, PtoasVersion version, raw_ostream &output) {
  Printer(kernels.front(), version).print(kernels, output);
}
