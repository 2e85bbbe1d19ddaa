#include "passes/SplitTiles/Coverage.h"

#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/TileOps.h"
#include "dialects/PTO/TileRules.h"
#include "passes/Analysis/Origins.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace sluice;
using Reach = Coverage::Reach;

namespace {

/// How many different reaches are compared, and how far back an extent's definition is followed.
constexpr size_t maxReaches = 8;
constexpr int maxDepth = 12;

OpFoldResult getViewExtent(Value view, int axis) {
  auto type = cast<pto::PartitionViewType>(view.getType());
  if (int64_t extent = axis ? type.getCols() : type.getRows(); !ShapedType::isDynamic(extent))
    return Builder(view.getContext()).getIndexAttr(extent);
  auto window = view.getDefiningOp<pto::PartitionViewOp>();
  if (!window)
    return {};
  auto isLong = [](Value size) { return !isOneInteger(size); };
  auto sizes = llvm::filter_to_vector(axis ? window.getSizes().take_back() : window.getSizes().drop_back(), isLong);
  return sizes.size() == 1 ? sizes.front() : OpFoldResult();
}

/// The extents whose least is how far `op` writes along `axis`. One that is not known is null.
Reach listLimits(pto::TileOp op, int axis) {
  auto dst = cast<pto::TileType>(op.getDst().getType());
  auto number = [&](int64_t value) -> OpFoldResult { return Builder(op).getIndexAttr(value); };
  auto validOf = [&](size_t input, int along) { return pto::getValidExtents(op.getInputs()[input])[along]; };
  OpFoldResult valid = pto::getValidExtents(op.getDst())[axis], whole = number(axis ? dst.getCols() : dst.getRows());
  bool toL0 = dst.getMemory() == Memory::Left || dst.getMemory() == Memory::Right;

  using enum pto::Family;
  switch (op.getFamily()) {
  case Load: {
    // Other loads are at fault unless their view has the valid extents.
    if (dst.getMemory() != Memory::Mat || !dst.isBoxed())
      return {valid};
    bool isAlongLines = axis != pto::linesAreColumns(dst);
    if (isAlongLines && pto::getTarget(op).ptoIsaPort == PtoIsaPort::A5)
      return {getViewExtent(op.getInputs()[0], axis), valid};
    return {getViewExtent(op.getInputs()[0], axis)};
  }
  case Move:
    return toL0 ? Reach{whole} : Reach{validOf(0, axis), valid};
  case Extract:
    return {toL0 ? whole : valid};
  case Matmul:
    return {validOf(isa<pto::TMatmulAccOp>(*op) + axis, axis)};
  case RowReduce:
    return {axis ? number(1) : validOf(0, 0)};
  case ColReduce:
    return {axis ? validOf(0, 1) : number(1)};
  case Iota:
    return {axis ? valid : number(1)};
  case Transpose:
    return {validOf(0, 1 - axis)};
  case Fill:
    return {dst.getMemory() == Memory::Mat ? whole : valid};
  case FillPad:
    // Its rows are the more of its input's and its output's.
    return {axis || isEqualConstantIntOrValue(valid, whole) ? whole : OpFoldResult()};
  case Gather:
    // With a pattern in place of indices, it writes what it finds in its input.
    return {op.getInputs().size() > 1 ? valid : OpFoldResult()};
  case Concat: {
    int64_t first = cast<pto::TileType>(op.getInputs()[0].getType()).getValidCols();
    int64_t second = cast<pto::TileType>(op.getInputs()[1].getType()).getValidCols();
    return {!axis ? valid : ShapedType::isDynamicShape({first, second}) ? OpFoldResult() : number(first + second)};
  }
  case Binary:
  case Scalar:
  case Unary:
  case Convert:
  case Triangle:
  case RowExpand:
  case ColExpand:
  case RowBinary:
  case ColBinary:
  case Select:
  case Quantize:
  case Dequantize:
    return {valid};
  case Compare:
  case Insert:
  case SetElement:
  case Store:
  case GetElement:
    return {};
  }
  llvm_unreachable("every family has a case");
}

Reach getReach(pto::TileOp op, int axis) {
  Reach limits = listLimits(op, axis);
  return llvm::is_contained(limits, OpFoldResult()) ? Reach() : limits;
}

} // namespace

Coverage::Coverage(pto::AllocTileOp tile, ArrayRef<pto::TileOp> writers, Bounds &bounds, ValueNumbers &numbers)
    : tile(tile), bounds(bounds), numbers(numbers) {
  // An alias has rows and columns of its own.
  if (llvm::any_of(writers, [&](pto::TileOp writer) { return writer.getDst() != tile; }))
    return;
  for (int axis : {0, 1})
    for (pto::TileOp writer : writers) {
      if (Reach reach = getReach(writer, axis); !llvm::is_contained(reaches[axis], reach))
        reaches[axis].push_back(reach);
      if (reaches[axis].size() > maxReaches) {
        reaches[axis].clear();
        break;
      }
    }
}

Interval Coverage::boundsOf(OpFoldResult extent) {
  std::optional<int64_t> constant = getConstantIntValue(extent);
  return constant ? Interval{*constant, *constant} : bounds.of(cast<Value>(extent));
}

/// Whether `value` stays the same for as long as the tile lives.
bool Coverage::isFixed(Value value, int depth) {
  Operation *owner = value.getParentRegion()->getParentOp();
  Operation *loop = isa<LoopLikeOpInterface>(owner) ? owner : getEnclosingLoop(owner);
  if (!loop || loop->isAncestor(tile))
    return true;
  Operation *op = value.getDefiningOp();
  if (auto known = fixed.find(value); known != fixed.end())
    return known->second;
  bool result = op && depth < maxDepth && !op->getNumRegions() && isMemoryEffectFree(op) &&
                llvm::all_of(op->getOperands(), [&](Value operand) { return isFixed(operand, depth + 1); });
  return fixed[value] = result;
}

/// Whether that holds even when the two are from different trips.
bool Coverage::isAlwaysAtLeast(OpFoldResult extent, OpFoldResult other) {
  if (boundsOf(extent).least >= boundsOf(other).most)
    return true;
  auto first = dyn_cast<Value>(extent), second = dyn_cast<Value>(other);
  return first && second && numbers.of(first) == numbers.of(second) && isFixed(first) && isFixed(second);
}

bool Coverage::covers(const Reach &reach, const Reach &other) {
  return !reach.empty() && llvm::all_of(reach, [&](OpFoldResult extent) {
    return llvm::any_of(other, [&](OpFoldResult limit) { return isAlwaysAtLeast(extent, limit); });
  });
}

bool Coverage::replacesAll(pto::TileOp writer) {
  auto type = cast<pto::TileType>(writer.getDst().getType());
  return type.getBytes() == tile.getType().getBytes() && llvm::all_of(llvm::seq(2), [&](int axis) {
           Reach reach = getReach(writer, axis);
           OpFoldResult whole = Builder(writer).getIndexAttr(axis ? type.getCols() : type.getRows());
           auto isCovered = [&](const Reach &other) { return covers(reach, other); };
           return isCovered({whole}) || (!reaches[axis].empty() && llvm::all_of(reaches[axis], isCovered));
         });
}
