#include "passes/CheckProtocol/Model.h"

#include "dialects/ObjectFifo/Ops.h"
#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/PipeOps.h"
#include "passes/Analysis/Channels.h"
#include "passes/Analysis/Supplies.h"
#include "passes/CheckProtocol/Slice.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "llvm/ADT/BitVector.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::protocol;
using objectfifo::AcquireOp;
using objectfifo::CreateOp;
using objectfifo::ReleaseOp;
using Kind = Instruction::Kind;

int protocol::getMaxDepth(Operation *fifo) {
  constexpr int largestCount = 1024;
  auto op = cast<CreateOp>(fifo);
  if (!op.crossesCores())
    return largestCount;
  if (op.getTransport() == "pipe")
    return maxPipeDepth;
  int limit = pto::getTarget(fifo).maxPendingSignals, depth = limit;
  while (depth > 1 && countSlots(depth, static_cast<int>(op.getBatch().value_or(1))) > limit)
    --depth;
  return depth;
}

bool protocol::waitsForOtherCore(Operation *op) {
  return isa<pto::SyncWaitOp, pto::WaitIntraBlockOp, pto::TPopOp, pto::TPushOp, pto::TAllocOp>(op);
}

namespace {

/// The acquires, releases and other waits of an entry, in the order of the text.
class Survey {
public:
  explicit Survey(Operation *entry) {
    entry->walk([&](Operation *op) {
      int position = static_cast<int>(positions.size());
      positions[op] = position;
      if (auto acquire = dyn_cast<AcquireOp>(op))
        add(acquire);
      if (auto release = dyn_cast<ReleaseOp>(op))
        add(release).releases.push_back(position);
      if (auto barrier = dyn_cast<pto::SyncAllOp>(op))
        barriers.push_back(barrier);
      if (waitsForOtherCore(op))
        foreignWait = op;
    });
  }

  SmallVector<pto::SyncAllOp> barriers;
  Operation *foreignWait = nullptr;

  struct End {
    SmallVector<Operation *> ops;
    SmallVector<int> releases;
  };

  const End *find(CreateOp fifo, objectfifo::Port port) const {
    auto found = ends.find({fifo.getSymNameAttr(), static_cast<int>(port)});
    return found == ends.end() ? nullptr : &found->second;
  }

  /// Whether no release at this end stands between `acquire` and `user`, or in a loop that has only the latter.
  bool isUninterrupted(const End &end, AcquireOp acquire, Operation *user) const {
    const int *next = llvm::upper_bound(end.releases, positions.at(acquire));
    return next == end.releases.end() || *next > positions.at(acquire->getBlock()->findAncestorOpInBlock(*user));
  }

private:
  template <typename AccessOp>
  End &add(AccessOp op) {
    End &end = ends[{op.getFifoAttr().getAttr(), static_cast<int>(op.getPort())}];
    end.ops.push_back(op);
    return end;
  }

  /// An op comes after those nested in it.
  DenseMap<Operation *, int> positions;
  DenseMap<std::pair<StringAttr, int>, End> ends;
};

} // namespace

SmallVector<int> protocol::findArguments(const Program &program, ArrayRef<Register> roots) {
  llvm::BitVector needed(program.lifetimes.size());
  for (Register root : roots)
    needed.set(root);
  SmallVector<int> arguments;
  for (const Instruction &instruction : llvm::reverse(program.code)) {
    if (instruction.kind != Kind::Compute || !needed[instruction.results[0]])
      continue;
    if (instruction.scalar == Scalar::Argument)
      arguments.push_back(static_cast<int>(instruction.immediate));
    for (Register operand : instruction.operands)
      needed.set(operand);
  }
  return arguments;
}

/// Fills in the arguments of `network`. A size is one from which a loop's bound or an unsigned operand is computed.
static void classifyArguments(Network &network) {
  for (const Program &program : network.cores) {
    llvm::BitVector isSize(program.lifetimes.size());
    for (const Instruction &instruction : llvm::reverse(program.code)) {
      bool computes = instruction.kind == Kind::Compute;
      if (computes && instruction.scalar == Scalar::Argument) {
        network.arguments.push_back(static_cast<int>(instruction.immediate));
        if (isSize[instruction.results[0]])
          network.sizes.push_back(network.arguments.back());
      }
      bool isUnsigned = llvm::is_contained({Scalar::DivU, Scalar::CeilDivU, Scalar::RemU, Scalar::MinU, Scalar::MaxU,
                                            Scalar::ShrU, Scalar::LessU, Scalar::AtMostU},
                                           instruction.scalar);
      // A condition that chooses between sizes does not make sizes of what it compares.
      if (instruction.kind == Kind::EnterLoop || instruction.kind == Kind::Supply || isUnsigned ||
          (computes && instruction.width > 1 && isSize[instruction.results[0]]))
        for (Register operand : instruction.operands)
          isSize.set(operand);
    }
  }
  llvm::sort(network.arguments);
  network.arguments.erase(llvm::unique(network.arguments), network.arguments.end());
}

