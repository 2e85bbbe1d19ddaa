#include "simulator/ascendc/Instruction.h"

#include <cstring>

namespace sluice::sim {
namespace {

/// Here and not on a core's stack, which a fault abandons. No instruction blocks, so all cores can share it.
struct Workspace {
  std::array<Stream, 4> streams;
  std::vector<uint8_t> spare;
  /// The bytes of the stream last touched, in ascending order.
  Region touched;
  Values values;
  Plan plan;
  /// The block, core, count on its pipe and origin of the last vector call.
  std::tuple<int, int, uint32_t, const void *> lastVectorCall;
  /// The bytes of UB that were last written, in ascending order.
  std::vector<ByteRange> lastWritten;
};

Workspace &workspace() {
  static thread_local Workspace shared;
  return shared;
}

template <size_t Bytes>
void transposeAs(const uint8_t *from, uint8_t *to, int64_t size, int64_t rows, int64_t cols) {
  for (int64_t first = 0; first < size; first += rows * cols)
    for (int64_t row = 0; row < rows; ++row)
      for (int64_t col = 0; col < cols; ++col)
        std::memcpy(to + (first + col * rows + row) * Bytes, from + (first + row * cols + col) * Bytes, Bytes);
}

void gather(const Stream &stream, const void *base, std::vector<uint8_t> &dense) {
  dense.resize(stream.totalBytes);
  uint8_t *next = dense.data();
  for (ByteRange run : stream.runs)
    next = std::copy_n(static_cast<const uint8_t *>(base) + run.begin, run.end - run.begin, next);
}

void scatter(const Stream &stream, const std::vector<uint8_t> &dense, void *base) {
  const uint8_t *next = dense.data();
  for (ByteRange run : stream.runs) {
    std::copy_n(next, run.end - run.begin, static_cast<uint8_t *>(base) + run.begin);
    next += run.end - run.begin;
  }
}

/// Whether `stream` has a byte of `ranges`, which ascend.
bool intersects(const Stream &stream, std::span<const ByteRange> ranges) {
  return std::ranges::any_of(stream.runs, [&](ByteRange run) {
    auto next = std::ranges::upper_bound(ranges, run.begin, {}, &ByteRange::end);
    return next != ranges.end() && next->begin < run.end;
  });
}

} // namespace

void Stream::add(int64_t offset, int64_t length) {
  // Past its size a stream must repeat itself, which no sound call does for long.
  constexpr int64_t mostBytes = 64 << 20;
  if (length <= 0 || totalBytes > mostBytes)
    return;
  int64_t begin = base + offset;
  totalBytes += length;
  if (!runs.empty() && runs.back().end == begin)
    runs.back().end += length;
  else
    runs.push_back({begin, begin + length});
}

void Stream::addFractals(int64_t offset, int64_t rows, int64_t cols, int64_t bandStride, int64_t pieceStride,
                         int64_t pieceBytes) {
  int64_t rowBytes = cols * elementBytes();
  for (int64_t row = 0; row < rows; ++row)
    for (int64_t done = 0, at = offset + row / 16 * bandStride + row % 16 * pieceBytes; done < rowBytes;
         done += pieceBytes, at += pieceStride)
      add(at, std::min(pieceBytes, rowBytes - done));
}

void Stream::moveFrom(Stream &source) {
  bytes.swap(source.bytes);
  marks.swap(source.marks);
}

void Stream::transpose(int64_t rows, int64_t cols) {
  std::vector<uint8_t> &spare = workspace().spare;
  auto *move = elementBytes() == 1 ? transposeAs<1> : elementBytes() == 2 ? transposeAs<2> : transposeAs<4>;
  for (std::vector<uint8_t> *contents : {&bytes, &marks}) {
    spare.resize(contents->size());
    move(contents->data(), spare.data(), std::ssize(spare) / elementBytes(), rows, cols);
    contents->swap(spare);
  }
}

Mark Stream::markOf(int64_t first, int64_t count) const {
  return marks.empty() ? defined
                       : std::ranges::max(std::span(marks).subspan(first * elementBytes(), count * elementBytes()));
}

void Stream::raiseMark(int64_t element, Mark mark) {
  if (mark == defined)
    return;
  marks.resize(totalBytes, defined);
  for (Mark &each : std::span(marks).subspan(element * elementBytes(), elementBytes()))
    each = std::max(each, mark);
}

Instruction::Instruction(Processor &core, NamedOperands arguments, const Where &where, const void *origin)
    : core(core), launch(core.machine.launch), where(where), values(workspace().values), arguments(arguments),
      origin(origin) {}

const Operand *Instruction::find(std::string_view name) const {
  auto found = std::ranges::find(arguments, name, [](const auto &argument) { return argument.first; });
  return found == arguments.end() ? nullptr : found->second;
}

Stream &Instruction::open(std::string_view name, std::initializer_list<Memory> memories, int64_t alignment,
                          std::optional<int> peer) {
  Stream &stream = workspace().streams.at(openStreams++);
  stream.runs.clear();
  stream.bytes.clear();
  stream.marks.clear();
  stream.totalBytes = 0;
  const auto *tile = std::get_if<Tile>(find(name));
  stream.memory = tile ? tile->memory : Memory::Global;
  require(std::ranges::count(memories, stream.memory), "cannot have its ", name, " in ", shortName(stream.memory));
  if (!tile) {
    const View &view = std::get<View>(*find(name));
    stream.type = view.type;
    stream.storage = view.buffer;
    stream.name = nullptr;
    stream.base = view.offset;
    stream.bounds = {0, view.buffer->size};
    require(view.offset >= 0 && view.offset <= view.buffer->size, "starts at byte ", view.offset, " of ",
            view.buffer->name, ", which has ", view.buffer->size);
    return stream;
  }
  stream.type = tile->type;
  stream.storage = peer ? &core.memoryOfPeer(*peer, tile->memory, where) : &core.memory(tile->memory, where);
  stream.name = tile->name;
  require(tile->address >= 0 && tile->address <= stream.storage->size - tile->cols * stream.elementBytes(), "uses ",
          tile->name, " at address ", tile->address, ", where it does not fit in ", stream.storage->name);
  require(tile->firstCol >= 0 && tile->firstCol <= tile->cols, "starts at element ", tile->firstCol, " of ", tile->name,
          ", which has ", tile->cols);
  stream.base = tile->address + tile->firstCol * stream.elementBytes();
  stream.bounds = {tile->address, tile->address + tile->cols * stream.elementBytes()};
  alignment = alignment ? alignment : target.memory(tile->memory).alignment;
  require(stream.base % alignment == 0, "uses ", tile->name, " from address ", stream.base, ", but its ", name,
          " must start at a multiple of ", alignment);
  return stream;
}

void Instruction::issueOnVector(OpCost like, int64_t repeats) {
  // In the vendor's model, only the first of an op's calls and those after a barrier pay for starting the pipe.
  auto now = [&] {
    return std::tuple<int, int, uint32_t, const void *>(core.id.block, core.id.index(), core.countIssued(Pipe::V),
                                                        origin);
  };
  // A chip without barriers is assumed to cost the same, so there a call pays if it depends on the one before.
  auto dependsOnLast = [](const Stream &stream) { return intersects(stream, workspace().lastWritten); };
  if (workspace().lastVectorCall == now() &&
      (target.needsVectorBarriers ||
       std::ranges::none_of(std::span(workspace().streams).first(openStreams), dependsOnLast)))
    like.head = 0;
  issue(Pipe::V, launch.costs.cycles(like, {.rows = repeats, .cols = repeatBytes, .elementBytes = 1}),
        !target.needsVectorBarriers);
  workspace().lastVectorCall = now();
}

int64_t Instruction::touch(Stream &stream, Mode mode) {
  Region &region = workspace().touched;
  region.storage = stream.storage;
  region.name = stream.name;
  region.ranges = stream.runs;
  region.mergeRanges();
  if (region.ranges.empty())
    return 0;
  auto [first, end] = stream.bounds;
  require(region.ranges.front().begin >= first && region.end() <= end, "touches bytes ",
          region.ranges.front().begin - first, " to ", region.end() - 1 - first, " of ",
          stream.name ? stream.name : stream.storage->name.c_str(), ", which has ", end - first);
  int64_t distinct = 0;
  for (ByteRange range : region.ranges)
    distinct += range.end - range.begin;
  require(mode == Mode::Read || distinct == stream.totalBytes,
          "writes some bytes of its destination twice, in no defined order");
  core.touch(*stream.storage, region.ranges, mode, stream.name);
  return region.end();
}

void Instruction::read(Stream &stream, Mode mode) {
  int64_t end = touch(stream, mode);
  if (launch.computes)
    gather(stream, stream.storage->data(end), stream.bytes);
  const Region &region = workspace().touched;
  if (stream.storage->isDefined(region.ranges))
    return;
  gather(stream, stream.storage->marks(end), stream.marks);
  if (std::ranges::count(stream.marks, neverWritten))
    std::ranges::replace(stream.marks, neverWritten, core.machine.taint(region, where));
}

void Instruction::prepare(Stream &stream, const Operand *scalar) {
  stream.bytes.assign(launch.computes ? stream.totalBytes : 0, 0);
  stream.marks.clear();
  if (!scalar || stream.bytes.empty())
    return;
  values.out.setScalar(*scalar);
  values.out.broadcast(1, stream.size());
  stream.encode(values.out);
}

void Instruction::destroy(Stream &stream) {
  prepare(stream);
  stream.marks.assign(stream.totalBytes, neverWritten);
  write(stream);
}

void Instruction::write(Stream &stream, Mode mode) {
  int64_t end = touch(stream, mode);
  if (!target.needsVectorBarriers && stream.memory == Memory::Vec)
    workspace().lastWritten = workspace().touched.ranges;
  if (launch.computes)
    scatter(stream, stream.bytes, stream.storage->data(end));
  if (stream.marks.empty())
    stream.storage->mark(workspace().touched.ranges, defined);
  else
    scatter(stream, stream.marks, stream.storage->changeMarks(workspace().touched.ranges));
}

void Instruction::compute(const Opcode &opcode, ElementType from, Operand to, int64_t rows, int64_t cols, size_t inputs,
                          bool atomic) {
  Plan &plan = workspace().plan;
  plan.opcode = &opcode;
  plan.target = &target;
  plan.roles = opcode.spec->roles;
  plan.inputs.assign(inputs, Tile{.type = from});
  plan.dst = to;
  plan.rows = rows;
  plan.cols = cols;
  plan.atomic = atomic;
  const auto *tile = std::get_if<Tile>(&to);
  values.out.reset(rows, cols, isFloat(tile ? tile->type : std::get<View>(to).type));
  opcode.spec->compute(values, plan);
}

} // namespace sluice::sim
