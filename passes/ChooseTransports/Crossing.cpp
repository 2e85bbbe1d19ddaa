#include "passes/ChooseTransports/Crossing.h"

#include "dialects/PTO/TileRules.h"
#include "passes/Analysis/Channels.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;
using namespace sluice::transports;

namespace {

bool isCoreNumber(Value value) {
  // In one bit, the number 1 would be -1.
  while (isa_and_present<arith::IndexCastOp, arith::IndexCastUIOp, arith::TruncIOp>(value.getDefiningOp()) &&
         !value.getType().isInteger(1))
    value = value.getDefiningOp()->getOperand(0);
  return value.getDefiningOp<pto::GetSubblockIdxOp>() != nullptr;
}

bool runsOnlyOnFirstCore(Operation *op) {
  for (; op->getParentOp(); op = op->getParentOp()) {
    auto branch = dyn_cast<scf::IfOp>(op->getParentOp());
    auto test = branch ? branch.getCondition().getDefiningOp<arith::CmpIOp>() : nullptr;
    if (!test || !(isCoreNumber(test.getLhs()) || isCoreNumber(test.getRhs())))
      continue;
    // The operands as vector core 1 sees them.
    auto valueOf = [](Value operand) { return isCoreNumber(operand) ? 1 : getConstantIntValue(operand); };
    std::optional<int64_t> left = valueOf(test.getLhs()), right = valueOf(test.getRhs());
    if (left && right &&
        arith::applyCmpPredicate(test.getPredicate(), APInt(64, *left), APInt(64, *right)) !=
            (op->getParentRegion() == &branch.getThenRegion()))
      return true;
  }
  return false;
}

bool isUsedOnlyOnFirstCore(Operation *op) {
  return llvm::all_of(op->getUsers(), [](Operation *user) {
    return runsOnlyOnFirstCore(user) ||
           (isa<pto::ReshapeOp, pto::SubviewOp, pto::PartitionViewOp>(user) && isUsedOnlyOnFirstCore(user));
  });
}

} // namespace

std::string Crossing::findObstacle() {
  if (!outgoing || !incoming)
    return "an end works on the slot in GM, because it is a view or its objects are ragged";
  auto from = cast<pto::TileType>(outgoing.getType()), to = cast<pto::TileType>(incoming.getType());
  if (!to.isFullyValid() && (to.getPad() || to.getMemory() == Memory::Mat))
    return "only a load from GM pads a tile";
  std::string obstacle;
  ScopedDiagnosticHandler record(pool.getContext(), [&](Diagnostic &diagnostic) {
    obstacle = diagnostic.str();
    return success();
  });
  auto error = [&] { return emitError(pool.getLoc()) << "the copy "; };
  if (from.getMemory() == Memory::Acc) {
    (void)pto::verifyAccToVec(error, from, to, getAccToVecMode(consumer.getSplit()));
  } else if (pto::TileType fractals = withFractals(from); succeeded(pto::verifyMakeFractals(error, from, fractals)) &&
                                                          succeeded(pto::verifyVecToMat(error, fractals, to))) {
    (void)pto::verifyStorage(error, fractals);
  }
  return obstacle;
}

bool Crossing::idlesSecondCore() {
  if (producer.getSplit() || consumer.getSplit())
    return false;
  return producer.getCore() == Core::Vector || llvm::all_of(acquires, isUsedOnlyOnFirstCore);
}

void Crossing::makeDirect() {
  // The consumer's ring has to keep the promise of `depth`. If there is none, it starts with the least that works.
  uint32_t depth = std::max<uint32_t>(Channel{pool}.getLeastDepth(), incoming.getDepth());
  pool.setDepth(Channel{pool}.getSlotsFor(static_cast<int>(depth)));
  requireDepth(pool, depth);
  // Through GM the objects in a consumer's window take no slots, so a ring that replaces such a one may grow.
  bool replacesWindow = !pool.isDirect() && incoming.getDepth() > 1;
  pool.setFixed(incoming.getFixed() || (pool.getFixed() && !replacesWindow));
  pool.setType(incoming.getType());
  pool->setAttr("transport", StringAttr::get(pool.getContext(), "direct"));
  consumer.removeViaAttr();
  incoming.erase();
  incoming = nullptr;
}

std::vector<Crossing> transports::findCrossings(ModuleOp module) {
  SymbolTable symbols(module);
  llvm::MapVector<Operation *, Crossing> byPool;
  for (EndpointOp endpoint : module.getOps<EndpointOp>()) {
    auto pool = symbols.lookup<PoolOp>(endpoint.getPool());
    if (!pool.isGlobal())
      continue;
    Crossing &crossing = byPool[pool];
    bool fills = endpoint.getRole() == Role::Fills;
    crossing.pool = pool;
    (fills ? crossing.producer : crossing.consumer) = endpoint;
    if (endpoint.getVia())
      (fills ? crossing.outgoing : crossing.incoming) = symbols.lookup<PoolOp>(*endpoint.getVia());
  }
  module.walk([&](AcquireOp acquire) {
    auto endpoint = symbols.lookup<EndpointOp>(acquire.getFifo());
    auto *found = endpoint ? byPool.find(symbols.lookup(endpoint.getPool())) : byPool.end();
    if (found != byPool.end() && endpoint.getRole() == Role::Drains)
      found->second.acquires.push_back(acquire);
  });
  std::vector<Crossing> crossings;
  for (Crossing &crossing : llvm::make_second_range(byPool))
    if (crossing.producer && crossing.consumer)
      crossings.push_back(std::move(crossing));
  return crossings;
}
