// Loops, branches, calls and sections.

#include "dialects/PTO/Kernel.h"
#include "dialects/Source/Names.h"
#include "simulator/interpreter/Translator.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::sim;

namespace {

/// A `while` loop whose values stay the same for this many trips cannot end. Any deadlock in it comes sooner.
constexpr int maxIdleTrips = 2048;

void run(const Steps &steps, Thread &thread) {
  for (const Step &step : steps)
    step(thread);
}

void runCounted(const Steps &steps, Thread &thread, uint32_t site) {
  thread.core.spend(std::ssize(steps) + 1, thread.at(site));
  run(steps, thread);
}

/// Copies the scalars among `slots` to `copies`, and says whether they were there already.
bool rememberScalars(Thread &thread, const Slots &slots, const Slots &copies) {
  bool same = true;
  for (auto [slot, copy] : llvm::zip(slots, copies)) {
    const Operand &now = thread.slots[slot].operand;
    int64_t bits = std::holds_alternative<double>(now)    ? llvm::bit_cast<int64_t>(std::get<double>(now))
                   : std::holds_alternative<int64_t>(now) ? std::get<int64_t>(now)
                                                          : 0;
    same &= thread.integer(copy) == bits;
    thread.slots[copy].operand = bits;
  }
  return same;
}

} // namespace

Step Translator::copyStep(const Slots &from, const Slots &to) {
  // A loop may permute the values that it carries.
  Slots spare;
  if (llvm::any_of(from, [&](unsigned slot) { return llvm::is_contained(to, slot); }))
    for (size_t i = 0; i < from.size(); ++i)
      spare.push_back(reserve());
  return [from, to, spare](Thread &thread) {
    for (size_t i = 0; i < spare.size(); ++i)
      thread.slots[spare[i]] = thread.slots[from[i]];
    for (size_t i = 0; i < to.size(); ++i)
      thread.slots[to[i]] = thread.slots[spare.empty() ? from[i] : spare[i]];
  };
}

FailureOr<Steps> Translator::translateBody(Block &block, const Slots &results) {
  Steps steps;
  if (failed(translate(block, steps)))
    return failure();
  if (!results.empty())
    steps.push_back(copyStep(use(block.back().getOperands().take_back(results.size())), results));
  return steps;
}

FailureOr<Step> Translator::translateFor(Operation *op) {
  auto loop = cast<scf::ForOp>(op);
  uint32_t site = addSite(op);
  Slots bounds = use(op->getOperands().take_front(3)), carried = define(loop.getRegionIterArgs());
  unsigned counter = define(loop.getInductionVar());
  loops.push_back({currentLoop, describe(loop.getInductionVar(), "index") + " ="});
  llvm::SaveAndRestore inside(currentLoop, static_cast<int>(loops.size() - 1));
  FailureOr<Steps> body = translateBody(*loop.getBody(), carried);
  if (failed(body))
    return failure();
  for (auto [result, slot] : llvm::zip(loop.getResults(), carried))
    slotOf[result] = slot;
  return Step([=, start = copyStep(use(loop.getInitArgs()), carried), body = std::move(*body)](Thread &thread) {
    start(thread);
    int64_t first = thread.integer(bounds[0]), end = thread.integer(bounds[1]), step = thread.integer(bounds[2]);
    if (first >= end)
      return;
    if (step <= 0)
      thread.fail(FaultKind::Limit, site, "never ends, since its step is ", step);
    uint64_t trips = (static_cast<uint64_t>(end) - first - 1) / step + 1;
    // Charging in advance refuses an absurd loop at once.
    int64_t affordable = thread.core.remainingSteps() / (std::ssize(body) + 1);
    thread.core.spend(trips > static_cast<uint64_t>(affordable) ? thread.core.remainingSteps() + 1
                                                                : static_cast<int64_t>(trips) * (std::ssize(body) + 1),
                      thread.at(site));
    thread.counters.push_back(0);
    for (uint64_t trip = 0; trip < trips; ++trip) {
      auto index = static_cast<int64_t>(first + trip * step);
      thread.slots[counter].operand = index;
      thread.counters.back() = static_cast<int32_t>(index);
      run(body, thread);
    }
    thread.counters.pop_back();
  });
}