namespace {

class NetworkBuilder {
public:
  explicit NetworkBuilder(Operation *entry) : body(entry->getRegion(0).front()), survey(entry) {}

  std::optional<std::vector<Network>> buildAll(ModuleOp module) {
    if (failed(supplies.find(module)))
      return std::nullopt;
    SymbolTable symbols(module);
    DenseSet<Operation *> targets;
    for (auto link : module.getOps<objectfifo::LinkOp>())
      targets.insert(links[symbols.lookup(link.getSource())] = symbols.lookup<CreateOp>(link.getTarget()));
    std::vector<Network> networks;
    SmallVector<CreateOp> crossing;
    for (CreateOp fifo : module.getOps<CreateOp>()) {
      if (fifo.crossesCores())
        crossing.push_back(fifo);
      else if (!targets.contains(fifo))
        networks.push_back(build(fifo, fifo.getCore(objectfifo::Port::Produce)));
    }
    if (!crossing.empty() || !survey.barriers.empty())
      networks.push_back(build(crossing, std::nullopt));
    return networks;
  }

private:
  /// Beyond this the counts of units might not fit an `int`.
  static constexpr int64_t maxUnits = 1 << 20;

  int64_t countUnits(CreateOp fifo) const {
    CreateOp target = links.lookup(fifo);
    if (!target)
      return fifo.getRepeats();
    auto [down, across] = objectfifo::countPieces(fifo, target);
    return std::min(fifo.getRepeats() * down * across * countUnits(target), maxUnits);
  }

  /// Returns the largest acquire.
  int addEnd(CreateOp fifo, objectfifo::Port port, Slice &slice) const {
    int largest = 1;
    const Survey::End *end = survey.find(fifo, port);
    for (Operation *op : end ? ArrayRef(end->ops) : ArrayRef<Operation *>()) {
      slice.addRoot(op);
      largest = std::max(largest, static_cast<int>(op->getNumResults()));
      for (Value object : op->getResults())
        slice.watch(object, [&](Operation *user) { return survey.isUninterrupted(*end, cast<AcquireOp>(op), user); });
    }
    return largest;
  }

  void addFifo(CreateOp op, Network &network, Numbering &numbering, function_ref<Slice &(Core)> sliceOf) {
    using enum objectfifo::Port;
    Fifo fifo{.op = op, .units = static_cast<int>(countUnits(op)), .initial = op.countInitial()};
    fifo.hasGmEnd = op.hasGmEnd();
    if (fifo.units == maxUnits)
      network.unsupported = op;
    CreateOp last = op;
    while (CreateOp target = links.lookup(last))
      last = target;
    if (last != op)
      fifo.linkSlack = static_cast<int>(countUnits(links.lookup(op))) - 1;
    int produced = addEnd(op, Produce, sliceOf(op.getCore(Produce)));
    int consumed = addEnd(last, Consume, sliceOf(op.getCore(Consume)));
    int least = std::max({produced, fifo.initial, last == op ? llvm::divideCeilSigned(consumed, fifo.units) : 1});
    fifo.maxDepth = static_cast<int>(op.getDepth().value_or(getMaxDepth(op)));
    fifo.depth = op.getDepth() ? fifo.maxDepth : std::min(least, fifo.maxDepth);
    numbering.fifos[op.getSymNameAttr()] = numbering.fifos[last.getSymNameAttr()] =
        static_cast<int>(network.fifos.size());
    network.fifos.push_back(fifo);
    if (!fifo.hasGmEnd)
      return;
    // A drain takes each repeat of an object as a view of its own.
    bool isFilled = op.getFrom() == objectfifo::End::Gm;
    numbering.unitsOfView = isFilled ? fifo.units : 1;
    numbering.spentByRelease = isFilled ? 1 : fifo.units;
    for (const Supply *supply : supplies.of(op))
      if (pto::getEnclosingCore(supply->front()) == op.getCore(Consume))
        sliceOf(op.getCore(Consume)).addSupply(*supply);
  }

