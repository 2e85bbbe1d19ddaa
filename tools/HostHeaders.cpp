// Usage: write-host-headers FOLDER. Writes the stand-in for pto-isa, some of which is generated, for the archive.

#include "dialects/Source/Source.h"
#include "simulator/host/Headers.h"
#include "support/Files.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

int main(int argc, char **argv) {
  if (argc != 2)
    return 2;
  llvm::ExitOnError check;
  std::unique_ptr<mlir::MLIRContext> context = sluice::createKernelContext();
  context->loadAllAvailableDialects();
  for (const auto &[name, text] : sluice::host::getHeaders(*context)) {
    std::string path = (llvm::Twine(argv[1]) + "/" + name).str();
    check(llvm::errorCodeToError(llvm::sys::fs::create_directories(llvm::sys::path::parent_path(path))));
    check(sluice::writeFile(path, text));
  }
}
