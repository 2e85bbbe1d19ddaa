#include "simulator/machine/TileOps.h"

#include "simulator/machine/Simd.h"
#include "simulator/machine/Text.h"

#include <cmath>
#include <numeric>
#include <utility>

namespace sluice::sim {
namespace {

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

// Each takes `float` or `int64_t`. One that takes only `float` is for ops that have no integer form.
constexpr auto add = [](auto a, auto b) { return a + b; };
constexpr auto subtract = [](auto a, auto b) { return a - b; };
constexpr auto multiply = [](auto a, auto b) { return a * b; };
constexpr auto divide = []<typename T>(T a, T b) -> T { return std::is_integral_v<T> && b == 0 ? 0 : a / b; };
// A NaN wins, whichever operand it is.
// NOLINTBEGIN(misc-redundant-expression): `a != a` finds a NaN, and also compiles for integers.
constexpr auto maximum = [](auto a, auto b) { return a > b || a != a ? a : b; };
constexpr auto minimum = [](auto a, auto b) { return a < b || a != a ? a : b; };
// NOLINTEND(misc-redundant-expression)
constexpr auto relu = []<typename T>(T a) { return maximum(a, T()); };

template <auto Function>
void unary(Values &values, Plan &) {
  values.out.withType([&]<typename T>(T) {
    std::ranges::transform(values.in[0].values<T>(), values.out.values<T>().begin(), Function);
  });
}

template <auto Function>
void binary(Values &values, Plan &) {
  values.out.withType([&]<typename T>(T) {
    const T *a = values.in[0].values<T>().data(), *b = values.in[1].values<T>().data();
    std::transform(a, a + values.out.size(), b, values.out.values<T>().data(), Function);
  });
}

void exponential(Values &values, Plan &) {
  exponentiate(values.in[0].values<float>().data(), values.out.values<float>().data(), values.out.size());
}

/// A reduction of no elements gives the identity of `Function`: 0, or the greatest or the least value.
template <auto Function>
void reduceNothing(Matrix &out, ElementType type) {
  constexpr int ofOneAndTwo = Function(1, 2);
  out.withType([&]<typename T>(T zero) {
    std::ranges::fill(out.values<T>(), ofOneAndTwo == 1 + 2 ? zero : extremeOf<T>(type, ofOneAndTwo == 1));
  });
}

/// Folds `lines` of `length` elements into one, element by element.
template <auto Function, typename T>
void foldLines(const T *in, int64_t lines, int64_t length, T *__restrict out) {
  std::copy_n(in, length, out);
  for (int64_t line = 1; line < lines; ++line)
    std::transform(out, out + length, in + line * length, out, Function);
}

template <auto Function>
void reduceColumns(Values &values, Plan &plan) {
  Matrix &in = values.in[0];
  if (in.rows == 0)
    return reduceNothing<Function>(values.out, plan.dstTile().type);
  values.out.withType([&]<typename T>(T) {
    foldLines<Function>(in.values<T>().data(), in.rows, in.cols, values.out.values<T>().data());
  });
}

/// A long row is folded as a matrix of a fixed width first, so that the steps do not wait for each other.
template <auto Function>
void reduceRows(Values &values, Plan &plan) {
  constexpr int64_t width = 32;
  Matrix &in = values.in[0];
  if (in.cols == 0)
    return reduceNothing<Function>(values.out, plan.dstTile().type);
  values.out.withType([&]<typename T>(T) {
    int64_t lines = in.cols / width;
    for (int64_t row = 0; row < in.rows; ++row) {
      const T *first = in.values<T>().data() + row * in.cols;
      std::array<T, 2 * width> rest;
      if (lines)
        foldLines<Function>(first, lines, width, rest.data());
      T *end = std::copy(first + lines * width, first + in.cols, rest.data() + (lines ? width : 0));
      values.out.values<T>()[row] = std::accumulate(rest.data() + 1, end, rest[0], Function);
    }
  });
}

/// The factors are the inputs with the roles R and C. A third input is what the sums start from.
void matmul(Values &values, Plan &plan) {
  size_t left = plan.roles.find('R');
  Matrix &a = values.in[left], &b = values.in[left + 1], &out = values.out;
  if (plan.inputs.size() == 3)
    std::swap(out, values.in[left == 0 ? 2 : 0]);
  else
    out.withType([&]<typename T>(T zero) { std::ranges::fill(out.values<T>(), zero); });
  if (out.holdsFloats)
    return multiplyAdd(a.values<float>().data(), b.values<float>().data(), out.values<float>().data(), out.rows,
                       out.cols, a.cols);

  // Sums of up to 1024 products of bytes are exact as floats, so integers can take the fast path in slices.
  constexpr int64_t slice = 1024;
  std::vector<float> aSlice, bSlice, sums;
  for (int64_t first = 0; first < a.cols; first += slice) {
    int64_t k = std::min(slice, a.cols - first);
    aSlice.resize(a.rows * k);
    for (int64_t row = 0; row < a.rows; ++row)
      std::copy_n(&a.at<int64_t>(row, first), k, &aSlice[row * k]);
    bSlice.assign(&b.at<int64_t>(first, 0), &b.at<int64_t>(first, 0) + k * b.cols);
    sums.assign(out.size(), 0);
    multiplyAdd(aSlice.data(), bSlice.data(), sums.data(), out.rows, out.cols, k);
    for (int64_t i = 0; i < out.size(); ++i)
      out.values<int64_t>()[i] += static_cast<int64_t>(sums[i]);
  }
}

void store(Values &values, Plan &plan) {
  if (plan.opcode->option("reluPreMode") == "normal_relu") {
    Matrix &in = values.in[0];
    in.withType([&]<typename T>(T) { std::ranges::transform(in.values<T>(), in.values<T>().begin(), relu); });
  }
  size_t last = plan.inputs.size() - 1;
  if (last > (plan.atomic ? 1 : 0)) {
    applyStoreScales(values, plan);
    if (!plan.atomic)
      return;
    std::swap(values.in[0], values.out);
    std::swap(values.in[1], values.in[last]);
    values.out.reset(plan.rows, plan.cols, values.in[0].holdsFloats);
  }
  if (!plan.atomic)
    return copyFirstInput(values, plan);
  // The value is narrowed before it is added.
  ElementType type = std::get<View>(plan.dst).type;
  std::vector<std::byte> narrow(values.out.size() * bytesOf(type));
  values.in[0].encode(type, narrow.data());
  values.in[0].decode(type, narrow.data(), plan.rows, plan.cols);
  binary<add>(values, plan);
}

void triangle(Values &values, Plan &plan) {
  bool upper = plan.opcode->option("upperOrLower") == "1";
  int64_t diagonal = plan.integer(0);
  values.out.withType([&]<typename T>(T) {
    for (int64_t row = 0; row < plan.rows; ++row)
      for (int64_t col = 0; col < plan.cols; ++col)
        values.out.at<T>(row, col) = upper ? col - row >= diagonal : col - row <= diagonal;
  });
}

void count(Values &values, Plan &plan) {
  uint64_t next = plan.integer(0), step = plan.opcode->option("descending") == "1" ? -1 : 1;
  for (int64_t &value : values.out.values<int64_t>())
    value = static_cast<int64_t>(std::exchange(next, next + step));
}

void dequantize(Values &values, Plan &) {
  for (int64_t i = 0; i < values.out.size(); ++i)
    values.out.values<float>()[i] =
        (static_cast<float>(values.in[0].values<int64_t>()[i]) - values.in[2].values<float>()[i]) *
        values.in[1].values<float>()[i];
}

//===----------------------------------------------------------------------===//
// Extents
//===----------------------------------------------------------------------===//

void arrangeTransfer(Plan &plan, const Tile &tile, const View &view) {
  bool byColumns = tile.layout.linesAreColumns();
  // A load into fractals takes its extents from the view. For other copies, pto-isa asserts that the two agree.
  bool followsView = tile.memory == Memory::Mat && tile.layout.fractal != Fractal::None;
  plan.rows = followsView ? view.rows() : std::min(view.rows(), tile.validRows);
  plan.cols = followsView ? view.cols() : std::min(view.cols(), tile.validCols);
  // On A5 the length of each line is the tile's, so a shorter view would not stop the load.
  if (followsView && plan.target->ptoIsaPort == PtoIsaPort::A5) {
    int64_t &length = byColumns ? plan.rows : plan.cols, valid = byColumns ? tile.validRows : tile.validCols;
    if (valid > length && plan.rows && plan.cols && !plan.isUnlowered)
      plan.problem = text("reads the ", valid, " valid ", byColumns ? "rows" : "columns", " of ", tile.name, " on ",
                          plan.target->name, ", but its view has only ", length);
    length = std::min(length, valid);
  }
  if (tile.validRows == 0 || tile.validCols == 0) {
    plan.rows = plan.cols = 0;
    return;
  }
  if (!followsView && (view.rows() != tile.validRows || view.cols() != tile.validCols))
    plan.problem = text("has a view of ", view.rows(), "x", view.cols(), " for the ", tile.validRows, "x",
                        tile.validCols, " valid elements of ", tile.name, "; the two must agree");
  int64_t stride = view.strides[View::rank - (byColumns ? 2 : 1)];
  if (stride != 1 && (byColumns ? plan.rows : plan.cols) > 1)
    plan.problem = text("copies whole ", byColumns ? "columns" : "rows", " of ", tile.name,
                        ", so their elements must be adjacent in GM, but the view has them ", stride, " apart");
}

void arrangeLoad(Plan &plan) { arrangeTransfer(plan, plan.dstTile(), std::get<View>(plan.inputs[0])); }

void arrangeStore(Plan &plan) {
  arrangeTransfer(plan, plan.tile(0), std::get<View>(plan.dst));
  if (plan.inputs.size() == 2 && std::holds_alternative<Tile>(plan.inputs[1]))
    plan.roles[1] = 'c';
  if (plan.tile(0).memory == Memory::Acc && plan.rows > 1 &&
      std::get<View>(plan.dst).strides[View::rank - 2] < plan.cols)
    plan.problem = "cannot store the accumulator to rows that overlap";
  plan.atomic = plan.opcode->option("atomicType") == "atomic_add";
  if (plan.atomic)
    plan.inputs.push_back(plan.dst);
}

/// L0 is filled in whole fractals, whatever is valid.
bool fillsWholeTile(const Tile &dst) { return dst.memory == Memory::Left || dst.memory == Memory::Right; }

void arrangeMove(Plan &plan) {
  const Tile &source = plan.tile(0), &dst = plan.dstTile();
  plan.rows = fillsWholeTile(dst) ? dst.rows : std::min(source.validRows, dst.validRows);
  plan.cols = fillsWholeTile(dst) ? dst.cols : std::min(source.validCols, dst.validCols);
}

void arrangeExtract(Plan &plan) {
  Tile &source = plan.tile(0);
  if (fillsWholeTile(plan.dstTile())) {
    plan.rows = plan.dstTile().rows;
    plan.cols = plan.dstTile().cols;
  }
  int64_t row = plan.integer(1), col = plan.integer(2);
  auto [height, width] = fractalShape(source);
  if (row < 0 || col < 0 || row > source.rows - plan.rows || col > source.cols - plan.cols) {
    plan.problem = text("takes ", plan.rows, "x", plan.cols, " elements from row ", row, ", column ", col, " of ",
                        source.name, ", which is ", source.rows, "x", source.cols);
    plan.rows = plan.cols = 0;
    return;
  }
  if (row % height || col % width)
    plan.problem = text("starts at row ", row, ", column ", col, " of ", source.name, ", inside a fractal of ", height,
                        "x", width);
  source.firstRow += row;
  source.firstCol += col;
}

/// The cube packs a tile's fractals in bands that are as long as the `rows` x `cols` that it uses.
void checkPacking(Plan &plan, const Tile &tile, int64_t rows, int64_t cols) {
  auto [height, width] = fractalShape(tile);
  const TileLayout &layout = tile.layout;
  bool isShort =
      layout.rowMajor ? rows > height && cols <= layout.cols - width : cols > width && rows <= layout.rows - height;
  if (isShort && !tile.compact && !plan.isUnlowered && rows && cols)
    plan.problem = text("packs the fractals of ", tile.name, " as ", rows, "x", cols, ", but copies lay them out as ",
                        layout.rows, "x", layout.cols, "; give the tile compact=1");
}

void arrangeMatmul(Plan &plan) {
  size_t left = plan.roles.find('R');
  Tile &a = plan.tile(left), &b = plan.tile(left + 1);
  plan.rows = a.validRows;
  plan.cols = b.validCols;
  b.validRows = a.validCols;
  const Tile &dst = plan.dstTile();
  checkPacking(plan, a, a.validRows, a.validCols);
  checkPacking(plan, b, b.validRows, b.validCols);
  checkPacking(plan, dst, plan.rows, plan.cols);
  if (plan.rows == 0 || plan.cols == 0 || a.validCols == 0)
    plan.problem = text("multiplies ", plan.rows, "x", a.validCols, " by ", a.validCols, "x", plan.cols,
                        ", but pto-isa needs extents of at least 1; put it under an scf.if");
  if (left == 1 && (plan.tile(0).storage != dst.storage || firstAddress(plan.tile(0)) != firstAddress(dst)))
    plan.problem = text("adds to ", dst.name, " in place, so it cannot start from ", plan.tile(0).name);
}

void arrangeRowReduce(Plan &plan) {
  plan.rows = plan.tile(0).validRows;
  plan.cols = 1;
}

void arrangeColReduce(Plan &plan) {
  plan.rows = 1;
  plan.cols = plan.tile(0).validCols;
}

/// pto-isa takes the input that has the output's valid extents as the whole one; of two, that with the longer rows.
void arrangeRowBinary(Plan &plan) {
  auto isWhole = [&](const Tile &tile) {
    return tile.layout.rowMajor && tile.validRows == plan.rows && tile.validCols == plan.cols;
  };
  const Tile &first = plan.tile(0), &second = plan.tile(1);
  bool isSwapped =
      !first.layout.rowMajor || (isWhole(second) && (!isWhole(first) || first.layout.cols < second.layout.cols));
  if (isSwapped)
    plan.roles = "bew";
  plan.usesHiddenScratch = plan.inputs.size() == 2 && !(isSwapped ? first : second).layout.rowMajor;
  if (plan.inputs.size() == 2)
    return;
  // Whatever its size, the scratch tile takes a block for each row, in groups of 8; from 256 rows, 240 at a time.
  Tile &scratch = plan.tile(2);
  scratch.address = firstAddress(scratch);
  scratch.firstRow = scratch.firstCol = 0;
  scratch.rows = 1;
  scratch.cols = (plan.rows < 256 ? (plan.rows + 7) / 8 * 8 : 240) * blockBytes / bytesOf(scratch.type);
  scratch.layout = {scratch.rows, scratch.cols};
}

void arrangeInsert(Plan &plan) {
  const Tile &source = plan.tile(0);
  Tile &dst = plan.dstTile();
  int64_t row = plan.integer(1), col = plan.integer(2), width = fractalShape(dst).second;
  plan.rows = source.validRows;
  plan.cols = source.validCols;
  if (row < 0 || col < 0 || row > dst.rows - source.rows || col > dst.cols - source.cols || col % width) {
    plan.problem = text("puts ", source.rows, "x", source.cols, " elements at row ", row, ", column ", col, " of ",
                        dst.name, ", which is ", dst.rows, "x", dst.cols, " in fractals ", width, " wide");
    plan.rows = plan.cols = 0;
    return;
  }
  dst.firstRow += row;
  dst.firstCol += col;
}

/// L1 is filled whole, whatever is valid.
void arrangeFill(Plan &plan) {
  if (const Tile &dst = plan.dstTile(); dst.memory == Memory::Mat) {
    plan.pipe = Pipe::MTE2;
    plan.cost = findOpCost("tload");
    plan.rows = dst.rows;
    plan.cols = dst.cols;
  }
}

void arrangeCount(Plan &plan) {
  plan.rows = 1;
  if (plan.inputs.size() == 1) {
    plan.pipe = Pipe::S;
    plan.cost = findOpCost("tsetval");
  }
}

/// pto-isa fills the output with the scalar before it divides, and leaves integers to the scalar unit.
void arrangeScalarDivision(Plan &plan) {
  if (!isFloat(plan.dstTile().type))
    plan.cost = findOpCost("tsetval");
  else if (std::holds_alternative<Tile>(plan.inputs[1]))
    forbidInPlace(plan, 1);
}

void arrangeQuantize(Plan &plan) {
  plan.destroysFirstInput = true;
  if (plan.opcode->option("quant_type") == "INT8_SYM")
    plan.roles = "erw";
}

//===----------------------------------------------------------------------===//
// The table
//===----------------------------------------------------------------------===//

constexpr bool scalarEvents = true;

constexpr TileOpSpec tileOps[] = {
    {"tload", "e", copyFirstInput, arrangeLoad},
    {"tstore", "eee", store, arrangeStore},
    {"tmov", "e", copyFirstInput, arrangeMove},
    {"textract", "e--", copyFirstInput, arrangeExtract},
    {"tinsert", "e--", copyFirstInput, arrangeInsert},

    {"tmatmul", "RC", matmul, arrangeMatmul},
    {"tmatmul.acc", "eRC", matmul, arrangeMatmul},
    {"tmatmul.bias", "RCc", matmul, arrangeMatmul},

    {"tadd", "ee", binary<add>},
    {"tsub", "ee", binary<subtract>},
    {"tmul", "ee", binary<multiply>},
    {"tdiv", "ee", binary<divide>},
    {"tmax", "ee", binary<maximum>},
    {"tmin", "ee", binary<minimum>},
    {"tadds", "ee", binary<add>},
    {"tsubs", "ee", binary<subtract>},
    {"tmuls", "ee", binary<multiply>},
    {"tdivs", "ee", binary<divide>, arrangeScalarDivision, scalarEvents},
    {"tmaxs", "ee", binary<maximum>},
    {"tmins", "ee", binary<minimum>},

    {"tabs", "e", unary<[](auto a) { return std::abs(a); }>},
    {"texp", "e", exponential},
    {"tlog", "e", unary<[](float a) { return std::log(a); }>},
    {"tneg", "e", unary<[](auto a) { return -a; }>},
    {"trecip", "e", unary<[](float a) { return 1 / a; }>, [](Plan &plan) { forbidInPlace(plan, 0); }},
    {"trelu", "e", unary<relu>},
    {"tsqrt", "e", unary<[](float a) { return std::sqrt(a); }>},
    {"trsqrt", "ew", unary<[](float a) { return 1 / std::sqrt(a); }>},
    {"tcvt", "ew", convertElements},
    {"ttri", "-", triangle},
    {"texpands", "e", copyFirstInput, arrangeFill},
    {"tci", "-w", count, arrangeCount},
    {"tquant", "errw", quantize, arrangeQuantize},
    {"tdequant", "err", dequantize, nullptr, scalarEvents},

    {"trowsum", "Rw", reduceRows<add>, arrangeRowReduce, scalarEvents},
    {"trowmax", "Rw", reduceRows<maximum>, arrangeRowReduce, scalarEvents},
    {"trowmin", "Rw", reduceRows<minimum>, arrangeRowReduce, scalarEvents},
    {"tcolsum", "Cw", reduceColumns<add>, arrangeColReduce},
    {"tcolmax", "C", reduceColumns<maximum>, arrangeColReduce},
    {"tcolmin", "C", reduceColumns<minimum>, arrangeColReduce},

    {"trowexpand", "r", copyFirstInput, nullptr, scalarEvents},
    {"tcolexpand", "c", copyFirstInput},
    {"trowexpandadd", "ebw", binary<add>, arrangeRowBinary},
    {"trowexpandsub", "ebw", binary<subtract>, arrangeRowBinary},
    {"trowexpandmul", "ebw", binary<multiply>, arrangeRowBinary},
    {"trowexpanddiv", "ebw", binary<divide>, arrangeRowBinary},
    {"trowexpandmax", "ebw", binary<maximum>, arrangeRowBinary},
    {"trowexpandmin", "ebw", binary<minimum>, arrangeRowBinary},
    {"tcolexpandadd", "ec", binary<add>},
    {"tcolexpandsub", "ec", binary<subtract>},
    {"tcolexpandmul", "ec", binary<multiply>},
    {"tcolexpanddiv", "ec", binary<divide>},
    {"tcolexpandmax", "ec", binary<maximum>},
    {"tcolexpandmin", "ec", binary<minimum>},
};

} // namespace

void copyFirstInput(Values &values, Plan &) { std::swap(values.out, values.in[0]); }

void forbidInPlace(Plan &plan, size_t input) {
  const Tile &source = plan.tile(input), &dst = plan.dstTile();
  if (source.storage == dst.storage && firstAddress(source) == firstAddress(dst))
    plan.problem = text("cannot work in place, but ", dst.name, " has the address of ", source.name);
}

std::string_view Opcode::option(std::string_view name) const {
  for (const auto &[key, value] : options)
    if (key == name)
      return value;
  return {};
}

std::optional<Opcode> findOpcode(std::string_view mnemonic) {
  const TileOpSpec *spec = std::ranges::find(tileOps, mnemonic, &TileOpSpec::mnemonic);
  if (spec == std::end(tileOps) && !(spec = findRearrangement(mnemonic)))
    return std::nullopt;
  return Opcode{spec, findOpCost(mnemonic)};
}

} // namespace sluice::sim
