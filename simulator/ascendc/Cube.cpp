// The LoadData family, and Mmad. A fractal is 16 rows of one block.

#include "simulator/ascendc/Instruction.h"

namespace sluice::sim {
namespace {

using enum Memory;

/// A load's two ends. Only A2/A3 loads from GM into L0.
struct Load {
  explicit Load(Instruction &call)
      : call(call), dst(call.open("dst", {Mat, Left, Right})), src(call.open("src", {Global, Mat})) {
    call.require(src.memory == Mat ? dst.memory != Mat : dst.memory == Mat || call.target.loadsGlobalToL0,
                 "has no path from ", shortName(src.memory), " to ", shortName(dst.memory), " on this chip");
    call.require(dst.elementBytes() <= 4, "moves elements of at most 32 bits");
    // The documents promise it for LoadDataWithTranspose too, but the headers do not pass it on.
    call.require(!call.isSet("addrMode") || (dst.memory == Mat && !call.target.hasRectangleLoads),
                 "walks backwards only from GM to L1, on A2/A3");
  }

  /// Where a repeat reads, in units of the call's choosing.
  int64_t sourceIndex(int64_t repeat) const {
    return call["startIndex"] + repeat * call["srcStride"] * (call["addrMode"] ? -1 : 1);
  }

  /// Moves the contents. Unless `rows` is 0, they are matrices of `rows` x `cols`, and each is transposed.
  void finish(int64_t rows = 0, int64_t cols = 0) {
    call.require(rows == 0 || src.memory == Mat, "transposes only on the way from L1");
    call.issue(src.memory == Global ? Pipe::MTE2 : Pipe::MTE1,
               call.launch.costs.transferCycles(src.memory, src.memory == Global ? Mat : dst.memory, dst.totalBytes));
    call.read(src);
    if (rows && cols)
      src.transpose(rows, cols);
    dst.moveFrom(src);
    call.write(dst);
  }

