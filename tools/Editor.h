// What an editor shows of a source file.

#ifndef SLUICE_TOOLS_EDITOR_H
#define SLUICE_TOOLS_EDITOR_H

#include "mlir/Tools/lsp-server-support/Protocol.h"

namespace sluice {

/// Parses `text` as `sluice compile` does, and lowers each of its kernels.
std::vector<mlir::lsp::Diagnostic> diagnose(const mlir::lsp::URIForFile &file, llvm::StringRef text);

} // namespace sluice

#endif // SLUICE_TOOLS_EDITOR_H
