#include "passes/LowerToAscendC/Expander.h"

#include "dialects/AscendC/Ops.h"
#include "dialects/PTO/TileRules.h"
#include "dialects/Source/Names.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::ascendc;

//===----------------------------------------------------------------------===//
// Int
//===----------------------------------------------------------------------===//

/// `known` is the result if both operands are known. Otherwise `most` bounds it.
template <typename Op, typename... Options>
static Int combine(Int a, Int b, uint64_t known, int64_t most, Options... options) {
  if (a.isKnown() && b.isKnown())
    return static_cast<int64_t>(known);
  Expander &builder = a.builder ? *a.builder : *b.builder;
  Value lhs = builder.materialize(a), rhs = builder.materialize(b);
  return builder.read(builder.createOrFold<Op>(options..., lhs, rhs), most);
}

Int ascendc::operator+(Int a, Int b) {
  return a.is(0) ? b : b.is(0) ? a : combine<arith::AddIOp>(a, b, uint64_t(a.most) + b.most, INT64_MAX);
}
Int ascendc::operator-(Int a, Int b) {
  return b.is(0) ? a : combine<arith::SubIOp>(a, b, uint64_t(a.most) - b.most, INT64_MAX);
}
Int ascendc::operator*(Int a, Int b) {
  if (a.is(0) || b.is(1))
    return a;
  if (b.is(0) || a.is(1))
    return b;
  int64_t most = INT64_MAX;
  if (llvm::MulOverflow(a.most, b.most, most) || most < 0)
    most = INT64_MAX;
  return combine<arith::MulIOp>(a, b, uint64_t(a.most) * b.most, most);
}
Int ascendc::operator/(Int a, int64_t b) { return combine<arith::DivSIOp>(a, b, a.most / b, a.most / b); }
Int ascendc::operator%(Int a, int64_t b) { return combine<arith::RemSIOp>(a, b, a.most % b, b - 1); }
Int ascendc::divideUp(Int a, int64_t b) {
  Int quotient = (a + (b - 1)) / b;
  quotient.most = llvm::divideCeilSigned(a.most, b);
  return quotient;
}
Int ascendc::min(Int a, Int b) {
  if (b.isKnown() && a.most <= b.most)
    return a;
  if (a.isKnown() && b.most <= a.most)
    return b;
  return combine<arith::MinSIOp>(a, b, std::min(a.most, b.most), std::min(a.most, b.most));
}
Int ascendc::max(Int a, Int b) {
  return combine<arith::MaxSIOp>(a, b, std::max(a.most, b.most), std::max(a.most, b.most));
}
Int ascendc::equal(Int a, Int b) {
  return b.isKnown() && a.most < b.most ? 0
                                        : combine<arith::CmpIOp>(a, b, a.most == b.most, 1, arith::CmpIPredicate::eq);
}
Int ascendc::less(Int a, Int b) {
  if (a.isKnown() && b.most <= a.most)
    return 0;
  if (b.isKnown() && a.most < b.most)
    return 1;
  // The number goes on the right, as a person would write it.
  return a.isKnown() ? combine<arith::CmpIOp>(b, a, a.most < b.most, 1, arith::CmpIPredicate::sgt)
                     : combine<arith::CmpIOp>(a, b, 0, 1, arith::CmpIPredicate::slt);
}
Int ascendc::both(Int a, Int b) {
  if (b.isKnown())
    std::swap(a, b);
  return a.isKnown() ? (a.is(0) ? a : b) : combine<arith::AndIOp>(a, b, 0, 1);
}

Grid Grid::from(Int row, Int col) const {
  return {tensor, offset + row * pitch + (repeatsBlock ? 0 : col), pitch, elementBytes, repeatsBlock};
}

//===----------------------------------------------------------------------===//
// Scalars and control flow
//===----------------------------------------------------------------------===//

Expander::Expander(func::FuncOp entry)
    : ImplicitLocOpBuilder(entry.getLoc(), entry.getContext()), target(pto::getTarget(entry)) {}

Int Expander::read(Value index, int64_t most) {
  std::optional<int64_t> known = getConstantIntValue(index);
  if (!known)
    return {*this, index, most};
  return index.getType().isInteger(1) ? *known != 0 : *known;
}

Value Expander::materialize(Int number) {
  return number.value ? number.value : create<arith::ConstantIndexOp>(number.most);
}

