// Words a verdict for the author.

#ifndef SLUICE_PASSES_CHECKPROTOCOL_REPORT_H
#define SLUICE_PASSES_CHECKPROTOCOL_REPORT_H

#include "passes/CheckProtocol/Checker.h"

namespace sluice::protocol {

/// Emits the error for a witness, with a fix if `checker` finds one.
void reportFault(mlir::Operation *entry, Checker &checker, const Network &network, const Witness &witness);

void reportUndecided(mlir::Operation *entry, const Network &network, const Verdict &verdict, bool isError);

} // namespace sluice::protocol

#endif // SLUICE_PASSES_CHECKPROTOCOL_REPORT_H
