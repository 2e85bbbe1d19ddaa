#include "passes/ChooseTransports/Trial.h"

#include "passes/Analysis/FlagPlan.h"
#include "passes/Analysis/MemoryPlan.h"
#include "passes/Analysis/Profile.h"
#include "passes/Analysis/Trace.h"
#include "passes/ChooseDepths/Pass.h"
#include "passes/ChooseTransports/Crossing.h"
#include "passes/LowerAccesses/Pass.h"
#include "passes/PipelineLoops/Pass.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;
using namespace sluice::transports;

namespace {

/// A ring passes on only as many objects as it has slots while a signal goes there and back. And if objects go both
/// ways, the cores work on only as many trips at once as the stages span.
double estimateSignalling(ModuleOp module, ArrayRef<Operation *> sections) {
  std::array<double, 2> objects = {};
  double slowestRing = 0;
  for (const Channel &channel : Channels(module).all) {
    double count = 0;
    for (Operation *post : channel.end(Role::Fills).posts)
      count += estimateRuns(post, channel.end(Role::Fills).section);
    slowestRing = std::max(slowestRing, 2 * assumedSignalCycles * count / channel.getDepth());
    double &most = objects[static_cast<int>(channel.getProducer())];
    most = std::max(most, count);
  }
  double trips = std::ranges::min(objects), cycles = 2 * assumedSignalCycles * trips;
  int64_t lag = 0;
  module.walk([&](scf::IfOp stage) {
    if (auto behind = stage->getAttrOfType<IntegerAttr>(lagAttrName))
      lag = std::max(lag, behind.getInt());
  });
  for (Operation *section : sections)
    cycles += PipeCycles(section).total();
  return std::max(slowestRing, trips > 0 ? cycles / static_cast<double>(lag + 1) : 0);
}

} // namespace

Trial transports::tryTransports(ModuleOp module, ArrayRef<size_t> direct) {
  OwningOpRef<ModuleOp> copy = module.clone();
  std::vector<Crossing> crossings = findCrossings(*copy);
  for (size_t index : direct)
    crossings[index].makeDirect();

  ScopedDiagnosticHandler mute(module.getContext(), [](Diagnostic &) { return success(); });
  PassManager passes(module.getContext());
  passes.enableVerifier(false);
  for (auto create : {createLowerAccesses, createPipelineLoops, createChooseDepths})
    passes.addPass(create());
  if (failed(passes.run(*copy)))
    return {"the kernel has an error"};

  Trial trial = {.lacksFlags = !flagsSuffice(*copy)};
  if (trial.lacksFlags)
    trial.obstacle = "there would be too few flags";
  SmallVector<Operation *, 2> sections = pto::getSections(pto::getEntry(*copy));
  trial.cycles = estimateSignalling(*copy, sections);
  for (Operation *section : sections) {
    FailureOr<Buffers> buffers = Buffers::collect(section);
    if (failed(buffers))
      return {"the kernel has an error"};
    for (Memory memory : localMemories)
      if (!MemoryPlanner(buffers->all, memory, pto::getTarget(module)).place(&Buffer::live))
        trial.obstacle = "the rings would not fit in " + std::string(shortName(memory));
    // No pipe can be faster than its work, and no buffer than the time for which its copies are in use.
    Profile profile(section, *buffers);
    trial.cycles = std::max(trial.cycles, profile.getBusiest(section));
    for (const Buffer &buffer : buffers->all)
      trial.cycles = std::max(trial.cycles, profile.getOccupancy(buffer) / buffer.copies);
  }
  return trial;
}
