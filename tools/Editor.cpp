#include "tools/Editor.h"

#include "dialects/Source/Source.h"
#include "passes/Pipeline/Pipeline.h"
#include "passes/SelectEntry/Entries.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Tools/lsp-server-support/SourceMgrUtils.h"

using namespace mlir;
using namespace sluice;

namespace {

/// The word at `loc`, or the start of the file if it has no such place.
lsp::Range findRange(llvm::SourceMgr &sources, Location loc) {
  auto place = loc->findInstanceOf<FileLineColLoc>();
  unsigned file = sources.getMainFileID();
  if (!place || place.getFilename() != sources.getMemoryBuffer(file)->getBufferIdentifier())
    return {};
  SMLoc start = sources.FindLocForLineAndColumn(file, place.getLine(), place.getColumn());
  if (!start.isValid())
    return {};
  if (start.getPointer() == sources.getMemoryBuffer(file)->getBufferEnd())
    return lsp::Position(sources, start);
  return {sources, lsp::convertTokenLocToRange(start, ".")};
}

/// A symbol's name can hold any bytes, but JSON cannot.
std::string toMessage(const Diagnostic &diagnostic) {
  std::string message = diagnostic.str();
  return llvm::json::isUTF8(message) ? message : llvm::json::fixUTF8(message);
}

lsp::DiagnosticSeverity toSeverity(DiagnosticSeverity severity) {
  return severity == DiagnosticSeverity::Error     ? lsp::DiagnosticSeverity::Error
         : severity == DiagnosticSeverity::Warning ? lsp::DiagnosticSeverity::Warning
                                                   : lsp::DiagnosticSeverity::Information;
}

} // namespace

std::vector<lsp::Diagnostic> sluice::diagnose(const lsp::URIForFile &file, StringRef text) {
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(text, file.file()), {});
  std::unique_ptr<MLIRContext> context = createKernelContext();
  std::vector<lsp::Diagnostic> shown;
  ScopedDiagnosticHandler handler(context.get(), [&](Diagnostic &diagnostic) {
    lsp::Diagnostic &entry = shown.emplace_back();
    entry.range = findRange(sources, diagnostic.getLocation());
    entry.severity = toSeverity(diagnostic.getSeverity());
    entry.source = "sluice";
    entry.message = toMessage(diagnostic);
    entry.relatedInformation.emplace();
    for (Diagnostic &note : diagnostic.getNotes())
      entry.relatedInformation->emplace_back(lsp::Location(file, findRange(sources, note.getLocation())),
                                             toMessage(note));
  });

  OwningOpRef<ModuleOp> module = parseKernel(sources, context.get());
  if (!module)
    return shown;
  for (Entry &entry : separateEntries(std::move(module))) {
    PassManager passes(context.get());
    passes.enableVerifier(false);
    buildFrontEnd(passes, entry.name);
    buildLowering(passes, {});
    (void)passes.run(*entry.module);
  }
  return shown;
}