  /// Blocks that each finish alone also finish together, if they all pass the same barriers in one order.
  Operation *findUnevenBarrier(bool fifosDifferByBlock) const {
    // Only FIFOs order a barrier of the cube cores with one of the vector cores.
    bool isOrderOpen = fifosDifferByBlock && llvm::any_of(survey.barriers, [](pto::SyncAllOp barrier) {
                         return barrier.getCoreType() == pto::SyncCoreType::Vector;
                       });
    Slice paths(body);
    for (pto::SyncAllOp barrier : survey.barriers) {
      paths.addRoot(barrier);
      if (paths.mayDifferByBlock() || (isOrderOpen && barrier.getCoreType() == pto::SyncCoreType::Cube))
        return barrier;
    }
    return nullptr;
  }

  /// Without `onlyCore`, the network is that of the whole block.
  Network build(ArrayRef<CreateOp> fifos, std::optional<Core> onlyCore) {
    Network network;
    Numbering numbering;
    Slice cube(body), vector(body);
    auto sliceOf = [&](Core core) -> Slice & { return core == Core::Cube ? cube : vector; };
    for (CreateOp fifo : fifos)
      addFifo(fifo, network, numbering, sliceOf);
    if (!onlyCore) {
      network.foreignWait = survey.foreignWait;
      network.unevenBarrier = findUnevenBarrier(cube.mayDifferByBlock() || vector.mayDifferByBlock());
      for (pto::SyncAllOp barrier : survey.barriers)
        sliceOf(pto::getEnclosingCore(barrier).value_or(Core::Vector)).addRoot(barrier);
    }
    for (Slice *slice : {&cube, &vector})
      if (slice->getUnsupported())
        network.unsupported = slice->getUnsupported();
    if (network.unsupported)
      return network;

    network.lanes = vector.usesSubblock() ? 2 : 1;
    if (onlyCore != Core::Vector)
      cube.encode(network.cores.emplace_back(Program{.isCube = true, .endLane = network.lanes}), numbering);
    if (onlyCore != Core::Cube)
      for (int lane = 0; lane < network.lanes; ++lane) {
        std::optional<int> subblock = vector.usesSubblock() ? std::optional(lane) : std::nullopt;
        vector.encode(network.cores.emplace_back(Program{.subblock = subblock, .firstLane = lane, .endLane = lane + 1}),
                      numbering);
      }
    classifyArguments(network);
    return network;
  }

  Block &body;
  Survey survey;
  Supplies supplies;
  /// The target of each link, by its source.
  DenseMap<Operation *, CreateOp> links;
};

} // namespace

std::optional<std::vector<Network>> protocol::buildNetworks(Operation *entry) {
  return NetworkBuilder(entry).buildAll(entry->getParentOfType<ModuleOp>());
}

Program protocol::buildPreconditions(Operation *entry, bool divisors) {
  Block &body = entry->getRegion(0).front();
  Slice slice(body);
  for (cf::AssertOp check : body.getOps<cf::AssertOp>())
    slice.addRoot(check);
  DenseSet<Value> fixed(body.args_begin(), body.args_end());
  if (divisors)
    entry->walk([&](Operation *op) {
      if (isa<arith::DivSIOp, arith::DivUIOp, arith::CeilDivSIOp, arith::CeilDivUIOp, arith::FloorDivSIOp,
              arith::RemSIOp, arith::RemUIOp>(op) &&
          fixed.contains(op->getOperand(1)))
        slice.requireNonZero(op->getOperand(1));
      if (isa<arith::ArithDialect>(op->getDialect()) || isa<pto::GetBlockNumOp>(op))
        if (llvm::all_of(op->getOperands(), [&](Value value) { return fixed.contains(value); }) &&
            op->getResult(0).getType().isIntOrIndex())
          fixed.insert(op->getResult(0));
    });
  // Its own numbers for unknown functions must not be taken for a network's.
  Program program;
  Numbering numbering;
  slice.encode(program, numbering);
  for (Instruction &instruction : program.code)
    if (instruction.scalar == Scalar::Function)
      instruction.immediate += int64_t{1} << 32;
  return program;
}
