#include "passes/SelectEntry/Forwarding.h"

#include "dialects/ObjectFifo/Ops.h"
#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/TileOps.h"
#include "dialects/Source/Names.h"
#include "passes/SelectEntry/CoreDependence.h"
#include "passes/SelectEntry/GmEnds.h"
#include "passes/Utils/IndexBuilder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;

namespace {

/// The port of its FIFO that an access, a fill or a drain serves.
Port getPort(Operation *op) {
  return GmEnd::is(op) ? GmEnd(op).getPort() : op->getAttrOfType<PortAttr>("port").getValue();
}

class Forwarding {
public:
  explicit Forwarding(ModuleOp module) : module(module), symbols(module) {
    module.walk([&](Operation *op) {
      if (auto link = dyn_cast<LinkOp>(op)) {
        links.push_back(link);
        users[link.getSourceAttr()].push_back(op);
        users[link.getTargetAttr()].push_back(op);
      } else if (isa<AcquireOp, ReleaseOp, FillOp, DrainOp>(op)) {
        users[op->getAttr("fifo")].push_back(op);
      }
    });
  }

  LogicalResult run() {
    llvm::erase_if(links, [&](LinkOp link) { return !symbols.lookup<CreateOp>(link.getTarget()).leavesItsCore(); });
    if (links.empty())
      return success();
    CoreDependence dependence(module);
    module.walk([&](Operation *op) {
      if (GmEnd::is(op) && dependence.steers(GmEnd(op)))
        steeredEnds.insert(op);
    });
    for (LinkOp link : orderFromUpstream())
      if (failed(resolve(link)))
        return failure();
    return verify(module);
  }

private:
  /// Each link comes after the one that feeds its source.
  SmallVector<LinkOp> orderFromUpstream() {
    DenseMap<Attribute, LinkOp> byTarget;
    for (LinkOp link : links)
      byTarget[link.getTargetAttr()] = link;
    SmallVector<LinkOp> order;
    DenseSet<Operation *> seen;
    for (LinkOp link : links) {
      size_t start = order.size();
      for (; link && seen.insert(link).second; link = byTarget.lookup(link.getSourceAttr()))
        order.push_back(link);
      std::reverse(order.begin() + start, order.end());
    }
    return order;
  }

  LogicalResult resolve(LinkOp link) {
    auto source = symbols.lookup<CreateOp>(link.getSource()), target = symbols.lookup<CreateOp>(link.getTarget());
    if (failed(requireOnlyUser(link, source, Port::Consume)) || failed(requireOnlyUser(link, target, Port::Produce)))
      return failure();
    StringRef work = findWork(source, target);
    if (work.empty())
      fuse(link, source, target);
    else if (target.getFrom() == End::Vector && target.getTo() == End::Gm)
      copyAtDrains(link, target);
    else
      return link.emitOpError() << "can " << work << " only for a FIFO that stays within its core or goes from vector "
                                << "to gm, and " << link.getTargetAttr() << " is neither";
    return success();
  }

  /// What would be lost if the two became one FIFO. Empty if nothing.
  StringRef findWork(CreateOp source, CreateOp target) {
    bool skipsVectorCores = source.getTo() == End::Vector && source.leavesItsCore();
    if (source == target || copied.contains(source) || findUser(source, Port::Produce, /*linksOnly=*/true))
      return "pass on what another link has copied";
    if (source.getFrom() == End::Gm && target.getTo() == End::Gm)
      return "copy from gm to gm";
    if ((source.getTo() != End::Gm && source.getShape(Port::Consume) != target.getShape(Port::Produce)) ||
        (skipsVectorCores && source.getSplit() != target.getSplit()))
      return "cut objects, or change their split,";
    // Without a split, the cube core would get the object of core 0 in any case.
    auto isSteered = [&](Operation *op) { return steeredEnds.contains(op); };
    if (skipsVectorCores && (hasUser(target, isSteered) || (source.getSplit() && hasUser(source, isSteered))))
      return "give each vector core views of its own";
    auto isStuck = [](Operation *op) {
      return GmEnd::is(op) && pto::getEnclosingCore(op) == Core::Vector && !canMoveAboveSection(op);
    };
    if (skipsVectorCores && (hasUser(source, isStuck) || hasUser(target, isStuck)))
      return "use a fill or a drain that cannot leave the vector cores' code";
    auto padOf = [](CreateOp fifo) {
      auto tile = dyn_cast<pto::TileType>(fifo.getObjectType(Port::Consume));
      return tile ? tile.getPad() : 0;
    };
    if (source.getFrom() == End::Gm && padOf(source) && padOf(source) != padOf(target))
      return "pass on padding that the consumer's type lacks";
    return "";
  }

  bool hasUser(CreateOp fifo, function_ref<bool(Operation *)> test) {
    return llvm::any_of(users[FlatSymbolRefAttr::get(fifo)], test);
  }

  Operation *findUser(CreateOp fifo, Port port, bool linksOnly, Operation *except = nullptr) {
    for (Operation *user : users[FlatSymbolRefAttr::get(fifo)]) {
      auto link = dyn_cast<LinkOp>(user);
      if (user != except && (link ? (port == Port::Produce ? link.getTarget() : link.getSource()) == fifo.getSymName()
                                  : !linksOnly && getPort(user) == port))
        return user;
    }
    return nullptr;
  }

