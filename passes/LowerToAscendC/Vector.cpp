// The vector core's ops.

#include "dialects/AscendC/Calls.h"
#include "dialects/AscendC/Ops.h"
#include "dialects/PTO/TileOps.h"
#include "dialects/PTO/TileRules.h"
#include "passes/LowerToAscendC/Elementwise.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::ascendc;
using pto::Family;

namespace {

class VectorOp {
public:
  VectorOp(Expander &builder, pto::TileOp op)
      : builder(builder), op(op), inputs(op.getInputs()), dst(builder.getGrid(op.getDst())),
        extents(builder.getGridExtents(op.getDst())) {}

  void expand() {
    if (llvm::is_contained({Family::RowReduce, Family::ColReduce, Family::Compare}, op.getFamily())) {
      extents = builder.getValid(inputs[0]);
    } else if (op.getFamily() == Family::FillPad) {
      extents = {max(extents.rows, builder.getValid(inputs[0]).rows), typeOf(op.getDst()).getCols()};
    } else if (op.getFamily() == Family::Move) {
      Extents source = builder.getGridExtents(inputs[0]);
      extents = {min(extents.rows, source.rows), min(extents.cols, source.cols)};
    }
    builder.unlessEmpty(extents, [&] { expandFamily(); });
  }

private:
  Grid input(unsigned index) { return builder.getGrid(inputs[index]); }
  static Grid firstRowOf(Grid grid) { return {grid.tensor, grid.offset, 0, grid.elementBytes}; }
  Value number(double value) { return builder.scalar(dst.tensor, value); }
  void apply(StringRef name, ArrayRef<Grid> grids, Extents size, Value scalar = {}) {
    Elementwise{builder, name, SmallVector<Grid, 3>(grids), scalar}.apply(size);
  }

  /// The call behind an op's name: `add` for `tadd`, `trowexpandadd` and `tcolsum`.
  StringRef getOperator() {
    StringRef name = op->getName().stripDialect().drop_front();
    for (StringRef prefix : {"row", "col", "expand"})
      name.consume_front(prefix);
    return llvm::StringSwitch<StringRef>(name).Case("sum", "add").Case("log", "ln").Default(name);
  }

  void expandFamily() {
    switch (op.getFamily()) {
    case Family::Binary:
      return apply(getOperator(), {dst, input(0), input(1)}, extents);
    case Family::ColBinary:
      return apply(getOperator(), {dst, input(0), firstRowOf(input(1))}, extents);
    case Family::Scalar:
      return expandScalarOp();
    case Family::Unary:
      return expandUnary();
    case Family::Convert:
      return convert();
    case Family::Fill:
      return fill(dst, extents, inputs[0]);
    case Family::Move:
      return copy(dst, input(0), extents);
    case Family::Extract:
      return copy(dst, input(0).from(builder.read(inputs[1]), builder.read(inputs[2])), extents);
    case Family::ColExpand:
      return copy(dst, firstRowOf(input(0)), extents);
    case Family::Concat:
      return concatenate();
    case Family::Triangle:
      return fillTriangle();
    case Family::FillPad:
      return fillPadding();
    case Family::Compare:
      return compare();
    case Family::Select:
      return select();
    case Family::Gather:
      return gather();
    case Family::Iota:
      return count();
    case Family::RowBinary:
      return combineWithColumn();
    case Family::RowReduce:
      return reduceRows();
    case Family::ColReduce:
      return reduceColumns();
    default:
      return builder.refuse("");
    }
  }

  void divideScalar(Value dividend, Grid divisor) {
    fill(dst, extents, dividend);
    builder.orderVectorCalls();
    apply("div", {dst, dst, divisor}, extents);
  }

  void expandScalarOp() {
    if (isa<pto::TDivSOp>(*op))
      return isa<pto::TileType>(inputs[0].getType()) ? builder.refuse("sluice-prepare-ascendc must run first")
                                                     : divideScalar(inputs[0], input(1));
    if (!isa<pto::TSubSOp>(*op))
      return apply(getOperator(), {dst, input(0)}, extents, inputs[1]);
    Value negated = isa<FloatType>(inputs[1].getType()) ? builder.createOrFold<arith::NegFOp>(inputs[1])
                                                        : builder.createOrFold<arith::SubIOp>(number(0), inputs[1]);
    apply("adds", {dst, input(0)}, extents, negated);
  }

