#include "passes/CompleteOps/Rebinding.h"

#include "dialects/PTO/TileRules.h"
#include "dialects/Source/Names.h"
#include "passes/Analysis/Origins.h"
#include "passes/Utils/IndexBuilder.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;

namespace {

using Order = DenseMap<Operation *, size_t>;

/// The address, or the valid extents, of one tile: what the operands of one kind of op change.
class Property {
public:
  /// `initial` has nulls where the tile's origin hides it.
  Property(Value tile, SmallVector<Operation *> changes, SmallVector<OpFoldResult> initial, const Order &order)
      : tile(tile), changes(std::move(changes)), initial(std::move(initial)), order(order) {
    for (Operation *change : this->changes)
      for (Operation *loop = getEnclosingLoop(change); loop && changingLoops.insert(loop).second;)
        loop = getEnclosingLoop(loop);
  }

  /// The values in force at `user`. Empty if they are still the tile's own.
  FailureOr<SmallVector<Value>> at(Operation *user) {
    auto *next = llvm::partition_point(changes, [&](Operation *change) { return order.at(change) < order.at(user); });
    Operation *last = next == changes.begin() ? nullptr : next[-1];
    Block *origin = last ? last->getBlock() : tile.getParentBlock();
    bool isCertain = origin->findAncestorOpInBlock(*user);
    for (Operation *loop = getEnclosingLoop(user); loop && !loop->isAncestor(origin->getParentOp());
         loop = getEnclosingLoop(loop))
      isCertain &= !changingLoops.contains(loop);
    if (isCertain)
      return last ? SmallVector<Value>(last->getOperands().drop_front()) : SmallVector<Value>();

    if (counters.empty() && failed(addCounters()))
      return failure();
    IndexBuilder builder(user);
    SmallVector<Value> values;
    for (auto [counter, example] : llvm::zip(counters, changes.front()->getOperands().drop_front()))
      values.push_back(
          getValueOrCreateCastToIndexLike(builder, user->getLoc(), example.getType(), builder.get(counter)));
    return values;
  }

private:
  /// Where the values depend on the path taken, counters carry them.
  LogicalResult addCounters() {
    if (llvm::is_contained(initial, OpFoldResult()))
      return changes.front()->emitOpError() << "changes " << describe(tile) << " on only some paths to a later use, "
                                            << "and what it was before is not known; set it on every path";
    IndexBuilder builder(tile.getParentBlock());
    builder.setInsertionPointAfterValue(tile);
    auto set = [&](size_t index, OpFoldResult value) {
      Value known = getValueOrCreateConstantIndexOp(builder, builder.getLoc(), value);
      builder.set(counters[index],
                  getValueOrCreateCastToIndexLike(builder, builder.getLoc(), builder.getIndexType(), known));
    };
    for (auto [index, value] : llvm::enumerate(initial)) {
      counters.push_back(builder.counter(getName(tile) + (initial.size() == 1 ? "_addr" : index ? "_cols" : "_rows")));
      set(index, value);
    }
    for (Operation *change : changes) {
      builder.setInsertionPoint(change);
      for (auto [index, value] : llvm::enumerate(change->getOperands().drop_front()))
        set(index, value);
    }
    return success();
  }

  Value tile;
  /// In program order.
  SmallVector<Operation *> changes;
  SmallVector<OpFoldResult> initial;
  const Order &order;
  DenseSet<Operation *> changingLoops;
  SmallVector<Value, 2> counters;
};

LogicalResult resolve(Value tile, ArrayRef<Operation *> changes, const Order &order) {
  auto declaration = tile.getDefiningOp<AllocTileOp>();
  auto type = cast<TileType>(tile.getType());
  SmallVector<Operation *> moves = llvm::filter_to_vector(changes, llvm::IsaPred<AssignOp>);
  if (!moves.empty() && !declaration)
    return moves.front()->emitOpError("can move only a tile that comes straight from pto.alloc_tile");
  Property address(tile, moves, {declaration ? OpFoldResult(Value(declaration.getAddr())) : OpFoldResult()}, order);
  Property extents(tile, llvm::filter_to_vector(changes, llvm::IsaPred<SetValidShapeOp>),
                   SmallVector<OpFoldResult>(ArrayRef<OpFoldResult>(getValidExtents(tile))), order);

  llvm::SetVector<Operation *> users(tile.user_begin(), tile.user_end());
  for (Operation *user : users) {
    if (isa<AssignOp, SetValidShapeOp>(user))
      continue;
    FailureOr<SmallVector<Value>> place = address.at(user), valid = extents.at(user);
    if (failed(place) || failed(valid))
      return failure();
    IndexBuilder builder(user);
    Value current = tile;
    if (!place->empty()) {
      auto moved = cast<AllocTileOp>(builder.clone(*declaration));
      moved.getAddrMutable().assign(place->front());
      current = moved;
    }
    if (!valid->empty()) {
      Value zero = builder.constant(0);
      current =
          IndexBuilder::withName(builder.create<SubviewOp>(type, current, zero, zero,
                                                           ArrayRef<int64_t>{type.getRows(), type.getCols()}, *valid),
                                 getName(tile));
    }
    user->replaceUsesOfWith(tile, current);
  }
  return success();
}

} // namespace

LogicalResult sluice::resolveRebindings(Operation *section) {
  llvm::MapVector<Value, SmallVector<Operation *>> changes;
  section->walk([&](Operation *op) {
    if (auto move = dyn_cast<AssignOp>(op))
      move.replaceAllUsesWith(move.getTile());
    if (isa<AssignOp, SetValidShapeOp>(op))
      changes[op->getOperand(0)].push_back(op);
  });
  if (changes.empty())
    return success();
  Order order;
  section->walk<WalkOrder::PreOrder>([&](Operation *op) { order.try_emplace(op, order.size()); });
  for (auto &[tile, ops] : changes) {
    if (failed(resolve(tile, ops, order)))
      return failure();
    for (Operation *op : ops)
      op->erase();
  }
  return success();
}
