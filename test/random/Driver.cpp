// Judges one kernel after another, since starting `sluice` takes longer than lowering and running a small kernel.
//
// A request is a line `ACTION BYTES TARGET BLOCKS [NAME=NUMBER | --unroll | --tile-pipes]...` and then the kernel. The
// reply is a line `STAGE BYTES` and then the diagnostics, where STAGE is the first that failed, or `fine`.

#include "dialects/Source/Source.h"
#include "passes/CheckProtocol/Pass.h"
#include "passes/EmitCpp/EmitCpp.h"
#include "passes/EmitPto/EmitPto.h"
#include "passes/Pipeline/Pipeline.h"
#include "passes/SeparateCores/Pass.h"
#include "simulator/interpreter/Interpreter.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"

#include <iostream>
#include <sstream>

using namespace mlir;
using namespace sluice;

namespace {

class Trial {
public:
  Trial(StringRef text, std::istream &launch, raw_ostream &log)
      : log(log), context(createKernelContext()), diagnostics(sources, context.get(), log) {
    sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text, "kernel.mlir"), {});
    launch >> target >> blocks;
    for (std::string argument; launch >> argument;) {
      auto [name, number] = StringRef(argument).split('=');
      options.unroll |= name == "--unroll";
      options.onlyTilePipes |= name == "--tile-pipes";
      if (!number.empty())
        inputs.scalars[name.str()] = int64_t{std::stoll(number.str())};
    }
  }

  StringRef perform(StringRef action) {
    module = parseKernel(sources, context.get(), target);
    if (!module || !transform([](PassManager &passes) { buildFrontEnd(passes); }))
      return "parse";
    if (action == "prove")
      return prove() ? "fine" : "proof";
    std::optional<sim::Simulation> reference = simulate({.computes = action == "compare", .sequential = true});
    if (!reference)
      return "unlowered";
    return action == "compare" ? compareWith(*reference) : "fine";
  }

private:
  bool transform(function_ref<void(PassManager &)> build) {
    PassManager passes(context.get());
    passes.enableVerifier(false);
    build(passes);
    return succeeded(passes.run(*module)) && succeeded(verify(*module));
  }

  bool prove() {
    return transform([](PassManager &passes) {
      passes.addPass(createSeparateCores());
      passes.addPass(createCheckProtocol());
    });
  }

  /// Null after any fault.
  std::optional<sim::Simulation> simulate(sim::Launch launch) {
    launch.blocks = blocks;
    std::optional<sim::Simulation> simulation = sim::interpret(*module, launch, inputs);
    if (!simulation || simulation->outcome.faults.empty())
      return simulation;
    for (const sim::Fault &fault : simulation->outcome.faults)
      simulation->emit(fault);
    return std::nullopt;
  }

  StringRef compareWith(const sim::Simulation &reference) {
    if (!transform([&](PassManager &passes) { buildLowering(passes, options); }))
      return "lowering";
    std::optional<sim::Simulation> lowered = simulate({});
    if (!lowered)
      return "lowered";
    for (sim::Storage *expected : reference.arguments.storages()) {
      // The lowering drops a view that nothing uses, so a buffer may be shorter. Seeded values do not depend on that.
      sim::Storage *actual = lowered->arguments.find(StringRef(expected->name).drop_front());
      int64_t size = std::min(expected->size, actual->size);
      if (!std::equal(expected->data(size), expected->data(size) + size, actual->data(size))) {
        log << "error: " << expected->name << " differs from the unlowered run\n";
        return "comparison";
      }
    }
    OwningOpRef<ModuleOp> copy = module->clone();
    return succeeded(emitCpp(*copy, llvm::nulls())) && succeeded(emitPto(*module, llvm::nulls())) ? "fine" : "emission";
  }

  raw_ostream &log;
  llvm::SourceMgr sources;
  std::unique_ptr<MLIRContext> context;
  SourceMgrDiagnosticHandler diagnostics;
  OwningOpRef<ModuleOp> module;
  sim::Inputs inputs;
  LoweringOptions options;
  std::string target;
  int blocks = 1;
};

} // namespace

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream request(line);
    std::string action, messages;
    std::streamsize size = 0;
    request >> action >> size;
    std::string text(size, '\0');
    std::cin.read(text.data(), size);
    llvm::raw_string_ostream log(messages);
    StringRef stage = Trial(text, request, log).perform(action);
    std::cout << stage.str() << ' ' << messages.size() << '\n' << messages << std::flush;
  }
}
