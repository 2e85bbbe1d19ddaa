#include "passes/ExpandFifos/Copies.h"

#include "dialects/PTO/TileOps.h"
#include "dialects/PTO/TileRules.h"
#include "dialects/PTO/TileTypeBuilder.h"
#include "dialects/Source/Names.h"
#include "passes/Analysis/Bounds.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::expand;
using namespace sluice::objectfifo;
using arith::CmpIPredicate;

static int64_t staticOrDynamic(Value extent) { return getConstantIntValue(extent).value_or(ShapedType::kDynamic); }

Extents CopyBuilder::remaining(Extents whole, Extents start, Extents limit) {
  Bounds bounds;
  for (auto [extent, first, most, name] : llvm::zip(whole, start, limit, std::array{"rows", "cols"})) {
    Value given = extent;
    extent = createOrFold<arith::SubIOp>(extent, first);
    if (bounds.of(extent).least < 0)
      extent = createOrFold<arith::MaxSIOp>(extent, constant(0));
    if (bounds.of(extent).least >= bounds.of(most).most)
      extent = most;
    else if (bounds.of(extent).most > bounds.of(most).least)
      extent = createOrFold<arith::MinSIOp>(extent, most);
    if (extent != given && !getConstantIntValue(extent))
      withName(extent, name);
  }
  return whole;
}

void CopyBuilder::when(Value condition, function_ref<void()> build) {
  std::optional<int64_t> known = condition ? getConstantIntValue(condition) : 1;
  if (known == 0)
    return;
  if (known)
    return build();
  InsertionGuard guard(*this);
  setInsertionPointToStart(create<scf::IfOp>(condition, /*withElseRegion=*/false).thenBlock());
  build();
}

/// pto-isa's transfers take no extent of 0.
void CopyBuilder::unlessEmpty(Extents size, function_ref<void()> build) {
  auto isPositive = [&](Value extent) { return createOrFold<arith::CmpIOp>(CmpIPredicate::sgt, extent, constant(0)); };
  Value hasRows = isPositive(size[0]);
  when(createOrFold<arith::AndIOp>(hasRows, isPositive(size[1])), build);
}

Value CopyBuilder::retype(Value tile, pto::TileType type, Extents valid) {
  if (tile.getType() == type)
    return tile;
  for (auto [extent, stated] : llvm::zip(valid, getStatedShape(type)))
    if (!ShapedType::isDynamic(stated))
      extent = constant(stated);
  Value zero = constant(0);
  Shape sizes = {type.getRows(), type.getCols()};
  return withName(create<pto::SubviewOp>(type, tile, zero, zero, ArrayRef(sizes), valid), getName(tile));
}

Value CopyBuilder::narrowTile(Value tile, Extents size) {
  Shape valid = {staticOrDynamic(size[0]), staticOrDynamic(size[1])};
  return retype(tile, withValidShape(cast<pto::TileType>(tile.getType()), valid), size);
}

/// The sizes of a view, dimension by dimension. Empty if one is unknown.
static SmallVector<Value> getSizes(IndexBuilder &builder, Value view) {
  ArrayRef<int64_t> shape = cast<pto::PartitionViewType>(view.getType()).getShape();
  auto window = view.getDefiningOp<pto::PartitionViewOp>();
  if (!window && ShapedType::isDynamicShape(shape))
    return {};
  return llvm::map_to_vector(llvm::seq(shape.size()), [&](size_t index) {
    return ShapedType::isDynamic(shape[index]) ? window.getSizes()[index] : builder.constant(shape[index]);
  });
}

std::optional<Extents> CopyBuilder::measure(Value view) {
  SmallVector<Value> sizes = getSizes(*this, view);
  if (sizes.empty())
    return std::nullopt;
  Value rows = constant(1);
  for (Value size : ArrayRef(sizes).drop_back())
    rows = createOrFold<arith::MulIOp>(size, rows);
  return Extents{rows, sizes.back()};
}

