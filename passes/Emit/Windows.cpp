// Subviews as addresses and pitches, and the ops that pto-isa takes only on other views of their tiles.

#include "dialects/PTO/TileOps.h"
#include "dialects/PTO/TileRules.h"
#include "dialects/PTO/TileTypeBuilder.h"
#include "dialects/Source/Names.h"
#include "passes/Emit/Prepare.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;

namespace {

/// The extent along which an unboxed tile's elements are adjacent.
int64_t getPitch(TileType type) { return type.isRowMajor() ? type.getCols() : type.getRows(); }

bool hasForeignPitch(Value tile) {
  auto type = cast<TileType>(tile.getType());
  return !type.isBoxed() && getPitch(type) != getPitch(getStorageType(tile));
}

/// A tile like `type` at `address`, with other extents, and perhaps another `element`.
Value buildTile(OpBuilder &builder, Location loc, TileType type, Value address, std::array<int64_t, 2> extents,
                std::array<OpFoldResult, 2> valid, Type element = {}) {
  if (!type.isBoxed())
    extents[type.isRowMajor()] = llvm::alignTo(extents[type.isRowMajor()], blockBytes / type.getElementBytes());
  auto isStatic = [](OpFoldResult extent) { return isa<Attribute>(extent); };
  auto inType = [&](OpFoldResult extent) {
    return isStatic(extent) ? *getConstantIntValue(extent) : ShapedType::kDynamic;
  };
  type = TileTypeBuilder(type)
             .setElementType(element ? element : type.getElementType())
             .setShape(extents[0], extents[1])
             .setValid(inType(valid[0]), inType(valid[1]))
             .get();
  return builder.create<AllocTileOp>(loc, type, address, dyn_cast<Value>(valid[0]), dyn_cast<Value>(valid[1]));
}

/// `address + count * bytes`.
Value advance(OpBuilder &builder, Location loc, Value address, Value count, int64_t bytes) {
  if (isZeroInteger(count))
    return address;
  // Addresses are small, which lets the C++ do without the casts that wrapping needs.
  constexpr auto small = arith::IntegerOverflowFlags::nsw;
  Value wide = builder.createOrFold<arith::IndexCastOp>(loc, address.getType(), count);
  Value step = builder.create<arith::ConstantOp>(loc, builder.getI64IntegerAttr(bytes));
  return builder.createOrFold<arith::AddIOp>(loc, address, builder.createOrFold<arith::MulIOp>(loc, wide, step, small),
                                             small);
}

/// Turns `op` into a loop over its rows, or over the columns of column-major tiles.
void splitIntoLines(TileOp op) {
  OpBuilder builder(op);
  Location loc = op.getLoc();
  Value dst = op.getDst();
  size_t across = !cast<TileType>(dst.getType()).isRowMajor();
  auto countLines = [&](Value tile) {
    return getValueOrCreateConstantIndexOp(builder, loc, getValidExtents(tile)[across]);
  };
  Value lines = countLines(op.getFamily() == Family::Select ? dst : op.getInputs().front());
  if (op.getFamily() == Family::Move)
    lines = builder.createOrFold<arith::MinSIOp>(loc, lines, countLines(dst));
  Value zero = builder.create<arith::ConstantIndexOp>(loc, 0), one = builder.create<arith::ConstantIndexOp>(loc, 1);
  auto loop = builder.create<scf::ForOp>(loc, zero, lines, one);
  loop.getInductionVar().setLoc(named(loc, "line"));
  op->moveBefore(loop.getBody()->getTerminator());
  builder.setInsertionPoint(op);
  for (OpOperand &operand : op->getOpOperands()) {
    Value tile = operand.get();
    auto type = dyn_cast<TileType>(tile.getType());
    if (!type || &operand == op.getScratch())
      continue;
    std::array<int64_t, 2> extents = {type.getRows(), type.getCols()};
    std::array<OpFoldResult, 2> valid = getValidExtents(tile);
    extents[across] = 1;
    valid[across] = builder.getIndexAttr(1);
    Value address = advance(builder, loc, buildAddress(builder, loc, tile), loop.getInductionVar(),
                            getPitch(getStorageType(tile)) * type.getElementBytes());
    bool isMask = op.getFamily() == Family::Compare && tile == dst;
    operand.set(buildTile(builder, named(loc, tile == dst ? "to_line" : "from_line"), type, address, extents, valid,
                          isMask ? builder.getIntegerType(8, /*isSigned=*/false) : Type()));
  }
  // Every line uses the same scratch tile.
  builder.setInsertionPointAfter(op);
  if (op.getScratch() && getTarget(op).needsVectorBarriers)
    builder.create<BarrierOp>(loc, Pipe::V);
}

/// Whether pto-isa can take `op` only line by line.
bool needsLines(TileOp op) {
  switch (op.getFamily()) {
  case Family::Move:
    return llvm::any_of(op->getOperands(), hasForeignPitch);
  case Family::Select:
    // Its sources and its result share one C++ type.
    return llvm::any_of(op.getInputs().slice(1, 2), [&](Value source) {
      return getPitch(getStorageType(source)) != getPitch(getStorageType(op.getDst()));
    });
  case Family::Compare:
    // The mask must be unsigned. For `ne` it is inverted as one run of bytes, which would reach beyond a window.
    return !getElementType(op.getDst().getType()).isUnsignedInteger() ||
           (cast<TCmpSOp>(*op).getCmpMode() == CmpMode::NE && hasForeignPitch(op.getDst()));
  default:
    return false;
  }
}

/// Within UB, TEXTRACT lacks some types, and takes no result with a longer pitch than its source.
bool canExtract(TExtractOp op) {
  auto type = cast<TileType>(op.getDst().getType());
  if (type.getMemory() != Memory::Vec)
    return true;
  bool hasOddBytes =
      type.getElementBytes() == 1 && (ShapedType::isDynamic(type.getValidCols()) || type.getValidCols() % 2);
  bool hasType = getTarget(op).ptoIsaPort == PtoIsaPort::A5 ? isOneOf(type.getElementType(), "f16, bf16, f32, i8, i32")
                                                            : type.getElementBytes() <= 4 && !hasOddBytes;
  return hasType && getPitch(getStorageType(op.getDst())) <= getPitch(getStorageType(op.getInputs()[0]));
}

/// Whether a `tmov` writes just the valid elements of `dst`. The A2/A3 port copies whole blocks.
bool movesExactly(Value dst, const Target &target) {
  auto type = cast<TileType>(dst.getType());
  return target.ptoIsaPort == PtoIsaPort::A5 || (!ShapedType::isDynamic(type.getValidCols()) &&
                                                 type.getValidCols() * type.getElementBytes() % blockBytes == 0);
}

/// The A5 port packs bytes that it transposes into L0 by their valid extents, even if the tile is not compact.
void transposeWholeTile(TileOp op) {
  auto from = cast<TileType>(op.getInputs()[0].getType()), to = cast<TileType>(op.getDst().getType());
  if (getTarget(op).ptoIsaPort != PtoIsaPort::A5 || op.getPipe() != Pipe::MTE1 || to.getElementBytes() != 1 ||
      from.getFractalLayout() == to.getFractalLayout() || to.getCompact() || to.isFullyValid())
    return;
  OpBuilder builder(op);
  op->getOpOperands().back().set(buildTile(
      builder, named(op.getLoc(), "whole"), to, buildAddress(builder, op.getLoc(), op.getDst()),
      {to.getRows(), to.getCols()}, {builder.getIndexAttr(to.getRows()), builder.getIndexAttr(to.getCols())}));
}

} // namespace

