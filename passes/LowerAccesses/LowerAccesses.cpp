#include "dialects/ObjectFifo/Ops.h"
#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/TileOps.h"
#include "dialects/Source/Names.h"
#include "passes/Analysis/HeldCounts.h"
#include "passes/Analysis/Origins.h"
#include "passes/LowerAccesses/DirectCopy.h"
#include "passes/LowerAccesses/Pass.h"
#include "passes/Utils/IndexBuilder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <deque>

namespace sluice {
#define GEN_PASS_DEF_LOWERACCESSES
#include "passes/LowerAccesses/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;

namespace {

/// A pool as the lowering sees it: either its endpoints' ops, or plain tiles that are handed on at compile time.
struct Ring {
  void wait(IndexBuilder &builder, Role role, Value number) const {
    if (!dissolved)
      builder.create<WaitOp>(endpoint(role).getSymName(), number);
  }

  void post(IndexBuilder &builder, Role role, Value number, Value object) {
    if (!dissolved)
      builder.create<PostOp>(endpoint(role).getSymName(), number);
    else if (role == Role::Fills)
      filled.push_back(object);
  }

  /// Called once for each object and role if the ring is dissolved.
  Value object(IndexBuilder &builder, Role role, Value number, Type type = {}) {
    if (!dissolved)
      return builder.create<SlotOp>(type ? type : pool.getType(), endpoint(role).getSymName(), number);
    if (role == Role::Drains) {
      Value tile = filled.front();
      filled.pop_front();
      return tile;
    }
    auto tile = builder.create<pto::AllocTileOp>(pool.getType(), Value(), Value(), Value());
    if (pool.getFixed() && getEnclosingLoop(tile)) {
      setCopies(tile, pool.getDepth());
      tile->setAttr(fixedAttrName, builder.getUnitAttr());
    }
    return tile;
  }

  EndpointOp endpoint(Role role) const { return endpoints[static_cast<int>(role)]; }

  PoolOp pool;
  std::array<EndpointOp, 2> endpoints;
  Straightness straightness;
  bool dissolved = false;
  /// While checking: how many objects are filled and not yet acquired.
  int ready = 0;
  std::deque<Value> filled;
};

/// One endpoint's state.
struct Side {
  struct Object {
    Value number;
    Value tile;
  };

  /// The ring whose objects the core works on.
  Ring &own() { return staging ? *staging : *shared; }

  EndpointOp endpoint;
  Ring *shared = nullptr;
  Ring *staging = nullptr;
  /// What its acquires return.
  Type type;
  Straightness straightness;
  /// Whether some acquire cannot know at compile time how many objects it holds already.
  bool uncertain = false;
  /// Counters of the objects released and, if `uncertain`, acquired.
  Value released;
  Value acquired;
  /// What a straight endpoint holds.
  std::deque<Object> held;
};

class Lowering {
public:
  explicit Lowering(ModuleOp module) : module(module), symbols(module), heldCounts(module) {}

  void run() {
    for (PoolOp pool : module.getOps<PoolOp>())
      rings[pool.getSymName()].pool = pool;
    for (EndpointOp endpoint : module.getOps<EndpointOp>()) {
      Side &side = sides[endpoint.getSymName()];
      side.endpoint = endpoint;
      side.shared = &rings[endpoint.getPool()];
      side.shared->endpoints[static_cast<int>(endpoint.getRole())] = endpoint;
      side.staging = endpoint.getVia() ? &rings[*endpoint.getVia()] : nullptr;
    }
    SmallVector<Operation *> accesses;
    module.walk([&](Operation *op) {
      if (isa<AcquireOp, ReleaseOp>(op) && survey(op))
        accesses.push_back(op);
    });
    decideRings();
    for (Operation *access : accesses) {
      IndexBuilder builder(access);
      Side &side = *sideOf(access);
      if (auto op = dyn_cast<AcquireOp>(access))
        acquire(builder, side, op);
      else
        release(builder, side, cast<ReleaseOp>(access).getCount());
      access->erase();
    }
    eraseDissolved();
  }

private:
  Side *sideOf(Operation *access) {
    auto side = sides.find(access->getAttrOfType<FlatSymbolRefAttr>("fifo").getValue());
    return side == sides.end() ? nullptr : &side->second;
  }

