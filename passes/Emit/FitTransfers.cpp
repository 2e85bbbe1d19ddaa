// The strides of loads and stores. pto-isa casts them to the fields of an instruction, and drops the rest without a
// word.

#include "dialects/PTO/PipeOps.h"
#include "dialects/PTO/TileRules.h"
#include "dialects/Source/Names.h"
#include "passes/Emit/FitOps.h"
#include "passes/Emit/Windows.h"
#include "passes/Utils/IndexBuilder.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;

namespace {

/// A load into L1 holds its stride in 16 bits. Other copies hold the gap between two lines, in bytes, in 32.
constexpr int64_t maxStrideIntoL1 = UINT16_MAX, maxGap = UINT32_MAX;

/// A load or a store, as lines of adjacent elements. Axes are those of its view.
struct Transfer {
  explicit Transfer(TileOp op)
      : op(op), loads(op.getFamily() == Family::Load), tile(loads ? op.getDst() : op.getInputs().front()),
        type(typeOf(tile)), window((loads ? op.getInputs().front() : op.getDst()).getDefiningOp<PartitionViewOp>()),
        tensor(window.getSource().getDefiningOp<MakeTensorViewOp>()), byColumns(linesAreColumns(type)),
        rank(static_cast<int>(window.getSizes().size())), along(rank - 1 - byColumns), across(rank - 2 + byColumns) {}

  /// A view of one dimension is a row, and lacks axis -1.
  OpFoldResult size(int axis) {
    int64_t stated = axis < 0 ? 1 : window.getType().getShape()[axis];
    return ShapedType::isDynamic(stated) ? getAsOpFoldResult(window.getSizes()[axis])
                                         : Builder(op).getIndexAttr(stated);
  }
  OpFoldResult stride(int axis) {
    if (tensor && axis >= 0)
      return getAsOpFoldResult(tensor.getStrides()[axis]);
    return Builder(op).getIndexAttr(axis < 0 ? 1
                                             : window.getSource().getDefiningOp<DeclareGlobalOp>().getStrides()[axis]);
  }
  bool hasOneLine() { return isOneInteger(size(across)) || getMostValid(type)[byColumns] <= 1; }
  /// The longest that a line can be.
  int64_t mostLength() { return getConstantIntValue(size(along)).value_or(getMostValid(type)[!byColumns]); }
  StringRef lineName() const { return byColumns ? "column" : "row"; }

