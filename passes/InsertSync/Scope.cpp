#include "passes/InsertSync/Scope.h"

#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/PipeOps.h"
#include "dialects/PTO/TileRules.h"
#include "dialects/Source/Names.h"
#include "passes/Analysis/Buffers.h"
#include "passes/InsertSync/Placement.h"
#include "passes/InsertSync/Rings.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;
using namespace sluice::sync;

namespace {

OpBuilder::InsertPoint placeBefore(Operation *op) { return {op->getBlock(), op->getIterator()}; }
OpBuilder::InsertPoint placeAfter(Operation *op) { return {op->getBlock(), std::next(op->getIterator())}; }

/// Makes one statement of each pair of ops in the arms of the scope's last branch, if they match, and drops the branch.
void mergeTwinArms(Scope &scope) {
  const Branch &branch = scope.branches.back();
  MutableArrayRef<Statement> all = scope.statements;
  auto first = all.slice(branch.begin, branch.middle - branch.begin), second = all.drop_front(branch.middle);
  if (!std::ranges::equal(first, second, [](const Statement &a, const Statement &b) {
        auto one = dyn_cast<pto::TileOp>(a.op), other = dyn_cast<pto::TileOp>(b.op);
        return one && other && one.getPipe() == other.getPipe();
      }))
    return;
  for (auto [kept, twin] : llvm::zip(first, second)) {
    kept.before.append(twin.before);
    kept.after.append(twin.after);
    kept.accesses.append(twin.accesses);
    kept.branch = branch.parent;
  }
  if (!first.empty()) {
    first.front().before = {placeBefore(branch.op)};
    first.back().after = {placeAfter(branch.op)};
  }
  scope.statements.resize(branch.middle);
  scope.branches.pop_back();
}

class ScopeBuilder {
public:
  ScopeBuilder(Operation *section, const Rings &rings, Bounds &bounds, std::deque<Footprint> &footprints)
      : target(pto::getTarget(section)), rings(rings), bounds(bounds), footprints(footprints) {
    section->walk([&](pto::TileOp op) {
      for (Touch touch : getTouches(op))
        if (!isa<pto::TileType>(touch.value.getType()) && (touch.writes || !rings.empty()))
          for (const Origin &origin : findOrigins(touch.value, bounds)) {
            auto slot = origin.root.getDefiningOp<SlotOp>();
            bool isOffPipe = slot && op.getPipe() != *rings.endOf(slot).exit;
            if (isOffPipe)
              offPipeEnds.insert(&rings.endOf(slot));
            if (touch.writes || isOffPipe)
              writtenTensors.insert(spaceOf(origin.root));
          }
    });
  }

  void addBlock(Scope &scope, Block &block, int branch, Trips trips = {}) {
    for (Operation &op : block) {
      auto makeStatement = [&] { return Statement{&op, {placeBefore(&op)}, {placeAfter(&op)}, branch}; };
      if (auto choice = dyn_cast<scf::IfOp>(op); choice && !op.hasAttr(stageAttrName)) {
        addBranch(scope, &op, choice.getThenRegion(), &choice.getElseRegion(), branch, trips);
      } else if (isa<scf::ForOp, scf::WhileOp, scf::IfOp>(op)) {
        scope.statements.push_back({&op, {placeBefore(&op)}, {placeBefore(&op)}, branch});
        Statement statement = makeStatement();
        statement.loop = scope.children.emplace_back(std::make_unique<Scope>()).get();
        statement.loop->loop = &op;
        statement.loop->repeats = scope.repeats || !isa<scf::IfOp>(op);
        addBlock(*statement.loop, op.getRegion(0).front(), -1);
        if (isa<scf::WhileOp>(op))
          addBranch(*statement.loop, &op, op.getRegion(1), nullptr, -1, {});
        scope.statements.push_back(statement);
      } else if (auto tile = dyn_cast<pto::AllocTileOp>(op)) {
        scope.period = std::max(scope.period, getCopies(tile));
      } else if (isa<pto::PTODialect>(op.getDialect()) ? !isPure(&op) : isa<WaitOp, PostOp>(op)) {
        Statement statement = makeStatement();
        statement.accesses = getAccesses(&op);
        for (Access &access : statement.accesses) {
          access.trips = access.footprint->trips.intersect(trips);
          if (scope.loop && access.trips.loop == scope.loop)
            scope.period = std::max(scope.period, commonPeriod);
        }
        scope.statements.push_back(std::move(statement));
      }
    }
  }

private:
  void addBranch(Scope &scope, Operation *op, Region &first, Region *second, int parent, Trips trips) {
    auto tripsIf = [&](bool outcome) {
      return second ? trips.intersect(Trips::where(op->getOperand(0), outcome, scope.loop)) : trips;
    };
    int index = scope.branches.size();
    auto size = [&] { return static_cast<int>(scope.statements.size()); };
    scope.branches.push_back({op, std::next(op->getIterator()), parent, size()});
    addBlock(scope, first.front(), index, tripsIf(true));
    scope.branches[index].middle = size();
    if (second && !second->empty())
      addBlock(scope, second->front(), index, tripsIf(false));
    scope.branches[index].end = size();
    if (index + 1 == std::ssize(scope.branches))
      mergeTwinArms(scope);
  }