  Instruction &call;
  Stream &dst, &src;
};

/// One fractal in each repeat.
void loadFractals(Instruction &call) {
  Load load(call);
  call.require(!call["ifTranspose"] || load.dst.elementBytes() == 2, "transposes only 16-bit elements");
  if (call.target.hasRectangleLoads) {
    // The headers imitate this load with a rectangle. Outside these cases they and the documents disagree.
    bool isDense = call["srcStride"] == 1, startsAtZero = call["startIndex"] == 0;
    call.require(load.dst.memory == Mat
                     ? isDense
                     : call["dstGap"] == 0 &&
                           (startsAtZero || (isDense && !(call["ifTranspose"] && load.dst.memory == Right))),
                 "has strides or a start that A5 does not keep to; use LoadData2DParamsV2");
  }
  for (int64_t repeat = 0; repeat < call["repeatTimes"]; ++repeat) {
    load.src.add(load.sourceIndex(repeat) * fractalBytes, fractalBytes);
    load.dst.add(repeat * (1 + call["dstGap"]) * fractalBytes, fractalBytes);
  }
  load.finish(call["ifTranspose"] ? 16 : 0, 16);
}

/// One square in each repeat. It is one fractal of 16-bit elements, two of bytes one above the other, or two of 32-bit
/// elements side by side. The V2 parameters count fractals instead of squares, and may leave a gap inside each.
///
/// Their table in the C++ documents says four fractals for 32-bit elements. The documents of the same instruction in C
/// say two, and so do the headers, which pass the older parameters on as V2 with the same number of repeats.
void loadSquares(Instruction &call) {
  Load load(call);
  bool isV2 = call.find("srcFracGap");
  int64_t bytes = load.dst.elementBytes(), side = bytes == 1 ? 32 : 16;
  call.require(!isV2 || call.target.hasRectangleLoads, "has LoadData2dTransposeParamsV2, which only A5 takes");
  call.require(!call.target.hasRectangleLoads || load.dst.memory == Right, "transposes only into L0B on A5");
  int64_t unit = isV2 ? fractalBytes : side * side * bytes;
  int64_t srcStep = (1 + (isV2 ? call["srcFracGap"] : 0)) * fractalBytes,
          dstStep = (1 + call["dstFracGap"]) * fractalBytes;
  for (int64_t repeat = 0; repeat < call["repeatTimes"]; ++repeat) {
    load.src.addFractals(load.sourceIndex(repeat) * unit, side, side, srcStep, srcStep);
    load.dst.addFractals(repeat * (1 + call["dstGap"]) * fractalBytes, side, side, dstStep, dstStep);
  }
  load.finish(side, side);
}

/// A rectangle of fractals. At both ends, those that are adjacent along M follow each other.
void loadRectangle(Instruction &call) {
  call.require(call.target.hasRectangleLoads, "has LoadData2DParamsV2, which only A5 takes");
  Load load(call);
  int64_t bytes = load.dst.elementBytes(), rows = call["mStep"] * 16, cols = call["kStep"] * blockBytes / bytes;
  bool transposes = call["ifTranspose"];
  call.require(!transposes || (rows * bytes % blockBytes == 0 && cols % 16 == 0),
               "transposes whole squares, so it needs an even ", bytes == 1 ? "mStep" : "kStep");
  load.src.addFractals((call["kStartPosition"] * call["srcStride"] + call["mStartPosition"]) * fractalBytes, rows, cols,
                       fractalBytes, call["srcStride"] * fractalBytes);
  load.dst.addFractals(0, transposes ? cols : rows, transposes ? rows : cols, fractalBytes,
                       call["dstStride"] * fractalBytes);
  load.finish(transposes ? rows : 0, cols);
}

/// The convolution's load, with a filter of one element. It transposes a part of a matrix with `l1W` rows. In L0A the
/// rows of the result are padded to 16 elements.
void loadPart(Instruction &call) {
  call.require(!call.target.hasRectangleLoads, "cannot be simulated on A5, where it depends on SetLoadDataRepeat");
  Load load(call);
  int64_t perBlock = blockBytes / load.dst.elementBytes(), firstRow = call["mStartPt"], firstCol = call["kStartPt"];
  int64_t rows = call["mExtension"], cols = call["kExtension"], strip = call["l1W"] * blockBytes;
  call.require(firstCol % perBlock == 0 && rows % perBlock == 0 && cols % 16 == 0,
               "is simulated only on whole fractals");
  call.require(firstRow + rows <= call["l1W"] && firstCol + cols <= call["channelSize"], "reaches outside its matrix");
  load.src.addFractals(firstCol / perBlock * strip + firstRow * blockBytes, rows, cols, fractalBytes, strip);
  int64_t depth = rows / perBlock, padded = depth + depth % 2;
  if (load.dst.memory == Right)
    load.dst.addFractals(0, cols, rows, fractalBytes, cols / 16 * fractalBytes);
  else
    load.dst.addFractals(0, cols, rows, padded * fractalBytes, fractalBytes);
  load.finish(rows, cols);
  if (load.dst.memory == Right || padded == depth)
    return;
  Stream &padding = call.open("dst", {Left});
  for (int64_t band = 0; band < cols / 16; ++band)
    padding.add((band * padded + depth) * fractalBytes, fractalBytes);
  call.destroy(padding);
}

/// It counts blocks in L1, and fractals in L0.
void fill(Instruction &call) {
  Stream &dst = call.open("dst", {Mat, Left, Right});
  int64_t unit = dst.memory == Mat ? blockBytes : fractalBytes;
  for (int64_t repeat = 0; repeat < call["repeatTimes"]; ++repeat)
    dst.add(repeat * (call["blockNum"] + call["dstGap"]) * unit, call["blockNum"] * unit);
  call.issue(dst.memory == Mat ? Pipe::MTE2 : Pipe::MTE1,
             call.launch.costs.transferCycles(dst.memory == Mat ? Global : Mat, dst.memory, dst.totalBytes));
  call.prepare(dst, call.find("scalar"));
  call.write(dst);
}

/// Each element of the result depends on a row of each factor, as they are stored, and on what it starts from.
void spreadMarks(Stream &a, Stream &b, Stream *bias, Stream &c, int64_t m, int64_t n, int64_t k) {
  if (a.marks.empty() && b.marks.empty() && (!bias || bias->marks.empty()))
    return;
  std::vector<Mark> byColumn(n);
  for (int64_t col = 0; col < n; ++col)
    byColumn[col] = std::max(b.markOf(col * k, k), bias ? bias->markOf(col) : defined);
  for (int64_t row = 0; row < m; ++row) {
    Mark byRow = a.markOf(row * k, k);
    for (int64_t col = 0; col < n; ++col)
      c.raiseMark(row * n + col, std::max(byRow, byColumn[col]));
  }
}

/// The operands have no strides: each is packed for its extents, rounded up to fractals.
void multiply(Instruction &call) {
  static const Opcode product = *findOpcode("tmatmul.bias");
  Stream &c = call.open("dst", {Acc}, 2 * fractalBytes), &a = call.open("a", {Left}), &b = call.open("b", {Right});
  Stream *bias = call.find("bias") ? &call.open("bias", {Bias}) : nullptr;
  call.require(a.type == b.type && (isFloat(c.type) ? isFloat(a.type) : a.type == ElementType::I8) &&
                   (!bias || bias->type == c.type),
               "multiplies f16, bf16 or f32 into f32, or i8 into i32");
  int64_t m = call["m"], n = call["n"], k = call["k"];
  if (m == 0 || n == 0 || k == 0)
    return call.issue(Pipe::M, 0);
  int64_t mBands = (m + 15) / 16, nBands = (n + 15) / 16, depth = (k * a.elementBytes() + blockBytes - 1) / blockBytes;
  if (m == 1)
    a.add(0, k * a.elementBytes());
  else if (!call.target.leftIsRowMajor)
    a.addFractals(0, m, k, fractalBytes, mBands * fractalBytes);
  else
    a.addFractals(0, m, k, depth * fractalBytes, fractalBytes);
  b.addFractals(0, n, k, fractalBytes, nBands * fractalBytes);
  c.addFractals(0, m, n, 2 * fractalBytes, mBands * 2 * fractalBytes, 2 * blockBytes);

  call.issue(
      Pipe::M,
      call.launch.costs.cycles(product.cost, {.rows = m, .cols = n, .inner = k, .elementBytes = a.elementBytes()}),
      !call.target.needsMatmulBarrier(mBands * 16, nBands * 16));
  call.read(a);
  call.read(b);
  bool accumulates = !bias && !call["cmatrixInitVal"];
  if (bias) {
    bias->add(0, n * bias->elementBytes());
    call.read(*bias);
  }
  accumulates ? call.read(c, Mode::Write) : call.prepare(c);
  spreadMarks(a, b, bias, c, m, n, k);
  if (call.launch.computes) {
    b.transpose(n, k);
    a.decode(call.values.in[0], m, k);
    b.decode(call.values.in[1], k, n);
    if (bias || accumulates) {
      (bias ? *bias : c).decode(call.values.in[2], bias ? 1 : m, n);
      call.values.in[2].broadcast(m, n);
    }
    call.compute(product, a.type, Tile{.type = c.type}, m, n, bias || accumulates ? 3 : 2);
    c.encode(call.values.out);
  }
  call.write(c);
}

} // namespace

Semantics findCubeInstruction(std::string_view name) {
  if (name == "fill" || name == "load_data_3d")
    return name == "fill" ? fill : loadPart;
  if (name.starts_with("mmad"))
    return multiply;
  if (name.starts_with("load_data_with_transpose"))
    return loadSquares;
  if (name.starts_with("load_data_2d"))
    return name.ends_with("v2") ? loadRectangle : loadFractals;
  return {};
}

} // namespace sluice::sim
