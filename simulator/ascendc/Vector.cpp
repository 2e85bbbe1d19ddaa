// The vector pipe. A repeat takes eight blocks of each operand, and the mask says which of their lanes count.

#include "simulator/ascendc/Instruction.h"
#include "simulator/machine/Simd.h"

#include <bitset>
#include <cmath>
#include <cstring>

namespace sluice::sim {
namespace {

constexpr int64_t maxLanes = 128, blocksPerRepeat = repeatBytes / blockBytes;

/// The lanes that a call works on.
class Lanes {
public:
  /// `widest` is the size of the operands' largest elements.
  Lanes(Instruction &call, int64_t widest) : width(repeatBytes / widest) {
    call.require(width <= maxLanes, "needs elements of at least 16 bits");
    if (call.find("count")) {
      count = call["count"];
      repeats = (count + width - 1) / width;
      mask.set();
      return;
    }
    repeats = call["repeatTime"];
    if (call.find("maskHigh"))
      mask = Mask(call["maskHigh"]) << 64 | Mask(call["mask"]);
    else
      mask = ~(~Mask() << call["mask"]);
    call.require((mask >> width).none(), "has a mask that enables more than its ", width, " lanes");
  }

  bool isOn(int64_t repeat, int64_t lane) const { return mask[lane] && (count < 0 || repeat * width + lane < count); }

  /// Strides count blocks. The forms with a count have none.
  void addTo(Stream &stream, int64_t blockStride, int64_t repeatStride) const {
    int64_t bytes = stream.elementBytes(), perBlock = blockBytes / bytes;
    if (count >= 0)
      return stream.add(0, count * bytes);
    std::array<ByteRange, maxLanes> pieces;
    size_t used = 0;
    for (int64_t lane = 0; lane < width; ++lane) {
      int64_t at = lane / perBlock * blockStride * blockBytes + lane % perBlock * bytes;
      if (mask[lane] && used && pieces[used - 1].end == at)
        pieces[used - 1].end += bytes;
      else if (mask[lane])
        pieces[used++] = {at, at + bytes};
    }
    for (int64_t repeat = 0; repeat < repeats; ++repeat)
      for (ByteRange piece : std::span(pieces).first(used))
        stream.add(repeat * repeatStride * blockBytes + piece.begin, piece.end - piece.begin);
  }

