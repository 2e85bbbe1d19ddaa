#include "tools/Commands.h"

#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace mlir;
using namespace sluice;
namespace cl = llvm::cl;

cl::SubCommand &sluice::compileCommand() {
  static cl::SubCommand command("compile",
                                "Lower a kernel, and print it as pto-isa C++, as Ascend C or as IR for ptoas");
  return command;
}

cl::SubCommand &sluice::checkCommand() {
  static cl::SubCommand command("check", "Look for hangs, races and bad accesses, without the tile arithmetic");
  return command;
}

cl::SubCommand &sluice::runCommand() {
  static cl::SubCommand command("run", "Simulate a kernel with every check on, and print its modelled cycles");
  return command;
}

namespace {

cl::SubCommandGroup everyCommand = {&compileCommand(), &checkCommand(), &runCommand()};

cl::opt<std::string> input(cl::Positional, cl::Required, cl::desc("FILE"), cl::sub(everyCommand),
                           cl::cat(optionCategory()));
// Positional options take their turn in the order of their construction, so this one cannot be in another file.
cl::list<std::string> arguments(cl::Positional, cl::desc("[NAME=NUMBER | NAME=X.npy]..."), cl::sub(checkCommand()),
                                cl::sub(runCommand()), cl::cat(optionCategory()));
// Taken only so that `compile` can say why it has no use for them.
cl::list<std::string> strayArguments(cl::Positional, cl::sub(compileCommand()), cl::cat(optionCategory()));
cl::opt<std::string> entry("entry", cl::desc("The kernel to take, if FILE has several"), cl::value_desc("name"),
                           cl::sub(everyCommand), cl::cat(optionCategory()));
cl::opt<bool> requireProof("require-proof", cl::desc("Refuse a FIFO protocol that can be neither proved nor refuted"),
                           cl::sub(everyCommand), cl::cat(optionCategory()));
cl::opt<bool> unroll("unroll", cl::desc("Unroll loops by the period in which their slots rotate"),
                     cl::sub(everyCommand), cl::cat(optionCategory()));
cl::opt<std::string> target("target",
                            cl::desc("The chip: a3, which also serves A2, or a5 (default: the module's, else a3)"),
                            cl::value_desc("chip"), cl::sub(everyCommand), cl::cat(optionCategory()));

} // namespace

StringRef sluice::inputPath() { return input; }
StringRef sluice::targetName() { return target; }
StringRef sluice::entryName() { return StringRef(entry).drop_front(StringRef(entry).starts_with("@")); }
ArrayRef<std::string> sluice::kernelArguments() { return compileCommand() ? strayArguments : arguments; }

bool sluice::inputIsCpp() {
  return llvm::is_contained({".cpp", ".cc", ".cxx", ".cce"}, llvm::sys::path::extension(input));
}

bool sluice::requiresProof() { return requireProof; }
bool sluice::unrolls() { return unroll; }

ScopedDiagnosticHandler sluice::completeCommandsInNotes(MLIRContext *context, StringRef entry) {
  return {context, [entry](Diagnostic &diagnostic) {
            constexpr StringLiteral start = "to reproduce: sluice check ";
            for (Diagnostic &note : diagnostic.getNotes()) {
              std::string text = note.str(), command = start.str();
              if (!text.starts_with(start))
                continue;
              llvm::raw_string_ostream stream(command);
              llvm::sys::printArg(stream, input, /*Quote=*/false);
              if (!entry.empty())
                llvm::sys::printArg(stream << " --entry ", entry, /*Quote=*/false);
              stream << (target.empty() ? "" : " --target " + target) << (unroll ? " --unroll" : "")
                     << text.substr(text.rfind(" --blocks "));
              note = Diagnostic(note.getLocation(), DiagnosticSeverity::Note);
              note << Twine(command);
            }
            // The next handler prints it.
            return failure();
          }};
}
