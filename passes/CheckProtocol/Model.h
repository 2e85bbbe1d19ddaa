// A kernel cut down to what decides its FIFO protocol: small programs over registers, one for each core.

#ifndef SLUICE_PASSES_CHECKPROTOCOL_MODEL_H
#define SLUICE_PASSES_CHECKPROTOCOL_MODEL_H

#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace mlir {
class Operation;
} // namespace mlir

namespace sluice::protocol {

using Register = int;

/// What a `Compute` instruction computes. Booleans are 0 or 1, and other integers are sign-extended.
enum class Scalar : uint8_t {
  Constant,
  Argument,
  BlockIndex,
  BlockCount,
  /// Operands: the lower bound, the trips done and the step.
  Induction,
  Add,
  Sub,
  Mul,
  DivS,
  DivU,
  CeilDivS,
  CeilDivU,
  FloorDivS,
  RemS,
  RemU,
  MinS,
  MinU,
  MaxS,
  MaxU,
  And,
  Or,
  Xor,
  Shl,
  ShrS,
  ShrU,
  Equal,
  NotEqual,
  LessS,
  LessU,
  AtMostS,
  AtMostU,
  Select,
  CastS,
  CastU,
  /// Any other pure op. Those with equal `immediate` compute the same function.
  Function,
};

struct Instruction {
  enum class Kind : uint8_t {
    Compute,
    /// The result is data that only the run knows, such as a value from a tensor that the kernel also writes.
    Read,
    /// Copies all operands to the results at once: scalars, or the objects that tiles stand for.
    Move,
    MoveObjects,
    /// Goes to `target` if the operand is 0.
    Branch,
    Jump,
    /// Operands: the lower bound, the upper bound and the step. Sets the result, the trips done, to 0 and goes to
    /// `target` if the loop is empty.
    EnterLoop,
    /// Operands: those of `EnterLoop`, and the trips done. Goes to `target` if there is another trip.
    NextTrip,
    /// The start of a loop's body, which every cycle passes.
    Head,
    /// Where paths meet after a branch or a loop.
    Merge,
    /// The results are the objects that need watching, or -1.
    Acquire,
    Release,
    /// A fill or a drain: gives views for the operand times `immediate` objects, if that is positive.
    Supply,
    /// The views that have been given must be used up.
    Balance,
    /// Waits until the cores that it meets are at such an instruction.
    Meet,
    /// Reads or writes the object that the operand stands for.
    Use,
    /// The operand is not 0 in any legal run.
    Require,
    End,
  };

  Kind kind;
  mlir::Operation *op = nullptr;
  llvm::SmallVector<Register, 4> operands = {};
  llvm::SmallVector<Register, 2> results = {};
  Scalar scalar = Scalar::Constant;
  /// A constant, an argument's position, a function's number or a count of objects.
  int64_t immediate = 0;
  /// The bits of the result, and of the last operand.
  unsigned width = 64, operandWidth = 64;
  int target = 0;
  int fifo = 0;
  bool produces = false;
  /// For a `Release` at the other end of a fill or a drain: how much of the supply it stands for.
  int spends = 0;
  /// For a `Meet`: the kinds of core that take part.
  bool meetsCube = false, meetsVector = false;
  /// How many loops are around the instruction.
  int depth = 0;
};

struct Program {
  /// Where a register is first written, and the last place at which its value can matter.
  struct Lifetime {
    int from = -1, until = -1;
    bool contains(int pc) const { return from < pc && pc <= until; }
  };

  std::vector<Instruction> code;
  std::vector<Lifetime> lifetimes;
  bool isCube = false;
  /// Which vector core this is, if the two can differ.
  std::optional<int> subblock;
  /// The lanes of the network on which the core takes part.
  int firstLane = 0, endLane = 1;
};

/// A FIFO, with those that links make of it. Its consumer counts in units: the objects of the last of them.
struct Fifo {
  mlir::Operation *op;
  /// The stated depth, or else the least that is known to be needed.
  int depth;
  /// How far `depth` may grow.
  int maxDepth;
  /// The units in each object, and the objects that are there at the start.
  int units = 1, initial = 0;
  /// With a link, an object's slot is free once at most this many of its units have not been acquired.
  std::optional<int> linkSlack = std::nullopt;
  /// An end in GM never waits, and nothing waits for it.
  bool hasGmEnd = false;
};

/// FIFOs that can make each other wait, and the programs that use them. A FIFO within a core is a network of its own,
/// and all that cross cores form one with the barriers. That one may have no FIFO.
struct Network {
  std::vector<Fifo> fifos;
  std::vector<Program> cores;
  /// 2 if the vector cores are modelled apart. Each FIFO then has a lane to each of them.
  int lanes = 1;
  /// The entry's arguments that steer the programs, and those of them that count as sizes and so are not negative.
  llvm::SmallVector<int> arguments, sizes;
  /// Control flow that the model cannot express. If there is any, the programs mean nothing.
  mlir::Operation *unsupported = nullptr;
  /// A hand-written wait for another core, which the programs leave out. A fault in them is still a fault.
  mlir::Operation *foreignWait = nullptr;
  /// A barrier that the blocks may not reach equally often, or in one order. The programs are those of a single block.
  mlir::Operation *unevenBarrier = nullptr;
};

/// The largest depth that a FIFO can be given.
int getMaxDepth(mlir::Operation *fifo);

/// Whether `op` is a hand-written flag or slot pipe access that may wait for another core.
bool waitsForOtherCore(mlir::Operation *op);

/// The networks of an entry whose cores have been separated. Null after an error.
std::optional<std::vector<Network>> buildNetworks(mlir::Operation *entry);

/// A program of `Require` instructions for the entry's preconditions and, with `divisors`, for each divisor that
/// depends on the arguments alone.
Program buildPreconditions(mlir::Operation *entry, bool divisors);

/// The arguments from which the registers in `roots` are computed.
llvm::SmallVector<int> findArguments(const Program &program, llvm::ArrayRef<Register> roots);

} // namespace sluice::protocol

#endif // SLUICE_PASSES_CHECKPROTOCOL_MODEL_H
