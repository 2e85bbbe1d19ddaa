// The reduce family: a result for each pair, block or repeat, or for the whole call.

#include "simulator/ascendc/Lanes.h"
#include "simulator/machine/Simd.h"

#include <cmath>

namespace sluice::sim {
namespace {

enum class Fold { Sum, Max, Min };
/// What a reduction gives one result for.
enum class Group { Pair, Block, Repeat, Call };

/// The result for some lanes. Its index is that of the first lane with the extreme value, or -1 if none is on.
struct Partial {
  float value = 0;
  int64_t index = -1;
  Mark mark = defined;
};

/// Rounds a sum to `type`.
Partial join(const Partial &a, const Partial &b, Fold fold, ElementType type) {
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

/// Folds neighbours in place, as a binary tree. There must be at least one.
Partial foldTree(std::span<Partial> parts, Fold fold, ElementType type) {
  for (size_t distance = 1; distance < parts.size(); distance *= 2)
    for (size_t first = 0; first + distance < parts.size(); first += 2 * distance)
      parts[first] = join(parts[first], parts[first + distance], fold, type);
  return parts.front();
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

Semantics findReduction(std::string_view name) {
  if (name.find("reduce") == std::string_view::npos)
    return {};
  name = withoutMaskForm(name);
  Fold fold = name.ends_with("sum") ? Fold::Sum : name.ends_with("max") ? Fold::Max : Fold::Min;
  Group group = name.starts_with("pair")     ? Group::Pair
                : name.starts_with("block")  ? Group::Block
                : name.starts_with("reduce") ? Group::Call
                                             : Group::Repeat;
  return [=](Instruction &call) { reduce(call, fold, group); };
}

} // namespace sluice::sim
