// DataCopy, DataCopyPad and Fixpipe.

#include "simulator/ascendc/Instruction.h"

namespace sluice::sim {
namespace {

using enum Memory;

/// The fixpipe buffer is addressed, and filled, in these.
constexpr int64_t scaleUnit = 128;

void addRows(Stream &stream, int64_t rows, int64_t rowBytes, int64_t pitch) {
  for (int64_t row = 0; row < rows; ++row)
    stream.add(row * pitch, rowBytes);
}

void issueCopy(Instruction &call, Pipe pipe, Stream &src, Stream &dst, int64_t bytes) {
  call.issue(pipe, call.launch.costs.transferCycles(src.memory, dst.memory, bytes),
             pipe == Pipe::V && !call.target.needsVectorBarriers);
}

/// Copies rows of `rowBytes` into longer ones, `left` bytes from their starts. The rest of `dst` stays as it is.
void copyIntoRows(Stream &src, Stream &dst, int64_t rows, int64_t left) {
  int64_t rowBytes = src.totalBytes / rows, pitch = dst.totalBytes / rows;
  if (!src.marks.empty())
    dst.marks.resize(dst.totalBytes, defined);
  for (int64_t row = 0; row < rows; ++row) {
    if (!dst.bytes.empty())
      std::copy_n(&src.bytes[row * rowBytes], rowBytes, &dst.bytes[row * pitch + left]);
    if (!src.marks.empty())
      std::copy_n(&src.marks[row * rowBytes], rowBytes, &dst.marks[row * pitch + left]);
    else if (!dst.marks.empty())
      std::fill_n(&dst.marks[row * pitch + left], rowBytes, defined);
  }
}

enum Quantization { NoQuant, F322F16, F322BF16, DEQF16, REQ8, QF322B8 };

/// A call with a scale for each column has only the vector forms of the last three.
Quantization getQuantization(Instruction &call) {
  return Quantization(call["quantPre"] + (call.find("scales") ? DEQF16 : NoQuant));
}

/// Writes what was read from `src` as the elements of `dst`. On the way it may be clamped, scaled, converted and added.
/// `byColumn` has a scale for each column, unless one serves all.
void store(Instruction &call, Stream &src, Stream &dst, Stream *byColumn = nullptr) {
  static const Opcode plain = *findOpcode("tstore");
  static const Opcode clamping = {plain.spec, plain.cost, {{"reluPreMode", "normal_relu"}}};
  bool atomic = call.isSet("atomic"), scales = call.find("quantPre") && getQuantization(call) >= DEQF16;
  Mode mode = atomic ? Mode::Atomic : Mode::Write;
  if (!atomic && src.type == dst.type && !call.isSet("reluEn")) {
    dst.moveFrom(src);
    return call.write(dst);
  }
  atomic ? call.read(dst, mode) : call.prepare(dst);
  for (int64_t i = 0; i < dst.size() && !src.marks.empty(); ++i)
    dst.raiseMark(i, src.markOf(i));
  for (int64_t i = 0; byColumn && i < dst.size() && !byColumn->marks.empty(); ++i)
    dst.raiseMark(i, byColumn->markOf(i % byColumn->size()));
  if (call.launch.computes && dst.size()) {
    src.decode(call.values.in[0], 1, src.size());
    if (byColumn) {
      byColumn->decode(call.values.in[1], 1, byColumn->size());
      call.values.in[1].broadcast(src.size() / byColumn->size(), byColumn->size());
    } else if (scales) {
      call.values.in[1].setScalar(*call.find("deqScalar"));
      call.values.in[1].broadcast(1, src.size());
    }
    if (atomic)
      dst.decode(call.values.in[1 + scales], 1, dst.size());
    call.compute(call.isSet("reluEn") ? clamping : plain, src.type, View{.type = dst.type}, 1, dst.size(),
                 1 + scales + atomic, atomic);
    dst.encode(call.values.out);
  }
  call.write(dst, mode);
}

/// Gaps are bytes in GM and blocks in UB, where each row is padded to whole blocks.
void copyPaddedIn(Instruction &call) {
  Stream &dst = call.open("dst", {Vec}), &src = call.open("src", {Global});
  int64_t rows = call["blockCount"], length = call["blockLen"], element = dst.elementBytes();
  int64_t left = call["leftPadding"] * element, right = call["rightPadding"] * element;
  call.require(length % element == 0 && std::max(left, right) <= blockBytes,
               "needs rows of whole elements, and at most 32 bytes of padding on each side");
  call.require(element < 8 || call["paddingValue"] == 0, "pads 64-bit elements only with 0");
  int64_t padded = roundUp(left + length + right, blockBytes);
  addRows(src, rows, length, length + call["srcGap"]);
  addRows(dst, length ? rows : 0, padded, padded + call["dstGap"] * blockBytes);
  issueCopy(call, Pipe::MTE2, src, dst, src.totalBytes);
  call.read(src);
  if (padded == length || dst.totalBytes == 0) {
    dst.moveFrom(src);
    return call.write(dst);
  }
  call.require(dst.runs.back().end <= dst.bounds.end, "writes past the end of ", dst.name);
  call.prepare(dst, call.find("paddingValue"));
  if (!call["isPad"] || left + right == 0)
    dst.marks.assign(dst.totalBytes, neverWritten);
  copyIntoRows(src, dst, rows, left);
  call.write(dst);
}

void copyPaddedOut(Instruction &call) {
  Stream &dst = call.open("dst", {Global}), &src = call.open("src", {Vec});
  int64_t rows = call["blockCount"], length = call["blockLen"];
  call.require(length % dst.elementBytes() == 0, "needs rows of whole elements");
  addRows(src, rows, length, roundUp(length, blockBytes) + call["srcGap"] * blockBytes);
  addRows(dst, rows, length, length + call["dstGap"]);
  issueCopy(call, Pipe::MTE3, src, dst, src.totalBytes);
  call.read(src);
  store(call, src, dst);
}

/// From L1 to the fixpipe buffer. The documents give A5 half the unit, but the headers double the length to make up.
void copyScales(Instruction &call) {
  Stream &dst = call.open("dst", {Scaling}, scaleUnit), &src = call.open("src", {Mat});
  call.require(src.type == dst.type && dst.elementBytes() == 8, "needs 64-bit scales");
  call.require(call["blockCount"] <= 1, "is simulated with one piece only, since the documents leave its gaps unclear");
  for (Stream *each : {&src, &dst})
    each->add(0, call["blockCount"] * call["blockLen"] * scaleUnit);
  issueCopy(call, Pipe::FIX, src, dst, dst.totalBytes);
  call.read(src);
  store(call, src, dst);
}

/// Everything counts blocks, except that A2/A3 counts pairs of them on the way to the bias table.
void copyBlocks(Instruction &call) {
  const auto *tile = std::get_if<Tile>(call.find("dst"));
  if (tile && tile->memory == Scaling)
    return copyScales(call);
  Stream &src = call.open("src", {Global, Vec, Mat});
  bool crosses = src.memory == Vec && tile && tile->memory == Mat;
  Stream &dst = call.open("dst", {Global, Vec, Mat, Bias}, 0, crosses ? std::optional(0) : std::nullopt);
  bool toBias = dst.memory == Bias, widens = toBias && src.type == ElementType::F16 && dst.type == ElementType::F32;
  bool hasPath = src.memory == Global ? dst.memory == Vec || dst.memory == Mat
                 : src.memory == Mat  ? toBias || dst.memory == Global
                                      : !toBias;
  call.require(hasPath && (widens || src.type == dst.type), "has no such copy from ", shortName(src.memory), " to ",
               shortName(dst.memory));
  int64_t unit = toBias ? call.target.biasCopyUnit : blockBytes, length = call["blockLen"] * unit;
  call.require(!toBias || length % (2 * blockBytes) == 0, "needs an even blockLen for the bias table");
  addRows(src, call["blockCount"], length, length + call["srcGap"] * blockBytes);
  addRows(dst, call["blockCount"], length << widens, (length << widens) + call["dstGap"] * unit);
  Pipe pipe = src.memory == Global              ? Pipe::MTE2
              : dst.memory == Global || crosses ? Pipe::MTE3
              : toBias                          ? Pipe::MTE1
                                                : Pipe::V;
  issueCopy(call, pipe, src, dst, dst.totalBytes);
  call.read(src);
  store(call, src, dst);
}

/// Cuts each row into blocks, the last padded with zeros, and scatters them.
void copyToFractals(Instruction &call) {
  Stream &dst = call.open("dst", {Mat}), &src = call.open("src", {Global});
  int64_t element = dst.elementBytes(), rows = call["nValue"], length = call["dValue"] * element;
  int64_t srcPitch = call["srcDValue"] * element, rowStride = call["dstNzNStride"] * blockBytes;
  int64_t blockStride = call["dstNzC0Stride"] * blockBytes;
  call.require(srcPitch && rowStride && blockStride, "needs srcDValue, dstNzC0Stride and dstNzNStride of at least 1");
  call.require(call["ndNum"] * rows * roundUp(length, blockBytes) <= dst.bounds.end - dst.base,
               "writes past the end of ", dst.name);
  for (int64_t matrix = 0; matrix < call["ndNum"]; ++matrix) {
    int64_t from = matrix * call["srcNdMatrixStride"] * element, to = matrix * call["dstNzMatrixStride"] * element;
    for (int64_t row = 0; row < rows; ++row) {
      src.add(from + row * srcPitch, length);
      for (int64_t block = 0; block * blockBytes < length; ++block)
        dst.add(to + row * rowStride + block * blockStride, blockBytes);
    }
  }
  issueCopy(call, Pipe::MTE2, src, dst, src.totalBytes);
  call.read(src);
  call.prepare(dst);
  if (dst.totalBytes)
    copyIntoRows(src, dst, call["ndNum"] * rows, 0);
  call.write(dst);
}

/// The accumulator has strips of 16 columns, `srcStride` rows apart. This moves `rows` x `cols` from `row` and `col`
/// on.
void leaveAccumulator(Instruction &call, Stream &dst, int64_t row, int64_t col, int64_t rows, int64_t cols) {
  using enum ElementType;
  Stream &src = call.open("src", {Acc});
  bool toBytes = dst.elementBytes() == 1, fromFloats = src.type == F32;
  const std::array<bool, 6> suits = {src.type == dst.type,           fromFloats && dst.type == F16,
                                     fromFloats && dst.type == BF16, !fromFloats && dst.type == F16,
                                     !fromFloats && toBytes,         fromFloats && toBytes};
  call.require((fromFloats || src.type == I32) && suits.at(getQuantization(call)),
               "has a quantPre that does not suit its types");
  int64_t piece = 16 * src.elementBytes();
  call.require(call["dstStride"] != 0, "needs a dstStride of at least 1");
  src.addFractals((col / 16 * call["srcStride"] + row) * piece, rows, cols, 16 * piece, call["srcStride"] * piece,
                  piece);
  if (dst.memory != Mat) {
    addRows(dst, rows, cols * dst.elementBytes(), call["dstStride"] * dst.elementBytes());
  } else {
    call.require(cols % 16 == 0, "needs nSize to be a multiple of 16, not ", cols);
    dst.addFractals(0, rows, cols, 16 * blockBytes, call["dstStride"] * blockBytes);
  }
  call.issue(Pipe::FIX, call.launch.costs.cycles(findOpCost("tstore"),
                                                 {.rows = rows, .cols = cols, .from = Acc, .to = dst.memory}));
  call.read(src);
  if (!call.find("scales"))
    return store(call, src, dst);
  Stream &scales = call.open("scales", {Scaling}, scaleUnit);
  call.require(scales.elementBytes() == 8, "needs 64-bit scales");
  scales.add(0, cols * scales.elementBytes());
  call.read(scales);
  store(call, src, dst, &scales);
}

void fixpipe(Instruction &call) {
  leaveAccumulator(call, call.open("dst", {Global, Mat}), 0, 0, call["mSize"], call["nSize"]);
}

/// `dualDstCtl` is 1 to give each vector core half of the rows, and 2 for half of the columns.
void fixpipeToUb(Instruction &call) {
  bool byRows = call["dualDstCtl"] == 1, byCols = call["dualDstCtl"] == 2;
  call.require(!(byRows && call["mSize"] % 2) && !(byCols && call["nSize"] % 32) &&
                   !((byRows || byCols) && call["quantPre"]),
               "splits only an even mSize or an nSize that is a multiple of 32, and with no conversion");
  int64_t rows = call["mSize"] >> byRows, cols = call["nSize"] >> byCols;
  for (int half = 0; half <= (byRows || byCols); ++half) {
    Stream &dst = call.open("dst", {Vec}, 0, 1 + (byRows || byCols ? half : call.isSet("subBlockId")));
    call.require(cols * dst.elementBytes() % blockBytes == 0, "needs rows of whole blocks");
    leaveAccumulator(call, dst, byRows * half * rows, byCols * half * cols, rows, cols);
  }
}

} // namespace

Semantics findCopy(std::string_view name) {
  constexpr std::pair<std::string_view, void (*)(Instruction &)> copies[] = {{"data_copy_pad_in", copyPaddedIn},
                                                                             {"data_copy_pad_out", copyPaddedOut},
                                                                             {"data_copy_l0", copyBlocks},
                                                                             {"data_copy_nd2nz", copyToFractals},
                                                                             {"data_copy_scaled", fixpipe},
                                                                             {"fixpipe", fixpipe},
                                                                             {"fixpipe_nz", fixpipe},
                                                                             {"fixpipe_ub", fixpipeToUb}};
  for (auto [each, semantics] : copies)
    if (each == name)
      return semantics;
  return {};
}

} // namespace sluice::sim
