// How a tile op passes on the marks of data that was never written, and where it leaves junk.

#include "simulator/machine/Machine.h"

namespace sluice::sim {
namespace {

/// Raises the marks of `out` to those of the elements of `in` that they depend on.
void spread(Matrix &in, char role, Matrix &out) {
  if (!isBroadcast(role)) {
    // Fold the input to a column, a row or one element.
    int64_t rows = role == 'R' ? in.rows : 1, cols = role == 'C' ? in.cols : 1;
    std::vector<int64_t> folded(rows * cols, defined);
    for (int64_t row = 0; row < in.rows; ++row)
      for (int64_t col = 0; col < in.cols; ++col) {
        int64_t &mark = folded[role == 'R' ? row : role == 'C' ? col : 0];
        mark = std::max(mark, in.at<int64_t>(row, col));
      }
    in.reset(rows, cols, false);
    std::ranges::copy(folded, in.values<int64_t>().begin());
  }
  in.broadcast(out.rows, out.cols);
  std::ranges::transform(in.values<int64_t>(), out.values<int64_t>(), out.values<int64_t>().begin(), std::ranges::max);
}

/// The bytes that each line of the op's result in UB is rounded up to.
int64_t getWrittenUnit(Plan &plan) {
  const Tile &dst = plan.dstTile();
  if (plan.pipe == Pipe::MTE2)
    return dst.pad == 0 ? blockBytes : 1;
  if (plan.target->ptoIsaPort != PtoIsaPort::A2A3)
    return 1;
  std::string_view name = plan.opcode->spec->mnemonic;
  if (name == "texpands" || name == "trowexpand")
    return 2;
  // In these forms the scalar unit writes the ends of the lines.
  int64_t perBlock = blockBytes / bytesOf(dst.type);
  if (name == "ttrans")
    return dst.layout.cols % std::max<int64_t>(perBlock, 16) ? 1 : blockBytes;
  if (name == "tconcat")
    return plan.tile(0).validCols % perBlock && plan.cols >= roundUp(plan.tile(0).validCols, perBlock) ? 1 : blockBytes;
  constexpr std::string_view copiesBlocks[] = {"tmov", "tcolexpand", "tcolsum", "tcolmax", "tcolmin"};
  return std::ranges::count(copiesBlocks, name) ? blockBytes : 1;
}

/// The rows and columns that the op writes. Beyond those of its result, it writes junk.
std::pair<int64_t, int64_t> getWrittenExtents(Plan &plan) {
  const Tile &dst = plan.dstTile();
  auto [height, width] = fractalShape(dst);
  if (plan.pipe == Pipe::M)
    return {roundUp(plan.rows, height), roundUp(plan.cols, width)};
  // A load does so on every chip and in every back end, so that is part of its meaning.
  if (plan.isUnlowered && plan.pipe != Pipe::MTE2)
    return {plan.rows, plan.cols};
  if (plan.pipe == Pipe::FIX && dst.memory == Memory::Mat) {
    std::string_view name = plan.opcode->spec->mnemonic;
    const Tile &source = plan.tile(0);
    if (name == "textract")
      return {plan.rows, roundUp(plan.cols, width)};
    bool takesAllRows = name == "tinsert" || plan.target->ptoIsaPort == PtoIsaPort::A2A3;
    return {takesAllRows ? source.rows : source.validRows, roundUp(source.validCols, width)};
  }
  int64_t length = dst.layout.rowMajor ? plan.cols : plan.rows, element = bytesOf(dst.type);
  if (dst.memory == Memory::Vec && length * element % blockBytes != 0)
    length = roundUp(length * element, getWrittenUnit(plan)) / element;
  return dst.layout.rowMajor ? std::pair(plan.rows, length) : std::pair(length, plan.cols);
}

} // namespace

void Processor::markSpill(const Where &where) {
  Plan &plan = machine.plan;
  if (!std::holds_alternative<Tile>(plan.dst))
    return;
  const Tile &dst = plan.dstTile();
  auto [writtenRows, writtenCols] = getWrittenExtents(plan);
  auto mark = [&](int64_t row, int64_t col, int64_t rows, int64_t cols) {
    if (rows == 0 || cols == 0)
      return;
    Tile part = dst;
    part.firstRow += row;
    part.firstCol += col;
    Region &region = machine.dstRegion;
    region.set(dst.storage ? *dst.storage : memory(dst.memory, where), part, rows, cols);
    if (region.end() <= region.storage->size)
      region.storage->mark(region.ranges,
                           plan.pipe == Pipe::M ? padding : machine.taint(region, where, /*isSpill=*/true));
  };
  mark(plan.rows, 0, writtenRows - plan.rows, writtenCols);
  mark(0, plan.cols, plan.rows, writtenCols - plan.cols);
}

/// Leaves the marks of the planned op's result in `values.out`.
void Processor::spreadMarks(const Where &where) {
  Plan &plan = machine.plan;
  Values &values = machine.values;
  auto readMarks = [&](size_t i) {
    const Region &region = machine.inputRegions[i];
    const Mark *marks = region.storage->marks(region.end());
    bool hasUnwritten = std::ranges::any_of(region.ranges, [&](ByteRange range) {
      return std::find(marks + range.begin, marks + range.end, neverWritten) != marks + range.end;
    });
    values.in[i].readMarks(region, hasUnwritten ? machine.taint(region, where) : defined);
  };
  values.out.reset(plan.rows, plan.cols, false);
  std::ranges::fill(values.out.values<int64_t>(), defined);
  if (plan.roles.find('M') != std::string::npos) {
    // The other inputs, such as indices, steer the move with their values.
    for (size_t i = 0; i < plan.inputs.size(); ++i) {
      if (plan.roles[i] == 'M')
        readMarks(i);
      else if (machine.inputRegions[i].storage && plan.roles[i] != 'w')
        values.in[i].read(machine.inputRegions[i]);
    }
    values.areMarks = true;
    plan.opcode->spec->compute(values, plan);
    values.areMarks = false;
  }
  for (size_t i = 0; i < plan.inputs.size(); ++i) {
    if (!machine.inputRegions[i].storage || plan.roles[i] == 'w' || plan.roles[i] == 'M')
      continue;
    readMarks(i);
    spread(values.in[i], plan.roles[i], values.out);
  }
}

} // namespace sluice::sim