Value CopyBuilder::narrowView(Value view, Extents start, Extents size) {
  auto type = cast<pto::PartitionViewType>(view.getType());
  SmallVector<Value> sizes = getSizes(*this, view), offsets(sizes.size(), constant(0));
  offsets.back() = start[1];
  sizes.back() = size[1];
  if (std::optional<size_t> rows = getRowDimension(type)) {
    offsets[*rows] = start[0];
    sizes[*rows] = size[0];
  }
  SmallVector<int64_t> shape = llvm::map_to_vector(sizes, staticOrDynamic);
  if (type.getShape() == ArrayRef(shape) && !ShapedType::isDynamicShape(shape) && llvm::all_of(start, isZeroInteger))
    return view;
  auto narrow = pto::PartitionViewType::get(getContext(), shape, type.getElementType());
  return withName(create<pto::PartitionViewOp>(narrow, view, offsets, sizes), getName(view));
}

/// Within UB, `tmov` copies whole blocks of each row.
static bool wouldSpoilPadding(pto::TileType tile, Extents size) {
  std::optional<int64_t> cols = getConstantIntValue(size[1]);
  bool endsWithBlock = cols && (*cols == tile.getValidCols() || *cols * tile.getElementBytes() % blockBytes == 0);
  return tile.getMemory() == Memory::Vec && tile.getPad() && tile.isRowMajor() && !endsWithBlock;
}

void CopyBuilder::copyIn(Value source, Extents start, Value tile, Extents size) {
  auto from = dyn_cast<pto::TileType>(source.getType());
  auto to = cast<pto::TileType>(tile.getType());
  unlessEmpty(size, [&] {
    if (!from) {
      Value view = narrowView(source, start, size);
      create<pto::TLoadOp>(view, narrowTile(tile, size));
      return;
    }
    Value part = narrowTile(tile, size);
    bool isWhole =
        from.getRows() == to.getRows() && from.getCols() == to.getCols() && llvm::all_of(start, isZeroInteger);
    if (isWhole && !wouldSpoilPadding(to, size))
      create<pto::TMovOp>(source, part);
    else
      create<pto::TExtractOp>(ValueRange{source, start[0], start[1]}, part);
  });
}

void CopyBuilder::copyOut(Value tile, Value view, Extents start, Extents size) {
  unlessEmpty(size, [&] {
    Value part = narrowTile(tile, size);
    create<pto::TStoreOp>(part, narrowView(view, start, size));
  });
}

void CopyBuilder::pad(Value tile, Extents size) {
  auto type = cast<pto::TileType>(tile.getType());
  TypedAttr value = getPadValue(type);
  if (!value)
    return;
  auto isShort = [&](int axis) {
    return createOrFold<arith::CmpIOp>(CmpIPredicate::slt, size[axis], constant(getStatedShape(type)[axis]));
  };
  Value lacksRows = isShort(0);
  when(createOrFold<arith::OrIOp>(lacksRows, isShort(1)), [&] { splat(tile, value); });
}

void CopyBuilder::splat(Value tile, TypedAttr number) {
  // On A2/A3, ptoas fills no elements of 8 bits. Pairs of them do as well.
  if (auto type = cast<pto::TileType>(tile.getType()); type.getElementBytes() == 1) {
    bool byColumns = pto::linesAreColumns(type);
    int64_t rows = type.getRows() / (byColumns ? 2 : 1), cols = type.getCols() / (byColumns ? 1 : 2);
    type = pto::TileTypeBuilder(type).setElementType(getI16Type()).setShape(rows, cols).setValid(rows, cols).get();
    tile = withName(create<pto::ReshapeOp>(type, tile), getName(tile));
    number = getIntegerAttr(getI16Type(), APInt::getSplat(16, cast<IntegerAttr>(number).getValue()));
  }
  create<pto::TExpandsOp>(create<arith::ConstantOp>(number).getResult(), tile);
}

void CopyBuilder::splat(Value tile, Value number, Extents size) {
  unlessEmpty(size, [&] { create<pto::TExpandsOp>(number, narrowTile(tile, size)); });
}

Value CopyBuilder::acquire(CreateOp fifo, Port port) {
  return create<AcquireOp>(fifo.getObjectType(port), fifo.getSymName(), port, 1, ValueRange()).getResult(0);
}

void CopyBuilder::release(CreateOp fifo, Port port, int count) { create<ReleaseOp>(fifo.getSymName(), port, count); }
