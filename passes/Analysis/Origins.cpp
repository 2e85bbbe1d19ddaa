#include "passes/Analysis/Origins.h"

#include "dialects/ObjectFifo/Ops.h"
#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/PipeOps.h"
#include "dialects/PTO/TileRules.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace sluice;

namespace {

bool isAlias(Operation *op) {
  return isa_and_present<pto::ReshapeOp, pto::SubviewOp, objectfifo::DelayOp, pto::PartitionViewOp,
                         pto::MakeTensorViewOp, pto::AddPtrOp>(op);
}

/// The values that may flow into `value`, which is not an alias. Empty for a root.
SmallVector<Value, 2> getSources(Value value, Bounds &bounds) {
  auto result = dyn_cast<OpResult>(value);
  Operation *owner = result ? result.getOwner() : value.getParentRegion()->getParentOp();
  unsigned index = result ? result.getResultNumber() : cast<BlockArgument>(value).getArgNumber();
  auto choose = [&](Value ifTrue, Value ifFalse) -> SmallVector<Value, 2> {
    Interval condition = bounds.of(owner->getOperand(0));
    if (condition.least == condition.most)
      return {condition.least ? ifTrue : ifFalse};
    return {ifTrue, ifFalse};
  };
  if (auto select = dyn_cast<arith::SelectOp>(owner))
    return choose(select.getTrueValue(), select.getFalseValue());
  if (auto branch = dyn_cast<scf::IfOp>(owner))
    return choose(branch.thenYield().getOperand(index), branch.elseYield().getOperand(index));
  if (auto loop = dyn_cast<scf::ForOp>(owner)) {
    index -= !result;
    return {loop.getInitArgs()[index], loop.getYieldedValues()[index]};
  }
  if (auto loop = dyn_cast<scf::WhileOp>(owner)) {
    if (value.getParentRegion() == &loop.getBefore())
      return {loop.getInits()[index], loop.getYieldOp().getOperand(index)};
    return {loop.getConditionOp().getArgs()[index]};
  }
  return {};
}

/// The first and last byte offsets at which `window` may start in its source.
Interval getStart(pto::SubviewOp window, Bounds &bounds) {
  pto::TileType storage = pto::getStorageType(window), source = window.getSource().getType(), type = window.getType();
  auto clamp = [&](Value offset, int64_t slack) {
    Interval known = bounds.of(offset);
    return Interval{std::clamp<int64_t>(known.least, 0, slack), std::clamp<int64_t>(known.most, 0, slack)};
  };
  Interval row = clamp(window.getRowOffset(), source.getRows() - type.getRows());
  Interval col = clamp(window.getColOffset(), source.getCols() - type.getCols());
  return {storage.getElementOffset(row.least, col.least) * storage.getElementBytes(),
          storage.getElementOffset(row.most, col.most) * storage.getElementBytes()};
}

/// The bytes of `tile`, which may start anywhere in `start`. A window of columns is a range for each row.
SmallVector<ByteRange, 1> getBytes(Value tile, Interval start) {
  constexpr int64_t maxRanges = 256;
  auto type = cast<pto::TileType>(tile.getType());
  auto window = tile.getDefiningOp<pto::SubviewOp>();
  if (!window || pto::isContiguous(window))
    return {{start.least, start.most + type.getBytes()}};
  pto::TileType storage = pto::getStorageType(tile);
  auto [height, width] = type.getFractalShape();
  int64_t lines = type.isRowMajor() ? type.getRows() / height : type.getCols() / width;
  int64_t pitch = (type.isRowMajor() ? storage.getCols() * height : storage.getRows() * width) * type.getElementBytes();
  int64_t length = type.getBytes() / lines;
  if (lines > maxRanges || start.most - start.least + length >= pitch)
    return {{start.least, start.most + (lines - 1) * pitch + length}};
  SmallVector<ByteRange, 1> ranges;
  for (int64_t line = 0; line < lines; ++line)
    ranges.push_back({start.least + line * pitch, start.most + line * pitch + length});
  return ranges;
}

/// One of the arguments that may overlap stands for them all.
Origin mergeOverlapping(Origin origin) {
  auto argument = dyn_cast<BlockArgument>(origin.root);
  auto entry = argument ? dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp()) : nullptr;
  auto mayOverlap = [&](BlockArgument each) {
    return entry.getArgAttr(each.getArgNumber(), objectfifo::mayOverlapAttrName) != nullptr;
  };
  if (entry && mayOverlap(argument))
    origin.root = *llvm::find_if(entry.getArguments(), mayOverlap);
  return origin;
}

} // namespace

