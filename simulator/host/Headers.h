// The headers that a kernel is compiled against. Sluice carries them, so an installed tool needs no other file.

#ifndef SLUICE_SIMULATOR_HOST_HEADERS_H
#define SLUICE_SIMULATOR_HOST_HEADERS_H

#include "dialects/PTO/Ops.h"
#include "simulator/machine/TileOps.h"

namespace sluice::host {

/// Each header's path and text. The tile ops are all those of the dialect.
llvm::SmallVector<std::pair<llvm::StringRef, std::string>> getHeaders(mlir::MLIRContext &context);

/// The op that pto-isa calls `intrinsic`.
std::optional<mlir::OperationName> findTileOp(mlir::MLIRContext &context, llvm::StringRef intrinsic);

/// An enumerator of pto-isa that is an option of tile ops.
struct Enumerator {
  llvm::StringLiteral type, name;
  /// The op's attribute, as in IR. Empty for what the op does anyway.
  llvm::StringLiteral attribute;
  sim::UnitFlag unitFlag = sim::UnitFlag::Off;
};

/// The enumerator that has `value` in our headers, where no two have the same. Null if there is none.
const Enumerator *findEnumerator(int64_t value);

} // namespace sluice::host

#endif // SLUICE_SIMULATOR_HOST_HEADERS_H
