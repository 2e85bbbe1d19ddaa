// Reading a bounded input, and writing outputs that are never left half done.

#ifndef SLUICE_SUPPORT_FILES_H
#define SLUICE_SUPPORT_FILES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace sluice {

/// Reads a file, a pipe, or standard input for "-", and refuses more than `maxMiB`. Errors start with the quoted path.
llvm::Expected<std::string> readFile(llvm::StringRef path, uint64_t maxMiB);

struct Output {
  /// "-" is standard output.
  llvm::StringRef path;
  llvm::StringRef contents;
};

/// The error that writing to `path` would give, as far as that can be told without changing anything.
llvm::Error checkWritable(llvm::StringRef path);

/// No file changes until all of them have been written in full beside their places.
llvm::Error writeOutputs(llvm::ArrayRef<Output> outputs);
inline llvm::Error writeFile(llvm::StringRef path, llvm::StringRef contents) {
  return writeOutputs(Output{path, contents});
}

/// Whether two paths lead to one file, which need not exist yet.
bool isSameFile(llvm::StringRef first, llvm::StringRef second);

} // namespace sluice

#endif // SLUICE_SUPPORT_FILES_H
