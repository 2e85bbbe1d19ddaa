// MLIR's parser and bytecode reader, guarded against the input that would crash them.

#ifndef SLUICE_DIALECTS_SOURCE_PARSING_H
#define SLUICE_DIALECTS_SOURCE_PARSING_H

#include "mlir/AsmParser/AsmParserState.h"
#include "llvm/Support/SourceMgr.h"

namespace sluice {

/// Fails, with an error, if the text in the main buffer of `sources` would exhaust the parser's stack or memory.
mlir::LogicalResult checkNesting(llvm::SourceMgr &sources, mlir::MLIRContext *context);

/// Reads the main buffer of `sources` into `block`. Only text fills `state`.
mlir::LogicalResult parseUnverified(llvm::SourceMgr &sources, mlir::MLIRContext *context, mlir::Block &block,
                                    mlir::AsmParserState &state);

} // namespace sluice

#endif // SLUICE_DIALECTS_SOURCE_PARSING_H