  LogicalResult requireOnlyUser(LinkOp link, CreateOp fifo, Port port) {
    Operation *rival = findUser(fifo, port, /*linksOnly=*/false, link);
    return rival ? reportRival(rival, link, fifo.getSymName(), port) : success();
  }

  /// Those about a ring or a crossing that `fifo` no longer has. They never change the meaning.
  static void dropSpareOptions(CreateOp fifo, bool hadSlots) {
    if (fifo.crossesCores())
      return;
    fifo.removeTransportAttr();
    fifo.removeBatchAttr();
    // A count of slots in GM says nothing of the ring in the core's own memory.
    if (hadSlots)
      fifo.removeDepthAttr();
    if (fifo.hasGmEnd())
      return;
    fifo.removeProducerDepthAttr();
    if (fifo.getObjectType(Port::Produce) == fifo.getObjectType(Port::Consume))
      fifo.removeConsumerDepthAttr();
  }

  /// `target` takes over the start of `source`.
  void fuse(LinkOp link, CreateOp source, CreateOp target) {
    bool hadSlots = source.crossesCores() || target.crossesCores();
    Type produced = source.getProducerType(), consumed = target.getObjectType(Port::Consume);
    // An end in GM that states no type has that of the tile at the other end.
    bool isOneType = source.getFrom() == End::Gm ? !source.getConsumerType()
                                                 : target.getTo() == End::Gm && !target.getConsumerType();
    target.setProducerType(isOneType && source.getFrom() == End::Gm ? consumed : produced);
    target.setConsumerType(isOneType ? std::nullopt : std::optional(consumed));
    target.setFrom(source.getFrom());
    if (source.getFrom() == End::Vector && source.leavesItsCore())
      target.setSplit(source.getSplit());
    if (!target.leavesItsCore() || (target.getFrom() != End::Vector && target.getTo() != End::Vector))
      target.removeSplitAttr();
    target.setDepth(source.getDepth() && target.getDepth() ? std::optional(*source.getDepth() + *target.getDepth())
                                                           : std::nullopt);
    target.setProducerDepthAttr(source.getProducerDepthAttr());
    dropSpareOptions(target, hadSlots);
    if (int repeats = source.getRepeats() * target.getRepeats(); repeats > 1)
      target.setRepeat(repeats);
    target.setInitialAttr(source.getInitialAttr());

    auto name = FlatSymbolRefAttr::get(target);
    llvm::erase(users[name], link);
    for (Operation *user : users.lookup(FlatSymbolRefAttr::get(source)))
      if (user != link) {
        user->setAttr("fifo", name);
        users[name].push_back(user);
      }
    // The vector cores no longer see the objects, but the author may have put the end in GM with them.
    for (Operation *user : users[name])
      if (GmEnd::is(user) && target.hasGmEnd() && pto::getEnclosingCore(user) != target.getCore(Port::Produce) &&
          canMoveAboveSection(user))
        moveAboveSection(user);
    link.erase();
    symbols.erase(source);
  }

  void copyAtDrains(LinkOp link, CreateOp target) {
    copied.insert(target);
    Type tile = target.getObjectType(Port::Produce);
    CreateOp pieces = buildRing(target, Port::Produce, target.getSymName() + "_piece", tile, std::nullopt);
    link.setTarget(symbols.insert(pieces, target->getIterator()));
    for (Operation *user : users[FlatSymbolRefAttr::get(target)]) {
      auto drain = dyn_cast<DrainOp>(user);
      if (!drain)
        continue;
      IndexBuilder builder(drain);
      builder.setInsertionPointAfter(drain);
      if (!pto::getEnclosingCore(drain))
        builder.setInsertionPointToStart(&builder.create<pto::VectorSectionOp>().getRegion().emplaceBlock());
      Value first = builder.constant(0), step = builder.constant(target.getRepeats());
      auto objects = builder.create<scf::ForOp>(first, drain.getCount(), step);
      IndexBuilder::withName(objects.getInductionVar(), "object");
      builder.setInsertionPointToStart(objects.getBody());
      auto acquire = [&](CreateOp fifo, Port port) {
        auto op = builder.create<AcquireOp>(tile, fifo.getSymName(), port, 1, ValueRange());
        return IndexBuilder::withName(op.getResult(0), fifo.getSymName());
      };
      Value from = acquire(pieces, Port::Consume), to = acquire(target, Port::Produce);
      builder.create<pto::TMovOp>(from, to);
      builder.create<ReleaseOp>(pieces.getSymName(), Port::Consume, 1);
      builder.create<ReleaseOp>(target.getSymName(), Port::Produce, 1);
    }
  }

  ModuleOp module;
  SymbolTable symbols;
  SmallVector<LinkOp> links;
  DenseMap<Attribute, SmallVector<Operation *>> users;
  /// The fills and drains that differ between the vector cores.
  DenseSet<Operation *> steeredEnds;
  /// The FIFOs that the vector cores fill with copies.
  DenseSet<Operation *> copied;
};

} // namespace

LogicalResult sluice::reportRival(Operation *rival, LinkOp link, StringRef fifo, Port port) {
  InFlightDiagnostic error = rival->emitOpError()
                             << "uses the " << stringifyPort(port) << " port of @" << fifo << ", which a link serves";
  error.attachNote(link.getLoc()) << "the link is here";
  return error;
}

LogicalResult sluice::resolveForwarding(ModuleOp module) { return Forwarding(module).run(); }
