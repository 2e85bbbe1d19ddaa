#include "passes/Analysis/Trace.h"

#include "dialects/ObjectFifo/Ops.h"
#include "dialects/PTO/Kernel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include <numeric>

using namespace mlir;
using namespace sluice;

namespace {

using Node = Trace::Node;
using Word = SmallVector<int>;

//===----------------------------------------------------------------------===//
// Sums
//===----------------------------------------------------------------------===//

/// Upper bounds on what a piece of code adds in all, and on what it has added at any point.
struct Sum {
  int64_t total = 0;
  int64_t peak = 0;
  /// What a pipelined loop may leave for its next run to cancel.
  int64_t leftOver = 0;
};
/// Far above any count of signals, and low enough that sums cannot overflow.
constexpr int64_t maxSum = 1 << 20;

std::optional<Sum> sumOf(const Node &node);

std::optional<Sum> sumOf(ArrayRef<Node> nodes) {
  Sum sum;
  for (const Node &node : nodes) {
    std::optional<Sum> next = sumOf(node);
    if (!next)
      return std::nullopt;
    sum = {std::max(sum.total + next->total, -maxSum), std::max(sum.peak, sum.total + next->peak),
           sum.leftOver + next->leftOver};
  }
  return sum.peak <= maxSum ? std::optional(sum) : std::nullopt;
}

/// The lag and the body of a stage. In a pipelined nest a second branch stands around it.
std::optional<std::pair<int64_t, ArrayRef<Node>>> asStage(const Node &node) {
  if (!isa<scf::IfOp>(node.op) || !node.arms[1].empty())
    return std::nullopt;
  if (auto lag = dyn_cast_or_null<IntegerAttr>(node.op->getDiscardableAttr(objectfifo::lagAttrName)))
    return std::pair<int64_t, ArrayRef<Node>>(lag.getValue().getLimitedValue(maxSum), node.arms[0]);
  return node.arms[0].size() == 1 ? asStage(node.arms[0].front()) : std::nullopt;
}

/// A pipelined loop whose stages cancel. A stage is ahead of the last one by the difference of their lags at most.
std::optional<Sum> sumOfStages(ArrayRef<Node> nodes) {
  int64_t lastLag = 0, total = 0, peak = 0;
  for (const Node &node : nodes) {
    auto stage = asStage(node);
    if (!stage)
      return std::nullopt;
    lastLag = std::max(lastLag, stage->first);
  }
  for (const Node &node : nodes) {
    auto [lag, body] = *asStage(node);
    std::optional<Sum> once = sumOf(body);
    if (!once)
      return std::nullopt;
    total += once->total;
    peak += once->peak + std::max<int64_t>(once->total, 0) * (lastLag - lag);
  }
  return total <= 0 ? std::optional(Sum{0, peak, peak}) : std::nullopt;
}

std::optional<Sum> sumOf(const Node &node) {
  if (node.arms.empty())
    return Sum{node.label, std::max(node.label, 0)};
  Sum most = {-maxSum, 0};
  for (ArrayRef<Node> arm : node.arms) {
    std::optional<Sum> sum = sumOf(arm);
    if (!sum)
      return std::nullopt;
    most = {std::max(most.total, sum->total), std::max(most.peak, sum->peak + (arm.size() > 1 ? sum->leftOver : 0))};
  }
  if (isa<scf::IfOp>(node.op))
    return most;
  if (auto loop = dyn_cast<scf::ForOp>(node.op)) {
    auto small = [](Value value) {
      std::optional<int64_t> known = getConstantIntValue(value);
      return known >= 0 && known <= maxSum ? known : std::nullopt;
    };
    auto first = small(loop.getLowerBound()), end = small(loop.getUpperBound()), step = small(loop.getStep());
    if (first && end > first && step > 0 && most.total <= 0)
      return Sum{most.total * llvm::divideCeilSigned(*end - *first, *step), most.peak};
    if (most.total > 0)
      if (std::optional<Sum> staged = sumOfStages(node.arms[0]))
        return staged;
    if (first && end > first && step > 0) {
      int64_t earlier = most.total * (llvm::divideCeilSigned(*end - *first, *step) - 1);
      return Sum{earlier + most.total, earlier + most.peak};
    }
  }
  return most.total <= 0 ? std::optional(Sum{0, most.peak}) : std::nullopt;
}

//===----------------------------------------------------------------------===//
// Orders
//===----------------------------------------------------------------------===//

/// Appends the labels as they stand in the text. `unit` becomes a divisor of the length of each arm.
void flatten(const Node &node, Word &text, size_t &unit) {
  if (node.arms.empty())
    text.push_back(node.label);
  for (const std::vector<Node> &arm : node.arms) {
    size_t start = text.size();
    for (const Node &inner : arm)
      flatten(inner, text, unit);
    unit = std::gcd(unit, text.size() - start);
  }
}

/// The shortest word that `text` repeats, if every arm is a whole number of such words. Then so is any run.
std::optional<Word> findPeriod(ArrayRef<int> text, size_t unit) {
  unit = std::gcd(unit, text.size());
  for (size_t length = 1; length <= unit; ++length)
    if (unit % length == 0 && text.drop_front(length) == text.drop_back(length))
      return Word(text.take_front(length));
  return std::nullopt;
}

/// Cuts the code into phases that have no label in common, each of which only repeats one word.
std::optional<SmallVector<Word>> findPhases(ArrayRef<Node> nodes) {
  Word text;
  SmallVector<std::pair<size_t, size_t>> endsAndUnits;
  for (const Node &node : nodes) {
    size_t unit = 0;
    flatten(node, text, unit);
    endsAndUnits.emplace_back(text.size(), unit);
  }
  DenseMap<int, size_t> lastUse;
  for (auto [index, label] : llvm::enumerate(text))
    lastUse[label] = index;

  SmallVector<Word> phases;
  size_t start = 0, seen = 0, reach = 0, unit = 0;
  for (auto [end, own] : endsAndUnits) {
    unit = std::gcd(unit, own);
    for (; seen < end; ++seen)
      reach = std::max(reach, lastUse[text[seen]]);
    if (reach >= end)
      continue;
    std::optional<Word> word = findPeriod(ArrayRef(text).slice(start, end - start), std::exchange(unit, 0));
    if (!word)
      return std::nullopt;
    phases.push_back(std::move(*word));
    start = end;
  }
  return phases;
}

/// Whether the same labels stand in loops and branches that run alike.
bool haveSameShape(ArrayRef<Node> first, ArrayRef<Node> second, ValueNumbers &numbers) {
  return std::ranges::equal(first, second, [&](const Node &a, const Node &b) {
    if (a.arms.empty() || b.arms.empty())
      return a.arms.empty() && b.arms.empty() && a.label == b.label;
    if (a.op->getName() != b.op->getName() || !isa<scf::ForOp, scf::IfOp>(a.op))
      return false;
    for (unsigned index = 0; index < (isa<scf::ForOp>(a.op) ? 3 : 1); ++index)
      if (numbers.of(a.op->getOperand(index)) != numbers.of(b.op->getOperand(index)))
        return false;
    return std::ranges::equal(a.arms, b.arms,
                              [&](ArrayRef<Node> x, ArrayRef<Node> y) { return haveSameShape(x, y, numbers); });
  });
}

} // namespace

