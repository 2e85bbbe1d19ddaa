#include "tools/Tool.h"

#include "support/Files.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/WithColor.h"

#include <csignal>

using namespace sluice;
namespace cl = llvm::cl;

namespace {

constexpr llvm::StringLiteral version = "0.1.0";
llvm::StringRef toolName;

void reportError(const llvm::Twine &message) { llvm::WithColor::error(llvm::errs(), toolName) << message << "\n"; }

void exitOutOfMemory(void *, const char *, bool) {
  llvm::errs() << toolName << ": error: out of memory\n";
  // Removes unfinished outputs.
  llvm::sys::RunInterruptHandlers();
  std::_Exit(KernelAtFault);
}

} // namespace

cl::OptionCategory &sluice::optionCategory() {
  static cl::OptionCategory category("Options");
  return category;
}

void sluice::setUpTool(llvm::StringLiteral name) {
  toolName = name;
  for (cl::SubCommand *command : cl::getRegisteredSubcommands())
    cl::HideUnrelatedOptions(optionCategory(), *command);
  cl::SetVersionPrinter(
      [](llvm::raw_ostream &out) { out << toolName << " " << version << " (MLIR " << LLVM_VERSION_STRING << ")\n"; });
  llvm::setBugReportMsg("This is a bug in Sluice. Please report it with the kernel and the lines below.\n");
  llvm::install_bad_alloc_error_handler(exitOutOfMemory);
  // Past `ulimit -f`, a write then fails as it does on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
}

ExitStatus sluice::reportUsageError(const llvm::Twine &message) {
  reportError(message);
  return WrongUsage;
}

ExitStatus sluice::reportFileError(llvm::StringRef action, llvm::Error error) {
  if (!error)
    return Fine;
  reportError("cannot " + action + " " + toString(std::move(error)));
  return KernelAtFault;
}

ExitStatus sluice::checkOutputs(llvm::ArrayRef<llvm::StringRef> outputs, llvm::StringRef source) {
  for (auto [index, path] : llvm::enumerate(outputs)) {
    if (isSameFile(path, source))
      return reportUsageError("an output would overwrite the kernel's source");
    for (llvm::StringRef other : outputs.take_front(index))
      if (other == path || isSameFile(other, path))
        return reportUsageError("two outputs would go to '" + path + "'");
  }
  for (llvm::StringRef path : outputs)
    if (llvm::Error error = checkWritable(path))
      return reportFileError("write", std::move(error));
  return Fine;
}

void sluice::omitLongLines(llvm::SourceMgr &sources) {
  sources.setDiagHandler([](const llvm::SMDiagnostic &diagnostic, void *) {
    constexpr size_t maxQuotedBytes = 1000;
    if (diagnostic.getLineContents().size() <= maxQuotedBytes)
      return diagnostic.print(nullptr, llvm::errs());
    std::string place = (diagnostic.getFilename() + ":" + llvm::Twine(diagnostic.getLineNo()) + ":" +
                         llvm::Twine(diagnostic.getColumnNo() + 1))
                            .str();
    llvm::SMDiagnostic(place, diagnostic.getKind(), diagnostic.getMessage()).print(nullptr, llvm::errs());
  });
}