  bool survey(Operation *access) {
    Side *side = sideOf(access);
    if (!side)
      return false;
    auto acquire = dyn_cast<AcquireOp>(access);
    if (acquire)
      side->type = acquire.getObjects().front().getType();
    auto [begun, ended] = side->straightness.follow(access);
    HeldCounts::Range before = heldCounts.before(access);
    side->uncertain |= acquire && before.least != before.most && before.least < static_cast<int>(acquire.getCount());

    Ring &ring = *side->shared;
    bool fills = side->endpoint.getRole() == Role::Fills;
    ring.straightness.change(access, fills ? begun : 0, fills ? 0 : side->staging ? begun : ended);
    ring.ready += fills ? ended : -begun;
    ring.straightness.broken |= ring.ready < 0;
    return true;
  }

  void decideRings() {
    auto dissolve = [](Ring &ring, const Straightness &straightness) {
      // A stated depth is the size of one ring, so it cannot be shared out between several places in the code.
      ring.dissolved =
          straightness.holds() && !ring.pool.crossesCores() && (!ring.pool.getFixed() || straightness.sites <= 1);
    };
    auto isStraight = [&](EndpointOp end) { return end && sides[end.getSymName()].straightness.holds(); };
    for (EndpointOp endpoint : llvm::to_vector(module.getOps<EndpointOp>())) {
      Side &side = sides[endpoint.getSymName()];
      if (llvm::all_of(side.shared->endpoints, isStraight))
        dissolve(*side.shared, side.shared->straightness);
      if (!side.staging)
        continue;
      dissolve(*side.staging, side.straightness);
      if (side.staging->dissolved)
        continue;
      OpBuilder builder(endpoint);
      for (Role role : {Role::Fills, Role::Drains}) {
        StringRef pool = side.staging->pool.getSymName();
        auto end =
            builder.create<EndpointOp>(endpoint.getLoc(), (pool + (role == Role::Fills ? "_filler" : "_drainer")).str(),
                                       endpoint.getEnd(), role, pool, nullptr, nullptr);
        symbols.insert(end);
        side.staging->endpoints[static_cast<int>(role)] = end;
      }
    }
  }

  void eraseDissolved() {
    for (auto &entry : sides) {
      entry.second.endpoint.removeViaAttr();
      if (entry.second.shared->dissolved)
        entry.second.endpoint.erase();
    }
    for (auto &entry : rings)
      if (entry.second.dissolved)
        entry.second.pool.erase();
  }

  /// The number of the oldest object that `side` holds, or of the next if it holds none.
  static Value oldest(IndexBuilder &builder, Side &side) {
    if (!side.released)
      side.released = builder.counter(side.shared->pool.getSymName() +
                                      (side.endpoint.getRole() == Role::Fills ? "_sent" : "_done"));
    return builder.get(side.released);
  }

  /// The part of an object of the shared pool that this core moves.
  static Value sharedObject(IndexBuilder &builder, Side &side, Value number) {
    Type type;
    if (side.shared->pool.isGlobal()) {
      auto tile = cast<pto::TileType>(side.staging->pool.getType());
      type = pto::PartitionViewType::get(builder.getContext(), {tile.getValidRows(), tile.getValidCols()},
                                         pto::getElementType(side.shared->pool.getType()));
    }
    return side.shared->object(builder, side.endpoint.getRole(), number, type);
  }

  /// Takes hold of one more object. Returns its tile if a copy or a dissolved ring has had to name it.
  static Value begin(IndexBuilder &builder, Side &side, Value number) {
    Role role = side.endpoint.getRole();
    Ring &own = side.own();
    if (side.staging && role == Role::Drains) {
      side.shared->wait(builder, role, number);
      Value source = sharedObject(builder, side, number);
      own.wait(builder, Role::Fills, number);
      Value tile = own.object(builder, Role::Fills, number);
      if (side.shared->pool.isGlobal()) {
        OpBuilder::InsertionGuard guard(builder);
        if (side.endpoint.getCore() == Core::Vector && side.shared->pool->hasAttr(firstCoreOnlyAttrName))
          builder.enterFirstCore();
        builder.create<pto::TLoadOp>(source, tile);
      } else {
        builder.create<pto::TMovOp>(source, tile);
      }
      side.shared->post(builder, role, number, source);
      own.post(builder, Role::Fills, number, tile);
    }
    own.wait(builder, role, number);
    return side.straightness.holds() ? own.object(builder, role, number, side.type) : Value();
  }

