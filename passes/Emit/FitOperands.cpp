// The ops that pto-isa carries out correctly only on other views of their tiles.

#include "dialects/PTO/TileOps.h"
#include "dialects/PTO/TileRules.h"
#include "dialects/PTO/TileTypeBuilder.h"
#include "dialects/Source/Names.h"
#include "passes/Emit/FitOps.h"
#include "passes/Emit/Windows.h"
#include "passes/Utils/IndexBuilder.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;

namespace {

/// A vector instruction holds its repeats, and the blocks between them, in 8 bits each.
constexpr int64_t maxRepeats = UINT8_MAX, maxStrideBytes = UINT8_MAX * blockBytes;
/// How many rows pto-isa spreads a column over at a time.
constexpr int64_t rowsPerBroadcast = 240;

OpOperand &getDstOperand(TileOp op) { return op->getOpOperands().back(); }

bool hasForeignPitch(Value tile) {
  TileType type = typeOf(tile);
  return !type.isBoxed() && getPitch(tile) != (type.isRowMajor() ? type.getCols() : type.getRows());
}

/// Whether the type says that each row is valid up to the next.
bool isDense(Value tile) { return typeOf(tile).getValidCols() == getPitch(tile); }

bool hasLongPitch(Value tile) { return getPitch(tile) * typeOf(tile).getElementBytes() > maxStrideBytes; }

Value getValidRows(IndexBuilder &builder, Value tile) {
  return getValueOrCreateConstantIndexOp(builder, builder.getLoc(), getValidExtents(tile)[0]);
}

/// Turns `op` into a loop that takes `height` rows at a time.
void splitIntoBands(TileOp op, int64_t height) {
  IndexBuilder builder(op);
  Location loc = op.getLoc();
  Value dst = op.getDst();
  bool followsSource = op.getFamily() == Family::Move || op.getFamily() == Family::Compare;
  Value rows = getValidRows(builder, followsSource ? op.getInputs().front() : dst);
  if (op.getFamily() == Family::Move)
    rows = builder.createOrFold<arith::MinSIOp>(rows, getValidRows(builder, dst));
  Value zero = builder.constant(0), step = builder.constant(height);
  auto loop = builder.create<scf::ForOp>(zero, rows, step);
  Value first = IndexBuilder::withName(loop.getInductionVar(), "line");
  op->moveBefore(loop.getBody()->getTerminator());
  builder.setInsertionPoint(op);
  OpFoldResult validRows = builder.getIndexAttr(1);
  if (height > 1)
    validRows = builder.createOrFold<arith::MinSIOp>(builder.createOrFold<arith::SubIOp>(rows, first), step);
  bool sharesScratch = op.getScratch() || usesHiddenScratch(op);
  for (OpOperand &operand : op->getOpOperands()) {
    Value tile = operand.get();
    auto type = dyn_cast<TileType>(tile.getType());
    if (!type || &operand == op.getScratch() ||
        (op.getFamily() == Family::ColBinary && operand.getOperandNumber() == 1))
      continue;
    if (op.getFamily() == Family::Compare && tile == dst)
      type = TileTypeBuilder(type).setElementType(builder.getIntegerType(8, /*isSigned=*/false)).get();
    // Any operand that is not row-major is a column.
    int64_t pitch = type.isRowMajor() ? getPitch(tile) : 1;
    Value address =
        advanceAddress(builder, loc, buildAddress(builder, loc, tile), first, pitch * type.getElementBytes());
    operand.set(buildTile(builder, named(loc, tile == dst ? "to_line" : "from_line"), type, address,
                          {height, height > 1 ? pitch : type.getCols()}, {validRows, getValidExtents(tile)[1]}));
  }
  builder.setInsertionPointAfter(op);
  if (sharesScratch && getTarget(op).needsVectorBarriers)
    builder.create<BarrierOp>(Pipe::V);
}

/// Whether both ports can take `op` only row by row.
bool needsSingleRows(TileOp op) {
  switch (op.getFamily()) {
  case Family::Move:
    return llvm::any_of(op->getOperands(), hasForeignPitch);
  case Family::Select:
    // Its sources and its result share one C++ type.
    return llvm::any_of(op.getInputs().slice(1, 2),
                        [&](Value source) { return getPitch(source) != getPitch(op.getDst()); });
  case Family::Compare:
    // The mask must be unsigned. For `ne` it is inverted as one run of bytes, which would reach beyond a window.
    return !typeOf(op.getDst()).getElementType().isUnsignedInteger() ||
           (cast<TCmpSOp>(*op).getCmpMode() == CmpMode::NE && hasForeignPitch(op.getDst()));
  case Family::RowBinary: {
    // The blocks of the rows are taken to be adjacent.
    Value perRow = op.getInputs()[getPerRowInput(op)];
    return typeOf(perRow).isRowMajor() && hasForeignPitch(perRow);
  }
  default:
    return false;
  }
}

/// How many rows the A2/A3 port takes at a time without overflowing a field of an instruction. Null if it takes all.
std::optional<int64_t> getMostRows(TileOp op) {
  Value dst = op.getDst();
  TileType type = typeOf(dst);
  auto [rows, cols] = getMostValid(type);
  int64_t repeatsPerRow = cols * type.getElementBytes() / repeatBytes;
  auto ifSo = [](bool overflows, int64_t most) { return overflows ? std::optional(most) : std::nullopt; };
  if (rows <= 1)
    return std::nullopt;
  switch (op.getFamily()) {
  case Family::Binary:
    return ifSo(repeatsPerRow > maxRepeats && !isDense(dst), 1);
  case Family::Scalar:
  case Family::Unary: {
    Value source = op.getInputs()[op.getInputKinds() == "st"];
    // From a long pitch to a short one, it does only the last repeat of each row.
    return ifSo(hasLongPitch(dst) ? repeatsPerRow > maxRepeats && !(isDense(dst) && isDense(source))
                                  : repeatsPerRow > 0 && hasLongPitch(source),
                1);
  }
  case Family::ColBinary:
    return ifSo(rows > maxRepeats && isDense(dst), maxRepeats);
  case Family::RowBinary:
  case Family::Quantize: {
    // It counts rows in groups of 8, and so takes a last band of 233 to 239 rows for a whole one.
    bool hasColumn = op.getFamily() == Family::Quantize || !typeOf(op.getInputs()[getPerRowInput(op)]).isRowMajor();
    bool mayOverrun = ShapedType::isDynamic(type.getValidRows()) ? rows > 2 * rowsPerBroadcast - 8
                                                                 : rows % rowsPerBroadcast > rowsPerBroadcast - 8;
    return ifSo(hasColumn && rows > maxRepeats && mayOverrun, rowsPerBroadcast);
  }
  default:
    return std::nullopt;
  }
}

/// Whether the A2/A3 port takes a short cut, for a result whose rows have a static length, that does not suit `op`.
bool needsRunTimeLength(TileOp op) {
  Value dst = op.getDst();
  TileType type = typeOf(dst);
  int64_t rows = getMostValid(type)[0], length = type.getValidCols();
  if (type.getMemory() != Memory::Vec || !type.isRowMajor() || ShapedType::isDynamic(length))
    return false;
  switch (op.getFamily()) {
  case Family::Fill:
    // It fills the valid elements as one run.
    return rows > 1 && !isDense(dst);
  case Family::Move:
    // It copies whole rows, however much of the source is valid.
    return isDense(dst) && typeOf(op.getInputs().front()).getValidCols() != length;
  case Family::ColBinary:
    // It steps from row to row within one instruction.
    return rows > 1 && isDense(dst) && (hasLongPitch(dst) || hasLongPitch(op.getInputs().front()));
  default:
    return false;
  }
}

/// Gives `op` a result whose type leaves the length of its rows to run time.
void hideLength(TileOp op) {
  IndexBuilder builder(op);
  Value dst = op.getDst();
  TileType type = typeOf(dst);
  Value address = buildAddress(builder, op.getLoc(), dst), length = builder.constant(type.getValidCols());
  getDstOperand(op).set(buildTile(builder, named(op.getLoc(), getName(dst)), type, address,
                                  {type.getRows(), getPitch(dst)}, {getValidExtents(dst)[0], length}));
}

/// A `tmov` within UB reads every tile as rows. The A2/A3 port gets away with that for one column, or all of a tile.
/// There, ptoas fills only rows.
bool needsRows(TileOp op, const Target &target) {
  TileType type = typeOf(op.getDst());
  if (type.getMemory() != Memory::Vec || type.isBoxed() || type.isRowMajor())
    return false;
  if (op.getFamily() != Family::Move)
    return op.getFamily() == Family::Fill && target.ptoIsaPort == PtoIsaPort::A2A3;
  return target.ptoIsaPort == PtoIsaPort::A5 || llvm::any_of(op->getOperands(), [&](Value tile) {
           return hasForeignPitch(tile) || (type.getCols() > 1 && !typeOf(tile).isFullyValid());
         });
}

/// Replaces each tile of `op` by its transpose, which is row-major on the same bytes.
void turnColumnsIntoRows(TileOp op) {
  IndexBuilder builder(op);
  for (OpOperand &operand : op->getOpOperands()) {
    Value tile = operand.get();
    auto type = dyn_cast<TileType>(tile.getType());
    if (!type)
      continue;
    auto [rows, cols] = getValidExtents(tile);
    Value turned = buildTile(builder, named(op.getLoc(), "rows"),
                             TileTypeBuilder(type).setBlockLayout(BlockLayout::RowMajor).get(),
                             buildAddress(builder, op.getLoc(), tile), {type.getCols(), getPitch(tile)}, {cols, rows});
    if (hasForeignPitch(tile)) {
      Value zero = builder.constant(0);
      turned = builder.create<SubviewOp>(TileTypeBuilder(typeOf(turned)).setShape(type.getCols(), type.getRows()).get(),
                                         turned, zero, zero, ArrayRef<int64_t>{type.getCols(), type.getRows()},
                                         getValueOrCreateConstantIndexOp(builder, op.getLoc(), {cols, rows}));
    }
    operand.set(turned);
  }
}

/// Where the first input ends inside a block, the A2/A3 port leaves the second to the scalar unit, and tells no pipe.
void awaitScalarUnit(TileOp op) {
  TileType first = typeOf(op.getInputs().front());
  if (!ShapedType::isDynamic(first.getValidCols()) && first.getValidCols() * first.getElementBytes() % blockBytes == 0)
    return;
  IndexBuilder builder(op);
  builder.setInsertionPointAfter(op);
  // The first event keeps the second from being set twice.
  for (auto [from, to] : {std::pair(Pipe::V, Pipe::S), std::pair(Pipe::S, Pipe::V)}) {
    builder.create<SetFlagOp>(from, to, Event::EVENT_ID0);
    builder.create<WaitFlagOp>(from, to, Event::EVENT_ID0);
  }
}

/// Within UB, TEXTRACT lacks some types, and takes no result with a longer pitch than its source.
bool canExtract(TExtractOp op) {
  TileType type = typeOf(op.getDst());
  if (type.getMemory() != Memory::Vec)
    return true;
  bool hasOddBytes =
      type.getElementBytes() == 1 && (ShapedType::isDynamic(type.getValidCols()) || type.getValidCols() % 2);
  bool hasType = getTarget(op).ptoIsaPort == PtoIsaPort::A5 ? isOneOf(type.getElementType(), "f16, bf16, f32, i8, i32")
                                                            : type.getElementBytes() <= 4 && !hasOddBytes;
  return hasType && getPitch(op.getDst()) <= getPitch(op.getInputs()[0]);
}

/// Whether a `tmov` writes just the valid elements of `dst`. The A2/A3 port copies whole blocks.
bool movesExactly(Value dst, const Target &target) {
  TileType type = typeOf(dst);
  return target.ptoIsaPort == PtoIsaPort::A5 || (!ShapedType::isDynamic(type.getValidCols()) &&
                                                 type.getValidCols() * type.getElementBytes() % blockBytes == 0);
}

/// The A5 port packs bytes that it transposes into L0 by their valid extents, even if the tile is not compact.
void transposeWholeTile(TileOp op) {
  TileType from = typeOf(op.getInputs()[0]), to = typeOf(op.getDst());
  if (op.getPipe() != Pipe::MTE1 || to.getElementBytes() != 1 || from.getFractalLayout() == to.getFractalLayout() ||
      to.getCompact() || to.isFullyValid())
    return;
  OpBuilder builder(op);
  getDstOperand(op).set(buildTile(builder, named(op.getLoc(), "whole"), to,
                                  buildAddress(builder, op.getLoc(), op.getDst()), {to.getRows(), to.getCols()},
                                  {builder.getIndexAttr(to.getRows()), builder.getIndexAttr(to.getCols())}));
}

} // namespace

