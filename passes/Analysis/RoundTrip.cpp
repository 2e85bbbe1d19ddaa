#include "passes/Analysis/RoundTrip.h"

#include "dialects/PTO/Kernel.h"
#include "passes/Analysis/Origins.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetOperations.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;

namespace {

/// The pipes that start their next op only after a load is complete. In-core sync orders every op after the writers
/// of its tiles, so following the data is enough.
class AfterLoad {
public:
  explicit AfterLoad(pto::TileOp load) { write(load.getDst()); }

  bool includes(Pipe pipe) const { return pipes >> static_cast<int>(pipe) & 1; }

  void pass(Operation &op) {
    if (auto tileOp = dyn_cast<pto::TileOp>(op)) {
      if (!includes(tileOp.getPipe()) && llvm::none_of(op.getOperands(), [&](Value tile) { return isWritten(tile); }))
        return;
      pipes |= 1U << static_cast<int>(tileOp.getPipe());
      write(tileOp.getDst());
    } else if (auto branch = dyn_cast<scf::IfOp>(op); branch && branch.elseBlock()) {
      AfterLoad other = *this;
      llvm::for_each(*branch.thenBlock(), [&](Operation &inner) { pass(inner); });
      llvm::for_each(*branch.elseBlock(), [&](Operation &inner) { other.pass(inner); });
      pipes &= other.pipes;
      llvm::set_intersect(written, other.written);
    }
  }

private:
  static Value withoutReshapes(Value tile) {
    while (auto reshape = tile.getDefiningOp<pto::ReshapeOp>())
      tile = reshape.getSource();
    return tile;
  }

  void write(Value value) {
    if (isa<pto::TileType>(value.getType()))
      written.insert(withoutReshapes(value));
  }

  bool isWritten(Value tile) const {
    for (; !written.contains(tile = withoutReshapes(tile)); tile = tile.getDefiningOp()->getOperand(0))
      if (!tile.getDefiningOp<pto::SubviewOp>())
        return false;
    return true;
  }

  unsigned pipes = 0;
  llvm::SmallDenseSet<Value> written;
};

/// How many tile ops, waits and posts a search looks at, so that long blocks take linear time.
constexpr int maxDistance = 256;

/// The load whose completion implies that of all the loads before `post`, if it is close by.
pto::TileOp findLastLoad(Operation *post) {
  int distance = 0;
  for (Operation *op = post; op && !op->getNumRegions() && distance < maxDistance; op = op->getPrevNode()) {
    if (isLoad(op))
      return cast<pto::TileOp>(op);
    distance += isa<pto::TileOp, WaitOp, PostOp>(op);
  }
  return {};
}

/// A load in the block of `post` that is complete when `pipe` reaches it, and is one of the last few before it.
Operation *findLoadBehind(Operation *post, Pipe pipe) {
  constexpr int maxLoads = 4;
  int distance = 0, loads = 0;
  for (Operation *op = post; op && distance < maxDistance && loads < maxLoads; op = op->getPrevNode()) {
    distance += isa<pto::TileOp, WaitOp, PostOp>(op);
    if (!isLoad(op))
      continue;
    ++loads;
    AfterLoad ordered(cast<pto::TileOp>(op));
    for (Operation *next = op->getNextNode(); next != post; next = next->getNextNode())
      ordered.pass(*next);
    if (ordered.includes(pipe))
      return op;
  }
  return nullptr;
}

} // namespace

std::optional<int> sluice::findRoundTrip(const Channels &channels, const Channel &channel) {
  constexpr size_t maxReplies = 4;
  // A direct slot is read by any op that uses the object, not by one load.
  if (channel.isDirect())
    return std::nullopt;
  // For each channel that goes back: how many more loads each of its posts is known to follow.
  llvm::MapVector<const Channel *, DenseMap<Operation *, int>> replies;
  for (Operation *freed : channel.end(Role::Drains).posts) {
    pto::TileOp load = findLastLoad(freed);
    if (!load)
      continue;
    AfterLoad ordered(load);
    SmallVector<const Channel *> seen;
    int distance = 0;
    for (Operation *op = load->getNextNode(); op && distance < maxDistance && seen.size() < maxReplies;
         op = op->getNextNode()) {
      ordered.pass(*op);
      distance += isa<pto::TileOp, WaitOp, PostOp>(op);
      const Channel *reply = channels.getFilledBy(op);
      if (!reply || op->isBeforeInBlock(freed) || !ordered.includes(reply->getPipe(Role::Fills)) ||
          llvm::is_contained(seen, reply) || (reply->isFirstCoreOnly() && !channel.isFirstCoreOnly()))
        continue;
      seen.push_back(reply);
      ++replies[reply][op];
    }
  }

  // Objects begun - objects read = (objects begun - replies taken) + (replies taken - objects read).
  std::optional<int64_t> least;
  auto consider = [&](const Channel &reply, SmallVector<Trace::Mark> atConsumer) {
    SmallVector<Trace::Mark> atProducer;
    for (Operation *begun : channel.end(Role::Fills).waits)
      atProducer.push_back({begun, 1});
    for (Operation *taken : reply.end(Role::Drains).waits)
      atProducer.push_back({taken, -1});
    std::optional<int64_t> ahead = channels.trace(atProducer).getPeakSum(),
                           early = channels.trace(std::move(atConsumer)).getPeakSum();
    if (ahead && early)
      least = std::min(least.value_or(INT_MAX), std::max<int64_t>(*ahead + *early, 1));
  };
  for (auto &[reply, loadsBefore] : replies.getArrayRef().take_front(maxReplies)) {
    SmallVector<Trace::Mark> atConsumer;
    for (Operation *sent : reply->end(Role::Fills).posts)
      atConsumer.push_back({sent, 1 - loadsBefore.lookup(sent)});
    consider(*reply, std::move(atConsumer));
  }

  // A reply that follows some other load also follows all those before that one, as in a later trip of a pipeline.
  for (const Channel &reply : ArrayRef(channels.all).take_front(least ? 0 : 2 * maxReplies)) {
    if (reply.getProducer() == channel.getProducer() || (reply.isFirstCoreOnly() && !channel.isFirstCoreOnly()))
      continue;
    SmallVector<Trace::Mark> atConsumer;
    for (Operation *freed : channel.end(Role::Drains).posts)
      atConsumer.push_back({freed, -1});
    for (Operation *sent : reply.end(Role::Fills).posts)
      atConsumer.push_back({findLoadBehind(sent, reply.getPipe(Role::Fills)), 1});
    if (llvm::all_of(atConsumer, [](Trace::Mark mark) { return mark.op; }))
      consider(reply, std::move(atConsumer));
  }
  if (!least || *least > pto::getTarget(channel.pool).maxPendingSignals)
    return std::nullopt;
  return static_cast<int>(*least);
}
