#include "dialects/Source/Source.h"

#include "dialects/AscendC/Ops.h"
#include "dialects/ObjectFifo/Ops.h"
#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/PipeOps.h"
#include "dialects/Source/Advice.h"
#include "dialects/Source/Definitions.h"
#include "dialects/Source/Names.h"
#include "dialects/Source/Parsing.h"
#include "support/Files.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace sluice;

namespace {

constexpr uint64_t maxSourceMiB = 64;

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
  if (text.contains('\0') && !isBytecode(llvm::MemoryBufferRef(text, path)))
    return llvm::createFileError(path, llvm::createStringError("it is neither MLIR's text nor its bytecode"));
  text.consume_front("\xEF\xBB\xBF");
  return llvm::MemoryBuffer::getMemBufferCopy(text, path == "-" ? "<stdin>" : path);
}

OwningOpRef<ModuleOp> sluice::parseKernel(llvm::SourceMgr &sources, MLIRContext *context, StringRef target) {
  const llvm::MemoryBuffer *buffer = sources.getMemoryBuffer(sources.getMainFileID());
  Location start = FileLineColLoc::get(context, buffer->getBufferIdentifier(), 1, 1);
  // Its failure hands the diagnostic on to the caller's handler.
  ScopedDiagnosticHandler adviser(context, [&](Diagnostic &diagnostic) {
    addAdvice(diagnostic, sources);
    return failure();
  });
  AsmParserState state;
  Block block;
  if (failed(parseUnverified(sources, context, block, state)))
    return {};

  OwningOpRef<ModuleOp> module;
  // One without a body is wrapped like any other op, for the verifier to refuse.
  if (llvm::hasSingleElement(block) && isa<ModuleOp>(block.front()) && block.front().getNumRegions() == 1 &&
      block.front().getRegion(0).hasOneBlock()) {
    module = cast<ModuleOp>(block.front());
    (*module)->remove();
  } else {
    module = ModuleOp::create(start);
    module->getBody()->getOperations().splice(module->end(), block.getOperations());
  }
  recordNames(state, *module);
  if (failed(checkDefinitions(*module->getBody())))
    return {};
  replaceMemRefs(*module);
  module->walk(widenDirections);
  if (!target.empty())
    (*module)->setAttr(pto::targetAttrName, StringAttr::get(context, target));
  if (failed(verify(*module)))
    return {};
  module->walk(warnOfIgnoredAttributes);
  return module;
}