  TileOp op;
  bool loads;
  Value tile;
  TileType type;
  PartitionViewOp window;
  /// Null for a window on a pipe's slot.
  MakeTensorViewOp tensor;
  bool byColumns;
  int rank, along, across;
};

/// Computes `value` again from the entry's arguments. Null if it takes more than those, or could trap.
Value recompute(OpBuilder &builder, Value value, DenseMap<Value, Value> &copies) {
  auto isPending = [&](Value operand) { return !copies.contains(operand); };
  auto copyOf = [&](Value operand) { return copies.lookup(operand); };
  // A chain of arithmetic can be deeper than the call stack.
  SmallVector<Value> stack = {value};
  while (!stack.empty()) {
    Value top = stack.back();
    Operation *op = top.getDefiningOp();
    if (!isPending(top)) {
      stack.pop_back();
    } else if (!op) {
      copies[top] = top.getParentBlock() == builder.getBlock() ? top : nullptr;
    } else if (!isa<arith::ArithDialect>(op->getDialect()) || op->getNumResults() != 1 || !isPure(op)) {
      copies[top] = nullptr;
    } else if (auto operand = llvm::find_if(op->getOperands(), isPending); operand != op->operand_end()) {
      stack.push_back(*operand);
    } else {
      SmallVector<Value> operands = llvm::map_to_vector(op->getOperands(), copyOf);
      Operation *copy = llvm::is_contained(operands, Value()) ? nullptr : builder.clone(*op);
      if (copy)
        copy->setOperands(operands);
      copies[top] = copy ? copy->getResult(0) : nullptr;
    }
  }
  return copyOf(value);
}

LogicalResult checkView(Transfer transfer) {
  TileOp op = transfer.op;
  if (transfer.byColumns || transfer.type.getMemory() != Memory::Vec)
    for (int axis = 0; axis < transfer.rank - 2; ++axis)
      if (!isOneInteger(transfer.size(axis)))
        return op.emitOpError("needs a view in which only the last two sizes differ from 1");
  if (int64_t step = getConstantIntValue(transfer.stride(transfer.along)).value_or(1);
      step != 1 && !isOneInteger(transfer.size(transfer.along)))
    return op.emitOpError() << "needs the elements of each " << transfer.lineName() << " of "
                            << describe(transfer.window, "its view") << " to be adjacent, but they are " << step
                            << " apart";
  std::optional<int64_t> stride = getConstantIntValue(transfer.stride(transfer.across));
  if (transfer.type.getMemory() == Memory::Acc && !transfer.hasOneLine() && stride &&
      *stride < getConstantIntValue(transfer.size(transfer.along)).value_or(1))
    return op.emitOpError("cannot store the accumulator to rows that overlap");
  return success();
}

/// Whether the A2/A3 port can load these lines into an L1 tile without fractals. It counts in blocks.
bool hasWholeBlocks(Transfer &transfer) {
  std::optional<int64_t> length = getConstantIntValue(transfer.size(transfer.along));
  std::optional<int64_t> stride = getConstantIntValue(transfer.stride(transfer.across));
  int64_t perBlock = blockBytes / transfer.type.getElementBytes();
  return length && stride && *length % perBlock == 0 && *stride % perBlock == 0 && *stride >= *length &&
         *stride / perBlock <= maxStrideIntoL1;
}

/// Builds a loop with a copy of the op for each line.
void copyEachLine(IndexBuilder &builder, Transfer &transfer) {
  Location loc = builder.getLoc();
  auto materialize = [&](OpFoldResult number) { return getValueOrCreateConstantIndexOp(builder, loc, number); };
  TileType type = transfer.type;
  bool byColumns = transfer.byColumns;
  std::array<OpFoldResult, 2> valid = getValidExtents(transfer.tile);
  Value zero = builder.constant(0), one = builder.constant(1);
  // A load into fractals takes its extents from the view.
  Value lines = materialize(type.isBoxed() ? transfer.size(transfer.across) : valid[byColumns]);
  auto loop = builder.create<scf::ForOp>(zero, lines, one);
  builder.setInsertionPointToStart(loop.getBody());
  Value line = IndexBuilder::withName(loop.getInductionVar(), "line");

  // The rows of a tile run through all the axes but the last.
  Value offset = zero, rest = line;
  for (int axis = transfer.rank - 1; axis >= 0; --axis) {
    Value index = transfer.window.getOffsets()[axis];
    if (axis != transfer.along && !isOneInteger(transfer.size(axis))) {
      Value size = materialize(transfer.size(axis));
      bool isLast = byColumns || axis == 0;
      index = builder.add(index, isLast ? rest : builder.createOrFold<arith::RemSIOp>(rest, size));
      if (!isLast)
        rest = builder.createOrFold<arith::DivSIOp>(rest, size);
    }
    offset = builder.add(offset, builder.createOrFold<arith::MulIOp>(index, transfer.tensor.getStrides()[axis]));
  }
  Value pointer = transfer.tensor.getPointer(), length = materialize(transfer.size(transfer.along));
  pointer = builder.create<AddPtrOp>(pointer.getType(), pointer, offset);
  std::array<Value, 2> sizes = {length, length}, strides = {one, one};
  std::array<int64_t, 2> shape = {1, 1};
  sizes[byColumns] = one;
  strides[byColumns] = length;
  shape[!byColumns] = getConstantIntValue(length).value_or(ShapedType::kDynamic);
  Type element = type.getElementType();
  Value view = builder.create<MakeTensorViewOp>(
      builder.getType<TensorViewType>(ArrayRef<int64_t>{ShapedType::kDynamic, ShapedType::kDynamic}, element), pointer,
      sizes, strides, builder.getAttr<LayoutAttr>(byColumns ? Layout::DN : Layout::ND));
  view = builder.create<PartitionViewOp>(builder.getType<PartitionViewType>(ArrayRef<int64_t>(shape), element), view,
                                         ValueRange{zero, zero}, sizes);

  // In fractals, a line's blocks are as far apart as the tile has lines.
  std::array<int64_t, 2> extents = {type.getRows(), type.getCols()};
  if (!type.isBoxed())
    extents[byColumns] = 1;
  valid[byColumns] = builder.getIndexAttr(1);
  Value address = advanceAddress(builder, loc, buildAddress(builder, loc, transfer.tile), line,
                                 type.isBoxed() ? blockBytes : getPitch(transfer.tile) * type.getElementBytes());
  Value tile = buildTile(builder, named(loc, transfer.loads ? "to_line" : "from_line"), type, address, extents, valid);
  Operation *copy = builder.clone(*transfer.op);
  copy->setOperand(transfer.loads, tile);
  copy->setOperand(!transfer.loads, view);
  // Where stores overlap, the later line wins.
  if (!transfer.loads)
    builder.create<BarrierOp>(Pipe::MTE3);
}

} // namespace

