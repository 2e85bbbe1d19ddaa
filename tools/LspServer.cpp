// `sluice-lsp-server`: MLIR's language server, with the compiler's diagnostics in place of its own.
//
// MLIR's server drops the author's names, runs no pass, and has no hook for either. So it runs between two threads
// that relay its messages: one notes the text of each file, and the other replaces what is published about that text.

#include "dialects/Source/Definitions.h"
#include "dialects/Source/Parsing.h"
#include "dialects/Source/Source.h"
#include "tools/Editor.h"
#include "tools/Tool.h"

#include "mlir/Support/ToolUtilities.h"
#include "mlir/Tools/lsp-server-support/Transport.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"

#include <deque>
#include <mutex>
#include <thread>

#include <unistd.h>

using namespace mlir;
using namespace sluice;
namespace json = llvm::json;

namespace {

llvm::cl::opt<bool> stdio("stdio", llvm::cl::desc("Has no effect; some editors pass it"),
                          llvm::cl::cat(optionCategory()));

template <typename Params>
std::optional<Params> match(const json::Object &message, StringRef method) {
  Params params;
  json::Path::Root root;
  const json::Value *value = message.getString("method") == method ? message.get("params") : nullptr;
  return value && fromJSON(*value, params, root) ? std::optional(std::move(params)) : std::nullopt;
}

/// The JSON of a location only borrows the text of its URI.
json::Value ownCopy(const json::Value &value) { return cantFail(json::parse(llvm::formatv("{0}", value).str())); }

/// A lit test of several parts is no kernel file, and MLIR's server knows how to split it.
bool isSplitTest(StringRef text) { return text.contains("-split-input-file"); }

/// To an editor, a byte-order mark that it has kept is one column.
std::string withoutMark(StringRef text) { return text.consume_front("\xEF\xBB\xBF") ? " " + text.str() : text.str(); }

/// What MLIR's server gets in place of `text`. It has no guard against what stops its parser or a verifier, and it cuts
/// every file at comments that start like lit's marker.
std::string forServer(std::string text) {
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text), {});
  std::unique_ptr<MLIRContext> context = createKernelContext();
  ScopedDiagnosticHandler silence(context.get(), [](Diagnostic &) {});
  AsmParserState state;
  Block block;
  if (failed(checkNesting(sources, context.get())) ||
      (succeeded(parseUnverified(sources, context.get(), block, state)) && failed(checkDefinitions(block))))
    return "";
  StringRef marker = kDefaultSplitMarker;
  if (!isSplitTest(text))
    for (size_t at = text.find(marker); at != std::string::npos; at = text.find(marker, at))
      text[at + marker.size() - 1] = ' ';
  return text;
}

class Documents {
public:
  void noteRequest(json::Object &message) {
    std::lock_guard lock(mutex);
    if (auto opened = match<lsp::DidOpenTextDocumentParams>(message, "textDocument/didOpen")) {
      const lsp::TextDocumentItem &file = opened->textDocument;
      unpublished.push_back({file.uri, file.version, texts[file.uri.file()] = file.text});
      (*message.getObject("params")->getObject("textDocument"))["text"] = forServer(withoutMark(file.text));
    } else if (auto changed = match<lsp::DidChangeTextDocumentParams>(message, "textDocument/didChange")) {
      const lsp::VersionedTextDocumentIdentifier &file = changed->textDocument;
      auto text = texts.find(file.uri.file());
      if (text == texts.end() ||
          failed(lsp::TextDocumentContentChangeEvent::applyTo(changed->contentChanges, text->second)))
        return;
      unpublished.push_back({file.uri, file.version, text->second});
      (*message.getObject("params"))["contentChanges"] =
          json::Array{json::Object{{"text", forServer(withoutMark(text->second))}}};
    } else if (auto closed = match<lsp::DidCloseTextDocumentParams>(message, "textDocument/didClose")) {
      texts.erase(closed->textDocument.uri.file());
    }
  }

  void amendReply(json::Object &message) {
    // The server would count the columns of a partial change in bytes, and garble a line that is not ASCII.
    if (json::Object *result = message.getObject("result"))
      if (json::Object *capabilities = result->getObject("capabilities"))
        if (json::Object *sync = capabilities->getObject("textDocumentSync"))
          (*sync)["change"] = static_cast<int>(lsp::TextDocumentSyncKind::Full);
    if (message.getString("method") != "textDocument/publishDiagnostics")
      return;
    json::Object &params = *message.getObject("params");
    if (std::optional<Version> version = take(params); version && !isSplitTest(version->text))
      params["diagnostics"] = ownCopy(diagnose(version->file, withoutMark(version->text)));
  }

private:
  struct Version {
    lsp::URIForFile file;
    int64_t number;
    std::string text;
  };

  std::optional<Version> take(const json::Object &published) {
    std::lock_guard lock(mutex);
    auto found = llvm::find_if(unpublished, [&](const Version &version) {
      return published.getString("uri") == version.file.uri() && published.getInteger("version") == version.number;
    });
    if (found == unpublished.end())
      return std::nullopt;
    Version version = std::move(*found);
    unpublished.erase(found);
    return version;
  }

  std::mutex mutex;
  llvm::StringMap<std::string> texts;
  std::deque<Version> unpublished;
};

/// Copies messages from one descriptor to another until the first ends, and lets `visit` change each.
void relay(int from, int to, const std::function<void(json::Object &)> &visit) {
  std::FILE *file = fdopen(from, "rb");
  lsp::JSONTransportInputOverFile input(file);
  llvm::raw_fd_ostream output(to, /*shouldClose=*/true);
  for (std::string text; !input.isEndOfInput() && !input.hasError();) {
    if (failed(input.readMessage(text)))
      continue;
    if (std::optional<json::Value> message = llvm::expectedToOptional(json::parse(text));
        message && message->getAsObject()) {
      visit(*message->getAsObject());
      text = llvm::formatv("{0}", *message);
    }
    (output << "Content-Length: " << text.size() << "\r\n\r\n" << text).flush();
  }
  std::fclose(file);
}

/// Puts a pipe in the place of standard input or output, and returns the descriptors to relay from and to.
std::pair<int, int> intercept(int stream) {
  int ends[2];
  if (pipe(ends) != 0)
    llvm::reportFatalUsageError("cannot make a pipe");
  int outside = dup(stream), inside = stream == STDIN_FILENO ? ends[0] : ends[1];
  dup2(inside, stream);
  close(inside);
  return stream == STDIN_FILENO ? std::pair(outside, ends[1]) : std::pair(ends[0], outside);
}

} // namespace

int main(int argc, char **argv) {
  setUpTool("sluice-lsp-server");
  if (!llvm::cl::ParseCommandLineOptions(argc, argv, "Serves editors over standard input and output.\n", &llvm::errs()))
    return WrongUsage;

  Documents documents;
  auto [editor, toServer] = intercept(STDIN_FILENO);
  auto [server, toEditor] = intercept(STDOUT_FILENO);
  std::thread(relay, editor, toServer, [&](json::Object &message) { documents.noteRequest(message); }).detach();
  std::thread replies(relay, server, toEditor, [&](json::Object &message) { documents.amendReply(message); });

  DialectRegistry registry;
  registerKernelDialects(registry);
  char quiet[] = "--log=error";
  char *options[] = {argv[0], quiet};
  LogicalResult result = MlirLspServerMain(std::size(options), options, registry);
  close(STDOUT_FILENO);
  replies.join();
  // The other thread may still be waiting for the editor, and a normal exit would wait for its stream.
  std::_Exit(failed(result));
}