SmallVector<Origin, 1> sluice::findOrigins(Value value, Bounds &bounds) {
  bool isTile = isa<pto::TileType>(value.getType());
  Origin direct = {value};
  Interval start = {0, 0};
  while (isAlias(direct.root.getDefiningOp())) {
    if (auto window = direct.root.getDefiningOp<pto::SubviewOp>())
      start = start + getStart(window, bounds);
    if (auto delay = direct.root.getDefiningOp<objectfifo::DelayOp>())
      direct.delay += delay.getTrips();
    direct.root = direct.root.getDefiningOp()->getOperand(0);
  }
  if (getSources(direct.root, bounds).empty()) {
    if (isTile)
      direct.bytes = getBytes(value, start);
    return {mergeOverlapping(direct)};
  }

  // Past a merge of values, any byte of any root may be meant.
  SmallVector<Origin, 1> origins;
  SmallVector<Origin> pending = {direct};
  DenseSet<std::tuple<Value, int, Operation *>> seen;
  while (!pending.empty()) {
    Origin origin = pending.pop_back_val();
    if (!seen.insert({origin.root, origin.delay, origin.carriedBy}).second)
      continue;
    Operation *definition = origin.root.getDefiningOp();
    if (isAlias(definition)) {
      auto delay = dyn_cast<objectfifo::DelayOp>(definition);
      pending.push_back(
          {definition->getOperand(0), {}, origin.delay + (delay ? int(delay.getTrips()) : 0), origin.carriedBy});
      continue;
    }
    SmallVector<Value, 2> sources = getSources(origin.root, bounds);
    Operation *owner = definition ? definition : origin.root.getParentRegion()->getParentOp();
    // What a loop hands on was chosen in another trip, for which no assumption holds.
    if (isa<scf::ForOp, scf::WhileOp>(owner))
      bounds.assumption = nullptr;
    if (isa<scf::ForOp, scf::WhileOp>(owner) && !(origin.carriedBy && origin.carriedBy->isAncestor(owner)))
      origin.carriedBy = owner;
    for (Value source : sources)
      pending.push_back({source, {}, origin.delay, origin.carriedBy});
    if (!sources.empty())
      continue;
    if (origin.carriedBy && !origin.carriedBy->isProperAncestor(owner))
      origin.carriedBy = nullptr;
    if (isTile)
      origin.bytes = {{0, cast<pto::TileType>(origin.root.getType()).getBytes()}};
    origins.push_back(mergeOverlapping(origin));
  }
  return origins;
}

Pipe sluice::getTouchingPipe(Operation *op) {
  auto tileOp = dyn_cast<pto::TileOp>(op);
  return tileOp ? tileOp.getPipe() : pto::PipeAccess::of(op)->getPipe(*pto::getEnclosingCore(op));
}

SmallVector<Touch, 4> sluice::getTouches(Operation *op) {
  if (!isa<pto::TileOp>(op)) {
    std::optional<pto::PipeAccess> access = pto::PipeAccess::of(op);
    if (access && access->getMovedTile())
      return {{access->entry, access->rebinds()}};
    if (access && access->entry && !access->rebinds() && isa<pto::TensorViewType>(access->entry.getType()))
      return {{access->entry, true}};
    return {};
  }
  SmallVector<MemoryEffects::EffectInstance, 4> effects;
  cast<MemoryEffectOpInterface>(op).getEffects(effects);
  return llvm::map_to_vector<4>(effects, [](const MemoryEffects::EffectInstance &effect) {
    return Touch{effect.getValue(), isa<MemoryEffects::Write>(effect.getEffect())};
  });
}

DenseSet<Value> sluice::findWrittenTensors(Operation *root) {
  Bounds bounds;
  DenseSet<Value> written;
  root->walk([&](MemoryEffectOpInterface op) {
    SmallVector<MemoryEffects::EffectInstance> effects;
    op.getEffects(effects);
    for (const auto &effect : effects)
      if (isa<MemoryEffects::Write>(effect.getEffect()) && effect.getValue())
        for (const Origin &origin : findOrigins(effect.getValue(), bounds))
          written.insert(origin.root);
  });
  return written;
}

Operation *sluice::getEnclosingLoop(Operation *op) {
  do
    op = op->getParentOp();
  while (op && !isa<scf::ForOp, scf::WhileOp>(op));
  return op;
}

Operation *sluice::getRotationScope(Operation *op) {
  do
    op = op->getParentOp();
  while (op && !isa<scf::ForOp, scf::WhileOp>(op) && !op->hasAttr(objectfifo::stageAttrName));
  return op;
}