  SmallVector<Access, 0> getAccesses(Operation *op) {
    SmallVector<Access, 0> accesses;
    if (auto tileOp = dyn_cast<pto::TileOp>(op)) {
      for (Touch touch : getTouches(tileOp))
        for (const Footprint *footprint : getFootprints(touch.value))
          accesses.push_back({footprint, tileOp.getPipe(), touch.writes, Access::Kind::Data, isInOrder(tileOp)});
      if (pto::usesHiddenScratch(tileOp))
        accesses.push_back({getHiddenScratch(op), Pipe::V, true, Access::Kind::Data, isInOrder(tileOp)});
    } else if (std::optional<pto::PipeAccess> access = pto::PipeAccess::of(op)) {
      // A signal about a view only has to follow the accesses to it.
      Access::Kind kind = access->getMovedTile() ? Access::Kind::Data : Access::Kind::Closes;
      for (Touch touch : getTouches(op))
        for (const Footprint *footprint : getFootprints(touch.value))
          accesses.push_back({footprint, getTouchingPipe(op), touch.writes, kind});
    } else if (isa<WaitOp, PostOp>(op)) {
      const Rings::End &end = rings.endOf(op);
      // A wait for a slot in GM holds the whole core, unless the chip can hold just one pipe.
      bool coversAllAccesses = !offPipeEnds.contains(&end) || (isa<WaitOp>(op) && !target.hasIntraBlockFlags);
      if (!end.signals || (PoolOp(end.pool).isGlobal() && coversAllAccesses))
        return accesses;
      Footprint &object = footprints.emplace_back();
      describeSlot(object, op);
      object.bytes = {object.hull};
      accesses.push_back(isa<WaitOp>(op) ? Access{&object, *end.entry, true, Access::Kind::Opens}
                                         : Access{&object, *end.exit, true, Access::Kind::Closes});
    }
    return accesses;
  }

  /// pto-isa does not order its own uses of these bytes.
  const Footprint *getHiddenScratch(Operation *user) {
    if (!hiddenScratch) {
      hiddenScratch = &footprints.emplace_back();
      hiddenScratch->space = hiddenScratch;
      hiddenScratch->buffer = user;
      hiddenScratch->bytes = {hiddenScratch->hull = {0, hiddenScratchBytes}};
      hiddenScratch->name = "pto-isa's scratch space";
    }
    return hiddenScratch;
  }

  bool isInOrder(pto::TileOp op) const {
    if (op.getPipe() != Pipe::M)
      return isAlwaysInOrder(op.getPipe(), target);
    // A matmul's extents are those of its operands, and a dynamic one is negative.
    int64_t m = 0, n = 0;
    for (Type type : op.getInputs().getTypes())
      if (auto tile = dyn_cast<pto::TileType>(type); tile && tile.getMemory() == Memory::Left)
        m = std::max<int64_t>(tile.getValidRows(), 0);
      else if (tile && tile.getMemory() == Memory::Right)
        n = std::max<int64_t>(tile.getValidCols(), 0);
    return !target.needsMatmulBarrier(m, n);
  }

  const void *spaceOf(Value root) const {
    if (auto slot = root.getDefiningOp<SlotOp>())
      return rings.endOf(slot).pool;
    return root.getAsOpaquePointer();
  }

  /// Fills in what the pool and the object of a `wait`, `slot` or `post` say.
  void describeSlot(Footprint &footprint, Operation *op) {
    const Rings::End &end = rings.endOf(op);
    PoolOp pool = end.pool;
    footprint.buffer = pool;
    footprint.name = pool.getSymName();
    if (auto type = dyn_cast<pto::TileType>(pool.getType())) {
      int64_t address = pool.getAddress().value_or(0);
      footprint.space = &target.memory(type.getMemory());
      footprint.hull = {address, address + pool.getDepth() * Buffer::getStride(type, target)};
    } else {
      footprint.space = pool;
      footprint.hull = {0, 1};
    }
    if (!end.signals)
      return;
    footprint.endpoint = end.endpoint;
    if (end.waits) {
      footprint.object = op->getOperand(0);
      footprint.freshIn = getRotationScope(end.waits->at(footprint.object));
    }
  }

