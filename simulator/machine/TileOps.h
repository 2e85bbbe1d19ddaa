// What each tile op reads and computes. Adding an op is a row of the table in TileOps.cpp.

#ifndef SLUICE_SIMULATOR_MACHINE_TILEOPS_H
#define SLUICE_SIMULATOR_MACHINE_TILEOPS_H

#include "simulator/machine/Matrix.h"
#include "target/Costs.h"
#include "target/Target.h"

#include <limits>

namespace sluice::sim {

struct TileOpSpec;

/// What an op on L0C does with the unit flags: nothing, wait for them, or wait and then change them.
enum class UnitFlag : uint8_t { Off, Waits, Flips };

/// A tile op with its options: all of it that is the same in every execution.
struct Opcode {
  const TileOpSpec *spec = nullptr;
  OpCost cost = {};
  /// The op's attributes by their PTO names. A value is an enum's spelling, such as "RINT", or a decimal number.
  std::vector<std::pair<std::string, std::string>> options = {};
  UnitFlag unitFlag = UnitFlag::Off;
  /// Whether this is a call of pto-isa as it stands. The emitters still rewrite an op of the IR that pto-isa gets
  /// wrong.
  bool isPtoIsaCall = false;

  /// Empty if the option was left out.
  std::string_view option(std::string_view name) const;
};

/// The op spelt `mnemonic`, such as "tadd", without options. Null if the machine lacks it.
std::optional<Opcode> findOpcode(std::string_view mnemonic);

inline constexpr size_t maxInputs = 6;

/// One execution of a tile op, as it is about to be carried out.
struct Plan {
  const Opcode *opcode = nullptr;
  const Target *target = nullptr;
  std::vector<Operand> inputs;
  Operand dst;
  /// See `TileOpSpec::roles`.
  std::string roles;
  /// The extents of the result. They start as the valid extents of `dst`.
  int64_t rows = 0, cols = 0;
  /// It starts as the pipe that the operands' memories imply.
  Pipe pipe = Pipe::V;
  /// Whether the result is added to `dst` atomically. The old value is then the last input.
  bool atomic = false;
  /// Whether the op overwrites the end of UB, where pto-isa keeps scratch space of its own.
  bool usesHiddenScratch = false;
  /// Whether the op leaves its first input undefined.
  bool destroysFirstInput = false;
  /// It starts as that of the opcode.
  OpCost cost = {};
  /// Whether the kernel is yet to be lowered, so that only what it means counts.
  bool isUnlowered = false;
  /// Why the chip would not do what the kernel asks, if so. It follows the op's name in a `bounds` fault.
  std::string problem;

  Tile &tile(size_t input) { return std::get<Tile>(inputs[input]); }
  Tile &dstTile() { return std::get<Tile>(dst); }
  int64_t integer(size_t input) const { return std::get<int64_t>(inputs[input]); }
};

/// The values of an op's inputs, and room for its result, which has the plan's extents and suits the type of `dst`.
struct Values {
  std::array<Matrix, maxInputs> in;
  Matrix out;
  /// Whether `out`, and the inputs with the role M, hold marks.
  bool areMarks = false;
};

struct TileOpSpec {
  std::string_view mnemonic;
  /// A letter for each input, which says what the op reads of it, and what in the result depends on each element.
  /// Inputs of the first four kinds, scalars included, reach `compute` broadcast to the result's extents.
  ///   e  the result's extents, element by element
  ///   r  the first column; a row of the result depends on its element
  ///   b  as `r`, but a row-major tile gives a whole block for each row
  ///   c  the first row; a column of the result depends on its element
  ///   R  the valid columns of the result's rows; a row of the result depends on the whole row
  ///   C  the valid rows of the result's columns; a column of the result depends on the whole column
  ///   M  the valid region, whose elements `compute` only moves; it is also run on their marks
  ///   w  nothing: it is a scratch tile, and ends up undefined
  ///   -  nothing: it is a scalar that `arrange` or `compute` takes from the plan
  std::string_view roles;
  void (*compute)(Values &, Plan &);
  /// Corrects the plan, for an op whose extents, pipe or roles are not the usual ones.
  void (*arrange)(Plan &) = nullptr;
  /// Whether pto-isa's code for the op may set and wait for event 0 between the vector and scalar pipes.
  bool usesScalarEvents = false;
};

/// Whether an input with this role reaches `compute` with the result's extents.
inline bool isBroadcast(char role) { return role == 'e' || role == 'r' || role == 'b' || role == 'c'; }

/// The `compute` of ops that copy their first input. Between equal types the machine just moves the bytes.
void copyFirstInput(Values &values, Plan &plan);

/// The `compute` of `tcvt`, of `tquant`, and of a store whose second input is a scale.
void convertElements(Values &values, Plan &plan);
void quantize(Values &values, Plan &plan);
void applyStoreScales(Values &values, Plan &plan);

/// The ops that choose elements, or move them to other places. Null if there is none of this name.
const TileOpSpec *findRearrangement(std::string_view mnemonic);

/// What pto-isa's code would get wrong in the planned op, to follow "pto-isa". Empty if nothing.
std::string_view findPtoIsaFault(Plan &plan);

/// The greatest or the least value of a type. Those of a float are infinite.
template <typename T>
T extremeOf(ElementType type, bool isGreatest) {
  if constexpr (std::is_floating_point_v<T>) {
    return (isGreatest ? 1 : -1) * std::numeric_limits<T>::infinity();
  } else {
    int64_t span = int64_t(1) << 8 * bytesOf(type), lowest = isUnsigned(type) ? 0 : -span / 2;
    return isGreatest ? lowest + span - 1 : lowest;
  }
}

/// Makes it a problem if the output starts where `input` does.
void forbidInPlace(Plan &plan, size_t input);

} // namespace sluice::sim

#endif // SLUICE_SIMULATOR_MACHINE_TILEOPS_H