Value sluice::buildAddress(OpBuilder &builder, Location loc, Value tile) {
  SmallVector<SubviewOp> windows;
  for (; !tile.getDefiningOp<AllocTileOp>(); tile = tile.getDefiningOp()->getOperand(0))
    if (auto window = tile.getDefiningOp<SubviewOp>())
      windows.push_back(window);
  Value address = tile.getDefiningOp<AllocTileOp>().getAddr();
  for (SubviewOp window : llvm::reverse(windows)) {
    // Offsets are whole fractals, so the address is linear in them.
    TileType storage = getStorageType(window);
    auto [height, width] = storage.getFractalShape();
    int64_t bytes = storage.getElementBytes();
    address =
        advance(builder, loc, address, window.getRowOffset(), storage.getElementOffset(height, 0) / height * bytes);
    address = advance(builder, loc, address, window.getColOffset(), storage.getElementOffset(0, width) / width * bytes);
  }
  return address;
}

void sluice::stateValidExtents(SubviewOp window) {
  TileType type = window.getType(), source = window.getSource().getType();
  if (!window.getValid().empty() || type.isFullyValid())
    return;
  if (auto outer = window.getSource().getDefiningOp<SubviewOp>())
    stateValidExtents(outer);
  ImplicitLocOpBuilder builder(unnamed(window.getLoc()), window);
  auto constant = [&](int64_t value) -> Value { return builder.create<arith::ConstantIndexOp>(value); };
  auto extent = [&](int axis, int64_t valid, int64_t size, int64_t whole, Value offset) -> Value {
    OpFoldResult inherited = getValidExtents(window.getSource())[axis];
    if (!ShapedType::isDynamic(valid) || !inherited || isConstantIntValue(inherited, whole))
      return constant(ShapedType::isDynamic(valid) ? size : valid);
    Value rest = getValueOrCreateConstantIndexOp(builder, builder.getLoc(), inherited);
    if (size == whole)
      return rest;
    rest = builder.createOrFold<arith::MinSIOp>(builder.createOrFold<arith::SubIOp>(rest, offset), constant(size));
    return builder.createOrFold<arith::MaxSIOp>(rest, constant(0));
  };
  window.getValidMutable().assign(
      {extent(0, type.getValidRows(), type.getRows(), source.getRows(), window.getRowOffset()),
       extent(1, type.getValidCols(), type.getCols(), source.getCols(), window.getColOffset())});
}