int ValueNumbers::of(Value value, int depth) {
  constexpr int maxDepth = 100;
  if (auto found = known.find(value); found != known.end())
    return found->second;
  auto word = [](const void *pointer) { return reinterpret_cast<intptr_t>(pointer); };
  SmallVector<intptr_t> definition = {word(value.getAsOpaquePointer())};
  ValueRange operands;
  Operation *op = value.getDefiningOp();
  if (scf::ForOp loop = scf::getForInductionVarOwner(value)) {
    definition = {0, 0};
    for (Operation *outer = loop; outer; outer = outer->getParentOp())
      ++definition[1];
    operands = loop->getOperands().take_front(3);
  } else if (op && depth < maxDepth && op->getNumResults() == 1 &&
             (isa<arith::ArithDialect>(op->getDialect()) || isa<pto::GetBlockIdxOp, pto::GetBlockNumOp>(op))) {
    definition = {word(op->getName().getAsOpaquePointer()), word(op->getAttrDictionary().getAsOpaquePointer()),
                  word(value.getType().getAsOpaquePointer())};
    operands = op->getOperands();
  }
  for (Value operand : operands)
    definition.push_back(of(operand, depth + 1));
  return known[value] = byDefinition.try_emplace(definition, byDefinition.size()).first->second;
}

Trace::Trace(ArrayRef<Mark> marks) {
  for (const Mark &mark : marks) {
    SmallVector<Region *> path;
    for (Region *region = mark.op->getParentRegion(); !pto::getDeclaredCore(region->getParentOp());
         region = region->getParentRegion())
      path.push_back(region);
    std::vector<Node> *level = &nodes;
    for (Region *region : llvm::reverse(path)) {
      Operation *owner = region->getParentOp();
      if (level->empty() || level->back().op != owner)
        level->push_back({owner, 0, std::vector<std::vector<Node>>(owner->getNumRegions())});
      level = &level->back().arms[region->getRegionNumber()];
    }
    level->push_back({mark.op, mark.label});
  }
}

std::optional<int64_t> Trace::getPeakSum() const {
  std::optional<Sum> sum = sumOf(nodes);
  return sum ? std::optional(sum->peak) : std::nullopt;
}

bool Trace::hasOrderOf(const Trace &other, ValueNumbers &numbers) const {
  std::optional<SmallVector<Word>> phases = findPhases(nodes);
  return (phases && phases == findPhases(other.nodes)) || haveSameShape(nodes, other.nodes, numbers);
}
