#include "passes/InsertSync/IdPlan.h"

#include "passes/InsertSync/Solve.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <ranges>

using namespace mlir;
using namespace sluice;
using namespace sluice::sync;

namespace {

bool fitsIn(const Ids &needed, const Ids &available) {
  return std::ranges::equal(needed, available, std::less_equal());
}

Ids minus(Ids a, const Ids &b) {
  std::ranges::transform(a, b, a.begin(), std::minus());
  return a;
}

class IdPlanner {
public:
  explicit IdPlanner(std::deque<Footprint> &footprints) : footprints(footprints) {}

  /// Solves each loop as if it had all ids to itself.
  void survey(Scope &scope, const Ids &all) {
    for (auto &child : scope.children)
      survey(*child, all);
    layOut(scope, all);
    solveWithin(scope, all);
    for (auto &child : scope.children)
      std::ranges::transform(scope.leastIds, child->leastIds, scope.leastIds.begin(), std::plus());
    // Merged events still let each copy of a tile have its id. Buffers that the author alternates look like any others.
    for (const Stream &stream : scope.streams) {
      int copies = std::ranges::max(stream.edges, {}, &Edge::distance).distance;
      scope.leastIds[stream.pair] += copies > 1 ? copies : std::min(stream.width, 3);
    }
  }

  /// Solves again those that do not fit in `available`.
  void fit(Scope &scope, const Ids &available) {
    if (fitsIn(scope.allIds, available))
      return;
    // A closed loop has to empty its pipes in each run, which a stage cannot afford. Others do better with their ids.
    bool hasStages =
        llvm::any_of(scope.children, [](auto &child) { return child->repeats && isa<scf::IfOp>(child->loop); });
    Ids share = getNestedShare(scope, available, /*closed=*/false);
    std::optional<std::vector<Ids>> quotas = divide(scope, share, /*mayClose=*/!hasStages);
    if (!quotas)
      share = getNestedShare(scope, available, /*closed=*/true);
    Ids unclaimed = share;
    for (const Ids &quota : quotas.value_or(std::vector<Ids>()))
      unclaimed = minus(unclaimed, quota);
    for (auto [index, child] : llvm::enumerate(scope.children)) {
      child->closed = !quotas;
      Ids offer = unclaimed;
      if (quotas)
        std::ranges::transform(unclaimed, (*quotas)[index], offer.begin(), std::plus());
      fit(*child, offer);
      if (quotas)
        unclaimed = minus(offer, child->allIds);
    }
    layOut(scope, share);
    solveWithin(scope, minus(available, scope.nestedIds));
  }

private:
  /// What is left for the nested loops when `scope` keeps ids for its own events, and for the replies that they may
  /// need.
  static Ids getNestedShare(const Scope &scope, const Ids &available, bool closed) {
    Ids own = minus(scope.allIds, scope.nestedIds), share = available;
    auto isNeeded = [&](int pair) { return own[pair] || (closed && scope.nestedIds[pair]); };
    for (int pair = 0; pair < numPairs; ++pair)
      if ((isNeeded(pair) || isNeeded(reverseOf(pair))) && available[pair] > 1)
        share[pair] -=
            std::clamp(available[pair] - scope.nestedIds[pair], 1, std::clamp(own[pair], 1, available[pair] / 2));
    return share;
  }

  /// Ids of its own for each nested loop, taken from the one with the most to spare. If the loops `mayClose`, there are
  /// none where that would cost one of them more than closing does.
  static std::optional<std::vector<Ids>> divide(const Scope &scope, const Ids &share, bool mayClose) {
    constexpr int maxCut = 32;
    std::vector<Ids> quotas;
    for (auto &child : scope.children)
      quotas.push_back(child->allIds);
    for (int pair = 0; pair < numPairs; ++pair)
      for (int excess = scope.nestedIds[pair] - share[pair]; excess > 0; --excess) {
        auto getLeast = [&](size_t index) { return mayClose ? scope.children[index]->leastIds[pair] : 1; };
        size_t richest = std::ranges::max(std::views::iota(size_t{0}, quotas.size()), {}, [&](size_t index) {
          int quota = quotas[index][pair];
          return std::tuple(quota > getLeast(index), quota - scope.children[index]->leastIds[pair], quota);
        });
        if ((--quotas[richest][pair] < getLeast(richest) || excess > maxCut) && quotas.size() > 1)
          return std::nullopt;
      }
    return quotas;
  }

  /// Closed loops go round the ids, so that neighbours seldom have to wait for each other's.
  static void layOut(Scope &scope, const Ids &share) {
    Ids cursor = scope.nestedIds = {};
    for (auto &child : scope.children)
      for (int pair = 0; pair < numPairs; ++pair) {
        if (child->closed && cursor[pair] + child->allIds[pair] > share[pair])
          cursor[pair] = 0;
        child->firstId[pair] = cursor[pair];
        cursor[pair] += child->allIds[pair];
        scope.nestedIds[pair] = std::max(scope.nestedIds[pair], cursor[pair]);
      }
  }

  void solveWithin(Scope &scope, const Ids &budget) {
    for (Statement &statement : scope.statements)
      if (statement.loop) {
        statement.accesses = statement.loop->summary;
        if (statement.loop->closed)
          addIdAccesses(statement);
      }
    solve(scope, budget);
    scope.allIds = scope.nestedIds;
    for (const Stream &stream : scope.streams)
      scope.allIds[stream.pair] += stream.width;
  }

  /// A closed loop's first sets must follow the last waits of whichever loop had the ids before.
  void addIdAccesses(Statement &statement) {
    for (int pair = 0; pair < numPairs; ++pair) {
      int first = statement.loop->firstId[pair], count = statement.loop->allIds[pair];
      if (!count)
        continue;
      // Only their addresses matter.
      static constexpr std::array<char, numPairs> idSpaces = {};
      Footprint &ids = footprints.emplace_back();
      ids.space = &idSpaces[pair];
      ids.bytes = {ids.hull = {first, first + count}};
      statement.accesses.push_back({&ids, fromOf(pair), true, Access::Kind::Closes});
      statement.accesses.push_back({&ids, toOf(pair), true, Access::Kind::Opens});
    }
  }

  std::deque<Footprint> &footprints;
};

} // namespace

void sync::solveAll(Scope &top, const Ids &available, std::deque<Footprint> &footprints) {
  IdPlanner planner(footprints);
  planner.survey(top, available);
  planner.fit(top, available);
}
