// What the vendor's compiler and runtime must be told about a kernel's cores.

#ifndef SLUICE_PASSES_EMIT_KERNELTYPE_H
#define SLUICE_PASSES_EMIT_KERNELTYPE_H

#include "passes/Emit/Prepare.h"

namespace sluice {

struct KernelType {
  explicit KernelType(const OutlinedKernel &kernel);

  /// The kind of core that makes a block by itself, if one does.
  std::optional<Core> onlyKind;
  /// Whether it has cross-core flags. The runtime sets those up only for a kernel of a mixed type.
  bool signals;

  /// For pto-isa C++, the value of bisheng's `--cce-aicore-arch`.
  std::string architecture;
  /// For pto-isa C++, whether the file must say that it is mixed, with `declareMixed`.
  bool needsMetadata = false;
};

/// The statement that gives the vector-only `__global__` function `symbol` a mixed type.
std::string declareMixed(llvm::StringRef symbol);

} // namespace sluice

#endif // SLUICE_PASSES_EMIT_KERNELTYPE_H
