#include "dialects/ObjectFifo/Ops.h"
#include "dialects/PTO/Kernel.h"
#include "passes/CheckProtocol/Pass.h"
#include "passes/CheckProtocol/Report.h"

namespace sluice {
#define GEN_PASS_DEF_CHECKPROTOCOL
#include "passes/CheckProtocol/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;
using namespace sluice::protocol;

namespace {

struct CheckProtocol : sluice::impl::CheckProtocolBase<CheckProtocol> {
  using CheckProtocolBase::CheckProtocolBase;

  void runOnOperation() override {
    if (getOperation().getOps<objectfifo::CreateOp>().empty())
      return markAllAnalysesPreserved();
    func::FuncOp entry = pto::getEntry(getOperation());
    std::optional<std::vector<Network>> networks = buildNetworks(entry);
    if (!networks)
      return signalPassFailure();
    Checker checker(entry);
    for (const Network &network : *networks) {
      Verdict verdict = checker.decide(network, network.fifos);
      if (verdict.witness)
        reportFault(entry, checker, network, *verdict.witness);
      else if (!verdict.proved)
        reportUndecided(entry, network, verdict, requireProof);
      if (verdict.witness || (!verdict.proved && requireProof))
        signalPassFailure();
      for (const Fifo &fifo : verdict.fifos) {
        auto create = cast<objectfifo::CreateOp>(fifo.op);
        // Without a proof, only the deepest ring is sure to do whatever any depth can. Only in GM is that affordable.
        bool takesDeepest = !verdict.proved && create.crossesCores();
        if (!create.getDepth())
          create.setLeastDepth(takesDeepest ? fifo.maxDepth : fifo.depth);
      }
    }
  }
};

} // namespace
