// Usage: npy-copy IN OUT [IN OUT]... Reads each IN, writes it to OUT, and prints what it held or what is wrong.

#include "simulator/npy/Npy.h"
#include "support/Files.h"

using namespace sluice;

int main(int argc, char **argv) {
  constexpr uint64_t maxBytes = uint64_t(1) << 40;
  for (int at = 1; at + 1 < argc; at += 2) {
    llvm::Expected<npy::Array> array = npy::read(argv[at], maxBytes);
    if (llvm::Error error =
            array ? writeFile(argv[at + 1], npy::serialize(array->type, array->shape, array->data)) : array.takeError())
      llvm::outs() << "error: " << toString(std::move(error)) << "\n";
    else
      llvm::outs() << array->type.name() << " " << npy::formatShape(array->shape)
                   << (array->type.fills({npy::Kind::BFloat, 2}) ? " fills bfloat16\n" : "\n");
  }
}
