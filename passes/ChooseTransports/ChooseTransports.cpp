#include "dialects/PTO/Kernel.h"
#include "passes/Analysis/FlagIds.h"
#include "passes/ChooseTransports/Crossing.h"
#include "passes/ChooseTransports/Pass.h"
#include "passes/ChooseTransports/Trial.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace sluice {
#define GEN_PASS_DEF_CHOOSETRANSPORTS
#include "passes/ChooseTransports/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;
using namespace sluice::transports;

namespace {

/// The costs leave out that all blocks share the bandwidth of GM, so a direct path wins a near tie.
constexpr double tolerance = 1.02;
/// Each trial lowers the whole kernel, so their number is bounded to keep the time linear.
constexpr size_t maxSingleTrials = 8;

class Chooser {
public:
  explicit Chooser(ModuleOp module) : module(module), crossings(findCrossings(module)), reasons(crossings.size()) {}

  /// A reply that leaves out core 1 cannot stand in for its signals, so this is undone if flags are short.
  void leaveOutIdleCores() {
    SmallVector<PoolOp> marked;
    for (Crossing &crossing : crossings)
      if (crossing.idlesSecondCore())
        marked.emplace_back(crossing.pool)->setAttr(firstCoreOnlyAttrName, UnitAttr::get(module.getContext()));
    if (!marked.empty() && 2 * std::ssize(crossings) > FlagIds(module).countSpare() &&
        tryTransports(module, {}).lacksFlags)
      for (PoolOp pool : marked)
        pool->removeAttr(firstCoreOnlyAttrName);
  }

  LogicalResult chooseDirectPaths() {
    SmallVector<size_t> open;
    for (auto [index, crossing] : llvm::enumerate(crossings)) {
      if (crossing.pool->hasAttr("transport") && !crossing.pool.isDirect())
        continue;
      reasons[index] = crossing.findObstacle();
      if (reasons[index].empty())
        (crossing.pool.isDirect() ? direct : open).push_back(index);
      else if (crossing.pool.isDirect())
        return emitError(crossing.pool.getLoc())
               << "@" << crossing.pool.getSymName() << " cannot be direct: " << reasons[index];
    }
    if (!open.empty())
      choose(open);
    for (auto [index, crossing] : llvm::enumerate(crossings)) {
      bool isDirect = llvm::is_contained(direct, index);
      if (!reasons[index].empty())
        emitRemark(crossing.pool.getLoc()) << "@" << crossing.pool.getSymName()
                                           << (isDirect ? " goes direct: " : " goes through GM: ") << reasons[index];
      if (isDirect)
        crossing.makeDirect();
    }
    return success();
  }

private:
  void choose(ArrayRef<size_t> open) {
    best = tryTransports(module, direct);
    if (offer(open) || open.size() == 1)
      return;
    for (const size_t &index : open.take_front(maxSingleTrials))
      offer(index);
  }

  /// Makes all of `candidates` direct if that is no worse than the best so far.
  bool offer(ArrayRef<size_t> candidates) {
    auto together = llvm::to_vector(llvm::concat<const size_t>(direct, candidates));
    Trial trial = tryTransports(module, together);
    bool wins = trial.obstacle.empty() && (!best.obstacle.empty() || trial.cycles <= best.cycles * tolerance);
    std::string reason = trial.obstacle;
    if (reason.empty() && !best.obstacle.empty())
      reason = "through GM " + best.obstacle;
    else if (reason.empty())
      reason = llvm::formatv("it fits in the consumer's memory, where the estimated time is {0}% of that through GM",
                             std::lround(100 * trial.cycles / best.cycles));
    for (size_t index : candidates)
      reasons[index] = reason;
    if (wins) {
      direct.assign(together.begin(), together.end());
      best = {.cycles = best.obstacle.empty() ? std::min(best.cycles, trial.cycles) : trial.cycles};
    }
    return wins;
  }

  ModuleOp module;
  std::vector<Crossing> crossings;
  /// For each crossing that states no transport.
  std::vector<std::string> reasons;
  SmallVector<size_t> direct;
  Trial best;
};

struct ChooseTransports : sluice::impl::ChooseTransportsBase<ChooseTransports> {
  using ChooseTransportsBase::ChooseTransportsBase;

  void runOnOperation() override {
    const Target &target = pto::getTarget(getOperation());
    if (!target.hasIntraBlockFlags && !target.hasDirectPaths)
      return markAllAnalysesPreserved();
    Chooser chooser(getOperation());
    if (target.hasIntraBlockFlags && !bothCores)
      chooser.leaveOutIdleCores();
    if (target.hasDirectPaths && failed(chooser.chooseDirectPaths()))
      signalPassFailure();
  }
};

} // namespace
