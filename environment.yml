# The build and test toolchain. `./bazelw` installs it on first use.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - bazel=7.7.1
  - clangxx=21.1.8
  - compiler-rt=21.1.8
  - libhwy=1.4.0
  - lit=22.1.1
  - lld=21.1.8
  - llvmdev=21.1.8
  - mlir=21.1.8
  - numpy=2.5.4
  - python=3.13
  - sysroot_linux-64=2.28
  - zlib=1.3.2
  - zstd-static=1.5.7
