// `tcvt`, in every rounding mode, and the two kinds of quantisation.

#include "simulator/machine/TileOps.h"

#include <bit>
#include <cfloat>
#include <cmath>

namespace sluice::sim {
namespace {

enum class Rounding { NearestEven, NearestAway, Down, Up, TowardZero, Odd };

Rounding findRounding(std::string_view mode, ElementType from, ElementType to) {
  using enum Rounding;
  // The chip's one instruction for this pair takes no mode.
  if (from == ElementType::I32 && to == ElementType::F16)
    return NearestEven;
  // Without a mode that the conversion has, pto-isa rounds as C does.
  if (mode == "NONE" || (mode == "ODD" && (from != ElementType::F32 || to != ElementType::F16)))
    return isFloat(to) ? NearestEven : TowardZero;
  constexpr std::pair<std::string_view, Rounding> modes[] = {
      {"ROUND", NearestAway}, {"FLOOR", Down}, {"CEIL", Up}, {"TRUNC", TowardZero}, {"ODD", Odd}};
  for (auto [name, rounding] : modes)
    if (name == mode)
      return rounding;
  return NearestEven;
}

double roundToInteger(double value, Rounding rounding) {
  switch (rounding) {
  case Rounding::NearestEven:
    return std::nearbyint(value);
  case Rounding::NearestAway:
    return std::round(value);
  case Rounding::Down:
    return std::floor(value);
  case Rounding::Up:
    return std::ceil(value);
  case Rounding::TowardZero:
    return std::trunc(value);
  case Rounding::Odd:
    return std::fmod(std::floor(value), 2) != 0 ? std::floor(value) : std::ceil(value);
  }
  return value;
}

struct Format {
  int fractionBits, minExponent;
  double max;
};

Format formatOf(ElementType type) {
  if (type == ElementType::F16)
    return {10, -14, 65504};
  return type == ElementType::BF16 ? Format{7, -126, 0x1.fep127} : Format{23, -126, FLT_MAX};
}

float roundToFormat(double value, Format format, Rounding rounding) {
  if (value == 0 || !std::isfinite(value))
    return static_cast<float>(value);
  int unit = std::max(std::ilogb(value), format.minExponent) - format.fractionBits;
  double rounded = std::ldexp(roundToInteger(std::ldexp(value, -unit), rounding), unit);
  if (std::abs(rounded) <= format.max)
    return static_cast<float>(rounded);
  bool overflows = rounding == Rounding::NearestEven || rounding == Rounding::NearestAway ||
                   rounding == (value > 0 ? Rounding::Up : Rounding::Down);
  return static_cast<float>(std::copysign(overflows ? HUGE_VAL : format.max, value));
}

/// A double that rounds to any narrower format as `value` does: what does not fit is kept as one sticky bit.
double toDouble(int64_t value) {
  constexpr int64_t exact = int64_t(1) << 53, lostBits = (1 << 11) - 1;
  if (value > -exact && value < exact)
    return static_cast<double>(value);
  return static_cast<double>((value & ~lostBits) | (value & lostBits ? lostBits + 1 : 0));
}

int64_t toInteger(double value) {
  if (std::abs(value) < 0x1p63)
    return static_cast<int64_t>(value);
  return value > 0 ? INT64_MAX : value < 0 ? INT64_MIN : 0;
}

int64_t saturate(int64_t value, ElementType type) {
  int64_t bits = 8 * bytesOf(type);
  if (bits == 64)
    return value;
  int64_t lowest = isUnsigned(type) ? 0 : -(int64_t(1) << (bits - 1));
  return std::clamp(value, lowest, lowest + (int64_t(1) << bits) - 1);
}

/// Whether results beyond the range of their type are clamped. If not, integers wrap and floats become infinite.
bool saturates(Plan &plan) {
  // Ascend C's Cast says which it wants. What `sat_mode` does depends on the types and on the chip.
  if (std::string_view stated = plan.opcode->option("saturates"); !stated.empty())
    return stated == "1";
  ElementType from = plan.tile(0).type, to = plan.dstTile().type;
  bool isOn = plan.opcode->option("sat_mode") == "ON";
  if (plan.target->ptoIsaPort == PtoIsaPort::A5)
    return isOn && (!isFloat(to) || (from == ElementType::F32 && to != from));
  // Unless it has a scratch tile, the A2/A3 port heeds the option only from integers, and to those of 8 or 16 bits.
  return !isFloat(to) && (isOn || (plan.inputs.size() == 1 && isFloat(from) && bytesOf(to) > 2));
}

} // namespace

void convertElements(Values &values, Plan &plan) {
  Matrix &in = values.in[0], &out = values.out;
  ElementType from = plan.tile(0).type, to = plan.dstTile().type;
  Rounding rounding = findRounding(plan.opcode->option("rmode"), from, to);
  bool clamps = saturates(plan);
  if (!out.holdsFloats) {
    // The A2/A3 port wraps f32 to i16 by way of a saturated i32.
    bool takesTwoSteps = from == ElementType::F32 && to == ElementType::I16 &&
                         plan.target->ptoIsaPort == PtoIsaPort::A2A3 && plan.opcode->option("saturates").empty();
    ElementType range = clamps ? to : takesTwoSteps ? ElementType::I32 : ElementType::I64;
    for (int64_t i = 0; i < out.size(); ++i) {
      int64_t value =
          in.holdsFloats ? toInteger(roundToInteger(in.values<float>()[i], rounding)) : in.values<int64_t>()[i];
      out.values<int64_t>()[i] = saturate(value, range);
    }
    return;
  }
  if (auto most = static_cast<float>(formatOf(to).max); clamps && in.holdsFloats)
    for (float &value : in.values<float>())
      value = std::isnan(value) ? 0 : std::clamp(value, -most, most);
  // Writing the result rounds to the nearest even value.
  if (in.holdsFloats && from != to && (rounding == Rounding::NearestEven || to == ElementType::F32))
    return copyFirstInput(values, plan);
  if (!in.holdsFloats && to == ElementType::F32 && rounding == Rounding::NearestEven) {
    std::ranges::transform(in.values<int64_t>(), out.values<float>().begin(),
                           [](int64_t value) { return static_cast<float>(value); });
    return;
  }
  for (int64_t i = 0; i < out.size(); ++i) {
    double value = in.holdsFloats ? in.values<float>()[i] : toDouble(in.values<int64_t>()[i]);
    // From a type to itself, the op rounds to whole numbers.
    out.values<float>()[i] =
        roundToFormat(from == to ? roundToInteger(value, rounding) : value, formatOf(to), rounding);
  }
}

void quantize(Values &values, Plan &plan) {
  bool hasOffset = plan.roles[2] == 'r';
  for (int64_t i = 0; i < values.out.size(); ++i) {
    float scaled = values.in[0].values<float>()[i] * values.in[1].values<float>()[i];
    if (hasOffset)
      scaled += values.in[2].values<float>()[i];
    values.out.values<int64_t>()[i] = saturate(toInteger(std::nearbyint(scaled)), plan.dstTile().type);
  }
}

void applyStoreScales(Values &values, Plan &plan) {
  Matrix &in = values.in[0], &out = values.out;
  for (int64_t i = 0; i < out.size(); ++i) {
    // Bits 13 to 31 are the top of a float, 37 to 45 a signed offset, and 46 says whether a byte is signed.
    int64_t word = values.in[1].values<int64_t>()[i];
    float factor = std::bit_cast<float>(static_cast<uint32_t>(word & 0xffffe000));
    float scaled = factor * (in.holdsFloats ? in.values<float>()[i] : static_cast<float>(in.values<int64_t>()[i]));
    if (out.holdsFloats) {
      auto most = static_cast<float>(formatOf(std::get<View>(plan.dst).type).max);
      out.values<float>()[i] = std::clamp(scaled, -most, most);
      continue;
    }
    int64_t offset = (word >> 37 & 0xff) - (word >> 37 & 0x100);
    int64_t rounded = std::clamp<int64_t>(toInteger(std::nearbyint(scaled)), -256, 255);
    out.values<int64_t>()[i] = saturate(rounded + offset, word >> 46 & 1 ? ElementType::I8 : ElementType::U8);
  }
}

} // namespace sluice::sim
