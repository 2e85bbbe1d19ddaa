// The vector calls that give an element, or a bit, for each lane.

#include "simulator/ascendc/Lanes.h"

#include <cstring>

namespace sluice::sim {
namespace {

/// A source may be the destination itself, or lie apart from it. A repeat may also overwrite what an earlier one read.
void checkOverlap(Instruction &call, const Stream &src, const Stream &dst) {
  auto same = [](ByteRange a, ByteRange b) { return a.begin == b.begin && a.end == b.end; };
  bool narrowsInPlace = src.base == dst.base && src.elementBytes() > dst.elementBytes();
  if (src.bounds.end <= dst.bounds.begin || dst.bounds.end <= src.bounds.begin || narrowsInPlace ||
      std::ranges::equal(src.runs, dst.runs, same))
    return;
  int64_t readBefore = 0;
  for (ByteRange read : src.runs) {
    int64_t writtenBefore = 0;
    for (ByteRange written : dst.runs) {
      int64_t delay = (writtenBefore - written.begin) - (readBefore - read.begin);
      call.require(read.end <= written.begin || written.end <= read.begin ||
                       (src.elementBytes() == dst.elementBytes() && delay >= repeatBytes),
                   "reads ", src.name, " and writes ", dst.name, ", which overlap in part");
      writtenBefore += written.end - written.begin;
    }
    readBefore += read.end - read.begin;
  }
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

} // namespace

Semantics findVectorInstruction(std::string_view name) {
  if (name == "brcb")
    return spreadOverBlocks;
  name = withoutMaskForm(name);
  if (name == "cast" || name == "compares")
    return name == "cast" ? convert : compare;
  if (name == "select" || name == "gather")
    return name == "select" ? select : gather;
  std::optional<Opcode> opcode = findOpcode(name == "ln"          ? "tlog"
                                            : name == "duplicate" ? "texpands"
                                            : name == "copy"      ? "tcolexpand"
                                                                  : text("t", name));
  if (!opcode)
    return {};
  return [opcode = *opcode](Instruction &call) { applyToLanes(call, opcode); };
}

} // namespace sluice::sim
