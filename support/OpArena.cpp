// Lays MLIR's ops out in the order of their creation, in a tool that links this and has one thread.
//
// malloc puts each op into whichever hole fits, so in a long kernel every step of a walk waits for main memory, and the
// time grows faster than the kernel. A pass creates its ops mostly in program order, which the processor can prefetch.

#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/MemAlloc.h"

#include <cstdlib>

namespace {

class Arena {
public:
  static constexpr size_t chunkBytes = 256 << 10;

  void *allocate(size_t bytes) {
    bytes = llvm::alignTo(bytes, alignof(void *));
    if (used + bytes > chunkBytes) {
      char *full = std::exchange(current, static_cast<char *>(llvm::allocate_buffer(chunkBytes, chunkBytes)));
      used = 0;
      holders[numberOf(current)] = 1;
      release(full);
    }
    ++holders[numberOf(current)];
    return current + std::exchange(used, used + bytes);
  }

  /// Returns false if `memory` is not from here.
  bool release(void *memory) {
    auto found = holders.find(numberOf(memory));
    if (found == holders.end())
      return false;
    if (--found->second == 0) {
      holders.erase(found);
      llvm::deallocate_buffer(static_cast<char *>(memory) - reinterpret_cast<uintptr_t>(memory) % chunkBytes,
                              chunkBytes, chunkBytes);
    }
    return true;
  }

private:
  static uintptr_t numberOf(void *memory) { return reinterpret_cast<uintptr_t>(memory) / chunkBytes; }

  char *current = nullptr;
  size_t used = chunkBytes;
  /// By the number of a chunk: its live ops, and one more while it is being filled.
  llvm::DenseMap<uintptr_t, int> holders;
};

/// It is never destroyed, since ops may outlive `main`.
Arena &getArena() {
  static auto *arena = new Arena;
  return *arena;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): third_party/toolchain/repository.bzl has MLIR call these.
extern "C" void *sluice_allocate_op(size_t bytes) {
  // AddressSanitizer finds the use of an erased op only in memory from malloc.
  return __has_feature(address_sanitizer) || bytes > Arena::chunkBytes / 16 ? llvm::safe_malloc(bytes)
                                                                            : getArena().allocate(bytes);
}

extern "C" void sluice_free_op(void *memory) {
  if (!getArena().release(memory))
    std::free(memory);
}
// NOLINTEND(readability-identifier-naming)