TileOp sluice::extractByMoving(TileOp op) {
  Value source = op.getInputs()[0], dst = op.getDst();
  TileType type = typeOf(dst);
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  SmallVector<Value> valid = getValueOrCreateConstantIndexOp(builder, op.getLoc(), getValidExtents(dst));
  Value part = builder.create<SubviewOp>(type, source, op.getInputs()[1], op.getInputs()[2],
                                         ArrayRef<int64_t>{type.getRows(), type.getCols()}, valid);
  auto move = builder.create<TMovOp>(part, dst);
  op.erase();
  return move;
}

TileOp sluice::guardEmptyReduction(TileOp op, Bounds &bounds) {
  if (op.getFamily() != Family::RowReduce && op.getFamily() != Family::ColReduce)
    return {};
  OpFoldResult count = getValidExtents(op.getInputs().front())[op.getFamily() == Family::RowReduce];
  if (!count || (isa<Value>(count) ? bounds.of(cast<Value>(count)).least > 0 : !isZeroInteger(count)))
    return {};
  IndexBuilder builder(op);
  Value isEmpty = builder.compare(arith::CmpIPredicate::eq,
                                  getValueOrCreateConstantIndexOp(builder, op.getLoc(), count), builder.constant(0));
  auto branch = builder.create<scf::IfOp>(isEmpty, /*withElseRegion=*/true);
  op->moveBefore(branch.elseYield());
  builder.setInsertionPoint(branch.thenYield());
  Type element = typeOf(op.getDst()).getElementType();
  bool onIntegers = element.isInteger();
  using enum arith::AtomicRMWKind;
  arith::AtomicRMWKind fold = isa<TRowMaxOp, TColMaxOp>(*op)   ? (onIntegers ? maxs : maximumf)
                              : isa<TRowMinOp, TColMinOp>(*op) ? (onIntegers ? mins : minimumf)
                                                               : (onIntegers ? addi : addf);
  if (onIntegers)
    element = builder.getIntegerType(element.getIntOrFloatBitWidth());
  return builder.create<TExpandsOp>(ValueRange{arith::getIdentityValue(fold, element, builder, op.getLoc())},
                                    op.getDst());
}

