// How a tile op passes on the marks of data that was never written.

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

} // namespace

/// A matmul writes whole fractals, and some copies whole blocks.
void Processor::markPadding(const Where &where) {
  Plan &plan = machine.plan;
  const Tile &dst = plan.dstTile();
  auto [height, width] = fractalShape(dst);
  if (plan.pipe != Pipe::M)
    (dst.layout.rowMajor ? width : height) = blockBytes / bytesOf(dst.type);
  int64_t lastRows = -plan.rows & (height - 1), lastCols = -plan.cols & (width - 1);
  auto mark = [&](int64_t row, int64_t col, int64_t rows, int64_t cols) {
    if (rows == 0 || cols == 0)
      return;
    Tile part = dst;
    part.firstRow += row;
    part.firstCol += col;
    Region &region = machine.dstRegion;
    region.set(dst.storage ? *dst.storage : memory(dst.memory, where), part, rows, cols);
    if (region.end() <= region.storage->size)
      region.storage->mark(region.ranges, plan.pipe == Pipe::M ? padding : neverWritten);
  };
  mark(plan.rows, 0, lastRows, plan.cols + lastCols);
  mark(0, plan.cols, plan.rows, lastCols);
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
