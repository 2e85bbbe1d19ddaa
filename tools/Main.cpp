// The `sluice` tool.

#include "target/Target.h"
#include "tools/Commands.h"

#include "llvm/Support/InitLLVM.h"

using namespace sluice;

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  setUpTool("sluice");
  if (!llvm::cl::ParseCommandLineOptions(argc, argv, "Sluice compiles, checks and times dataflow kernels for Ascend.\n",
                                         &llvm::errs()))
    return WrongUsage;
  if (!targetName().empty() && !findTarget(targetName()))
    return reportUsageError("there is no target called '" + targetName() + "'; give a3, which also serves A2, or a5");
  if (inputPath().ends_with(".asc"))
    return reportUsageError("Ascend C is not read; give the kernel's source, with --emit ascendc");
  if (compileCommand())
    return compile();
  if (checkCommand() || runCommand())
    return simulate();
  return reportUsageError("give a command: compile, check or run; see --help");
}
