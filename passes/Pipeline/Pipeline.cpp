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

void sluice::buildFrontEnd(OpPassManager &passes, const std::string &entry) {
  passes.addPass(createSelectEntry({entry}));
  passes.addPass(createAdaptToTarget());
  passes.addPass(createPairPipes());
}

void sluice::buildLowering(OpPassManager &passes, const LoweringOptions &options) {
  // The proof reads the loops as they were written, so that a refusal is in the author's terms.
  passes.addPass(createSeparateCores());
  passes.addPass(createCheckProtocol({options.requireProof}));

  // Spell things out, so that every tile and every copy is there to be scheduled.
  passes.addPass(createPlacePops());
  passes.addPass(createCompleteOps());
  if (options.forAscendC)
    passes.addPass(createPrepareAscendC());
  passes.addPass(createExpandFifos());
  if (options.onlyTilePipes) {
    passes.addPass(createLowerToTilePipes());
    passes.addPass(createPlacePops());
  }
  passes.addPass(createSplitTiles());

  // Lower the FIFOs to pools, with a wait, a slot and a post for each object.
  passes.addPass(createSplitFifos());
  passes.addPass(createChooseTransports({.bothCores = options.onlyTilePipes}));
  passes.addPass(createLowerAccesses());

  // Schedule. Stages take the copies that they need before the rest are shared out, and sync follows the addresses.
  passes.addPass(createPipelineLoops());
  passes.addPass(createUnrollShortLoops());
  passes.addPass(createChooseDepths());
  passes.addPass(createPlanMemory());
  passes.addPass(createInsertSync());

  // Cross the cores. Pipes need their ids in a row, so they choose first, and the flags settle each ring's size.
  passes.addPass(createBindPops());
  passes.addPass(createRotateSlots());
  passes.addPass(createLowerToPipes());
  passes.addPass(createAssignFlags());
  passes.addPass(createPlanWorkspace());
  passes.addPass(createSetUpFfts());

  // Finish. Counters stay variables until here, so that no other pass has to rebuild a loop.
  passes.addPass(createMaintainCache());
  passes.addPass(createFitMatmuls());
  passes.addPass(createAddressSignals());
  passes.addPass(createThreadCounters());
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
  for (auto create : std::initializer_list<std::unique_ptr<Pass> (*)()>{
           createAdaptToTarget,  createAddressSignals,  createAssignFlags,      createBindPops,
           createCheckProtocol,  createChooseDepths,    createChooseTransports, createCompleteOps,
           createExpandFifos,    createFitMatmuls,      createInsertSync,       createLowerAccesses,
           createLowerToAscendC, createLowerToPipes,    createLowerToTilePipes, createMaintainCache,
           createPairPipes,      createPipelineLoops,   createPlacePops,        createPlanMemory,
           createPlanWorkspace,  createPrepareAscendC,  createRotateSlots,      createSelectEntry,
           createSeparateCores,  createSetUpFfts,       createSplitFifos,       createSplitTiles,
           createThreadCounters, createUnrollRotations, createUnrollShortLoops})
    registerPass(create);
  PassPipelineRegistration<PipelineFlags>(
      "sluice-pipeline", "Select the entry and lower it", [](OpPassManager &passes, const PipelineFlags &flags) {
        buildFrontEnd(passes, flags.entry);
        buildLowering(passes,
                      {.requireProof = flags.requireProof, .unroll = flags.unroll, .forAscendC = flags.ascendC});
        if (flags.ascendC)
          passes.addPass(createLowerToAscendC());
      });
}