  void expandUnary() {
    if (isa<pto::TNegOp>(*op))
      return apply("muls", {dst, input(0)}, extents, number(-1));
    if (isa<pto::TRecipOp>(*op))
      return divideScalar(number(1), input(0));
    if (!op.getScratch())
      return apply(getOperator(), {dst, input(0)}, extents);
    // Rsqrt is an estimate, and the scratch tile asks for better.
    Grid ones = firstRowOf(input(1));
    fill(ones, {1, ones.perBlock()}, number(1));
    apply("sqrt", {dst, input(0)}, extents);
    builder.orderVectorCalls();
    ones.repeatsBlock = true;
    apply("div", {dst, ones, dst}, extents);
  }

  void convert() {
    enum Rounding { None, Rint, Floor, Ceil, Round, Trunc, Odd };
    static constexpr Rounding byPtoMode[] = {None, Rint, Round, Floor, Ceil, Trunc, Odd, Rint};
    auto options = cast<pto::TCvtOp>(*op);
    Grid source = input(0);
    Type from = typeOf(inputs[0]).getElementType(), to = typeOf(op.getDst()).getElementType();
    Rounding mode = byPtoMode[static_cast<int>(options.getRmode())];
    // Without a mode that the conversion has, pto-isa rounds as C does.
    if (mode == None || (mode == Odd && !(from.isF32() && to.isF16())))
      mode = to.isInteger() ? Trunc : Rint;
    // Cast takes no mode for a conversion that cannot round.
    bool widens = dst.elementBytes > source.elementBytes;
    if (to.isInteger() ? from.isInteger() : widens)
      mode = None;
    SmallVector<NamedAttribute, 2> modes = {builder.getNamedAttr("roundMode", builder.getI32IntegerAttr(mode))};

    // By itself, Cast saturates integers and not floats. pto-isa's A2/A3 port ignores sat_mode in some conversions.
    bool isOn = options.getSatMode() == pto::SaturationMode::ON, onA5 = builder.target.ptoIsaPort == PtoIsaPort::A5;
    bool mayWrap = from.isInteger() ? !widens : onA5 || dst.elementBytes <= 2 || op.getScratch();
    if (to.isInteger() ? !isOn && mayWrap : isOn && onA5 && from.isF32() && to != from)
      modes.push_back(builder.getNamedAttr(to.isInteger() ? wrapsAttrName : saturatesAttrName, builder.getUnitAttr()));
    Elementwise{builder, "cast", {dst, source}, {}, modes}.apply(extents);
  }

  /// Vector calls take no bytes, so `writePairs` gets those as 16-bit elements. The scalar pipe writes the last of an
  /// odd number in each row.
  void writeBytes(Grid to, Extents size, function_ref<void(Grid, Extents)> writePairs,
                  function_ref<Value(Int, Int)> byteAt) {
    Extents pairs = {size.rows, size.cols / 2};
    builder.unlessEmpty(pairs, [&] { writePairs(builder.retype(to, builder.getI16Type()), pairs); });
    auto writeLast = [&](Int row) {
      Grid last = to.from(row, size.cols - 1);
      builder.call("set_value", {last.tensor, last.offset, byteAt(row, size.cols - 1)});
    };
    builder.branch(equal(size.cols % 2, 1),
                   [&] { builder.onScalarPipe([&] { builder.loop("row", 0, size.rows, 1, writeLast); }); });
  }

  void fill(Grid grid, Extents size, Value value) {
    if (grid.elementBytes > 1)
      return apply("duplicate", {grid}, size, value);
    auto writePairs = [&](Grid words, Extents pairs) { fill(words, pairs, builder.pairOf(value)); };
    writeBytes(grid, size, writePairs, [&](Int, Int) { return value; });
  }

