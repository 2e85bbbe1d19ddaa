#include "dialects/Source/Source.h"

#include "dialects/AscendC/Ops.h"
#include "dialects/ObjectFifo/Ops.h"
#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/PipeOps.h"
#include "dialects/Source/Names.h"
#include "support/Files.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace sluice;

namespace {

constexpr uint64_t maxSourceMiB = 64;
/// MLIR's parser and our passes recurse once per level.
constexpr int maxNesting = 200;
constexpr int64_t maxAliasParts = 10'000;

Location locate(llvm::SourceMgr &sources, MLIRContext *context, SMLoc position) {
  auto [line, column] = sources.getLineAndColumn(position);
  return FileLineColLoc::get(context, sources.getMemoryBuffer(sources.getMainFileID())->getBufferIdentifier(), line,
                             column);
}

/// Refuses text that would exhaust the parser's stack or memory. An alias counts as what it stands for.
class NestingCheck {
public:
  NestingCheck(llvm::SourceMgr &sources, MLIRContext *context, StringRef text)
      : sources(sources), context(context), text(text) {}

  LogicalResult run() {
    for (; at < text.size(); ++at) {
      char letter = text[at];
      if (letter == '/' && text.substr(at).starts_with("//")) {
        at = std::min(text.find_first_of("\r\n", at), text.size()) - 1;
      } else if (letter == '"') {
        while (++at < text.size() && text[at] != '"' && text[at] != '\n')
          at += text[at] == '\\';
      } else if (letter == '{' || letter == '(' || letter == '[' || letter == '<') {
        if (failed(reach(++depth)))
          return failure();
      } else if (depth && (letter == '}' || letter == ')' || letter == ']' || (letter == '>' && text[at - 1] != '-'))) {
        --depth;
      } else if ((letter == '!' || letter == '#') && (defined || !depth)) {
        if (failed(noteAlias()))
          return failure();
      } else if (!depth && (letter == '\n' || letter == '\r')) {
        defined = nullptr;
      }
    }
    return success();
  }

private:
  struct Alias {
    int depth = 0;
    /// How many aliases it holds once all are written out.
    int64_t parts = 1;
  };

  InFlightDiagnostic error() { return emitError(locate(sources, context, SMLoc::getFromPointer(text.data() + at))); }

  LogicalResult reach(int level) {
    if (defined)
      defined->depth = std::max(defined->depth, level);
    return level > maxNesting ? error() << "brackets are nested more than " << maxNesting << " deep" : success();
  }

  LogicalResult noteAlias() {
    auto isName = [](char letter) { return llvm::isAlnum(letter) || StringRef("_$.-").contains(letter); };
    StringRef name = text.slice(at, text.find_if_not(isName, at + 1));
    if (StringRef rest = text.substr(at + name.size()).ltrim(); !depth && rest.consume_front("=")) {
      defined = &aliases[name];
      at = rest.ltrim().data() - text.data() - 1;
      return success();
    }
    if (!defined)
      return success();
    Alias used = aliases.lookup(name);
    if ((defined->parts += used.parts) > maxAliasParts)
      return error() << "this alias is made of more than " << maxAliasParts << " others";
    return reach(depth + used.depth);
  }