Value Expander::scalar(Value tensor, double number) {
  Type type = ascendc::getElementType(tensor.getType());
  if (isa<FloatType>(type))
    return create<arith::ConstantOp>(getFloatAttr(type, number));
  // An infinity stands for the end of the type's range.
  unsigned bits = type.getIntOrFloatBitWidth();
  APInt integer = std::isfinite(number)      ? APInt(bits, static_cast<int64_t>(number), true, /*implicitTrunc=*/true)
                  : type.isUnsignedInteger() ? (number > 0 ? APInt::getMaxValue(bits) : APInt::getZero(bits))
                  : number > 0               ? APInt::getSignedMaxValue(bits)
                                             : APInt::getSignedMinValue(bits);
  return create<arith::ConstantOp>(getIntegerAttr(getIntegerType(bits), integer));
}

Value Expander::pairOf(Value byte) {
  Value low = createOrFold<arith::ExtUIOp>(getI16Type(), byte);
  return createOrFold<arith::MulIOp>(low, create<arith::ConstantOp>(getI16IntegerAttr(0x101)));
}

Value Expander::getPadValue(Value tensor, pto::TileType tile) {
  constexpr std::array padValues = {0.0, 0.0, HUGE_VAL, -HUGE_VAL};
  return scalar(tensor, padValues.at(tile.getPad()));
}

void Expander::branch(Int condition, Body ifTrue, Body ifFalse) {
  if (condition.isKnown()) {
    if (Body taken = condition.is(0) ? ifFalse : ifTrue)
      taken();
    return;
  }
  auto choice = create<scf::IfOp>(condition.value, /*withElseRegion=*/bool(ifFalse));
  InsertionGuard guard(*this);
  setInsertionPointToStart(choice.thenBlock());
  ifTrue();
  if (ifFalse) {
    setInsertionPointToStart(choice.elseBlock());
    ifFalse();
  }
}

void Expander::loop(StringRef counter, Int start, Int stop, int64_t step, function_ref<void(Int)> body) {
  if (start.isKnown() && stop.most - start.most <= step)
    return branch(less(start, stop), [&] { body(start); });
  Value first = materialize(start), last = materialize(stop), stride = materialize(step);
  auto loop = create<scf::ForOp>(first, last, stride);
  loop.getInductionVar().setLoc(named(getLoc(), counter));
  InsertionGuard guard(*this);
  setInsertionPointToStart(loop.getBody());
  body({*this, loop.getInductionVar(), stop.most - 1});
}

void Expander::split(StringRef counter, Int total, int64_t step, function_ref<void(Int, Int)> body) {
  if (total.most <= step)
    return body(0, total);
  bool isEven = total.isKnown() && total.most % step == 0;
  loop(counter, 0, total, step, [&](Int start) { body(start, isEven ? step : min(total - start, step)); });
}

//===----------------------------------------------------------------------===//
// Tensors
//===----------------------------------------------------------------------===//

Extents Expander::getValid(Value tile) {
  pto::TileType type = typeOf(tile);
  std::array<OpFoldResult, 2> stated = pto::getValidExtents(tile);
  auto extent = [&](int axis, int64_t whole) -> Int {
    if (stated[axis])
      return isa<Value>(stated[axis]) ? read(cast<Value>(stated[axis]), whole) : *getConstantIntValue(stated[axis]);
    Value source = tile.getDefiningOp()->getOperand(0);
    Extents inherited = getValid(source);
    if (auto window = tile.getDefiningOp<pto::SubviewOp>()) {
      Int all = axis ? inherited.cols : inherited.rows, skipped = read(window->getOperand(1 + axis));
      return min(skipped.is(0) ? all : max(all - skipped, 0), whole);
    }
    // Run-time extents carry over to the same shape, and between a column and a row.
    bool same = type.getRows() == typeOf(source).getRows();
    bool turned = type.getRows() == typeOf(source).getCols() && std::min(type.getRows(), type.getCols()) == 1;
    return !same && !turned ? whole : same == (axis == 0) ? inherited.rows : inherited.cols;
  };
  return {extent(0, type.getRows()), extent(1, type.getCols())};
}

/// Whether a part of a tile in L0 can be a tile of its own. Its place must not depend on how the whole is packed.
static bool standsAlone(pto::SubviewOp window) {
  pto::TileType whole = pto::getStorageType(window);
  bool isPacked = !whole.isFullyValid() && (whole.getCompact() || whole.getMemory() == Memory::Left);
  return llvm::is_contained({Memory::Left, Memory::Right, Memory::Acc}, whole.getMemory()) && !isPacked &&
         window.getType().getBytes() < whole.getBytes() && pto::isContiguous(window);
}