  int64_t width, repeats = 0;

private:
  using Mask = std::bitset<maxLanes>;
  Mask mask;
  int64_t count = -1;
};

/// A source may be the destination itself, or lie apart from it.
void checkOverlap(Instruction &call, const Stream &src, const Stream &dst) {
  auto same = [](ByteRange a, ByteRange b) { return a.begin == b.begin && a.end == b.end; };
  bool narrowsInPlace = src.base == dst.base && src.elementBytes() > dst.elementBytes();
  if (src.bounds.end <= dst.bounds.begin || dst.bounds.end <= src.bounds.begin || narrowsInPlace ||
      std::ranges::equal(src.runs, dst.runs, same))
    return;
  for (ByteRange read : src.runs)
    for (ByteRange written : dst.runs)
      call.require(read.end <= written.begin || written.end <= read.begin, "reads ", src.name, " and writes ", dst.name,
                   ", which overlap in part");
}

/// `opcode` is the tile op with the same arithmetic.
void applyToLanes(Instruction &call, const Opcode &opcode) {
  struct Names {
    std::string_view tensor, blockStride, repeatStride;
  };
  static constexpr Names sourceNames[] = {{"src", "srcBlkStride", "srcRepStride"},
                                          {"src0", "src0BlkStride", "src0RepStride"},
                                          {"src1", "src1BlkStride", "src1RepStride"}};
  std::span<const Names> names =
      call.find("src0") ? std::span(sourceNames).last(2) : std::span(sourceNames).first(!!call.find("src"));
  Stream &dst = call.open("dst", {Memory::Vec});
  std::array<Stream *, 2> sources = {&dst};
  for (size_t i = 0; i < names.size(); ++i)
    sources[i] = &call.open(names[i].tensor, {Memory::Vec});
  Lanes lanes(call, std::max(dst.elementBytes(), sources[0]->elementBytes()));
  auto stride = [&](std::string_view name) { return call.find(name) ? call[name] : 1; };
  lanes.addTo(dst, stride("dstBlkStride"), stride("dstRepStride"));
  for (size_t i = 0; i < names.size(); ++i)
    lanes.addTo(*sources[i], stride(names[i].blockStride), stride(names[i].repeatStride));
  call.issueOnVector(opcode.cost, lanes.repeats);
  call.require(dst.totalBytes <= dst.storage->size, "writes past the end of ", dst.name);
  call.prepare(dst);
  size_t inputs = 0;
  for (; inputs < names.size(); ++inputs) {
    Stream &src = *sources[inputs];
    call.read(src);
    checkOverlap(call, src, dst);
    for (int64_t i = 0; i < dst.size() && !src.marks.empty(); ++i)
      dst.raiseMark(i, src.markOf(i));
    if (call.launch.computes)
      src.decode(call.values.in[inputs], 1, src.size());
  }
  if (call.launch.computes && dst.size()) {
    if (const Operand *scalar = call.find("scalar")) {
      call.values.in[inputs].setScalar(*scalar);
      call.values.in[inputs++].broadcast(1, dst.size());
    }
    if (opcode.spec->compute == copyFirstInput && !names.empty()) {
      dst.moveFrom(*sources[0]);
    } else {
      call.compute(opcode, sources[0]->type, Tile{.type = dst.type}, 1, dst.size(), inputs);
      dst.encode(call.values.out);
    }
  }
  call.write(dst);
}

/// `opcode`, with each value of one more option.
std::vector<Opcode> withEach(const Opcode &opcode, const char *option, std::initializer_list<const char *> values) {
  std::vector<Opcode> opcodes;
  for (const char *value : values)
    opcodes.emplace_back(opcode).options.emplace_back(option, value);
  return opcodes;
}

void convert(Instruction &call) {
  static const std::vector<std::vector<Opcode>> byMode = [] {
    std::vector<std::vector<Opcode>> table;
    // Unlike pto-isa's, this CAST_NONE rounds to the nearest value.
    for (const Opcode &each :
         withEach(*findOpcode("tcvt"), "rmode", {"RINT", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD"}))
      table.push_back(withEach(each, "saturates", {"0", "1"}));
    return table;
  }();
  constexpr int64_t none = 0, odd = 6;
  using enum ElementType;
  ElementType from = std::get<Tile>(*call.find("src")).type, to = std::get<Tile>(*call.find("dst")).type;
  int64_t mode = call["roundMode"];
  bool isExact = isFloat(to) ? bytesOf(to) > bytesOf(from) : !isFloat(from);
  bool takesNone = (from == F32 && to == F16) ||
                   (!call.target.hasVectorRegisters && (bytesOf(to) == 1 || (!isFloat(from) && from != I64)));
  call.require(from != I32 || to != F16, "cannot be simulated from i32 to f16, which depends on SetDeqScale");
  call.require(isExact        ? mode == none
               : mode == none ? takesNone
                              : mode != odd || (from == F32 && to == F16),
               "has a roundMode that this conversion lacks");
  applyToLanes(call, byMode.at(mode)[isFloat(to) ? call.isSet("saturates") : !call.isSet("wraps")]);
}

/// Each repeat takes the next eight elements, and fills a block with each.
void spreadOverBlocks(Instruction &call) {
  Stream &dst = call.open("dst", {Memory::Vec}), &src = call.open("src", {Memory::Vec});
  int64_t count = call["repeatTime"] * blocksPerRepeat, bytes = src.elementBytes(), perBlock = blockBytes / bytes;
  src.add(0, count * bytes);
  for (int64_t i = 0; i < count; ++i)
    dst.add((i / blocksPerRepeat * call["dstRepStride"] + i % blocksPerRepeat * call["dstBlkStride"]) * blockBytes,
            blockBytes);
  call.issueOnVector(findOpCost("texpands"), call["repeatTime"]);
  call.read(src);
  checkOverlap(call, src, dst);
  call.prepare(dst);
  for (int64_t i = 0; i < dst.size(); ++i) {
    dst.raiseMark(i, src.markOf(i / perBlock));
    if (call.launch.computes)
      std::memcpy(&dst.bytes[i * bytes], &src.bytes[i / perBlock * bytes], bytes);
  }
  call.write(dst);
}

/// A bit for each element of whole repeats. A byte of them is undefined only if all its elements are.
void compare(Instruction &call) {
  static const std::vector<Opcode> byMode =
      withEach(*findOpcode("tcmps"), "cmpMode", {"eq", "ne", "lt", "le", "gt", "ge"});
  Stream &dst = call.open("dst", {Memory::Vec}), &src = call.open("src", {Memory::Vec});
  call.require(isFloat(src.type) ||
                   (src.type == ElementType::I32 && (call["cmpMode"] == 0 || call.target.hasVectorRegisters)),
               "compares floats, or tests i32 for equality");
  int64_t repeats = call["count"] * src.elementBytes() / repeatBytes;
  src.add(0, repeats * repeatBytes);
  dst.add(0, src.size() / 8);
  call.issueOnVector(findOpCost("tadd"), repeats);
  call.read(src);
  call.prepare(dst);
  for (int64_t i = 0; i < dst.size() && !src.marks.empty(); ++i)
    dst.raiseMark(i,
                  std::ranges::min(std::span(src.marks).subspan(i * 8 * src.elementBytes(), 8 * src.elementBytes())));
  if (call.launch.computes) {
    src.decode(call.values.in[0], 1, src.size());
    call.values.in[1].setScalar(*call.find("scalar"));
    call.compute(byMode.at(call["cmpMode"]), src.type, Tile{.type = dst.type}, 1, dst.size(), 2);
    dst.encode(call.values.out);
  }
  call.write(dst);
}

/// A set bit takes the element of `src0`.
void select(Instruction &call) {
  Stream &dst = call.open("dst", {Memory::Vec}), &bits = call.open("selMask", {Memory::Vec});
  Stream &a = call.open("src0", {Memory::Vec}), &b = call.open("src1", {Memory::Vec});
  call.require(a.type == dst.type && b.type == dst.type && isUnsigned(bits.type),
               "needs sources of its own type, and an unsigned mask");
  int64_t count = call["count"], bytes = dst.elementBytes();
  for (Stream *each : {&dst, &a, &b})
    each->add(0, count * bytes);
  bits.add(0, (count + 7) / 8);
  call.issueOnVector(findOpCost("tadd"), (dst.totalBytes + repeatBytes - 1) / repeatBytes);
  for (Stream *each : {&bits, &a, &b})
    call.read(*each);
  call.prepare(dst);
  for (int64_t i = 0; i < count; ++i) {
    dst.raiseMark(i, std::max({a.markOf(i), b.markOf(i), bits.marks.empty() ? defined : bits.marks[i / 8]}));
    if (call.launch.computes)
      std::memcpy(&dst.bytes[i * bytes], &(bits.bytes[i / 8] >> i % 8 & 1 ? a : b).bytes[i * bytes], bytes);
  }
  call.write(dst);
}

/// Offsets count bytes. They may name any element of the source, so all of it counts as read.
void gather(Instruction &call) {
  Stream &dst = call.open("dst", {Memory::Vec}), &src = call.open("src", {Memory::Vec});
  Stream &offsets = call.open("srcOffset", {Memory::Vec});
  call.require(src.type == dst.type && offsets.type == ElementType::U32,
               "needs a source of its own type, and ui32 offsets");
  int64_t count = call["count"], bytes = dst.elementBytes();
  dst.add(0, count * bytes);
  offsets.add(0, count * offsets.elementBytes());
  src.add(0, src.bounds.end - src.base);
  call.issueOnVector(findOpCost("tadd"), (offsets.totalBytes + repeatBytes - 1) / repeatBytes);
  call.read(offsets);
  call.read(src);
  call.prepare(dst);
  if (call.launch.computes)
    offsets.decode(call.values.in[0], 1, count);
  for (int64_t i = 0; i < count; ++i) {
    dst.raiseMark(i, offsets.markOf(i));
    if (!call.launch.computes || offsets.markOf(i) != defined)
      continue;
    int64_t offset = call.values.in[0].at<int64_t>(0, i);
    call.require(offset % bytes == 0 && offset < src.totalBytes, "takes byte ", offset, " of ", src.name,
                 ", where no element starts");
    dst.raiseMark(i, src.markOf(offset / bytes));
    std::memcpy(&dst.bytes[i * bytes], &src.bytes[offset], bytes);
  }
  call.write(dst);
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

enum class Fold { Sum, Max, Min };
/// What a reduction gives one result for.
enum class Group { Pair, Block, Repeat, Call };

/// The result for some lanes. Its index is that of the first lane with the extreme value, or -1 if none is on.
struct Partial {
  float value = 0;
  int64_t index = -1;
  Mark mark = defined;
};

/// Folds neighbours, as a binary tree, and rounds each sum to `type`. There must be at least one.
Partial foldTree(std::span<const Partial> parts, Fold fold, ElementType type) {
  if (parts.size() == 1)
    return parts.front();
  size_t half = std::bit_ceil(parts.size()) / 2;
  Partial a = foldTree(parts.first(half), fold, type), b = foldTree(parts.subspan(half), fold, type);
  if (a.index < 0 || b.index < 0)
    return a.index < 0 ? b : a;
  bool takesSecond =
      !std::isnan(a.value) && (std::isnan(b.value) || (fold == Fold::Max ? b.value > a.value : b.value < a.value));
  Partial result = takesSecond ? b : a;
  result.mark = std::max(a.mark, b.mark);
  if (fold == Fold::Sum) {
    result.value = a.value + b.value;
    if (uint16_t narrow = 0; type == ElementType::F16) {
      narrowFloats(type, &result.value, &narrow, 1);
      widenToFloats(type, &narrow, &result.value, 1);
    }
  }
  return result;
}

/// Appends a result to `dst`, at `offset` bytes.
void put(Instruction &call, Stream &dst, int64_t offset, const void *bits, int64_t bytes, Mark mark) {
  dst.add(offset, bytes);
  dst.marks.insert(dst.marks.end(), bytes, mark);
  if (call.launch.computes)
    dst.bytes.insert(dst.bytes.end(), static_cast<const uint8_t *>(bits), static_cast<const uint8_t *>(bits) + bytes);
}

void reduce(Instruction &call, Fold fold, Group group) {
  enum Order { ValueIndex, IndexValue, OnlyValue, OnlyIndex };
  auto order = call.find("order") ? Order(call["order"]) : call.isSet("calIndex") ? ValueIndex : OnlyValue;
  Stream &src = call.open("src", {Memory::Vec});
  Lanes lanes(call, src.elementBytes());
  int64_t bytes = src.elementBytes(), perGroup = group == Group::Pair    ? 2
                                                 : group == Group::Block ? blockBytes / bytes
                                                                         : lanes.width;
  int64_t resultBytes = order == OnlyValue   ? bytes
                        : order == OnlyIndex ? 4
                                             : 2 * bytes,
          groups = lanes.width / perGroup;
  Stream &dst = call.open("dst", {Memory::Vec}, group == Group::Pair ? blockBytes : groups * resultBytes);
  call.require(lanes.repeats <= src.storage->size / blockBytes, "has more repeats than UB has blocks");
  lanes.addTo(src, call.find("srcBlkStride") ? call["srcBlkStride"] : 1,
              call.find("srcRepStride") ? call["srcRepStride"] : 0);
  call.issueOnVector(findOpCost(fold == Fold::Sum ? "trowsum" : "trowmax"), lanes.repeats);
  call.read(src);
  if (call.launch.computes)
    src.decode(call.values.in[0], 1, src.size());

  auto store = [&](int64_t offset, Partial result) {
    auto index = static_cast<uint32_t>(result.index);
    uint16_t narrow = 0;
    narrowFloats(ElementType::F16, &result.value, &narrow, 1);
    if (order != OnlyIndex)
      put(call, dst, offset + (order == IndexValue ? bytes : 0),
          bytes == 2 ? static_cast<void *>(&narrow) : &result.value, bytes, result.mark);
    if (order != OnlyValue)
      put(call, dst, offset + (order == ValueIndex ? bytes : 0), &index, order == OnlyIndex ? 4 : bytes, result.mark);
  };
  static thread_local std::vector<Partial> byRepeat;
  byRepeat.clear();
  for (int64_t repeat = 0, next = 0; repeat < lanes.repeats; ++repeat) {
    std::array<Partial, maxLanes> parts;
    for (int64_t lane = 0; lane < lanes.width; ++lane)
      if (lanes.isOn(repeat, lane)) {
        parts[lane] = {call.launch.computes ? call.values.in[0].at<float>(0, next) : 0,
                       lane + (group == Group::Call ? repeat * lanes.width : 0), src.markOf(next)};
        ++next;
      }
    for (int64_t each = 0; each < groups; ++each) {
      Partial result = foldTree(std::span(parts).subspan(each * perGroup, perGroup), fold, src.type);
      // For a group with no lane on, A2/A3 writes nothing and A5 the fold's identity.
      if (result.index < 0)
        result.value = fold == Fold::Sum ? 0 : fold == Fold::Max ? -HUGE_VALF : HUGE_VALF;
      if (group == Group::Call)
        byRepeat.push_back(result);
      else if (result.index >= 0 || call.target.hasVectorRegisters)
        store((repeat * call["dstRepStride"] * groups + each) * resultBytes, result);
    }
  }
  if (!byRepeat.empty()) {
    // Each repeat's result passes through the scratch tensor, with its index unless it is a sum.
    Stream &scratch = call.open("sharedTmpBuffer", {Memory::Vec});
    scratch.add(0, lanes.repeats * bytes * (fold == Fold::Sum ? 1 : 2));
    call.destroy(scratch);
    store(0, foldTree(byRepeat, fold, src.type));
  }
  call.write(dst);
}

} // namespace

Semantics findVectorInstruction(std::string_view name) {
  if (name == "brcb")
    return spreadOverBlocks;
  // What is left ends in the form of its mask, such as _l0.
  name = name.substr(0, name.rfind('_'));
  if (name == "cast" || name == "compares")
    return name == "cast" ? convert : compare;
  if (name == "select" || name == "gather")
    return name == "select" ? select : gather;
  if (name.find("reduce") != std::string_view::npos) {
    Fold fold = name.ends_with("sum") ? Fold::Sum : name.ends_with("max") ? Fold::Max : Fold::Min;
    Group group = name.starts_with("pair")     ? Group::Pair
                  : name.starts_with("block")  ? Group::Block
                  : name.starts_with("reduce") ? Group::Call
                                               : Group::Repeat;
    return [=](Instruction &call) { reduce(call, fold, group); };
  }
  std::optional<Opcode> opcode = findOpcode(name == "ln"          ? "tlog"
                                            : name == "duplicate" ? "texpands"
                                            : name == "copy"      ? "tcolexpand"
                                                                  : text("t", name));
  if (!opcode)
    return {};
  return [opcode = *opcode](Instruction &call) { applyToLanes(call, opcode); };
}

} // namespace sluice::sim
