// The ops that touch the cube core's memories.
//
// A fractal is 16 lines of one block each, or of 16 elements in the accumulator. Its lines are rows of the matrix,
// except in a right tile and its like in L1. The other direction is its depth.
//
// `Mmad` has no strides: it takes the distances between fractals from m, n and k. So a tile in L0 is laid out for the
// extents that `Mmad` will be given, which `getPacking` chooses.

#include "dialects/AscendC/Calls.h"
#include "dialects/AscendC/Ops.h"
#include "dialects/PTO/TileOps.h"
#include "dialects/PTO/TileRules.h"
#include "passes/LowerToAscendC/Expander.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::ascendc;

namespace {

/// The fixpipe buffer is filled in these.
constexpr int64_t scaleUnit = 128;

/// Extents in fractals.
struct Packing {
  Int lines, depth;
};

/// The fractals of a whole tile in L0. Only a compact tile has fewer lines than its type, and only the left
/// one's depth decides where its fractals lie.
Packing getPacking(Expander &builder, Value tile) {
  pto::TileType type = typeOf(tile);
  Extents valid = builder.getValid(tile), whole = {type.getRows(), type.getCols()};
  if (linesAreColumns(type)) {
    std::swap(valid.rows, valid.cols);
    std::swap(whole.rows, whole.cols);
  }
  // Bytes are transposed in pairs of fractals.
  int64_t group =
      type.getMemory() == Memory::Right && type.getElementBytes() == 1 && whole.rows.most % (2 * fractalLines) == 0 ? 2
                                                                                                                    : 1;
  bool isPacked = type.getCompact() || type.getMemory() == Memory::Left;
  return {divideUp(type.getCompact() ? valid.rows : whole.rows, group * fractalLines) * group,
          divideUp(isPacked ? valid.cols : whole.cols, blockBytes / type.getElementBytes())};
}

/// The tile that `tile` is a view of, if the view is all of it. Otherwise refuses the op.
Place locateWhole(Expander &builder, Value tile) {
  Place place = builder.locate(tile);
  if (typeOf(tile).getRows() != place.storage.getRows() || typeOf(tile).getCols() != place.storage.getCols())
    builder.refuse("it needs a whole tile, or in L0 a part of one that is not packed");
  return place;
}

/// Where `tile` lies, moved by the offsets of `op` if that is of `family`.
Place locatePart(Expander &builder, Value tile, pto::TileOp op, pto::Family family) {
  Place place = builder.locate(tile);
  if (op.getFamily() == family) {
    place.row = place.row + builder.read(op.getInputs()[1]);
    place.col = place.col + builder.read(op.getInputs()[2]);
  }
  return place;
}
Place locateSource(Expander &builder, pto::TileOp op) {
  return locatePart(builder, op.getInputs()[0], op, pto::Family::Extract);
}
Place locateDst(Expander &builder, pto::TileOp op) { return locatePart(builder, op.getDst(), op, pto::Family::Insert); }

/// A copy from L1 to L0A or L0B.
class FractalLoad {
public:
  FractalLoad(Expander &builder, pto::TileOp op)
      : builder(builder), from(locateSource(builder, op)), to(locateWhole(builder, op.getDst())),
        packing(getPacking(builder, to.root)), bytes(to.storage.getElementBytes()) {
    bool byColumns = linesAreColumns(from.storage);
    sourceLines = (byColumns ? from.storage.getCols() : from.storage.getRows()) / fractalLines;
    first = {(byColumns ? from.col : from.row) / fractalLines,
             (byColumns ? from.row : from.col) / (blockBytes / bytes)};
  }

  void expand() {
    bool transposes = linesAreColumns(from.storage) != linesAreColumns(to.storage);
    builder.unlessEmpty({packing.lines, packing.depth}, [&] {
      if (builder.target.hasRectangleLoads)
        loadRectangle(transposes);
      else if (!transposes || bytes == 2)
        loadFractals(transposes);
      else if (bytes == 1)
        transposeBytes();
      else
        transposeFloats();
    });
  }

private:
  Value source(Int fractal) {
    return builder.advance(from.tensor, (first.depth * sourceLines + first.lines + fractal) * (fractalBytes / bytes));
  }
  Value dst(Int fractal) { return builder.advance(to.tensor, fractal * (fractalBytes / bytes)); }
  bool isLeft() const { return to.storage.getMemory() == Memory::Left; }

