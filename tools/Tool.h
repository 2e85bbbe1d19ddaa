// What every program here shares.

#ifndef SLUICE_TOOLS_TOOL_H
#define SLUICE_TOOLS_TOOL_H

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/SourceMgr.h"

namespace sluice {

enum ExitStatus { Fine = 0, KernelAtFault = 1, WrongUsage = 2 };

/// `--help` shows only the options of this category.
llvm::cl::OptionCategory &optionCategory();

/// Hides LLVM's own options, sets `--version`, and makes running out of memory an error instead of a crash.
void setUpTool(llvm::StringLiteral name);

/// Prints "NAME: error: ...", for a fault of the command line.
ExitStatus reportUsageError(const llvm::Twine &message);

/// Prints "NAME: error: cannot ACTION ..." if there is an error.
ExitStatus reportFileError(llvm::StringRef action, llvm::Error error);

/// Refuses, before any work is done, outputs that would overwrite the source or each other, or cannot be written.
ExitStatus checkOutputs(llvm::ArrayRef<llvm::StringRef> outputs, llvm::StringRef source);

/// Keeps diagnostics from quoting a line of `sources` that would fill the screen.
void omitLongLines(llvm::SourceMgr &sources);

} // namespace sluice

#endif // SLUICE_TOOLS_TOOL_H
