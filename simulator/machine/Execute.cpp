// What all tile ops share: addresses, costs, accesses and values.

#include "simulator/machine/Machine.h"
#include "simulator/machine/Text.h"

#include <utility>

namespace sluice::sim {
namespace {

/// Stops the launch with a `bounds` fault of the op at `where`, unless a condition holds.
struct Requirement {
  void operator()(bool holds, const auto &...message) const {
    if (holds)
      return;
    core.report(FaultKind::Bounds, where, text(message...));
    core.stop();
  }

  Processor &core;
  const Where &where;
};

std::optional<Memory> memoryOf(const Operand &operand) {
  if (const auto *tile = std::get_if<Tile>(&operand))
    return tile->memory;
  return std::holds_alternative<View>(operand) ? std::optional(Memory::Global) : std::nullopt;
}

Pipe pipeBetween(Memory from, Memory to) {
  if (from == Memory::Global)
    return Pipe::MTE2;
  if (to == Memory::Acc)
    return Pipe::M;
  if (from == Memory::Acc || to == Memory::Scaling)
    return Pipe::FIX;
  if (to == Memory::Global || to == Memory::Mat)
    return Pipe::MTE3;
  return from == Memory::Mat ? Pipe::MTE1 : Pipe::V;
}

bool destroys(const Plan &plan, size_t input) {
  return plan.roles[input] == 'w' || (input == 0 && plan.destroysFirstInput);
}

/// The extents that an op reads of an input.
std::pair<int64_t, int64_t> extentsOf(const Operand &input, char role, const Plan &plan) {
  const auto *tile = std::get_if<Tile>(&input);
  if (!tile || role == 'e')
    return {plan.rows, plan.cols};
  switch (role) {
  case 'b':
    if (tile->layout.rowMajor)
      return {plan.rows, std::min(plan.cols, blockBytes / bytesOf(tile->type))};
    [[fallthrough]];
  case 'r':
    return {plan.rows, 1};
  case 'c':
    return {1, plan.cols};
  case 'R':
    return {plan.rows, tile->validCols};
  case 'C':
    return {tile->validRows, plan.cols};
  case 'w':
    return {tile->rows, tile->cols};
  default:
    return {tile->validRows, tile->validCols};
  }
}

/// To a compact tile in L0, pto-isa moves only the fractals with a valid element, or if it transposes, such squares.
std::pair<int64_t, int64_t> extentsOfCompactLoad(const Tile &source, const Tile &dst) {
  auto [height, width] = fractalShape(dst);
  if (source.layout.fractal != dst.layout.fractal)
    height = width = std::max(height, width);
  return {roundUp(dst.validRows, height), roundUp(dst.validCols, width)};
}

/// A vector instruction reads and writes a repeat at a time, so it can work in place only if each element stays where
/// it is, or narrows, or lands on one that an earlier repeat has read. pto-isa goes by rows or by strips of columns, so
/// that must be one of the same column.
bool overlapsInPart(const Region &input, const Region &result) {
  if (input.storage != result.storage || input.end() <= result.ranges.front().begin ||
      result.end() <= input.ranges.front().begin)
    return false;
  auto same = [](ByteRange a, ByteRange b) { return a.begin == b.begin && a.end == b.end; };
  if (bytesOf(input.type) > bytesOf(result.type) ? input.ranges.front().begin == result.ranges.front().begin
                                                 : std::ranges::equal(input.ranges, result.ranges, same))
    return false;
  int64_t rowBytes = (result.rows() > 1 ? result.cols() : 1) * bytesOf(result.type);
  // How many bytes of each operand come before its current range.
  int64_t readBefore = 0, writtenBefore = 0;
  for (auto read = input.ranges.begin(), written = result.ranges.begin();
       read != input.ranges.end() && written != result.ranges.end();) {
    int64_t delay = (writtenBefore - written->begin) - (readBefore - read->begin);
    if (read->begin < written->end && written->begin < read->end &&
        (bytesOf(input.type) != bytesOf(result.type) || delay < repeatBytes || delay % rowBytes))
      return true;
    auto [next, before] = read->end < written->end ? std::tie(read, readBefore) : std::tie(written, writtenBefore);
    before += next->end - next->begin;
    ++next;
  }
  return false;
}

/// Whether `view` has lines of `tile` that share elements.
bool linesOverlap(const Tile &tile, const View &view) {
  int across = View::rank - (tile.layout.linesAreColumns() ? 1 : 2), along = 2 * View::rank - 3 - across;
  return view.shape[across] > 1 && view.strides[across] < view.shape[along];
}

} // namespace

void Processor::locate(Region &region, const Operand &operand, int64_t rows, int64_t cols, const Where &where) {
  Requirement require = {*this, where};
  if (const auto *view = std::get_if<View>(&operand)) {
    const Storage &buffer = *view->buffer;
    require(reachOf(*view).has_value(), "has a view of ", buffer.name, " with a negative or huge extent or stride");
    region.set(*view, rows, cols);
    if (region.size() != 0)
      require(region.ranges.front().begin >= 0 && region.end() <= buffer.size, "touches bytes ",
              region.ranges.front().begin, " to ", region.end() - 1, " of ", buffer.name, ", which has ", buffer.size);
    return;
  }
  const Tile &tile = std::get<Tile>(operand);
  Storage &storage = tile.storage ? *tile.storage : memory(tile.memory, where);
  require(rows >= 0 && cols >= 0 && rows <= tile.rows && cols <= tile.cols, "touches ", rows, "x", cols,
          " elements of ", tile.name, ", which is ", tile.rows, "x", tile.cols);
  require(tile.address >= 0 && tile.address < storage.size, "uses ", tile.name, " at address ", tile.address,
          ", outside the ", storage.size, " bytes of ", storage.name);
  region.set(storage, tile, rows, cols);
  require(region.end() <= storage.size, "uses ", tile.name, ", which starts at ", tile.address, " and ends ",
          region.end() - storage.size, " bytes past the ", storage.size, " bytes of ", storage.name);
  // A single element is the scalar unit's, which needs no alignment.
  int64_t alignment = tile.storage ? blockBytes : machine.launch.target->memory(tile.memory).alignment;
  if (region.size() > 1)
    require(region.ranges.front().begin % alignment == 0, "uses ", tile.name, " from address ",
            region.ranges.front().begin, ", but addresses in ", shortName(tile.memory), " must be multiples of ",
            alignment);
}

void Processor::execute(const Opcode &opcode, std::span<const Operand *const> operands, const Where &where) {
  const auto *source = std::get_if<Tile>(operands.front()), *dst = std::get_if<Tile>(operands.back());
  if (source && dst && coreOf(source->memory) != coreOf(dst->memory))
    return copyToOtherCore(opcode, operands, where);
  if (const auto *view = std::get_if<View>(operands.back());
      view && source->memory == Memory::Vec && linesOverlap(*source, *view) && !opcode.isPtoIsaCall &&
      opcode.option("atomicType") == "atomic_add" && view->rows() == source->validRows &&
      view->cols() == source->validCols)
    return addLineByLine(opcode, *source, *view, where);
  executeOnce(opcode, operands, where);
}

/// Each line is added to what those before it have left.
void Processor::addLineByLine(const Opcode &opcode, const Tile &tile, const View &view, const Where &where) {
  bool byColumns = tile.layout.linesAreColumns();
  for (int64_t line = 0; line < (byColumns ? view.cols() : view.rows()); ++line) {
    Tile from = tile;
    (byColumns ? from.firstCol : from.firstRow) += line;
    (byColumns ? from.validCols : from.validRows) = 1;
    View to = view;
    int64_t rest = line;
    for (int dim = View::rank - 1; dim >= 0; --dim) {
      if ((dim == View::rank - 1) != byColumns)
        continue;
      to.offset += rest % view.shape[dim] * view.strides[dim] * bytesOf(view.type);
      rest /= std::exchange(to.shape[dim], 1);
    }
    Operand source = from, dst = to;
    executeOnce(opcode, std::array<const Operand *, 2>{&source, &dst}, where);
  }
}

/// A copy from L0C to UB, or from UB to L1. One that splits the accumulator is a copy for each half.
void Processor::copyToOtherCore(const Opcode &opcode, std::span<const Operand *const> operands, const Where &where) {
  Operand from = *operands.front(), to = *operands.back();
  Tile &source = std::get<Tile>(from), &dst = std::get<Tile>(to);
  Requirement require = {*this, where};
  memory(source.memory, where);
  require(machine.launch.target->hasDirectPaths, "copies from ", shortName(source.memory), " to ",
          shortName(dst.memory), ", but ", machine.launch.target->name, " has no such path");
  require(!dst.storage, "writes ", dst.name, " in another core's memory, so that tile needs an address");
  std::vector<const Operand *> own(operands.begin(), operands.end());
  own.front() = &from;
  own.back() = &to;
  auto copyTo = [&](int index) {
    require(block.cores[index] != nullptr, "writes the ", shortName(dst.memory), " of a core that the kernel lacks");
    dst.storage = &block.cores[index]->memory(dst.memory, where);
    executeOnce(opcode, own, where);
  };
  if (dst.memory == Memory::Mat)
    return copyTo(0);

  std::string_view mode = opcode.option("accToVecMode");
  bool splits = mode.starts_with("dual"), byRows = mode.ends_with("_m");
  int64_t &extent = byRows ? source.validRows : source.validCols, unit = byRows ? vectorCoresPerBlock : 32;
  require(!splits || extent % unit == 0, "splits ", extent, byRows ? " rows" : " columns", ", which is no multiple of ",
          unit);
  extent /= splits ? vectorCoresPerBlock : 1;
  // The source's extents alone say how much is written.
  dst.validRows = source.validRows;
  dst.validCols = source.validCols;
  copyTo(mode == "single_mode_vec1" ? 2 : 1);
  if (!splits)
    return;
  (byRows ? source.firstRow : source.firstCol) += extent;
  copyTo(2);
}

void Processor::executeOnce(const Opcode &opcode, std::span<const Operand *const> operands, const Where &where) {
  Plan &plan = machine.plan;
  plan.opcode = &opcode;
  plan.target = machine.launch.target;
  plan.inputs.clear();
  for (const Operand *input : operands.first(operands.size() - 1))
    plan.inputs.push_back(*input);
  plan.dst = *operands.back();
  plan.roles = opcode.spec->roles;
  plan.atomic = plan.usesHiddenScratch = plan.destroysFirstInput = false;
  plan.cost = opcode.cost;
  plan.isUnlowered = machine.launch.sequential;
  plan.problem.clear();
  const auto *dst = std::get_if<Tile>(&plan.dst);
  plan.rows = dst ? dst->validRows : 0;
  plan.cols = dst ? dst->validCols : 0;
  Work work = {.to = *memoryOf(plan.dst)};
  work.from = plan.inputs.empty() ? work.to : memoryOf(plan.inputs.front()).value_or(work.to);
  plan.pipe = pipeBetween(work.from, work.to);
  // This stops an op on the wrong kind of core, even if its tiles have not been placed.
  memory(work.from == Memory::Global ? work.to : work.from, where);
  if (work.to == Memory::Left && dst->layout.rowMajor != machine.launch.target->leftIsRowMajor)
    plan.problem = text("fills ", dst->name, ", but on ", machine.launch.target->name,
                        " a left tile needs BLayout::", dst->layout.rowMajor ? "ColMajor" : "RowMajor");
  if (opcode.spec->arrange)
    opcode.spec->arrange(plan);
  if (std::string_view fault = opcode.isPtoIsaCall ? findPtoIsaFault(plan) : ""; !fault.empty())
    report(FaultKind::Bounds, where, text("has a form in which pto-isa ", fault));
  if (!plan.problem.empty())
    report(FaultKind::Bounds, where, std::exchange(plan.problem, {}));
  if (opcode.spec->usesScalarEvents)
    checkScalarEvents(where);
  if (plan.rows == 0 || plan.cols == 0) {
    issue(plan.pipe, 0, where);
    return;
  }

  Region &result = machine.dstRegion;
  locate(result, plan.dst, plan.rows, plan.cols, where);
  work.rows = plan.rows;
  work.cols = plan.cols;
  if (plan.pipe == Pipe::MTE1 && dst->compact)
    std::tie(work.rows, work.cols) = extentsOfCompactLoad(plan.tile(0), *dst);
  work.elementBytes = plan.pipe == Pipe::M ? 1 : bytesOf(result.type);
  work.contiguous = result.ranges.size() == 1;
  for (size_t i = 0; i < plan.inputs.size(); ++i) {
    Region &region = machine.inputRegions[i];
    char role = plan.roles[i];
    region.storage = nullptr;
    if (!memoryOf(plan.inputs[i]))
      continue;
    auto [rows, cols] = extentsOf(plan.inputs[i], role, plan);
    locate(region, plan.inputs[i], rows, cols, where);
    if (plan.pipe == Pipe::V && role == 'e' && overlapsInPart(region, result))
      plan.problem = text("reads ", region.name, " and writes ", result.name, ", which overlap in part");
    if (plan.pipe == Pipe::M && role == 'R') {
      work.inner = cols;
      work.elementBytes = bytesOf(region.type);
    } else if (plan.pipe != Pipe::M && role != 'w') {
      work.rows = std::max(work.rows, role == 'C' ? rows : 0);
      work.cols = std::max(work.cols, role == 'R' ? cols : 0);
      work.elementBytes = std::max(work.elementBytes, bytesOf(region.type));
      work.contiguous &= role != 'e' || region.ranges.size() == 1;
    }
  }

  const Target &target = *machine.launch.target;
  bool followsItsPipe = plan.pipe == Pipe::M ? !target.needsMatmulBarrier(roundUp(plan.rows, fractalLines),
                                                                          roundUp(plan.cols, fractalLines))
                                             : plan.pipe == Pipe::V && !target.needsVectorBarriers;
  int64_t cycles = machine.launch.costs.cycles(plan.cost, work);
  if (opcode.unitFlag == UnitFlag::Off || (work.from != Memory::Acc && work.to != Memory::Acc))
    issue(plan.pipe, cycles, where, followsItsPipe);
  else
    issueWithUnitFlag(plan.pipe, cycles, where, followsItsPipe, plan.pipe == Pipe::M ? result : machine.inputRegions[0],
                      opcode.unitFlag == UnitFlag::Flips);
  for (size_t i = 0; i + plan.atomic < plan.inputs.size(); ++i)
    if (Region &region = machine.inputRegions[i]; region.storage)
      touch(*region.storage, region.ranges, destroys(plan, i) ? Mode::Write : Mode::Read, region.name);
  touch(*result.storage, result.ranges, plan.atomic ? Mode::Atomic : Mode::Write, result.name);
  carryOut(where);
  if (!plan.problem.empty())
    report(FaultKind::Bounds, where, plan.problem);

  markSpill(where);
  // The source's meaning has no such space: lowering gives the op a scratch tile if the author's tiles lie there.
  if (plan.usesHiddenScratch && target.needsVectorBarriers && !machine.launch.sequential) {
    Storage &ub = memory(Memory::Vec, where);
    int64_t begin = ub.size - hiddenScratchBytes;
    ByteRange used = {begin, begin + std::min<int64_t>(hiddenScratchBytes, (plan.rows + 7) / 8 * repeatBytes)};
    // Whether two such ops need a barrier is not documented, and the vendor's kernels have none.
    currentFollowsItsPipe = true;
    touch(ub, {&used, 1}, Mode::Write, "the scratch space of pto-isa");
    ub.mark({&used, 1}, neverWritten);
  }
}

/// Computes the values and the marks of the planned op.
void Processor::carryOut(const Where &where) {
  Plan &plan = machine.plan;
  Values &values = machine.values;
  Region &result = machine.dstRegion, &first = machine.inputRegions[0];
  auto isRead = [&](size_t i) { return machine.inputRegions[i].storage && plan.roles[i] != 'w'; };
  bool isDefined = true;
  for (size_t i = 0; i < plan.inputs.size(); ++i)
    isDefined &= !isRead(i) || machine.inputRegions[i].storage->isDefined(machine.inputRegions[i].ranges);
  if (!isDefined)
    spreadMarks(where);
  for (size_t i = 0; i < plan.inputs.size(); ++i)
    if (Region &region = machine.inputRegions[i]; region.storage && destroys(plan, i))
      region.storage->mark(region.ranges, neverWritten);
  if (isDefined)
    result.storage->mark(result.ranges, defined);
  else
    values.out.writeMarks(result);
  if (!machine.launch.computes)
    return;

  if (plan.opcode->spec->compute == copyFirstInput && first.storage && first.type == result.type &&
      first.size() == result.size()) {
    std::vector<std::byte> &bytes = machine.bytesInTransit;
    bytes.resize(std::max<size_t>(bytes.size(), first.size() * bytesOf(first.type)));
    first.gather(first.storage->data(first.end()), bytes.data());
    return result.scatter(bytes.data(), result.storage->data(result.end()));
  }
  for (size_t i = 0; i < plan.inputs.size(); ++i) {
    if (isRead(i))
      values.in[i].read(machine.inputRegions[i]);
    else if (isBroadcast(plan.roles[i]))
      values.in[i].setScalar(plan.inputs[i]);
    if (isBroadcast(plan.roles[i]))
      values.in[i].broadcast(plan.rows, plan.cols);
  }
  values.out.reset(plan.rows, plan.cols, isFloat(result.type));
  plan.opcode->spec->compute(values, plan);
  values.out.write(result);
}

void Processor::handOver(const Tile &from, const Tile &to, int64_t rows, int64_t cols, const Where &where) {
  static const Opcode copy = *findOpcode("tmov");
  Plan &plan = machine.plan;
  plan.opcode = &copy;
  plan.inputs.assign(1, from);
  plan.roles = copy.spec->roles;
  plan.destroysFirstInput = false;
  plan.rows = rows;
  plan.cols = cols;
  machine.inputRegions[0].set(*from.storage, from, rows, cols);
  machine.dstRegion.set(*to.storage, to, rows, cols);
  spend(rows * cols / repeatBytes, where);
  if (rows * cols != 0)
    carryOut(where);
}

} // namespace sluice::sim
