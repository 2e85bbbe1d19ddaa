// The calls that pto-isa accepts, and for which its device code computes something else than it documents.

#include "simulator/machine/TileOps.h"

namespace sluice::sim {
namespace {

/// A vector instruction holds its repeats, and the blocks between them, in 8 bits each.
constexpr int64_t maxRepeats = UINT8_MAX;

int64_t pitchOf(const Tile &tile) { return tile.layout.rowMajor ? tile.layout.cols : tile.layout.rows; }
bool hasLongPitch(const Tile &tile) { return pitchOf(tile) * bytesOf(tile.type) > maxRepeats * blockBytes; }
bool isDenseByType(const Tile &tile) { return tile.hasStaticLength && tile.validCols == tile.layout.cols; }

std::string_view checkTransfer(const Tile &tile, const View &view, bool loads, PtoIsaPort port) {
  bool byColumns = tile.layout.linesAreColumns();
  int across = View::rank - (byColumns ? 1 : 2);
  int64_t stride = view.strides[across], length = byColumns ? view.rows() : view.cols(), element = bytesOf(tile.type);
  if (tile.memory == Memory::Acc || (loads && port == PtoIsaPort::A5))
    return {};
  if (tile.memory == Memory::Mat && tile.layout.fractal == Fractal::None && (byColumns ? tile.cols : tile.rows) > 1 &&
      (length * element % blockBytes || (view.shape[across] > 1 && stride * element % blockBytes)))
    return "cuts the lines, and the gaps between them, to whole 32-byte blocks; load each line by itself";
  if (view.shape[across] <= 1)
    return {};
  if (tile.layout.fractal != Fractal::None)
    return stride < 1 || stride > UINT16_MAX ? "needs a stride from 1 to 65535; load each line by itself" : "";
  return stride < length ? "takes no lines that overlap in GM; copy each by itself" : "";
}

std::string_view checkCubeCopy(Plan &plan) {
  const Tile &source = plan.tile(0), &dst = plan.dstTile();
  if (source.memory == Memory::Acc && dst.memory == Memory::Mat && source.compact && plan.cols > fractalLines &&
      roundUp(source.validRows, fractalLines) < source.layout.rows)
    return "ignores that the accumulator is compact";
  if (plan.target->ptoIsaPort == PtoIsaPort::A2A3 && dst.memory == Memory::Left && dst.type == ElementType::F32 &&
      source.layout.linesAreColumns() && dst.compact && dst.validRows > fractalLines &&
      roundUp(dst.validCols, 8) % fractalLines)
    return "pads transposed f32 to a multiple of 16 columns, and the matmul does not";
  return {};
}

/// For the ops whose inputs are tiles like their result, or scalars.
std::string_view checkElementwise(Plan &plan) {
  const Tile &dst = plan.dstTile();
  const Tile &source = plan.tile(std::holds_alternative<Tile>(plan.inputs[0]) ? 0 : 1);
  bool isBinary = plan.roles == "ee" && std::holds_alternative<Tile>(plan.inputs[0]) &&
                  std::holds_alternative<Tile>(plan.inputs[1]);
  int64_t rowBytes = plan.cols * bytesOf(dst.type), pitchBytes = pitchOf(dst) * bytesOf(dst.type);
  if (plan.rows > 1 && plan.cols < pitchOf(dst) && rowBytes % repeatBytes == 0 && rowBytes / repeatBytes > maxRepeats)
    return "counts the repeats of a row in 8 bits; take one row at a time";
  if (!isBinary && dst.rows > 1 && dst.rows > pitchBytes / repeatBytes && hasLongPitch(source) &&
      rowBytes > repeatBytes)
    return "does only a part of each row; take one row at a time";
  return {};
}

std::string_view checkVectorOpOnA3(Plan &plan) {
  std::string_view name = plan.opcode->spec->mnemonic;
  const Tile &dst = plan.dstTile();
  if (name == "texpands") {
    auto [lines, length] = dst.layout.rowMajor ? std::pair(plan.rows, plan.cols) : std::pair(plan.cols, plan.rows);
    return dst.hasStaticLength && lines > 1 && length < pitchOf(dst)
               ? "fills the valid elements as one run; make the valid extents DYNAMIC"
               : "";
  }
  if (name == "tmov") {
    if (!dst.layout.rowMajor)
      return dst.cols > 1 && (plan.rows < dst.rows || plan.cols < dst.cols) ? "copies a column-major tile as rows" : "";
    return isDenseByType(dst) && plan.cols < dst.cols ? "copies whole rows; make the valid extents DYNAMIC" : "";
  }
  if (plan.roles == "ec")
    return isDenseByType(dst) && plan.rows > 1 &&
                   (plan.rows > maxRepeats || hasLongPitch(dst) || hasLongPitch(plan.tile(0)))
               ? "counts the rows, and the blocks between them, in 8 bits; make the valid extents DYNAMIC"
               : "";
  if (size_t perRow = plan.roles.find('b'); perRow != std::string::npos || name == "tquant")
    return (name == "tquant" || !plan.tile(perRow).layout.rowMajor) && plan.rows > maxRepeats && plan.rows % 240 > 232
               ? "rounds these rows up to a multiple of 240; take 240 at a time"
               : "";
  if (name == "tfillpad")
    return bytesOf(dst.type) > 1 && plan.tile(0).validRows > 2 * maxRepeats &&
                   plan.tile(0).validCols * bytesOf(dst.type) % blockBytes
               ? "pads the last block of only 510 rows"
               : "";
  if (name == "tsubs" && dst.type == ElementType::I32 &&
      static_cast<int64_t>(static_cast<float>(plan.integer(1))) != plan.integer(1))
    return "rounds the scalar to a float; add its negative";
  // These loop over their rows or elements themselves.
  if (name == "tcvt" || name == "textract" || (name == "trsqrt" && plan.inputs.size() == 2) ||
      (name == "tdivs" && !isFloat(dst.type)))
    return {};
  return plan.roles == "e" || plan.roles == "ee" || plan.roles == "ew" ? checkElementwise(plan) : "";
}

} // namespace

std::string_view findPtoIsaFault(Plan &plan) {
  PtoIsaPort port = plan.target->ptoIsaPort;
  if (plan.rows == 0 || plan.cols == 0 || plan.pipe == Pipe::M)
    return {};
  if (const auto *view = std::get_if<View>(&plan.dst))
    return checkTransfer(plan.tile(0), *view, /*loads=*/false, port);
  if (const auto *view = std::get_if<View>(&plan.inputs.front()))
    return checkTransfer(plan.dstTile(), *view, /*loads=*/true, port);
  if (plan.pipe == Pipe::FIX || plan.pipe == Pipe::MTE1)
    return checkCubeCopy(plan);
  if (plan.pipe != Pipe::V)
    return {};
  if ((plan.roles == "Rw" && plan.tile(0).validCols == 0) || (plan.roles[0] == 'C' && plan.tile(0).validRows == 0))
    return "leaves the result of an empty reduction undefined; put it under a test";
  return port == PtoIsaPort::A2A3 ? checkVectorOpOnA3(plan) : "";
}

} // namespace sluice::sim
