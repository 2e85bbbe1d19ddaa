// numpy's .npy files.

#ifndef SLUICE_SIMULATOR_NPY_NPY_H
#define SLUICE_SIMULATOR_NPY_NPY_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <cstddef>
#include <string>
#include <vector>

namespace sluice::npy {

enum class Kind { Bool, Signed, Unsigned, Float, BFloat };

struct ElementType {
  Kind kind;
  unsigned bytes;

  bool operator==(const ElementType &) const = default;

  /// numpy's name, such as "float16".
  std::string name() const;

  /// Whether a file of this type can fill a buffer of type `wanted`. numpy has no bfloat16, so uint16 bits also do.
  bool fills(ElementType wanted) const;
};

struct Array {
  ElementType type;
  std::vector<int64_t> shape;
  /// In row-major order and the host's byte order, whatever the file had.
  std::vector<std::byte> data;

  size_t size() const { return data.size() / type.bytes; }
};

/// A shape as numpy prints it: "(2, 3)", "(4,)" or "()".
std::string formatShape(llvm::ArrayRef<int64_t> shape);

/// Reads a file or a pipe, unless its array exceeds `maxBytes`. Memory grows with the bytes that really arrive, not
/// with what the header claims. Errors start with the quoted path.
llvm::Expected<Array> read(llvm::StringRef path, uint64_t maxBytes);

/// The file for row-major `data`. bfloat16 is written as ml_dtypes writes it.
std::string serialize(ElementType type, llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<std::byte> data);

} // namespace sluice::npy

#endif // SLUICE_SIMULATOR_NPY_NPY_H
