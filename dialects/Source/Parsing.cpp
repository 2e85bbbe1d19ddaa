#include "dialects/Source/Parsing.h"

#include "dialects/Source/Definitions.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"

#include <sys/wait.h>
#include <unistd.h>

using namespace mlir;

namespace {

/// MLIR's parser and our passes recurse once per level.
constexpr int maxNesting = 200;
constexpr int64_t maxAliasParts = 10'000;

Location locate(llvm::SourceMgr &sources, MLIRContext *context, SMLoc position) {
  auto [line, column] = sources.getLineAndColumn(position);
  return FileLineColLoc::get(context, sources.getMemoryBuffer(sources.getMainFileID())->getBufferIdentifier(), line,
                             column);
}

/// An alias counts as what it stands for.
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
      } else if (letter == '<' && isAfterAffineKeyword()) {
        return error() << "no op of a kernel takes an affine map or set";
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

  /// The parser recurses once for each of their terms, with no bracket to count.
  bool isAfterAffineKeyword() const {
    StringRef before = text.take_front(at).rtrim();
    return before.ends_with("affine_map") || before.ends_with("affine_set");
  }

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

/// MLIR's reader trusts the counts and indices in a file, so damage can crash it. A copy of this process tries first.
bool crashesReader(const llvm::MemoryBuffer &buffer, const ParserConfig &config) {
  pid_t copy = fork();
  if (copy == 0) {
    llvm::sys::unregisterHandlers();
    llvm::sys::Process::PreventCoreFiles();
    ScopedDiagnosticHandler silence(config.getContext(), [](Diagnostic &) {});
    close(STDERR_FILENO);
    if (Block block; succeeded(readBytecodeFile(buffer, &block, config)) && succeeded(sluice::checkDefinitions(block)))
      for (Operation &op : block)
        (void)verify(&op);
    std::_Exit(0);
  }
  int status = 0;
  return copy > 0 && waitpid(copy, &status, 0) == copy && status != 0;
}

} // namespace

LogicalResult sluice::checkNesting(llvm::SourceMgr &sources, MLIRContext *context) {
  return NestingCheck(sources, context, sources.getMemoryBuffer(sources.getMainFileID())->getBuffer()).run();
}

LogicalResult sluice::parseUnverified(llvm::SourceMgr &sources, MLIRContext *context, Block &block,
                                      AsmParserState &state) {
  const llvm::MemoryBuffer &buffer = *sources.getMemoryBuffer(sources.getMainFileID());
  ParserConfig config(context, /*verifyAfterParse=*/false);
  if (!isBytecode(buffer))
    return failure(failed(checkNesting(sources, context)) ||
                   failed(parseAsmSourceFile(sources, &block, config, &state)));
  if (crashesReader(buffer, config) || failed(readBytecodeFile(buffer, &block, config)))
    return emitError(FileLineColLoc::get(context, buffer.getBufferIdentifier(), 0, 0), "the bytecode is damaged");
  return success();
}
