#include "passes/Emit/KernelType.h"

#include "dialects/PTO/PipeOps.h"

using namespace mlir;
using namespace sluice;

KernelType::KernelType(const OutlinedKernel &kernel) : signals(kernel.kinds.hasAny<pto::SyncSetOp, pto::SyncAllOp>()) {
  std::optional<Core> kind = pto::getDeclaredCore(kernel.cores.front());
  bool hasTwoVectorCores = kind == Core::Vector && kernel.kinds.hasAny<pto::GetSubblockIdxOp>();
  if (kernel.cores.size() == 1 && !hasTwoVectorCores)
    onlyKind = kind;

  // pto-isa has metadata for vector cores alone. Cube cores alone hang unless they are compiled with idle vector cores.
  const Target &target = pto::getTarget(kernel.entry);
  bool needsFfts = signals && target.needsFftsBase;
  needsMetadata = needsFfts && onlyKind == Core::Vector;
  StringRef suffix = onlyKind == Core::Vector ? "-vec" : onlyKind && !needsFfts ? "-cube" : "";
  architecture = ("dav-c" + Twine(target.coreVersion) + suffix).str();
}

std::string sluice::declareMixed(StringRef symbol) { return ("PTO_SYNCALL_AIV_KERNEL_META(" + symbol + ");").str(); }