TileOp sluice::extractByMoving(TileOp op) {
  Value source = op.getInputs()[0], dst = op.getDst();
  auto type = cast<TileType>(dst.getType());
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  SmallVector<Value> valid = getValueOrCreateConstantIndexOp(builder, op.getLoc(), getValidExtents(dst));
  Value part = builder.create<SubviewOp>(type, source, op.getInputs()[1], op.getInputs()[2],
                                         ArrayRef<int64_t>{type.getRows(), type.getCols()}, valid);
  auto move = builder.create<TMovOp>(part, dst);
  op.erase();
  return move;
}

LogicalResult sluice::fitOperandsToPtoIsa(OutlinedKernel &kernel) {
  if (getTarget(kernel.entry).ptoIsaPort != PtoIsaPort::A5 && !kernel.kinds.hasAny<SubviewOp, TExtractOp, TCmpSOp>())
    return success();
  WalkResult result = kernel.entry.walk([&](TileOp op) -> WalkResult {
    if (op.getFamily() == Family::Move || op.getFamily() == Family::Extract)
      transposeWholeTile(op);
    if (auto extract = dyn_cast<TExtractOp>(*op); extract && !canExtract(extract)) {
      if (!movesExactly(op.getDst(), getTarget(op)))
        return op.emitOpError("needs, for pto-isa, a fixed number of valid columns that fills whole 32-byte blocks, "
                              "since it has 8- or 64-bit elements or a result that is cut from a wider tile");
      op = extractByMoving(extract);
      kernel.kinds.add(op->getOperand(0).getDefiningOp());
    }
    if (needsLines(op))
      splitIntoLines(op);
    return success();
  });
  return failure(result.wasInterrupted());
}

void sluice::placeWindows(func::FuncOp function, function_ref<bool(SubviewOp)> isChosen) {
  // Users come first, while they can still see what they are cut from.
  function.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    auto window = dyn_cast<SubviewOp>(op);
    SubviewOp source = isa<ReshapeOp>(op) ? op->getOperand(0).getDefiningOp<SubviewOp>() : window;
    if (!source || (isChosen && !isChosen(source)))
      return;
    OpBuilder builder(op);
    Value tile = op->getResult(0);
    auto type = cast<TileType>(tile.getType());
    std::array<int64_t, 2> extents = {type.getRows(), type.getCols()};
    if (window && !isContiguous(window))
      extents[type.isRowMajor()] = getPitch(getStorageType(tile));
    Value address = buildAddress(builder, unnamed(op->getLoc()), tile);
    tile.replaceAllUsesWith(buildTile(builder, op->getLoc(), type, address, extents, getValidExtents(tile)));
    op->erase();
  });
  eraseUnusedValues(function);
}