  /// DataCopy is faster than Copy but takes whole blocks.
  void copy(Grid to, Grid from, Extents size) {
    if (size.cols.isKnown() && size.cols.most % to.perBlock() == 0 && from.pitch != 0) {
      int64_t blocks = size.cols.most / to.perBlock();
      builder.call("data_copy_l0", {to, from, size.rows, Int(blocks), Int(from.pitch / to.perBlock() - blocks),
                                    Int(to.pitch / to.perBlock() - blocks)});
    } else if (to.elementBytes == 2 || to.elementBytes == 4) {
      apply("copy", {to, from}, size);
    } else if (to.elementBytes == 1) {
      auto writePairs = [&](Grid words, Extents pairs) {
        copy(words, builder.retype(from, builder.getI16Type()), pairs);
      };
      writeBytes(to, size, writePairs, [&](Int row, Int col) -> Value {
        return builder.create<GetValueOp>(builder.getI8Type(), from.tensor,
                                          builder.materialize(from.from(row, col).offset));
      });
    } else {
      apply("copy", {builder.retype(to, builder.getI16Type()), builder.retype(from, builder.getI16Type())},
            {size.rows, size.cols * (to.elementBytes / 2)});
    }
  }

  void concatenate() {
    Int first = builder.getValid(inputs[0]).cols, second = builder.getValid(inputs[1]).cols;
    builder.branch(less(0, first), [&] { copy(dst, input(0), {extents.rows, first}); });
    builder.branch(less(0, second), [&] { copy(dst.from(0, first), input(1), {extents.rows, second}); });
  }

  /// Fills the tile with the value of the rows' ends, and then writes each row's start.
  void fillTriangle() {
    bool isUpper = cast<pto::TTriOp>(*op).getUpperOrLower();
    Int diagonal = builder.read(builder.createOrFold<arith::IndexCastOp>(builder.getIndexType(), inputs[0]));
    fill(dst, extents, number(isUpper));
    builder.orderVectorCalls();
    builder.loop("row", 0, extents.rows, 1, [&](Int row) {
      Int length = min(row + (diagonal + !isUpper), extents.cols);
      builder.branch(less(0, length), [&] { fill(dst.from(row, 0), {1, length}, number(!isUpper)); });
    });
  }

  /// Pads below the source, then to its right in whole blocks, and then in the block in which its rows end.
  void fillPadding() {
    Extents kept = builder.getValid(inputs[0]);
    Value pad = builder.getPadValue(dst.tensor, typeOf(op.getDst()));
    Int whole = kept.cols / dst.perBlock() * dst.perBlock(), rest = kept.cols % dst.perBlock();
    Int filled = divideUp(kept.cols, dst.perBlock()) * dst.perBlock();
    auto fillFrom = [&](Int row, Int col, Int rows) {
      Extents size = {rows, min(extents.cols - col, extents.cols)};
      builder.unlessEmpty(size, [&] { fill(dst.from(row, col), size, pad); });
    };
    builder.unlessEmpty(kept, [&] { apply("copy", {dst, input(0)}, kept); });
    fillFrom(kept.rows, 0, extents.rows - kept.rows);
    fillFrom(0, filled, kept.rows);
    builder.unlessEmpty({kept.rows, rest}, [&] {
      Value count = builder.createOrFold<arith::IndexCastOp>(builder.getI64Type(), builder.materialize(rest));
      auto word = [&](int64_t bits) -> Value {
        return builder.create<arith::ConstantOp>(builder.getI64IntegerAttr(bits));
      };
      Value lanes = builder.createOrFold<arith::SubIOp>(word(1 << dst.perBlock()),
                                                        builder.createOrFold<arith::ShLIOp>(word(1), count));
      int64_t stride = dst.pitch / dst.perBlock();
      builder.split("row", kept.rows, stride > maxStride ? 1 : maxRepeats, [&](Int row, Int rows) {
        builder.call("duplicate_l1",
                     {dst.from(row, whole), pad, lanes, word(0), rows, Int(1), Int(std::min(stride, maxStride))});
      });
    });
  }

  /// Compares takes whole repeats, so it also sets some bits past the valid ones.
  void compare() {
    Grid source = input(0);
    int64_t lanes = repeatBytes / source.elementBytes;
    NamedAttribute mode = builder.getNamedAttr(
        "cmpMode", builder.getI32IntegerAttr(static_cast<int>(cast<pto::TCmpSOp>(*op).getCmpMode())));
    builder.loop("row", 0, extents.rows, 1, [&](Int row) {
      builder.call("compares_l2",
                   {dst.from(row, 0), source.from(row, 0), inputs[1], divideUp(extents.cols, lanes) * lanes}, mode);
    });
  }