bool sluice::isTransfer(TileOp op) { return op.getFamily() == Family::Load || op.getFamily() == Family::Store; }

LogicalResult sluice::checkTransfers(func::FuncOp entry, ArrayRef<TileOp> ops) {
  OpBuilder builder(entry.front().getTerminator());
  DenseMap<Value, Value> copies;
  DenseSet<Value> checked;
  for (TileOp op : llvm::make_filter_range(ops, isTransfer)) {
    Transfer transfer(op);
    if (failed(checkView(transfer)))
      return failure();
    if (transfer.type.getMemory() != Memory::Mat || !transfer.type.isBoxed() ||
        isOneInteger(transfer.size(transfer.across)))
      continue;
    auto rule = [&] {
      return ("a load into L1 needs the " + transfer.lineName() + "s of " +
              describe(transfer.window.getSource(), "its view") + " at most " + Twine(maxStrideIntoL1) +
              " elements apart")
          .str();
    };
    OpFoldResult stride = transfer.stride(transfer.across);
    if (std::optional<int64_t> known = getConstantIntValue(stride)) {
      if (*known > maxStrideIntoL1)
        return op.emitError() << rule() << ", not " << *known;
    } else if (Value value = cast<Value>(stride); checked.insert(value).second && recompute(builder, value, copies)) {
      Location loc = op.getLoc();
      Value copy = recompute(builder, value, copies),
            limit = builder.create<arith::ConstantIndexOp>(loc, maxStrideIntoL1);
      builder.create<cf::AssertOp>(loc, builder.create<arith::CmpIOp>(loc, arith::CmpIPredicate::sle, copy, limit),
                                   rule());
    }
  }
  return success();
}

bool sluice::linesMayOverlap(TileOp op, Bounds &bounds) {
  Transfer transfer(op);
  if (transfer.hasOneLine())
    return false;
  OpFoldResult stride = transfer.stride(transfer.across);
  // Lines cannot overlap if they are as far apart as the tensor is wide.
  if (transfer.tensor && transfer.along >= 0 && stride == getAsOpFoldResult(transfer.tensor.getShape()[transfer.along]))
    return false;
  return (isa<Value>(stride) ? bounds.of(cast<Value>(stride)).least : *getConstantIntValue(stride)) <
         transfer.mostLength();
}

LogicalResult sluice::fitTransfer(TileOp op, Bounds &bounds) {
  Transfer transfer(op);
  TileType type = transfer.type;
  // The A5 port's loads take a wide stride, where those of the other take a gap.
  if (!transfer.tensor || type.getMemory() == Memory::Acc ||
      (transfer.loads && getTarget(op).ptoIsaPort == PtoIsaPort::A5))
    return success();
  OpFoldResult stride = transfer.stride(transfer.across);
  std::optional<int64_t> known = getConstantIntValue(stride);
  // The least stride that the instruction takes, unless it cannot be used at all.
  OpFoldResult least = type.isBoxed() ? Builder(op).getIndexAttr(1) : transfer.size(transfer.along);
  bool isNeverRight =
      type.getMemory() == Memory::Vec
          ? !transfer.hasOneLine() && known > std::min<int64_t>(INT32_MAX, maxGap / type.getElementBytes())
          : !type.isBoxed() && (transfer.byColumns ? type.getCols() : type.getRows()) > 1 && !hasWholeBlocks(transfer);
  if (!isNeverRight && (!linesMayOverlap(op, bounds) || (type.isBoxed() && known > 0)))
    return success();
  if (failed(requireAddresses(op)))
    return failure();
  IndexBuilder builder(op);
  if (isNeverRight || (known && isa<Attribute>(least))) {
    copyEachLine(builder, transfer);
    op.erase();
    return success();
  }
  Value strideValue = getValueOrCreateConstantIndexOp(builder, op.getLoc(), stride);
  Value isTooShort = builder.compare(arith::CmpIPredicate::slt, strideValue,
                                     getValueOrCreateConstantIndexOp(builder, op.getLoc(), least));
  auto branch = builder.create<scf::IfOp>(isTooShort, /*withElseRegion=*/true);
  op->moveBefore(branch.elseYield());
  builder.setInsertionPoint(branch.thenYield());
  copyEachLine(builder, transfer);
  return success();
}
