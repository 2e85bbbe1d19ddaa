// The tile ops that choose elements, or move them to other places.

#include "simulator/machine/Text.h"
#include "simulator/machine/TileOps.h"

namespace sluice::sim {
namespace {

/// Sets each element of the result to `element(zero, row, col)`, where `zero` has the type of the values.
template <typename Element>
void generate(Matrix &out, Element element) {
  out.withType([&]<typename T>(T zero) {
    for (int64_t row = 0; row < out.rows; ++row)
      for (int64_t col = 0; col < out.cols; ++col)
        out.at<T>(row, col) = element(zero, row, col);
  });
}

int64_t maskBytes(int64_t bits) { return (bits + 7) / 8; }

void compare(Values &values, Plan &plan) {
  Matrix &in = values.in[0];
  std::string_view mode = plan.opcode->option("cmpMode");
  bool unequal = mode == "ne", less = mode == "lt" || mode == "le", greater = mode == "gt" || mode == "ge";
  bool equal = !unequal && mode != "lt" && mode != "gt";
  std::ranges::fill(values.out.values<int64_t>(), 0);
  in.withType([&]<typename T>(T) {
    T scalar = values.in[1].at<T>(0, 0);
    for (int64_t row = 0; row < in.rows; ++row)
      for (int64_t col = 0; col < in.cols; ++col) {
        T value = in.at<T>(row, col);
        bool holds = value == scalar ? equal : unequal || (less && value < scalar) || (greater && value > scalar);
        values.out.at<int64_t>(row, col / 8) |= int64_t(holds) << col % 8;
      }
  });
}

void arrangeCompare(Plan &plan) {
  plan.rows = plan.tile(0).validRows;
  plan.cols = maskBytes(plan.tile(0).validCols);
}

void select(Values &values, Plan &) {
  generate(values.out, [&]<typename T>(T, int64_t row, int64_t col) {
    return values.in[values.in[0].at<int64_t>(row, col / 8) >> col % 8 & 1 ? 1 : 2].at<T>(row, col);
  });
}

void arrangeSelect(Plan &plan) { plan.tile(0).validCols = maskBytes(plan.cols); }

/// The first element that a pattern such as P0101 takes, and the distance to the next.
std::pair<int64_t, int64_t> findPattern(const Plan &plan) {
  std::string_view pattern = plan.opcode->option("maskPattern");
  return {pattern.size() - 1 - pattern.rfind('1'), 4 / std::ranges::count(pattern, '1')};
}

void gather(Values &values, Plan &plan) {
  Matrix &in = values.in[0];
  if (plan.inputs.size() == 1)
    return generate(values.out, [&, pattern = findPattern(plan)]<typename T>(T, int64_t row, int64_t col) {
      return in.at<T>(row, pattern.first + col * pattern.second);
    });
  generate(values.out, [&]<typename T>(T, int64_t row, int64_t col) {
    int64_t index = values.in[1].at<int64_t>(row, col);
    if (index >= 0 && index < in.size())
      return in.values<T>()[index];
    if (plan.problem.empty())
      plan.problem = text("takes element ", index, " of ", plan.tile(0).name, ", which has ", in.size());
    return T(defined);
  });
}

void arrangeGather(Plan &plan) {
  Tile &source = plan.tile(0);
  if (plan.inputs.size() > 1) {
    // An index may name any element, valid or not.
    source.validRows = source.rows;
    source.validCols = source.cols;
    return forbidInPlace(plan, 0);
  }
  int64_t step = findPattern(plan).second;
  plan.rows = source.validRows;
  plan.cols = source.validCols / step;
  if (plan.rows > 1 && source.validCols != plan.dstTile().cols * step)
    plan.problem = text("leaves no gaps, so the ", plan.cols, " elements that it takes from each row of ", source.name,
                        " must fill a row of ", plan.dstTile().name);
}

void transpose(Values &values, Plan &) {
  generate(values.out, [&]<typename T>(T, int64_t row, int64_t col) { return values.in[0].at<T>(col, row); });
}

void arrangeTranspose(Plan &plan) {
  plan.rows = plan.tile(0).validCols;
  plan.cols = plan.tile(0).validRows;
}

template <typename T>
T padValue(const Tile &tile) {
  constexpr int maximum = 2, minimum = 3;
  return tile.pad == maximum || tile.pad == minimum ? extremeOf<T>(tile.type, tile.pad == maximum) : 0;
}

void fillPadding(Values &values, Plan &plan) {
  Matrix &in = values.in[0];
  generate(values.out, [&]<typename T>(T, int64_t row, int64_t col) {
    if (row < in.rows && col < in.cols)
      return in.at<T>(row, col);
    return values.areMarks ? T(defined) : padValue<T>(plan.dstTile());
  });
}

void arrangePadding(Plan &plan) {
  plan.rows = std::max(plan.rows, plan.tile(0).validRows);
  plan.cols = plan.dstTile().cols;
}

void concatenate(Values &values, Plan &) {
  Matrix &first = values.in[0];
  generate(values.out, [&]<typename T>(T, int64_t row, int64_t col) {
    return col < first.cols ? first.at<T>(row, col) : values.in[1].at<T>(row, col - first.cols);
  });
}

void arrangeConcatenation(Plan &plan) {
  plan.cols = plan.tile(0).validCols + plan.tile(1).validCols;
  plan.tile(0).validRows = plan.tile(1).validRows = plan.rows;
}

constexpr bool scalarEvents = true;

constexpr TileOpSpec rearrangements[] = {
    {"tcmps", "Re", compare, arrangeCompare},
    {"tsel", "Reew", select, arrangeSelect},
    {"tgather", "Mew", gather, arrangeGather},
    {"ttrans", "Mw", transpose, arrangeTranspose, scalarEvents},
    {"tfillpad", "M", fillPadding, arrangePadding, scalarEvents},
    {"tconcat", "MM", concatenate, arrangeConcatenation, scalarEvents},
};

} // namespace

const TileOpSpec *findRearrangement(std::string_view mnemonic) {
  const TileOpSpec *spec = std::ranges::find(rearrangements, mnemonic, &TileOpSpec::mnemonic);
  return spec == std::end(rearrangements) ? nullptr : spec;
}

} // namespace sluice::sim