  static void end(IndexBuilder &builder, Side &side, Side::Object object) {
    Role role = side.endpoint.getRole();
    Ring &own = side.own();
    own.post(builder, role, object.number, object.tile);
    if (!side.staging || role == Role::Drains)
      return;
    own.wait(builder, Role::Drains, object.number);
    Value tile = own.object(builder, Role::Drains, object.number);
    if (side.shared->pool.isDirect()) {
      copyDirect(builder, side.shared->pool, side.endpoint, side.shared->endpoint(Role::Drains), object.number, tile);
    } else {
      side.shared->wait(builder, role, object.number);
      OpBuilder::InsertionGuard guard(builder);
      if (side.endpoint.getCore() == Core::Vector && !side.endpoint.getSplit())
        builder.enterFirstCore();
      builder.create<pto::TStoreOp>(tile, sharedObject(builder, side, object.number));
    }
    side.shared->post(builder, role, object.number, {});
    own.post(builder, Role::Drains, object.number, tile);
  }

  void acquire(IndexBuilder &builder, Side &side, AcquireOp op) {
    int count = op.getCount();
    Value first = oldest(builder, side);
    auto bind = [&](Value result, Value tile) {
      // A dissolved FIFO lives on only in the names of its tiles.
      StringRef name = getName(result), fifo = side.shared->dissolved ? side.shared->pool.getSymName() : "";
      std::string prefix = fifo.empty() || name.starts_with(fifo) ? "" : (fifo + "_").str();
      result.replaceAllUsesWith(IndexBuilder::withName(tile, name.empty() ? fifo.str() : prefix + name.str()));
    };
    if (side.straightness.holds()) {
      for (int index = side.held.size(); index < count; ++index) {
        Value number = builder.add(first, index);
        side.held.push_back({number, begin(builder, side, number)});
      }
      for (auto [result, object] : llvm::zip(op.getObjects(), side.held))
        bind(result, object.tile);
      return;
    }

    auto [least, most] = heldCounts.before(op);
    if (side.uncertain && !side.acquired)
      side.acquired = builder.counter(side.shared->pool.getSymName() + "_acquired");
    if (least == most) {
      for (int index = least; index < count; ++index)
        begin(builder, side, builder.add(first, index));
    } else if (least < count) {
      Value next = builder.get(side.acquired), last = builder.add(first, count);
      auto missing = builder.create<scf::ForOp>(next, last, builder.constant(1));
      IndexBuilder inside(missing.getBody());
      begin(inside, side, IndexBuilder::withName(missing.getInductionVar(), "object"));
    }
    if (side.uncertain && least < count) {
      Value last = builder.add(first, count);
      builder.set(side.acquired,
                  most > count ? builder.create<arith::MaxUIOp>(builder.get(side.acquired), last) : last);
    }
    for (auto [index, result] : llvm::enumerate(op.getObjects()))
      bind(result, side.own().object(builder, side.endpoint.getRole(), builder.add(first, index), side.type));
  }

  static void release(IndexBuilder &builder, Side &side, int count) {
    Value first = oldest(builder, side);
    for (int index = 0; index < count; ++index) {
      if (!side.straightness.holds()) {
        end(builder, side, {builder.add(first, index), {}});
        continue;
      }
      Side::Object object = side.held.front();
      // Plain tiles need no number. One that is read here ties nothing to the acquire, which may be a loop away.
      if (side.own().dissolved)
        object.number = builder.add(first, index);
      end(builder, side, object);
      side.held.pop_front();
    }
    builder.set(side.released, builder.add(first, count));
  }

  ModuleOp module;
  SymbolTable symbols;
  HeldCounts heldCounts;
  llvm::StringMap<Ring> rings;
  llvm::StringMap<Side> sides;
};

struct LowerAccesses : sluice::impl::LowerAccessesBase<LowerAccesses> {
  void runOnOperation() override {
    if (getOperation().getOps<EndpointOp>().empty())
      return markAllAnalysesPreserved();
    Lowering(getOperation()).run();
  }
};

} // namespace
