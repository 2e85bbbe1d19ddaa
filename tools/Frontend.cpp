#include "tools/Frontend.h"

#include "dialects/Source/Source.h"
#include "passes/LowerToAscendC/Pass.h"
#include "passes/SelectEntry/Entries.h"

#include "mlir/Pass/PassManager.h"
#include "llvm/Support/Path.h"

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

Frontend::Frontend() : context(createKernelContext()), diagnostics(sources, context.get()) { omitLongLines(sources); }

OwningOpRef<ModuleOp> Frontend::parse() {
  auto source = readSource(input);
  if (!source) {
    reportFileError("read", source.takeError());
    return {};
  }
  sources.AddNewSourceBuffer(std::move(*source), {});
  return parseKernel(sources, context.get(), target);
}

OwningOpRef<ModuleOp> Frontend::select(OwningOpRef<ModuleOp> module, const std::string &name) {
  PassManager passes(context.get());
  passes.enableVerifier(false);
  buildFrontEnd(passes, name);
  return module && succeeded(passes.run(*module)) ? std::move(module) : nullptr;
}

OwningOpRef<ModuleOp> Frontend::load() { return select(parse(), entryName().str()); }

std::vector<OwningOpRef<ModuleOp>> Frontend::loadAll() {
  OwningOpRef<ModuleOp> module = parse();
  if (!module)
    return {};
  std::vector<Entry> entries;
  if (entry.empty())
    entries = separateEntries(std::move(module));
  else
    entries.push_back({std::move(module), entryName().str()});
  std::vector<OwningOpRef<ModuleOp>> kernels;
  for (Entry &each : entries)
    if (!kernels.emplace_back(select(std::move(each.module), each.name)))
      return {};
  return kernels;
}

LogicalResult Frontend::lower(ModuleOp module, LoweringOptions options) {
  PassManager passes(context.get());
  // The tests verify after every pass, through sluice-opt. Here that would take most of the time.
  passes.enableVerifier(false);
  options.requireProof = requireProof;
  options.unroll = unroll;
  buildLowering(passes, options);
  return passes.run(module);
}

LogicalResult Frontend::selectAscendC(ModuleOp module) {
  PassManager passes(context.get());
  passes.enableVerifier(false);
  passes.addPass(createLowerToAscendC());
  return passes.run(module);
}