  void loadRectangle(bool transposes) {
    int64_t perBlock = blockBytes / bytes;
    auto load = [&](Int skipped, Int depth) {
      Packing read = {packing.lines, depth};
      if (transposes)
        read = {divideUp(depth * perBlock, fractalLines), divideUp(packing.lines * fractalLines, perBlock)};
      builder.call("load_data_2d_v2",
                   {dst(skipped * packing.lines), from.tensor, first.lines + skipped * 2, first.depth, read.lines,
                    read.depth, Int(sourceLines), packing.lines, Int(transposes)});
    };
    if (!transposes || bytes != 1 || !isLeft() || (packing.lines % 2).is(0))
      return load(0, packing.depth);
    // Bytes are transposed in pairs of fractals, so the next strip has to overwrite the last of an odd number.
    loadInTurn(packing.depth, load);
  }

  /// Makes a call for each of `count` parts, each after the one before has ended.
  void loadInTurn(Int count, function_ref<void(Int, Int)> load) {
    builder.loop("part", 0, count, 1, [&](Int part) {
      if (!part.is(0))
        builder.create<pto::BarrierOp>(Pipe::MTE1);
      load(part, 1);
    });
  }

  /// L0A is filled along the depth, and L0B along the lines. Each call fills one such band.
  void loadFractals(bool transposes) {
    Int bands = isLeft() ? packing.lines : packing.depth, length = isLeft() ? packing.depth : packing.lines;
    bool alongSourceDepth = isLeft() != transposes;
    if (!alongSourceDepth && length.is(sourceLines))
      length = length * std::exchange(bands, 1);
    builder.loop("band", 0, bands, 1, [&](Int band) {
      builder.call("load_data_2d", {dst(band * length), source(alongSourceDepth ? band : band * sourceLines), Int(0),
                                    length, Int(alongSourceDepth ? sourceLines : 1), Int(0), Int(transposes), Int(0)});
    });
  }

  /// Each call takes the source's squares at one depth. They become two bands of lines.
  void transposeBytes() {
    builder.loop("band", 0, divideUp(packing.lines, 2), 1, [&](Int band) {
      builder.call("load_data_with_transpose",
                   {dst(band * 2 * (isLeft() ? packing.depth : 1)), source(band * sourceLines), Int(0), packing.depth,
                    Int(1), isLeft() ? 0 : packing.lines - 1, isLeft() ? packing.depth - 1 : 0, Int(0)});
    });
  }

  /// The halves of a square of f32 are not adjacent in L1, so only the convolution's load can transpose it.
  void transposeFloats() {
    int64_t perBlock = blockBytes / bytes, width = sourceLines * fractalLines;
    auto load = [&](Int band, Int bands) {
      builder.call("load_data_3d", {dst(band * packing.depth), from.tensor, Int(width),
                                    Int(from.storage.getRows() * from.storage.getCols() / width), bands * fractalLines,
                                    packing.depth * perBlock, first.depth * perBlock + band * fractalLines,
                                    first.lines * fractalLines});
    };
    if (!isLeft() || (packing.depth % 2).is(0))
      return load(0, packing.lines);
    // It pads each band of L0A to an even depth, so the next band has to overwrite that.
    loadInTurn(packing.lines, load);
  }