FailureOr<Step> Translator::translateWhile(Operation *op) {
  auto loop = cast<scf::WhileOp>(op);
  Slots carried = define(loop.getBeforeArguments()), results = define(loop.getAfterArguments()), previous;
  for (size_t i = 0; i < carried.size(); ++i)
    previous.push_back(reserve());
  loops.push_back({currentLoop, "trip"});
  llvm::SaveAndRestore inside(currentLoop, static_cast<int>(loops.size() - 1));
  uint32_t site = addSite(op);
  FailureOr<Steps> before = translateBody(*loop.getBeforeBody(), results);
  if (failed(before))
    return failure();
  FailureOr<Steps> after = translateBody(*loop.getAfterBody(), carried);
  if (failed(after))
    return failure();
  for (auto [result, slot] : llvm::zip(loop.getResults(), results))
    slotOf[result] = slot;
  bool onlyOwnValues = !dependsOnData;
  return Step([=, start = copyStep(use(loop.getInits()), carried), before = std::move(*before),
               after = std::move(*after), condition = use(loop.getConditionOp().getCondition())](Thread &thread) {
    start(thread);
    thread.counters.push_back(0);
    for (int idleTrips = 0;; thread.counters.back() = (thread.counters.back() + 1U) & INT32_MAX) {
      runCounted(before, thread, site);
      if (!thread.integer(condition))
        break;
      runCounted(after, thread, site);
      idleTrips = onlyOwnValues && rememberScalars(thread, carried, previous) ? idleTrips + 1 : 0;
      if (idleTrips > maxIdleTrips)
        thread.fail(FaultKind::Limit, site, "never ends, since the values that it carries no longer change");
    }
    thread.counters.pop_back();
  });
}

/// `scf.if` and `scf.index_switch`.
FailureOr<Step> Translator::translateBranches(Operation *op) {
  uint32_t site = addSite(op);
  Slots results = define(op->getResults());
  std::vector<Steps> arms;
  for (mlir::Region &region : op->getRegions()) {
    FailureOr<Steps> arm = region.empty() ? Steps() : translateBody(region.front(), results);
    if (failed(arm))
      return failure();
    arms.push_back(std::move(*arm));
  }
  // In both, the first region is the default: `then` runs unless the condition is 0.
  auto choice = dyn_cast<scf::IndexSwitchOp>(op);
  std::vector<int64_t> cases = choice ? choice.getCases().vec() : std::vector<int64_t>{0};
  return Step([site, cases, arms = std::move(arms), selector = use(op->getOperand(0))](Thread &thread) {
    auto found = llvm::find(cases, thread.integer(selector));
    runCounted(arms[found == cases.end() ? 0 : 1 + (found - cases.begin())], thread, site);
  });
}

FailureOr<Step> Translator::translateControl(Operation *op) {
  if (isa<scf::ForOp>(op))
    return translateFor(op);
  if (isa<scf::WhileOp>(op))
    return translateWhile(op);
  if (isa<scf::IfOp, scf::IndexSwitchOp>(op))
    return translateBranches(op);
  if (auto check = dyn_cast<cf::AssertOp>(op))
    return Step([site = addSite(op), holds = use(check.getArg()), message = check.getMsg()](Thread &thread) {
      if (!thread.integer(holds))
        thread.fail(FaultKind::Argument, site, "fails: ", message);
    });

  // What is left is a call or a section, whose body may be for one kind of core.
  Operation *owner = op;
  if (auto call = dyn_cast<func::CallOp>(op)) {
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    for (auto [parameter, slot] : llvm::zip(callee.getArguments(), use(call.getOperands())))
      slotOf[parameter] = slot;
    owner = callee;
  } else if (!pto::getDeclaredCore(op)) {
    return Step();
  }
  uint32_t site = addSite(op);
  FailureOr<Steps> body = translateBody(owner->getRegion(0).front(), define(op->getResults()));
  if (failed(body))
    return failure();
  return Step([site, core = pto::getDeclaredCore(owner), body = std::move(*body),
               hasResults = op->getNumResults() != 0](Thread &thread) {
    if (!core || core == thread.core.id.kind)
      runCounted(body, thread, site);
    else if (hasResults)
      thread.fail(FaultKind::Bounds, site, "needs the results of a ", spelling(*core), " function on ",
                  thread.core.id.name());
  });
}