LogicalResult sluice::requireAddresses(TileOp op) {
  for (Value operand : op->getOperands())
    if (isa<TileType>(operand.getType()) && !hasAddress(operand))
      return op.emitOpError() << "has a form that pto-isa takes only in parts, but " << describe(operand)
                              << " is popped from a pipe; copy it to a tile of its own first";
  return success();
}

LogicalResult sluice::fitOperands(TileOp op, const Target &target) {
  if (!op.getDst() || !isa<TileType>(op.getDst().getType()))
    return success();
  bool onA5 = target.ptoIsaPort == PtoIsaPort::A5;
  if (onA5 && (op.getFamily() == Family::Move || op.getFamily() == Family::Extract))
    transposeWholeTile(op);
  if (auto extract = dyn_cast<TExtractOp>(*op); extract && !canExtract(extract)) {
    if (!movesExactly(op.getDst(), target))
      return op.emitOpError("needs, for pto-isa, a fixed number of valid columns that fills whole 32-byte blocks, "
                            "since it has 8- or 64-bit elements or a result that is cut from a wider tile");
    if (failed(requireAddresses(op)))
      return failure();
    op = extractByMoving(extract);
  }
  if (needsRows(op, target)) {
    if (failed(requireAddresses(op)))
      return failure();
    turnColumnsIntoRows(op);
  }
  if (std::optional<int64_t> height = needsSingleRows(op) ? 1 : onA5 ? std::nullopt : getMostRows(op)) {
    if (failed(requireAddresses(op)))
      return failure();
    splitIntoBands(op, *height);
  }
  if (onA5)
    return success();
  if (needsRunTimeLength(op)) {
    if (!hasAddress(op.getDst()))
      return requireAddresses(op);
    hideLength(op);
  }
  if (op.getFamily() == Family::Concat)
    awaitScalarUnit(op);
  return success();
}