  Expander &builder;
  Place from, to;
  Packing packing;
  int64_t bytes, sourceLines;
  /// The source's first fractal.
  Packing first = {0, 0};
};

void multiply(Expander &builder, pto::TileOp op) {
  bool accumulates = isa<pto::TMatmulAccOp>(*op);
  OperandRange inputs = op.getInputs().drop_front(accumulates);
  Place a = locateWhole(builder, inputs[0]), b = locateWhole(builder, inputs[1]), c = locateWhole(builder, op.getDst());
  Extents left = builder.getValid(inputs[0]);
  Packing packedLeft = getPacking(builder, a.root);
  // Whole fractals cost no more, and keep m from being 1, at which Mmad reads its left operand as a plain row.
  Int m = getPacking(builder, c.root).lines * fractalLines, n = getPacking(builder, b.root).lines * fractalLines;
  if (!builder.target.leftIsRowMajor && typeOf(a.root).getCompact() != typeOf(c.root).getCompact() &&
      !(m.isKnown() && packedLeft.lines.is(m.most / fractalLines)))
    return builder.refuse("the left tile and the accumulator must both have compact=1, or neither");
  builder.unlessEmpty({left.rows, builder.getValid(inputs[1]).cols}, [&] {
    if (inputs.size() == 3)
      builder.call("mmad_bias", {c.tensor, a.tensor, b.tensor, builder.getGrid(inputs[2]), m, n, left.cols});
    else
      builder.call("mmad", {c.tensor, a.tensor, b.tensor, m, n, left.cols, Int(!accumulates)});
  });
}

/// The choices of `quantPre`.
enum Quantization { NoQuant, F322F16, F322BF16, DEQF16, REQ8, QF322B8 };

/// A part of the accumulator on its way out.
struct Sums {
  Sums(Expander &builder, pto::TileOp op) : builder(builder), place(locateSource(builder, op)) {}

  /// The rows from one strip of fractals to the next.
  Int height() const { return getPacking(builder, place.root).lines * fractalLines; }
  Value first() const { return builder.advance(place.tensor, place.col * height() + place.row * fractalLines); }

  /// The `quantPre` on the way to `dst`, among the choices from `firstChoice` on.
  NamedAttribute quantize(Value dst, Quantization firstChoice = NoQuant) const {
    Type from = place.storage.getElementType(), to = ascendc::getElementType(dst.getType());
    Quantization mode = from == to     ? NoQuant
                        : to.isBF16()  ? F322BF16
                        : from.isF32() ? (to.isF16() ? F322F16 : QF322B8)
                                       : (to.isF16() ? DEQF16 : REQ8);
    return builder.getNamedAttr("quantPre", builder.getI32IntegerAttr(mode - firstChoice));
  }

  /// `options` are the operands after the strides.
  Operation *callFixpipe(StringRef name, Value dst, Extents extents, Int dstStride,
                         std::array<Argument, 2> options = {Int(0), Int(0)}) const {
    return builder.call(name, {dst, first(), extents.cols, extents.rows, height(), dstStride, options[0], options[1]},
                        quantize(dst));
  }