  /// Select takes only floats, but just moves their bits.
  void select() {
    Type real = dst.elementBytes == 2 ? builder.getF16Type() : builder.getF32Type();
    Grid to = builder.retype(dst, real), a = builder.retype(input(1), real), b = builder.retype(input(2), real);
    Grid bits = builder.retype(input(0), builder.getIntegerType(8, /*isSigned=*/false));
    builder.loop("row", 0, extents.rows, 1, [&](Int row) {
      builder.call("select_l2", {to.from(row, 0), bits.from(row, 0), a.from(row, 0), b.from(row, 0), extents.cols});
    });
  }

  /// Gather's offsets count bytes.
  void gather() {
    Grid offsets = builder.retype(input(2), builder.getI32Type());
    apply("muls", {offsets, builder.retype(input(1), builder.getI32Type())}, extents,
          builder.scalar(offsets.tensor, static_cast<double>(dst.elementBytes)));
    builder.orderVectorCalls();
    offsets = builder.retype(offsets, builder.getIntegerType(32, /*isSigned=*/false));
    builder.loop("row", 0, extents.rows, 1, [&](Int row) {
      builder.call("gather_l2", {dst.from(row, 0), input(0), offsets.from(row, 0), extents.cols});
    });
  }

  void count() {
    if (op.getScratch())
      return builder.refuse("it counts on the scalar pipe, so it takes no scratch tile");
    builder.loop("col", 0, extents.cols, 1, [&](Int col) {
      Value step = builder.createOrFold<arith::IndexCastOp>(inputs[0].getType(), builder.materialize(col));
      Value value = cast<pto::TCIOp>(*op).getDescending() ? builder.createOrFold<arith::SubIOp>(inputs[0], step)
                                                          : builder.createOrFold<arith::AddIOp>(inputs[0], step);
      builder.call("set_value", {dst.tensor, dst.offset + col, value});
    });
  }

  void combineWithColumn() {
    unsigned perRow = pto::getPerRowInput(op);
    auto combine = [&](Grid blocks, Int row, Int rows) {
      blocks.repeatsBlock = true;
      SmallVector<Grid, 3> grids = {dst.from(row, 0), input(1 - perRow).from(row, 0)};
      grids.insert(grids.begin() + 1 + perRow, blocks);
      apply(getOperator(), grids, {rows, extents.cols});
    };
    if (typeOf(inputs[perRow]).isRowMajor())
      return combine(input(perRow), 0, extents.rows);
    if (!op.getScratch())
      return builder.refuse("it needs a scratch tile, which sluice-prepare-ascendc supplies");
    // Brcb spreads each row's value over a block, for as many rows as the scratch tile has room.
    Grid blocks = input(2);
    blocks.pitch = blocks.perBlock();
    int64_t room = std::min(typeOf(inputs[2]).getBytes() / repeatBytes, maxRepeats) * blocksPerRepeat;
    if (room < extents.rows.most)
      room = llvm::alignDown(room, blocks.perBlock());
    if (room == 0)
      return builder.refuse("its scratch tile is too small");
    builder.split("row", extents.rows, room, [&](Int row, Int rows) {
      if (!row.is(0))
        builder.orderVectorCalls();
      builder.call("brcb",
                   {blocks, input(perRow).from(0, row), divideUp(rows, blocksPerRepeat), Int(1), Int(blocksPerRepeat)});
      builder.orderVectorCalls();
      combine(blocks, row, rows);
    });
  }

  /// Reduces the first `width` elements of each row of `from`, which are at most a repeat, to the first of `to`.
  void reduceRepeats(Grid to, Grid from, Int width) {
    constexpr int onlyValue = 2;
    StringRef fold = getOperator();
    NamedAttribute order = builder.getNamedAttr("order", builder.getI32IntegerAttr(onlyValue));
    builder.split("row", extents.rows, maxRepeats, [&](Int row, Int rows) {
      builder.call(
          "whole_reduce_" + (fold == "add" ? "sum" : fold) + "_l0",
          {to.from(row, 0), from.from(row, 0), width, rows, Int(to.pitch), Int(1), Int(from.pitch / from.perBlock())},
          ArrayRef(&order, fold != "add"));
    });
  }

