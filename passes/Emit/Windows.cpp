#include "passes/Emit/Windows.h"

#include "dialects/PTO/TileRules.h"
#include "dialects/PTO/TileTypeBuilder.h"
#include "dialects/Source/Names.h"
#include "passes/Emit/Prepare.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;

int64_t sluice::getPitch(Value tile) {
  TileType storage = getStorageType(tile);
  return storage.isRowMajor() ? storage.getCols() : storage.getRows();
}

bool sluice::hasAddress(Value tile) {
  while (isa<ReshapeOp, SubviewOp>(tile.getDefiningOp()))
    tile = tile.getDefiningOp()->getOperand(0);
  return isa<AllocTileOp>(tile.getDefiningOp());
}

Value sluice::buildTile(OpBuilder &builder, Location loc, TileType type, Value address, std::array<int64_t, 2> extents,
                        std::array<OpFoldResult, 2> valid) {
  if (!type.isBoxed())
    extents[type.isRowMajor()] = llvm::alignTo(extents[type.isRowMajor()], blockBytes / type.getElementBytes());
  auto isStatic = [](OpFoldResult extent) { return isa<Attribute>(extent); };
  auto inType = [&](OpFoldResult extent) {
    return isStatic(extent) ? *getConstantIntValue(extent) : ShapedType::kDynamic;
  };
  type = TileTypeBuilder(type).setShape(extents[0], extents[1]).setValid(inType(valid[0]), inType(valid[1])).get();
  return builder.create<AllocTileOp>(loc, type, address, dyn_cast<Value>(valid[0]), dyn_cast<Value>(valid[1]));
}

Value sluice::advanceAddress(OpBuilder &builder, Location loc, Value address, Value count, int64_t bytes) {
  if (isZeroInteger(count))
    return address;
  // Addresses are small, which lets the C++ do without the casts that wrapping needs.
  constexpr auto small = arith::IntegerOverflowFlags::nsw;
  Value wide = builder.createOrFold<arith::IndexCastOp>(loc, address.getType(), count);
  Value step = builder.create<arith::ConstantOp>(loc, builder.getI64IntegerAttr(bytes));
  return builder.createOrFold<arith::AddIOp>(loc, address, builder.createOrFold<arith::MulIOp>(loc, wide, step, small),
                                             small);
}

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
    address = advanceAddress(builder, loc, address, window.getRowOffset(),
                             storage.getElementOffset(height, 0) / height * bytes);
    address = advanceAddress(builder, loc, address, window.getColOffset(),
                             storage.getElementOffset(0, width) / width * bytes);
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
      extents[type.isRowMajor()] = getPitch(tile);
    Value address = buildAddress(builder, unnamed(op->getLoc()), tile);
    tile.replaceAllUsesWith(buildTile(builder, op->getLoc(), type, address, extents, getValidExtents(tile)));
    op->erase();
  });
  eraseUnusedValues(function);
}
