#include "dialects/PTO/Kernel.h"
#include "passes/Analysis/Origins.h"
#include "passes/SplitTiles/Coverage.h"
#include "passes/SplitTiles/Pass.h"
#include "passes/Utils/Simplify.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace sluice {
#define GEN_PASS_DEF_SPLITTILES
#include "passes/SplitTiles/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;

namespace {

/// What a piece of code does to the value in a tile.
struct Effect {
  /// It may read what was there before.
  bool reads = false;
  /// Nothing of what was there before is left after it.
  bool replaces = false;

  Effect then(Effect next) const { return {reads || (!replaces && next.reads), replaces || next.replaces}; }
};

/// One op that uses the tile, with the operands through which it does.
struct Use {
  Operation *op;
  SmallVector<OpOperand *, 2> operands;
  Effect effect;
  /// It also `writes` a scratch tile.
  bool isOutput = false;
  bool writes = false;
};
using Uses = ArrayRef<Use>;

/// The value of `condition` in the first trip of `loop`, if it tests for that trip.
std::optional<bool> inFirstTrip(Value condition, scf::ForOp loop) {
  auto compare = condition.getDefiningOp<arith::CmpIOp>();
  if (!loop || !compare)
    return std::nullopt;
  auto isStart = [&](Value value) { return value == loop.getInductionVar() || value == loop.getLowerBound(); };
  if (!isStart(compare.getLhs()) || !isStart(compare.getRhs()))
    return std::nullopt;
  return arith::applyCmpPredicate(compare.getPredicate(), APInt(), APInt());
}

class Splitter {
public:
  Splitter(pto::AllocTileOp tile, Bounds &bounds) : tile(tile), bounds(bounds) {}

  void run(const DenseMap<Operation *, size_t> &order, ValueNumbers &numbers) {
    if (!collectUses(order))
      return;
    findReplacements(numbers);
    split(*tile->getBlock(), all);
  }

private:
  /// Returns false if the tile goes where it cannot be followed.
  bool collectUses(const DenseMap<Operation *, size_t> &order) {
    SmallVector<Value> aliases = {tile};
    SmallVector<OpOperand *> operands;
    for (size_t next = 0; next < aliases.size(); ++next)
      for (OpOperand &operand : aliases[next].getUses()) {
        if (isa<pto::ReshapeOp, pto::SubviewOp>(operand.getOwner()))
          aliases.push_back(operand.getOwner()->getResult(0));
        else if (isa<pto::TileOp>(operand.getOwner()))
          operands.push_back(&operand);
        else
          return false;
      }
    llvm::sort(operands, [&](OpOperand *a, OpOperand *b) {
      return std::pair(order.at(a->getOwner()), a) < std::pair(order.at(b->getOwner()), b);
    });
    for (OpOperand *operand : operands) {
      auto op = cast<pto::TileOp>(operand->getOwner());
      if (all.empty() || all.back().op != op)
        all.push_back({op});
      Use &use = all.back();
      use.operands.push_back(operand);
      bool isScratch = operand == op.getScratch(), isDst = op.getDst() && operand == &op->getOpOperands().back();
      use.writes |= isScratch || isDst;
      use.effect.reads |= !isScratch && !isDst;
      use.isOutput |= isDst;
    }
    return true;
  }

  void findReplacements(ValueNumbers &numbers) {
    auto outputs = llvm::make_filter_range(all, [](const Use &use) { return use.isOutput; });
    auto ops = llvm::map_to_vector(outputs, [](const Use &use) { return cast<pto::TileOp>(use.op); });
    Coverage coverage(tile, ops, bounds, numbers);
    for (Use &use : outputs)
      use.effect.replaces = coverage.replacesAll(cast<pto::TileOp>(use.op));
  }

  /// Cuts `uses` into those under each op of `block`.
  static SmallVector<std::pair<Operation *, Uses>> group(Block &block, Uses uses) {
    SmallVector<std::pair<Operation *, Uses>> groups;
    while (!uses.empty()) {
      Operation *op = block.findAncestorOpInBlock(*uses.front().op);
      groups.emplace_back(op, uses.take_while([&](const Use &use) { return op->isAncestor(use.op); }));
      uses = uses.drop_front(groups.back().second.size());
    }
    return groups;
  }

  static Uses within(Region &region, Uses uses) {
    auto isInside = [&](const Use &use) { return region.isAncestor(use.op->getParentRegion()); };
    return uses.drop_until(isInside).take_while(isInside);
  }

