// `sluice-opt`: runs single passes, or the whole pipeline, and prints the IR. It has the usual options, but not
// MLIR's own driver, whose parser drops the author's names.

#include "dialects/Source/Names.h"
#include "dialects/Source/Source.h"
#include "passes/Pipeline/Pipeline.h"
#include "support/Files.h"
#include "tools/Tool.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"
#include "mlir/Support/ToolUtilities.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace sluice;
namespace cl = llvm::cl;

namespace {

cl::opt<std::string> inputPath(cl::Positional, cl::desc("FILE"), cl::init("-"), cl::cat(optionCategory()));
cl::opt<std::string> outputPath("o", cl::desc("The output file"), cl::init("-"), cl::cat(optionCategory()));
cl::opt<bool> splitInput("split-input-file", cl::desc("Treat the parts between '// -----' lines as separate files"),
                         cl::cat(optionCategory()));
cl::opt<bool> verifyDiagnostics("verify-diagnostics", cl::desc("Compare diagnostics with the expected-* comments"),
                                cl::cat(optionCategory()));
cl::opt<bool> verifyEach("verify-each",
                         cl::desc("Verify after each pass that changes the IR (default), or only at the end"),
                         cl::init(true), cl::cat(optionCategory()));
cl::opt<bool> emitBytecode("emit-bytecode", cl::desc("Write MLIR bytecode"), cl::cat(optionCategory()));

LogicalResult transform(llvm::SourceMgr &sources, MLIRContext &context, const PassPipelineCLParser &requested,
                        raw_ostream &output) {
  OwningOpRef<ModuleOp> module = parseKernel(sources, &context);
  PassManager passes(&context, ModuleOp::getOperationName(), PassManager::Nesting::Implicit);
  passes.enableVerifier(verifyEach);
  applyDefaultTimingPassManagerCLOptions(passes);
  auto complain = [&](const Twine &message) -> LogicalResult { return emitError(UnknownLoc::get(&context), message); };
  if (!module || failed(applyPassManagerCLOptions(passes)) || failed(requested.addToPipeline(passes, complain)) ||
      failed(passes.run(*module)) || (!verifyEach && failed(verify(*module))))
    return failure();
  if (emitBytecode)
    return writeBytecodeToFile(*module, output);
  // MLIR prints one name for all the results of an op.
  module->walk([](Operation *op) {
    if (op->getNumResults() > 1 && !getName(op->getResult(0)).empty())
      op->setLoc(named(op->getLoc(), getName(op->getResult(0))));
  });
  module->print(output, OpPrintingFlags().printNameLocAsPrefix().assumeVerified());
  // Erasing a long kernel takes a tenth of the run.
  if (!splitInput)
    llvm::BuryPointer(module.release().getOperation());
  return success();
}

LogicalResult process(std::unique_ptr<llvm::MemoryBuffer> source, const PassPipelineCLParser &requested,
                      raw_ostream &output) {
  std::unique_ptr<MLIRContext> context = createKernelContext();
  // A pass that runs by itself may create ops of any of them.
  context->loadAllAvailableDialects();
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(source), {});
  omitLongLines(sources);
  if (!verifyDiagnostics) {
    SourceMgrDiagnosticHandler diagnostics(sources, context.get());
    return transform(sources, *context, requested, output);
  }
  SourceMgrDiagnosticVerifierHandler expectations(sources, context.get());
  (void)transform(sources, *context, requested, output);
  return expectations.verify();
}

} // namespace

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  registerAsmPrinterCLOptions();
  registerPassManagerCLOptions();
  registerDefaultTimingManagerCLOptions();
  setUpTool("sluice-opt");
  registerPasses();
  registerCanonicalizerPass();
  registerCSEPass();
  PassPipelineCLParser requested("", "Passes to run");
  if (!cl::ParseCommandLineOptions(argc, argv, "Runs Sluice's passes.\n", &llvm::errs()))
    return WrongUsage;
  if (ExitStatus status = checkOutputs({outputPath}, inputPath))
    return status;

  auto source = readSource(inputPath);
  if (!source)
    return reportFileError("read", source.takeError());
  std::string text;
  llvm::raw_string_ostream output(text);
  auto processPart = [&](std::unique_ptr<llvm::MemoryBuffer> part, raw_ostream &stream) {
    return process(std::move(part), requested, stream);
  };
  StringRef marker = splitInput ? kDefaultSplitMarker : "";
  if (failed(splitAndProcessBuffer(std::move(*source), processPart, output, marker, marker)))
    return KernelAtFault;
  return reportFileError("write", writeFile(outputPath, text));
}