  Expander &builder;
  Place place;
};

/// To one vector core, or a half to each. Rows are written in whole blocks.
void moveToUb(Expander &builder, pto::TileOp op) {
  using enum pto::AccToVecMode;
  pto::AccToVecMode mode = cast<pto::TMovOp>(*op).getAccToVecMode().value_or(SingleModeVec0);
  Grid to = builder.getGrid(op.getDst());
  Extents extents = builder.getValid(op.getInputs()[0]);
  builder.unlessEmpty(extents, [&] {
    Sums(builder, op)
        .callFixpipe("fixpipe_ub", builder.advance(to.tensor, to.offset),
                     {extents.rows, divideUp(extents.cols, to.perBlock()) * to.perBlock()}, to.pitch,
                     {Int(mode == DualModeSplitM   ? 1
                          : mode == DualModeSplitN ? 2
                                                   : 0),
                      Int(mode == SingleModeVec1)});
  });
}

/// From UB. Both tiles have strips of fractals, and each strip is one piece of the copy.
void insertIntoL1(Expander &builder, pto::TileOp op) {
  Place from = builder.locate(op.getInputs()[0]), to = locateDst(builder, op);
  Extents extents = builder.getValid(op.getInputs()[0]);
  int64_t perBlock = blockBytes / to.storage.getElementBytes();
  auto first = [&](const Place &place) {
    return builder.advance(place.tensor, place.col * place.storage.getRows() + place.row * perBlock);
  };
  builder.unlessEmpty(extents, [&] {
    builder.call("data_copy_l0", {first(to), first(from), divideUp(extents.cols, perBlock), extents.rows,
                                  from.storage.getRows() - extents.rows, to.storage.getRows() - extents.rows});
  });
}

void moveToL1(Expander &builder, pto::TileOp op) {
  Place to = locateDst(builder, op);
  Extents extents = builder.getValid(op.getInputs()[0]), room = builder.getValid(op.getDst());
  if (op.getFamily() == pto::Family::Extract)
    extents = room;
  else if (op.getFamily() == pto::Family::Move)
    extents = {min(extents.rows, room.rows), min(extents.cols, room.cols)};
  builder.unlessEmpty(extents, [&] {
    int64_t height = to.storage.getRows();
    Sums(builder, op)
        .callFixpipe("fixpipe_nz", builder.advance(to.tensor, to.col * height + to.row * fractalLines),
                     {extents.rows, divideUp(extents.cols, fractalLines) * fractalLines}, height);
  });
}

/// To the bias table or the fixpipe buffer, whose copies count in `unit` bytes.
void moveToTable(Expander &builder, pto::TileOp op, int64_t unit) {
  Grid source = builder.getGrid(op.getInputs()[0]);
  Int length = typeOf(op.getInputs()[0]).getCols() * source.elementBytes / unit;
  builder.call("data_copy_l0", {builder.getGrid(op.getDst()), source, Int(1), length, Int(0), Int(0)});
}

/// L1 is filled whole, whatever is valid.
void fillL1(Expander &builder, pto::TileOp op) {
  Place place = builder.locate(op.getDst());
  auto [height, width] = place.storage.getFractalShape();
  Int first = place.row * (place.storage.getElementOffset(height, 0) / height) +
              place.col * (place.storage.getElementOffset(0, width) / width);
  Grid whole = {place.tensor, first, 0, place.storage.getElementBytes()};
  Value value = op.getInputs()[0];
  if (whole.elementBytes == 1) {
    whole = builder.retype(whole, builder.getI16Type());
    value = builder.pairOf(value);
  }
  builder.call("fill", {whole, Int(1), Int(typeOf(op.getDst()).getBytes() / blockBytes), Int(0), value});
}

} // namespace

void ascendc::storeAccumulator(Expander &builder, pto::TileOp store, Value dst, Int pitch) {
  auto options = cast<pto::TStoreOp>(*store);
  OperandRange inputs = store.getInputs();
  Value scale = inputs.size() > 1 ? inputs[1] : Value();
  Sums sums(builder, store);
  Extents extents = builder.getValid(inputs[0]);
  Int clamps = options.getReluPreMode() == pto::ReluPreMode::Relu;
  Operation *call = scale && isa<pto::TileType>(scale.getType())
                        ? builder.call("data_copy_scaled",
                                       {dst, sums.first(), extents.cols, extents.rows, pitch, sums.height(), clamps,
                                        builder.getGrid(scale)},
                                       sums.quantize(dst, DEQF16))
                        : sums.callFixpipe("fixpipe", dst, extents, pitch, {clamps, scale ? Argument(scale) : Int(0)});
  if (options.getAtomicType() == pto::AtomicType::Add)
    call->setAttr(atomicAttrName, builder.getUnitAttr());
}

void ascendc::expandCubeOp(Expander &builder, pto::TileOp op) {
  if (op.getFamily() == pto::Family::Matmul)
    return multiply(builder, op);
  auto source = dyn_cast<pto::TileType>(op.getInputs()[0].getType());
  Memory to = typeOf(op.getDst()).getMemory();
  if (to == Memory::Left || to == Memory::Right)
    FractalLoad(builder, op).expand();
  else if (to == Memory::Bias)
    moveToTable(builder, op, builder.target.biasCopyUnit);
  else if (to == Memory::Scaling)
    moveToTable(builder, op, scaleUnit);
  else if (to == Memory::Mat && source && source.getMemory() == Memory::Acc)
    moveToL1(builder, op);
  else if (to == Memory::Mat && source)
    insertIntoL1(builder, op);
  else if (to == Memory::Vec)
    moveToUb(builder, op);
  else if (op.getFamily() == pto::Family::Fill)
    fillL1(builder, op);
  else
    builder.refuse("");
}