  void describeTile(Footprint &footprint, pto::AllocTileOp tile, const Origin &origin) {
    const MemorySpec &memory = target.memory(tile.getType().getMemory());
    Interval address = tile.getAddr() ? bounds.of(tile.getAddr()) : Interval();
    address = {std::clamp<int64_t>(address.least, 0, memory.bytes), std::clamp<int64_t>(address.most, 0, memory.bytes)};
    footprint.space = &memory;
    footprint.buffer = tile;
    footprint.rotatesIn = getRotationScope(tile);
    footprint.copies = footprint.rotatesIn ? getCopies(tile) : 1;
    footprint.delay = origin.delay;
    footprint.hull = {address.least + origin.bytes.front().begin,
                      address.most + (footprint.copies - 1) * Buffer::getStride(tile.getType(), target) +
                          origin.bytes.back().end};
    for (ByteRange range : origin.bytes)
      footprint.bytes.push_back({address.least + range.begin, address.least + range.end});
    if (address.least != address.most)
      footprint.bytes = {footprint.hull};
  }

  ArrayRef<Footprint *> getFootprints(Value value) {
    auto [known, isNew] = byValue.try_emplace(value);
    if (!isNew)
      return known->second;
    // A tile's address, window or choice may go round with the trips. Each turn then has its own footprints.
    Operation *definition = value.getDefiningOp();
    Operation *loop = definition && isa<pto::TileType>(value.getType()) ? getEnclosingLoop(definition) : nullptr;
    bool turns = false;
    for (int trip = 0; trip < (turns ? commonPeriod : 1); ++trip) {
      auto inTrip = [&](Value input) -> std::optional<int64_t> {
        auto values = findPeriodicValues(input, loop);
        turns |= values.has_value();
        return values ? std::optional((*values)[trip]) : std::nullopt;
      };
      bounds.assumption = inTrip;
      for (Footprint &footprint : describe(value)) {
        auto *same = llvm::find_if(known->second, [&](const Footprint *other) {
          return turns && other->buffer == footprint.buffer && other->object == footprint.object &&
                 other->endpoint == footprint.endpoint && other->delay == footprint.delay &&
                 other->bytes == footprint.bytes;
        });
        if (turns)
          footprint.trips = {loop, 1U << trip};
        if (same != known->second.end())
          (*same)->trips.mask |= footprint.trips.mask;
        else
          known->second.push_back(&footprints.emplace_back(std::move(footprint)));
      }
    }
    bounds.assumption = nullptr;
    return known->second;
  }

  std::vector<Footprint> describe(Value value) {
    std::vector<Footprint> described;
    for (const Origin &origin : findOrigins(value, bounds)) {
      bool isGlobal = !isa<pto::TileType>(value.getType());
      if (isGlobal && !writtenTensors.contains(spaceOf(origin.root)))
        continue;
      Footprint &footprint = described.emplace_back();
      footprint.name = getName(origin.root);
      if (isGlobal) {
        footprint.space = spaceOf(origin.root);
        footprint.window.emplace(value, bounds);
      }
      if (auto slot = origin.root.getDefiningOp<SlotOp>()) {
        describeSlot(footprint, slot);
        footprint.bytes = {footprint.hull};
      } else if (auto tile = origin.root.getDefiningOp<pto::AllocTileOp>()) {
        describeTile(footprint, tile, origin);
      }
    }
    return described;
  }

  const Target &target;
  const Rings &rings;
  Bounds &bounds;
  std::deque<Footprint> &footprints;
  DenseMap<Value, SmallVector<Footprint *, 1>> byValue;
  DenseSet<const void *> writtenTensors;
  /// The ends in GM that touch their slots on another pipe than they signal from, as a consumer's store does.
  DenseSet<const Rings::End *> offPipeEnds;
  Footprint *hiddenScratch = nullptr;
};

} // namespace

Scope sync::buildScopes(Operation *section, const Rings &rings, Bounds &bounds, std::deque<Footprint> &footprints) {
  Scope top;
  ScopeBuilder(section, rings, bounds, footprints).addBlock(top, section->getRegion(0).front(), -1);
  return top;
}
