#include "tools/Frontend.h"

#include "dialects/Source/Source.h"
#include "passes/LowerToAscendC/Pass.h"
#include "tools/Commands.h"

#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace sluice;

Frontend::Frontend() : context(createKernelContext()), diagnostics(sources, context.get()) { omitLongLines(sources); }

OwningOpRef<ModuleOp> Frontend::parse() {
  auto source = readSource(inputPath());
  if (!source) {
    reportFileError("read", source.takeError());
    return {};
  }
  sources.AddNewSourceBuffer(std::move(*source), {});
  return parseKernel(sources, context.get(), targetName());
}

OwningOpRef<ModuleOp> Frontend::select(OwningOpRef<ModuleOp> module, const std::string &name) {
  PassManager passes(context.get());
  passes.enableVerifier(false);
  buildFrontEnd(passes, name);
  return module && succeeded(passes.run(*module)) ? std::move(module) : nullptr;
}

OwningOpRef<ModuleOp> Frontend::load() { return select(parse(), entryName().str()); }

std::vector<Entry> Frontend::loadAll() {
  OwningOpRef<ModuleOp> module = parse();
  if (!module)
    return {};
  std::vector<Entry> entries;
  if (entryName().empty())
    entries = separateEntries(std::move(module));
  else
    entries.push_back({std::move(module), entryName().str()});
  for (Entry &each : entries)
    if (!(each.module = select(std::move(each.module), each.name)))
      return {};
  return entries;
}

LogicalResult Frontend::lower(ModuleOp module, LoweringOptions options) {
  PassManager passes(context.get());
  // The tests verify after every pass, through sluice-opt. Here that would take most of the time.
  passes.enableVerifier(false);
  options.requireProof = requiresProof();
  options.unroll = unrolls();
  buildLowering(passes, options);
  return passes.run(module);
}

LogicalResult Frontend::selectAscendC(ModuleOp module) {
  PassManager passes(context.get());
  passes.enableVerifier(false);
  passes.addPass(createLowerToAscendC());
  return passes.run(module);
}
