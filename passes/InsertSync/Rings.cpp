#include "passes/InsertSync/Rings.h"

#include "dialects/PTO/Kernel.h"
#include "passes/Analysis/Channels.h"
#include "passes/InsertSync/Placement.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;
using namespace sluice::sync;

Rings::Rings(Operation *section, Bounds &bounds, SpareIds &spare) : section(section) {
  auto module = section->getParentOfType<ModuleOp>();
  if (module.getOps<EndpointOp>().empty())
    return;
  SymbolTable symbols(module);
  section->walk([&](Operation *op) {
    if (!isa<WaitOp, SlotOp, PostOp>(op))
      return;
    objectOps.push_back(op);
    auto name = cast<FlatSymbolRefAttr>(nameIn(op));
    ends.insert({name, {symbols.lookup<EndpointOp>(name.getAttr()), getPool(name, symbols)}});
  });
  for (End &end : llvm::make_second_range(ends)) {
    end.signals = end.pool.crossesCores();
    if (end.signals)
      end.entry = end.exit = getSignalPipe(end.pool, end.endpoint.getCore(), end.endpoint.getRole());
    if (!end.signals)
      pools[end.pool][static_cast<int>(end.endpoint.getRole())] = &end;
  }
  findStraightEnds();
  if (pools.empty())
    return;

  llvm::MapVector<Value, PipeSet> plainBuffers;
  section->walk([&](Operation *op) {
    for (Touch touch : getTouches(op))
      for (const Origin &origin : findOrigins(touch.value, bounds)) {
        if (auto slot = origin.root.getDefiningOp<SlotOp>()) {
          End &end = ends[nameIn(slot)];
          if (end.pool.crossesCores())
            continue;
          end.exit = getTouchingPipe(op);
          end.entry = end.entry.value_or(getTouchingPipe(op));
        } else {
          plainBuffers[origin.root] |= bit(getTouchingPipe(op));
        }
      }
  });
  auto pipeSets = llvm::to_vector(llvm::make_second_range(plainBuffers));
  for (auto [filler, drainer] : llvm::make_second_range(pools))
    if (filler && drainer && filler->entry && drainer->entry)
      takeIds(*filler, *drainer, spare, pipeSets);
}

void Rings::findStraightEnds() {
  for (End &end : llvm::make_second_range(ends))
    end.waits.emplace();
  for (Operation *op : objectOps) {
    auto &waits = ends[nameIn(op)].waits;
    if (!waits)
      continue;
    Operation *&wait = (*waits)[op->getOperand(0)];
    if (isa<WaitOp>(op) && !wait)
      wait = op;
    else if (isa<WaitOp>(op) || !wait || (isa<PostOp>(op) && wait->getBlock() != op->getBlock()))
      waits.reset();
  }
}

void Rings::takeIds(End &filler, End &drainer, SpareIds &spare, ArrayRef<PipeSet> plainBuffers) {
  if (filler.exit == drainer.entry && drainer.exit == filler.entry && filler.entry == filler.exit)
    return;
  SpareIds left = spare;
  int depth = filler.pool.getDepth();
  for (auto [from, to] : {std::pair(&filler, &drainer), std::pair(&drainer, &filler)}) {
    if (from->exit == to->entry)
      continue;
    int pair = pairOf(*from->exit, *to->entry);
    from->firstId = left.first[pair];
    left.first[pair] += depth;
    left.count[pair] -= depth;
    // One id stays for the plain tiles that the same pipes share, or they would need a barrier in every trip.
    PipeSet both = bit(*from->exit) | bit(*to->entry);
    if (left.count[pair] >= llvm::any_of(plainBuffers, [&](PipeSet pipes) { return (pipes & both) == both; }))
      continue;
    filler.pool.emitRemark() << "too few event ids are left from " << shortName(*from->exit) << " to "
                             << shortName(*to->entry) << " for the " << depth << " slots of @"
                             << filler.pool.getSymName() << ", so work on different slots does not overlap";
    return;
  }
  spare = left;
  filler.signals = drainer.signals = true;
}

void Rings::signal(OpBuilder &at, Location loc, const End &end, bool posts, Value slot) {
  PoolOp pool = end.pool;
  auto [filler, drainer] = pools[pool];
  bool ready = posts == (&end == filler);
  const End &from = ready ? *filler : *drainer, &to = ready ? *drainer : *filler;
  IndexBuilder builder(at, loc);
  std::string guards = (pool.getSymName() + (ready ? ": an object is ready" : ": a slot is free")).str();
  if (from.exit != to.entry)
    createEvent(builder, posts, *from.exit, *to.entry, builder.add(slot, from.firstId), guards);
  else if (!posts && !isAlwaysInOrder(*to.entry, pto::getTarget(section)))
    createBarrier(builder, *to.entry, guards);
}

void Rings::lower() {
  for (Operation *op : objectOps) {
    End &end = ends[nameIn(op)];
    if (isa<SlotOp>(op) || end.pool.crossesCores())
      continue;
    IndexBuilder builder(op);
    if (end.signals)
      signal(builder, builder.getLoc(), end, isa<PostOp>(op),
             builder.rotate(op->getOperand(0), 0, end.pool.getDepth()));
    op->erase();
  }
  Block &body = section->getRegion(0).front();
  IndexBuilder start(&body);
  OpBuilder finish = OpBuilder::atBlockEnd(&body);
  for (auto [filler, drainer] : llvm::make_second_range(pools)) {
    if (!filler || !filler->signals || drainer->exit == filler->entry)
      continue;
    for (uint32_t index = 0; index < filler->pool.getDepth(); ++index) {
      Value slot = start.constant(index);
      signal(start, filler->pool.getLoc(), *drainer, /*posts=*/true, slot);
      signal(finish, filler->pool.getLoc(), *filler, /*posts=*/false, slot);
    }
  }
}
