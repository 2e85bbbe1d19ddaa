// `sluice-translate`: prints a kernel that is already lowered, and runs no pass.

#include "dialects/Source/Source.h"
#include "passes/EmitAscendC/EmitAscendC.h"
#include "passes/EmitCpp/EmitCpp.h"
#include "passes/EmitPto/EmitPto.h"
#include "support/Files.h"
#include "tools/Tool.h"

#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Verifier.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace sluice;
namespace cl = llvm::cl;

namespace {

enum class Translation { PtoCpp, Header, EmitC, Pto, Pto027, AscendC };

cl::opt<std::string> inputPath(cl::Positional, cl::desc("FILE"), cl::init("-"), cl::cat(optionCategory()));
cl::opt<std::string> outputPath("o", cl::desc("The output file"), cl::init("-"), cl::cat(optionCategory()));
cl::opt<Translation>
    translation(cl::desc("What to write"), cl::cat(optionCategory()),
                cl::values(clEnumValN(Translation::PtoCpp, "to-pto-cpp", "pto-isa C++ with its launcher"),
                           clEnumValN(Translation::Header, "to-header", "The launcher's C header"),
                           clEnumValN(Translation::EmitC, "to-emitc", "The EmitC ops behind the C++"),
                           clEnumValN(Translation::Pto, "to-pto", "IR for ptoas 0.60"),
                           clEnumValN(Translation::Pto027, "to-pto-0.27", "IR for ptoas 0.27"),
                           clEnumValN(Translation::AscendC, "mlir-to-ascendc", "Ascend C, from the ascendc dialect")));

LogicalResult translate(ModuleOp module, raw_ostream &output) {
  switch (translation) {
  case Translation::PtoCpp:
    return emitCpp(module, output);
  case Translation::Header:
    return emitCpp(module, llvm::nulls(), &output);
  case Translation::Pto:
    return emitPto(module, output);
  case Translation::Pto027:
    return emitPto(module, output, PtoasVersion::V027);
  case Translation::AscendC:
    return emitAscendC(module, output);
  case Translation::EmitC:
    break;
  }
  OwningOpRef<ModuleOp> converted = convertToEmitC(module);
  if (!converted || failed(verify(*converted)))
    return failure();
  converted->print(output, OpPrintingFlags().printNameLocAsPrefix());
  return success();
}

} // namespace

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  setUpTool("sluice-translate");
  if (!cl::ParseCommandLineOptions(argc, argv, "Prints a lowered kernel for the vendor's tools.\n", &llvm::errs()))
    return WrongUsage;
  if (!translation.getNumOccurrences())
    return reportUsageError("say what to write, such as --to-pto-cpp; see --help");
  if (ExitStatus status = checkOutputs({outputPath}, inputPath))
    return status;

  std::unique_ptr<MLIRContext> context = createKernelContext();
  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler diagnostics(sources, context.get());
  omitLongLines(sources);

  auto source = readSource(inputPath);
  if (!source)
    return reportFileError("read", source.takeError());
  sources.AddNewSourceBuffer(std::move(*source), {});
  OwningOpRef<ModuleOp> module = parseKernel(sources, context.get());
  std::string text;
  llvm::raw_string_ostream output(text);
  if (!module || failed(translate(*module, output)))
    return KernelAtFault;
  return reportFileError("write", writeFile(outputPath, text));
}
