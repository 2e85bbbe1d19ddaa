// `sluice compile`.

#include "passes/EmitAscendC/EmitAscendC.h"
#include "passes/EmitCpp/EmitCpp.h"
#include "passes/EmitPto/EmitPto.h"
#include "support/Files.h"
#include "tools/Commands.h"
#include "tools/Frontend.h"
#include "tools/Rehearsal.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/BuryPointer.h"

using namespace mlir;
using namespace sluice;
namespace cl = llvm::cl;

namespace {

enum class Form { PtoCpp, Pto, AscendC };

cl::opt<std::string> outputPath("o", cl::desc("The output file (default: standard output)"), cl::value_desc("file"),
                                cl::init("-"), cl::sub(compileCommand()), cl::cat(optionCategory()));
cl::opt<Form>
    form("emit", cl::desc("What to write"), cl::init(Form::PtoCpp),
         cl::values(clEnumValN(Form::PtoCpp, "pto-cpp", "pto-isa C++ with its launcher (default)"),
                    clEnumValN(Form::Pto, "pto", "IR for ptoas --pto-level=level3 (default for -o X.pto)"),
                    clEnumValN(Form::AscendC, "ascendc", "Ascend C with its launcher (default for -o X.asc)")),
         cl::sub(compileCommand()), cl::cat(optionCategory()));
cl::opt<std::string> headerPath("header", cl::desc("Also write the launcher's C header"), cl::value_desc("file"),
                                cl::sub(compileCommand()), cl::cat(optionCategory()));
cl::opt<PtoasVersion> ptoasVersion("ptoas-version", cl::desc("The spelling of --emit pto"),
                                   cl::init(PtoasVersion::V060),
                                   cl::values(clEnumValN(PtoasVersion::V060, "0.60", "ptoas 0.60 (default)"),
                                              clEnumValN(PtoasVersion::V027, "0.27", "ptoas 0.27")),
                                   cl::sub(compileCommand()), cl::cat(optionCategory()));

ExitStatus checkUsage() {
  if (!kernelArguments().empty())
    return reportUsageError("compile takes one file, and not '" + kernelArguments().front() +
                            "'; a kernel gets its arguments from its launcher, or from check and run");
  if (inputIsCpp())
    return reportUsageError("compile takes MLIR; a C++ kernel is for check and run");
  if (!headerPath.empty() && form == Form::Pto)
    return reportUsageError("--header needs a launcher, which --emit pto does not have");
  if (ptoasVersion.getNumOccurrences() && form != Form::Pto)
    return reportUsageError("--ptoas-version needs --emit pto");
  SmallVector<StringRef> outputs = {outputPath};
  if (!headerPath.empty())
    outputs.push_back(headerPath);
  return checkOutputs(outputs, inputPath());
}

} // namespace

ExitStatus sluice::compile() {
  if (!form.getNumOccurrences())
    form = llvm::StringSwitch<Form>(outputPath)
               .EndsWith(".pto", Form::Pto)
               .EndsWith(".asc", Form::AscendC)
               .Default(Form::PtoCpp);
  if (ExitStatus status = checkUsage())
    return status;
  Frontend frontend;
  std::vector<Entry> entries = frontend.loadAll();
  if (entries.empty())
    return KernelAtFault;
  SmallVector<ModuleOp> kernels;
  for (const Entry &entry : entries) {
    ModuleOp kernel = kernels.emplace_back(*entry.module);
    ScopedDiagnosticHandler notes = completeCommandsInNotes(frontend.context.get(), entry.name);
    if (failed(frontend.lower(
            kernel, {.onlyTilePipes = ptoasVersion == PtoasVersion::V027, .forAscendC = form == Form::AscendC})) ||
        failed(rehearse(kernel, inputPath())) || (form == Form::AscendC && failed(frontend.selectAscendC(kernel))))
      return KernelAtFault;
  }

  std::string code, header;
  llvm::raw_string_ostream codeStream(code), headerStream(header);
  // The C++ of each kernel stands by itself, so a file is one after the other.
  auto appendCpp = [&](ModuleOp kernel) {
    codeStream << (code.empty() ? "" : "\n");
    raw_ostream *headerOutput = headerPath.empty() ? nullptr : &headerStream;
    return succeeded(form == Form::AscendC ? emitAscendC(kernel, codeStream, headerOutput)
                                           : emitCpp(kernel, codeStream, headerOutput));
  };
  if (form == Form::Pto ? failed(emitPto(kernels, codeStream, ptoasVersion)) : !llvm::all_of(kernels, appendCpp))
    return KernelAtFault;
  // Taking a large kernel apart op by op would cost a tenth of the run, just before the process ends.
  for (Entry &entry : entries)
    llvm::BuryPointer(entry.module.release().getOperation());
  SmallVector<Output> outputs = {{outputPath, code}};
  if (!headerPath.empty())
    outputs.push_back({headerPath, header});
  return reportFileError("write", writeOutputs(outputs));
}
