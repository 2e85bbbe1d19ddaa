// A repeat of a vector call takes eight blocks of each operand, and the mask says which of their lanes count.

#ifndef SLUICE_SIMULATOR_ASCENDC_LANES_H
#define SLUICE_SIMULATOR_ASCENDC_LANES_H

#include "simulator/ascendc/Instruction.h"

#include <bitset>

namespace sluice::sim {

inline constexpr int64_t maxLanes = 128, blocksPerRepeat = repeatBytes / blockBytes;

/// `add` for `add_l0`.
inline std::string_view withoutMaskForm(std::string_view name) { return name.substr(0, name.rfind('_')); }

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

} // namespace sluice::sim

#endif // SLUICE_SIMULATOR_ASCENDC_LANES_H