  /// Folds the rows of `source`, which are longer than `lanes`, to that width.
  void foldRows(Grid partial, Grid source, int64_t lanes) {
    auto foldFrom = [&](int64_t first) {
      builder.loop("col", first, extents.cols, lanes, [&](Int col) {
        builder.orderVectorCalls();
        bool isEven = extents.cols.isKnown() && extents.cols.most % lanes == 0;
        apply(getOperator(), {partial, partial, source.from(0, col)},
              {extents.rows, isEven ? lanes : min(extents.cols - col, lanes)});
      });
    };
    builder.branch(
        less(extents.cols, 2 * lanes),
        [&] {
          copy(partial, source, {extents.rows, lanes});
          foldFrom(lanes);
        },
        [&] {
          apply(getOperator(), {partial, source, source.from(0, lanes)}, {extents.rows, lanes});
          foldFrom(2 * lanes);
        });
  }

  /// A reduction takes one repeat of each row. Rows of a few repeats are first folded to one. Of longer rows, each
  /// repeat is reduced by itself, which needs no barriers between them.
  void reduceRows() {
    constexpr int64_t fewRepeats = 4;
    Grid source = input(0), result = dst;
    result.pitch = typeOf(op.getDst()).isRowMajor() ? dst.pitch : 1;
    int64_t lanes = repeatBytes / source.elementBytes;
    auto finish = [&](Int width) {
      builder.orderVectorCalls();
      reduceRepeats(result, input(1), width);
    };
    auto reduceTwice = [&] {
      builder.split("col", extents.cols, lanes, [&](Int col, Int cols) {
        reduceRepeats(input(1).from(0, col / lanes), source.from(0, col), cols);
      });
      finish(divideUp(extents.cols, lanes));
    };
    auto reduceLongRows = [&] {
      if (!op.getScratch() || typeOf(inputs[1]).getCols() < lanes || typeOf(inputs[1]).getRows() < extents.rows.most)
        return builder.refuse("it needs a larger scratch tile, which sluice-prepare-ascendc supplies");
      builder.branch(extents.cols.most <= lanes * lanes ? less(fewRepeats * lanes, extents.cols) : 0, reduceTwice, [&] {
        foldRows(input(1), source, lanes);
        finish(lanes);
      });
    };
    builder.branch(less(lanes, extents.cols), reduceLongRows, [&] { reduceRepeats(result, source, extents.cols); });
  }

  void reduceColumns() {
    Grid source = input(0);
    copy(dst, source, {1, extents.cols});
    builder.loop("row", 1, extents.rows, 1, [&](Int row) {
      builder.orderVectorCalls();
      apply(getOperator(), {dst, dst, source.from(row, 0)}, {1, extents.cols});
    });
  }

  Expander &builder;
  pto::TileOp op;
  OperandRange inputs;
  Grid dst;
  /// Those of the work: for a reduction, of its source.
  Extents extents;
};

/// Each call gathers one block of every row into a strip of fractals.
void makeFractals(Expander &builder, pto::TileOp op) {
  Grid from = builder.getGrid(op.getInputs()[0]);
  Place to = builder.locate(op.getDst());
  Extents extents = builder.getValid(op.getDst());
  builder.loop("col", 0, extents.cols, from.perBlock(), [&](Int col) {
    Value strip = builder.advance(to.tensor, (to.col + col) * to.storage.getRows() + to.row * from.perBlock());
    builder.call("data_copy_l0",
                 {strip, from.from(0, col), extents.rows, Int(1), Int(from.pitch / from.perBlock() - 1), Int(0)});
  });
}

} // namespace

void ascendc::expandVectorOp(Expander &builder, pto::TileOp op) {
  if (op.getFamily() == Family::Move && typeOf(op.getDst()).isBoxed() && !typeOf(op.getInputs()[0]).isBoxed())
    return makeFractals(builder, op);
  for (Type type : op->getOperandTypes())
    if (auto tile = dyn_cast<pto::TileType>(type); tile && (tile.isBoxed() || tile.getMemory() != Memory::Vec))
      return builder.refuse("");
  VectorOp(builder, op).expand();
}
