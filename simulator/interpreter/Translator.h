// The interpreter's own form of a kernel. Each op is translated once into a closure that works on numbered slots.

#ifndef SLUICE_SIMULATOR_INTERPRETER_TRANSLATOR_H
#define SLUICE_SIMULATOR_INTERPRETER_TRANSLATOR_H

#include "simulator/interpreter/Interpreter.h"
#include "simulator/machine/SlotPipe.h"
#include "simulator/machine/Text.h"

#include "mlir/IR/SymbolTable.h"

#include <deque>

namespace sluice::sim {

class Fifos;

/// The bytes of a tile that has no address, or of a FIFO's object.
struct Allocation {
  explicit Allocation(const Tile &tile)
      : storage(tile.memory, tile.name, tile.layout.rows * tile.layout.cols * bytesOf(tile.type)) {}

  Storage storage;
  /// For an object that its holder has given up.
  std::optional<Where> releasedAt;
};

/// The value of an SSA name. A pointer or a tensor view is a `View`; an integer is sign-extended.
struct Slot {
  Operand operand;
  std::shared_ptr<Allocation> allocation = nullptr;
  /// For a window that reaches outside its source: how. Making it is harmless, and using it is the fault.
  std::shared_ptr<const std::string> overreach = nullptr;
};

/// One core's state.
struct Thread {
  Processor &core;
  Arguments &arguments;
  Fifos &fifos;
  std::vector<Slot> slots;
  /// Of the loops that are running, outermost first.
  std::vector<int32_t> counters = {};
  /// The slot pipes that are in scope, outermost first.
  std::deque<SlotPipe> pipes = {};

  template <typename T>
  const T &get(unsigned slot) const {
    return *std::get_if<T>(&slots[slot].operand);
  }
  int64_t integer(unsigned slot) const { return get<int64_t>(slot); }

  Where at(uint32_t site) const {
    Where where = {site};
    std::copy(counters.end() - std::min(std::ssize(counters), std::ssize(where.iterations)), counters.end(),
              where.iterations.begin());
    return where;
  }

  /// Reports a fault of the op at `site`, and ends the launch.
  template <typename... Parts>
  [[noreturn]] void fail(FaultKind kind, uint32_t site, const Parts &...predicate) {
    core.report(kind, at(site), text(predicate...));
    core.stop();
  }
};

using Step = std::function<void(Thread &)>;
using Steps = std::vector<Step>;
using Slots = llvm::SmallVector<unsigned, 4>;

/// Translates a kernel, with every call inlined. Each `translate` function returns an empty step for an op that it
/// does not know.
class Translator {
public:
  Translator(mlir::ModuleOp module, bool sequential);

  mlir::LogicalResult translate(mlir::Block &block, Steps &steps);

  /// Gives `value` a new slot, or finds the one that it has.
  unsigned define(mlir::Value value) { return slotOf[value] = slotCount++; }
  unsigned use(mlir::Value value) const { return slotOf.at(value); }
  Slots define(mlir::ValueRange values);
  Slots use(mlir::ValueRange values) const;
  /// Lets `value` share the slot of `other`.
  void alias(mlir::Value value, mlir::Value other) { slotOf.insert_or_assign(value, use(other)); }
  /// A slot that belongs to no value.
  unsigned reserve() { return slotCount++; }

  uint32_t addSite(mlir::Operation *op);
  /// A copy of `name` that lives as long as the translator.
  const char *keep(std::string name) { return names.emplace_back(std::move(name)).c_str(); }
  std::string describeIteration(const Where &where) const;

  mlir::SymbolTable symbols;
  const bool sequential;
  /// Whether the kernel takes scalars from memory, so that its control flow may depend on data.
  const bool dependsOnData;
  unsigned slotCount = 0;
  std::vector<Site> sites;

private:
  mlir::FailureOr<Step> translateControl(mlir::Operation *op);
  mlir::FailureOr<Step> translateFor(mlir::Operation *op);
  mlir::FailureOr<Step> translateWhile(mlir::Operation *op);
  mlir::FailureOr<Step> translateBranches(mlir::Operation *op);
  /// The steps of a block, which end by copying its terminator's operands to `results`.
  mlir::FailureOr<Steps> translateBody(mlir::Block &block, const Slots &results);
  Step copyStep(const Slots &from, const Slots &to);

  struct Loop {
    /// An index into `loops`, or -1.
    int outer;
    std::string counter;
  };
  std::vector<Loop> loops;
  int currentLoop = -1;
  /// By site.
  std::vector<int> loopOf;

  llvm::DenseMap<mlir::Value, unsigned> slotOf;
  std::deque<std::string> names;
};

/// Reports operands that the op must not use: released objects, and windows outside their source.
void checkOperands(Thread &thread, const Slots &slots, const Where &where);

Step translateArith(Translator &translator, mlir::Operation *op);
Step translatePto(Translator &translator, mlir::Operation *op);
Step translateScalarUnit(Translator &translator, mlir::Operation *op);
Step translateSync(Translator &translator, mlir::Operation *op);
Step translatePipeOp(Translator &translator, mlir::Operation *op);
Step translateAscendC(Translator &translator, mlir::Operation *op);
Step translateFifoAccess(Translator &translator, mlir::Operation *op);

/// Adds the steps that drain the pipes of `block` at its end.
void closePipes(Translator &translator, mlir::Block &block, Steps &steps);

} // namespace sluice::sim

#endif // SLUICE_SIMULATOR_INTERPRETER_TRANSLATOR_H
