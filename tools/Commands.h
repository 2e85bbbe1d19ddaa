// The commands of `sluice`, and the options that they share.

#ifndef SLUICE_TOOLS_COMMANDS_H
#define SLUICE_TOOLS_COMMANDS_H

#include "tools/Tool.h"

#include "mlir/IR/Diagnostics.h"

namespace sluice {

/// Functions, so that options in other files can name them whatever the order of static initialisation.
llvm::cl::SubCommand &compileCommand();
llvm::cl::SubCommand &checkCommand();
llvm::cl::SubCommand &runCommand();

/// The bodies of the commands.
ExitStatus compile();
ExitStatus simulate();

/// The FILE argument, and the values of `--target` and `--entry`, which are empty if they were not given.
llvm::StringRef inputPath();
llvm::StringRef targetName();
llvm::StringRef entryName();
/// The words that follow FILE.
llvm::ArrayRef<std::string> kernelArguments();
bool inputIsCpp();

bool requiresProof();
bool unrolls();

/// While the result lives, each note that gives a command "to reproduce" a fault is made ready for a shell. Whoever
/// writes such a note knows neither `--target` and `--unroll`, nor that the file has other kernels than `entry`.
mlir::ScopedDiagnosticHandler completeCommandsInNotes(mlir::MLIRContext *context, llvm::StringRef entry);

} // namespace sluice

#endif // SLUICE_TOOLS_COMMANDS_H
