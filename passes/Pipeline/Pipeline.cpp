#include "passes/Pipeline/Pipeline.h"

#include "passes/AdaptToTarget/Pass.h"
#include "passes/AddressSignals/Pass.h"
#include "passes/AssignFlags/Pass.h"
#include "passes/BindPops/Pass.h"
#include "passes/CheckProtocol/Pass.h"
#include "passes/ChooseDepths/Pass.h"
#include "passes/ChooseTransports/Pass.h"
#include "passes/CompleteOps/Pass.h"
#include "passes/ExpandFifos/Pass.h"
#include "passes/FitMatmuls/Pass.h"
#include "passes/InsertSync/Pass.h"
#include "passes/LowerAccesses/Pass.h"
#include "passes/LowerToAscendC/Pass.h"
#include "passes/LowerToPipes/Pass.h"
#include "passes/LowerToTilePipes/Pass.h"
#include "passes/MaintainCache/Pass.h"
#include "passes/PairPipes/Pass.h"
#include "passes/PipelineLoops/Pass.h"
#include "passes/PlacePops/Pass.h"
#include "passes/PlanMemory/Pass.h"
#include "passes/PlanWorkspace/Pass.h"
#include "passes/PrepareAscendC/Pass.h"
#include "passes/RotateSlots/Pass.h"
#include "passes/SelectEntry/Pass.h"
#include "passes/SeparateCores/Pass.h"
#include "passes/SetUpFfts/Pass.h"
#include "passes/SplitFifos/Pass.h"
#include "passes/SplitTiles/Pass.h"
#include "passes/ThreadCounters/Pass.h"
#include "passes/UnrollRotations/Pass.h"
#include "passes/UnrollShortLoops/Pass.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;
using namespace sluice;

/// The passes after the proof, in order. They have no options.
static constexpr std::array lowerings = {
    createPlacePops,     createCompleteOps,   createExpandFifos,      createSplitTiles,   createSplitFifos,
    createLowerAccesses, createPipelineLoops, createUnrollShortLoops, createChooseDepths, createPlanMemory,
    createInsertSync,    createBindPops,      createRotateSlots,      createLowerToPipes, createAssignFlags,
    createPlanWorkspace, createSetUpFfts,     createMaintainCache,    createFitMatmuls,   createAddressSignals,
    createThreadCounters};

void sluice::buildFrontEnd(OpPassManager &passes, const std::string &entry) {
  passes.addPass(createSelectEntry({entry}));
  passes.addPass(createAdaptToTarget());
  passes.addPass(createPairPipes());
}

void sluice::buildLowering(OpPassManager &passes, const LoweringOptions &options) {
  passes.addPass(createSeparateCores());
  passes.addPass(createCheckProtocol({options.requireProof}));
  for (auto create : lowerings) {
    passes.addPass(create());
    if (create == createExpandFifos && options.onlyTilePipes) {
      passes.addPass(createLowerToTilePipes());
      passes.addPass(createPlacePops());
    }
    if (create == createSplitFifos)
      passes.addPass(createChooseTransports({.bothCores = options.onlyTilePipes}));
    if (create == createCompleteOps && options.forAscendC)
      passes.addPass(createPrepareAscendC());
  }
  if (options.unroll)
    passes.addPass(createUnrollRotations());
}

namespace {

struct PipelineFlags : PassPipelineOptions<PipelineFlags> {
  Option<std::string> entry{*this, "entry", llvm::cl::desc("The name of the entry, if there are several")};
  Option<bool> requireProof{*this, "require-proof", llvm::cl::desc("Refuse a FIFO protocol that is not proved")};
  Option<bool> unroll{*this, "unroll", llvm::cl::desc("Unroll loops by the period in which their slots rotate")};
  Option<bool> ascendC{*this, "ascendc", llvm::cl::desc("Go on to the ascendc dialect")};
};

} // namespace

void sluice::registerPasses() {
  registerPass([] { return createSelectEntry(); });
  registerPass(createAdaptToTarget);
  registerPass(createPairPipes);
  registerPass(createLowerToTilePipes);
  registerPass([] { return createChooseTransports(); });
  registerPass([] { return createSeparateCores(); });
  registerPass([] { return createCheckProtocol(); });
  for (auto create : lowerings)
    registerPass(create);
  registerPass(createUnrollRotations);
  registerPass(createPrepareAscendC);
  registerPass(createLowerToAscendC);
  PassPipelineRegistration<PipelineFlags>(
      "sluice-pipeline", "Select the entry and lower it", [](OpPassManager &passes, const PipelineFlags &flags) {
        buildFrontEnd(passes, flags.entry);
        buildLowering(passes,
                      {.requireProof = flags.requireProof, .unroll = flags.unroll, .forAscendC = flags.ascendC});
        if (flags.ascendC)
          passes.addPass(createLowerToAscendC());
      });
}