  Effect summarize(Region &region, Uses uses, scf::ForOp firstTripOf = {}) {
    Effect effect;
    if (!region.empty())
      for (auto [op, part] : group(region.front(), within(region, uses)))
        effect = effect.then(summarize(op, part, firstTripOf));
    return effect;
  }

  Effect summarize(Operation *op, Uses uses, scf::ForOp firstTripOf = {}) {
    if (auto branch = dyn_cast<scf::IfOp>(op)) {
      Effect taken = summarize(branch.getThenRegion(), uses, firstTripOf);
      Effect otherwise = summarize(branch.getElseRegion(), uses, firstTripOf);
      if (std::optional<bool> known = inFirstTrip(branch.getCondition(), firstTripOf))
        return *known ? taken : otherwise;
      return {taken.reads || otherwise.reads, taken.replaces && otherwise.replaces};
    }
    if (!op->getNumRegions())
      return uses.front().effect;
    if (auto known = loopEffects.find(op); known != loopEffects.end())
      return known->second;
    auto loop = dyn_cast<scf::ForOp>(op);
    Effect effect = summarize(op->getRegion(0), uses, loop);
    for (Region &region : op->getRegions())
      effect = effect.then({.reads = summarize(region, uses).reads});
    effect.replaces &= !loop || runsIfItMatters(loop, uses);
    return loopEffects[op] = effect;
  }

  /// A loop that may not run still counts as run if its bounds never change and nothing else writes the tile: were it
  /// empty, the tile would be undefined anyway.
  bool runsIfItMatters(scf::ForOp loop, Uses uses) {
    if (bounds.of(loop.getLowerBound()).most < bounds.of(loop.getUpperBound()).least)
      return true;
    auto isFixed = [](Value value) {
      Operation *parent = value.getParentRegion()->getParentOp();
      return getConstantIntValue(value) || (!isa<LoopLikeOpInterface>(parent) && !getEnclosingLoop(parent));
    };
    auto writes = [](const Use &use) { return use.writes; };
    if (!writers)
      writers = llvm::count_if(all, writes);
    return isFixed(loop.getLowerBound()) && isFixed(loop.getUpperBound()) && llvm::count_if(uses, writes) == *writers;
  }

  /// Declares the tiles for `uses`, given that the value is dead before and after `block`.
  void split(Block &block, Uses uses) {
    auto groups = group(block, uses);
    size_t end = groups.size();
    bool live = false;
    for (size_t index = end; index--;) {
      auto [op, part] = groups[index];
      Effect effect = summarize(op, part);
      live = effect.reads || (live && !effect.replaces);
      if (live && index)
        continue;
      auto startsAfresh = [&](Region &region) { return isa<scf::IfOp>(op) || !summarize(region, part).reads; };
      if (index + 1 == end && op->getNumRegions() && llvm::all_of(op->getRegions(), startsAfresh)) {
        for (Region &region : op->getRegions())
          if (!region.empty())
            split(region.front(), within(region, part));
      } else {
        declare(op, Uses(part.begin(), groups[end - 1].second.end()));
      }
      end = index;
    }
  }

  void declare(Operation *before, Uses uses) {
    Value fresh = OpBuilder(before).clone(*tile)->getResult(0);
    for (const Use &use : uses)
      for (OpOperand *operand : use.operands) {
        // The aliases are repeated at each use, and merged again by `simplify`.
        OpBuilder builder(use.op);
        while (operand->get() != tile) {
          Operation *alias = builder.clone(*operand->get().getDefiningOp());
          builder.setInsertionPoint(alias);
          operand->set(alias->getResult(0));
          operand = &alias->getOpOperand(0);
        }
        operand->set(fresh);
      }
  }

  pto::AllocTileOp tile;
  Bounds &bounds;
  /// In program order.
  SmallVector<Use> all;
  DenseMap<Operation *, Effect> loopEffects;
  std::optional<ptrdiff_t> writers;
};

struct SplitTiles : sluice::impl::SplitTilesBase<SplitTiles> {
  void runOnOperation() override {
    func::FuncOp entry = pto::getEntry(getOperation());
    if (!entry)
      return;
    DenseMap<Operation *, size_t> order;
    SmallVector<pto::AllocTileOp> tiles;
    entry.walk([&](Operation *op) {
      if (isa<pto::TileOp>(op))
        order.try_emplace(op, order.size());
      if (auto tile = dyn_cast<pto::AllocTileOp>(op); tile && !tile.getAddr())
        tiles.push_back(tile);
    });
    Bounds bounds;
    ValueNumbers numbers;
    for (pto::AllocTileOp tile : tiles)
      Splitter(tile, bounds).run(order, numbers);
    simplify(entry);
  }
};

} // namespace