Place Expander::locate(Value tile) {
  if (auto window = tile.getDefiningOp<pto::SubviewOp>(); window && !standsAlone(window)) {
    Place place = locate(window.getSource());
    place.row = place.row + read(window.getRowOffset());
    place.col = place.col + read(window.getColOffset());
    if (window.getType().getRows() == place.storage.getRows() && window.getType().getCols() == place.storage.getCols())
      place.root = tile;
    return place;
  }
  pto::TileType type = typeOf(tile);
  Value &tensor = tensors[{tile, type.getElementType()}];
  if (!tensor) {
    InsertionGuard guard(*this);
    setInsertionPointAfterValue(tile);
    tensor = OpBuilder::create<LocalTensorOp>(
        tile.getLoc(), LocalTensorType::get(getContext(), type.getRows() * type.getCols(), type.getElementType()),
        pto::AddressSpaceAttr::get(getContext(), type.getMemory()), buildAddress(*this, unnamed(tile.getLoc()), tile));
  }
  return {tile, type, tensor};
}

Grid Expander::getGrid(Value tile) {
  Place place = locate(tile);
  pto::TileType type = place.storage;
  Grid whole = {place.tensor, 0, type.isRowMajor() ? type.getCols() : type.getRows(), type.getElementBytes()};
  return type.isRowMajor() ? whole.from(place.row, place.col) : whole.from(place.col, place.row);
}

Extents Expander::getGridExtents(Value tile) {
  Extents valid = getValid(tile);
  return typeOf(tile).isRowMajor() ? valid : Extents{valid.cols, valid.rows};
}

Grid Expander::retype(Grid grid, Type element) {
  auto declared = grid.tensor.getDefiningOp<LocalTensorOp>();
  if (declared.getType().getElementType() == element)
    return grid;
  int64_t from = grid.elementBytes, to = element.getIntOrFloatBitWidth() / 8;
  Value tensor = OpBuilder::create<LocalTensorOp>(
      declared.getLoc(), LocalTensorType::get(getContext(), declared.getType().getSize() * from / to, element),
      declared.getMemoryAttr(), declared.getAddress());
  return {tensor, from == to ? grid.offset : grid.offset * from / to, grid.pitch * from / to, to};
}

Value Expander::getGlobalTensor(Value view, Type element) {
  Value &tensor = tensors[{view, element}];
  if (!tensor) {
    InsertionGuard guard(*this);
    setInsertionPointAfterValue(view);
    tensor = OpBuilder::create<GlobalTensorOp>(
        view.getLoc(), GlobalTensorType::get(getContext(), ShapedType::kDynamic, element), view);
  }
  return tensor;
}

Value Expander::advance(Value tensor, Int offset) {
  return offset.is(0) ? tensor : create<SubtensorOp>(tensor.getType(), tensor, materialize(offset));
}

Operation *Expander::call(const Twine &name, ArrayRef<Argument> arguments, ArrayRef<NamedAttribute> options) {
  OperationState state(getLoc(), ("ascendc." + name).str());
  for (const Argument &argument : arguments) {
    if (const auto *grid = std::get_if<Grid>(&argument))
      state.addOperands(advance(grid->tensor, grid->offset));
    else if (const auto *number = std::get_if<Int>(&argument))
      state.addOperands(materialize(*number));
    else
      state.addOperands(std::get<Value>(argument));
  }
  state.addAttributes(options);
  Operation *op = OpBuilder::create(state);
  // The verifier knows which types and strides the call takes.
  ScopedDiagnosticHandler capture(getContext(), [&](Diagnostic &complaint) { refuse(complaint.str()); });
  (void)op->getName().verifyInvariants(op);
  return op;
}

void Expander::onScalarPipe(Body body) {
  // Sluice leaves event 0 between these two pipes to the ops themselves.
  auto handOver = [&](Pipe from, Pipe to) {
    create<pto::SetFlagOp>(from, to, pto::Event::EVENT_ID0);
    create<pto::WaitFlagOp>(from, to, pto::Event::EVENT_ID0);
  };
  handOver(Pipe::V, Pipe::S);
  body();
  handOver(Pipe::S, Pipe::V);
}

void Expander::orderVectorCalls() {
  if (target.needsVectorBarriers)
    create<pto::BarrierOp>(Pipe::V);
}
