// The parts of `sluice run` and `sluice check`.

#ifndef SLUICE_TOOLS_RUN_H
#define SLUICE_TOOLS_RUN_H

#include "simulator/interpreter/Simulation.h"
#include "simulator/machine/Machine.h"
#include "simulator/npy/Npy.h"

namespace sluice {

/// NAME=VALUE on the command line.
struct Binding {
  llvm::StringRef name, value;
};

/// The arguments that the command line names.
struct Request {
  std::vector<Binding> given, saved, expected;
};

/// A request whose names and files have been checked and read.
struct Data {
  sim::Inputs inputs;
  /// One for each of `Request::expected`.
  std::vector<npy::Array> expected;
};

/// Fills `data`, whose seed and limit must be set. Errors are located at the kernel's parameters.
mlir::LogicalResult readData(const sim::Signature &signature, const Request &request, Data &data);

/// Fails, with an error at the view, if a given or expected array has another shape than the kernel's views fix.
mlir::LogicalResult checkShapes(const sim::Simulation &simulation, const Request &request, const Data &data);

/// The .npy file of a buffer.
std::string serialize(sim::Buffer &buffer);

/// Left out, a tolerance suits the buffer's type.
struct Tolerance {
  std::optional<double> absolute, relative;
};

/// Compares a buffer with what `--expect` gave for it.
mlir::LogicalResult compare(const sim::Signature &signature, sim::Buffer &buffer, Binding binding,
                            const npy::Array &expected, Tolerance tolerance);

/// The cycles, each pipe's load and what limits the kernel: for people, and as JSON.
void printTiming(const sim::Simulation &simulation, const sim::Launch &launch, llvm::raw_ostream &output);
std::string formatReport(const sim::Simulation &simulation, const sim::Launch &launch);

} // namespace sluice

#endif // SLUICE_TOOLS_RUN_H