  llvm::SourceMgr &sources;
  MLIRContext *context;
  StringRef text;
  size_t at = 0;
  int depth = 0;
  llvm::StringMap<Alias> aliases;
  /// The alias whose definition is being read.
  Alias *defined = nullptr;
};

/// MLIR's reader recurses without end if damage makes an attribute or a type contain itself. It tells us when it starts
/// to read one, but not when it is done, so the stack's growth stands in for the depth.
LogicalResult readBytecode(const llvm::MemoryBuffer &buffer, Block &block, ParserConfig &config) {
  constexpr intptr_t maxStackBytes = 1 << 20;
  auto base = reinterpret_cast<intptr_t>(__builtin_frame_address(0));
  auto checkDepth = [base](DialectBytecodeReader &reader, StringRef, auto &) -> LogicalResult {
    if (base - reinterpret_cast<intptr_t>(__builtin_frame_address(0)) > maxStackBytes)
      return reader.emitError("the bytecode is damaged, or its attributes are nested too deeply");
    return success();
  };
  config.getBytecodeReaderConfig().attachAttributeCallback(checkDepth);
  config.getBytecodeReaderConfig().attachTypeCallback(checkDepth);
  return readBytecodeFile(buffer, &block, config);
}

/// The text of an SSA name or an alias, without its sigil.
StringRef nameAt(SMRange range) {
  return StringRef(range.Start.getPointer(), range.End.getPointer() - range.Start.getPointer()).drop_front();
}

void recordNames(const AsmParserState &state, ModuleOp module) {
  for (const AsmParserState::OperationDefinition &definition : state.getOpDefs()) {
    if (definition.resultGroups.empty())
      continue;
    SmallVector<StringRef> names(definition.op->getNumResults());
    for (const auto &group : definition.resultGroups)
      std::fill(names.begin() + group.startIndex, names.end(), nameAt(group.definition.loc));
    definition.op->setLoc(named(definition.op->getLoc(), llvm::join(names, ",")));
  }
  for (const AsmParserState::BlockDefinition &definition : state.getBlockDefs())
    for (auto [argument, source] : llvm::zip(definition.block->getArguments(), definition.arguments))
      if (source.loc.isValid())
        argument.setLoc(named(argument.getLoc(), nameAt(source.loc)));

  NamedAttrList aliases;
  for (const AsmParserState::TypeAliasDefinition &alias : state.getTypeAliasDefs())
    if (alias.value && alias.value.getDialect().getNamespace() == pto::PTODialect::getDialectNamespace())
      aliases.set(alias.name, TypeAttr::get(alias.value));
  if (!aliases.empty())
    module->setAttr(typeNamesAttrName, aliases.getDictionary(module.getContext()));
}

/// In ptoas's generic form a pipe's `dir_mask` is an i8.
void widenDirections(pto::InitializePipeOp pipe) {
  if (IntegerAttr mask = pipe.getDirMaskAttr(); mask && mask.getType().isSignlessInteger(8))
    pipe.setDirMask(static_cast<uint32_t>(mask.getInt()));
}

/// ptoas 0.27 passes GM buffers to pipes and to `set_ffts` as memrefs, of which only the address counts.
void replaceMemRefs(ModuleOp module) {
  auto asPointer = [](Type type) -> Type {
    auto buffer = dyn_cast<MemRefType>(type);
    if (!buffer || !buffer.getRank())
      return type;
    auto space = dyn_cast_or_null<pto::AddressSpaceAttr>(buffer.getMemorySpace());
    if (space ? space.getValue() != Memory::Global : !buffer.getElementType().isInteger(64))
      return type;
    ScopedDiagnosticHandler silence(type.getContext(), [](Diagnostic &) {});
    Type pointer =
        pto::PtrType::getChecked(UnknownLoc::get(type.getContext()), type.getContext(), buffer.getElementType());
    return pointer ? pointer : type;
  };
  for (auto function : module.getOps<func::FuncOp>()) {
    // The module is not verified yet.
    if (function->getNumRegions() != 1 || function.isExternal() || !function.getFunctionTypeAttr() ||
        !isa<FunctionType>(function.getFunctionTypeAttr().getValue()) ||
        !llvm::equal(function.getArgumentTypes(), function.front().getArgumentTypes()))
      continue;
    for (BlockArgument argument : function.getArguments())
      argument.setType(asPointer(argument.getType()));
    function.setType(function.getFunctionType().clone(function.front().getArgumentTypes(), function.getResultTypes()));
  }
}

} // namespace

void sluice::registerKernelDialects(DialectRegistry &registry) {
  registry.insert<arith::ArithDialect, ascendc::AscendCDialect, cf::ControlFlowDialect, func::FuncDialect,
                  objectfifo::ObjectFifoDialect, pto::PTODialect, scf::SCFDialect>();
}

std::unique_ptr<MLIRContext> sluice::createKernelContext() {
  DialectRegistry registry;
  registerKernelDialects(registry);
  auto context = std::make_unique<MLIRContext>(registry, MLIRContext::Threading::DISABLED);
  context->printOpOnDiagnostic(false);
  return context;
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> sluice::readSource(StringRef path) {
  llvm::Expected<std::string> bytes = readFile(path, maxSourceMiB);
  if (!bytes)
    return bytes.takeError();
  StringRef text = *bytes;
  // Windows PowerShell's `>` writes UTF-16.
  std::string converted;
  if (ArrayRef<char> raw(text.data(), text.size()); llvm::hasUTF16ByteOrderMark(raw)) {
    if (raw.size() % 2 || !llvm::convertUTF16ToUTF8String(raw, converted))
      return llvm::createFileError(path, llvm::createStringError("it starts as UTF-16, but is not valid UTF-16"));
    text = converted;
  }
  text.consume_front("\xEF\xBB\xBF");
  return llvm::MemoryBuffer::getMemBufferCopy(text, path == "-" ? "<stdin>" : path);
}

OwningOpRef<ModuleOp> sluice::parseKernel(llvm::SourceMgr &sources, MLIRContext *context, StringRef target) {
  const llvm::MemoryBuffer *buffer = sources.getMemoryBuffer(sources.getMainFileID());
  Location start = FileLineColLoc::get(context, buffer->getBufferIdentifier(), 1, 1);
  ParserConfig config(context, /*verifyAfterParse=*/false);
  AsmParserState state;
  Block block;
  if (isBytecode(*buffer) ? failed(readBytecode(*buffer, block, config))
                          : failed(NestingCheck(sources, context, buffer->getBuffer()).run()) ||
                                failed(parseAsmSourceFile(sources, &block, config, &state)))
    return {};

  OwningOpRef<ModuleOp> module;
  if (llvm::hasSingleElement(block) && isa<ModuleOp>(block.front())) {
    module = cast<ModuleOp>(block.front());
    (*module)->remove();
  } else {
    module = ModuleOp::create(start);
    module->getBody()->getOperations().splice(module->end(), block.getOperations());
  }
  recordNames(state, *module);
  replaceMemRefs(*module);
  module->walk(widenDirections);
  if (!target.empty())
    (*module)->setAttr(pto::targetAttrName, StringAttr::get(context, target));
  return succeeded(verify(*module)) ? std::move(module) : nullptr;
}
