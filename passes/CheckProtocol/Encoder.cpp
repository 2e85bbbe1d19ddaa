// Writes a slice out as instructions.

#include "dialects/ObjectFifo/Ops.h"
#include "dialects/PTO/PipeOps.h"
#include "passes/CheckProtocol/Slice.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::protocol;
using Kind = Instruction::Kind;

/// The bits of an integer that the model can hold, else 0.
static unsigned getWidth(Type type) {
  if (type.isIndex())
    return 64;
  return type.isInteger() && type.getIntOrFloatBitWidth() <= 64 ? type.getIntOrFloatBitWidth() : 0;
}

static unsigned getStoredWidth(Value value) { return getWidth(value.getType()) ? getWidth(value.getType()) : 64; }

/// What `op` computes, and whether its two operands must be swapped for that.
static std::pair<Scalar, bool> classifyComparison(arith::CmpIOp op) {
  using enum arith::CmpIPredicate;
  arith::CmpIPredicate predicate = op.getPredicate();
  auto is = [&](auto... any) { return ((predicate == any) || ...); };
  if (is(eq, ne))
    return {is(eq) ? Scalar::Equal : Scalar::NotEqual, false};
  if (is(slt, sgt, ult, ugt))
    return {is(slt, sgt) ? Scalar::LessS : Scalar::LessU, is(sgt, ugt)};
  return {is(sle, sge) ? Scalar::AtMostS : Scalar::AtMostU, is(sge, uge)};
}

static Scalar classify(Operation *op) {
  static const llvm::DenseMap<TypeID, Scalar> scalars = {
      {TypeID::get<pto::GetBlockIdxOp>(), Scalar::BlockIndex},
      {TypeID::get<pto::GetBlockNumOp>(), Scalar::BlockCount},
      {TypeID::get<arith::AddIOp>(), Scalar::Add},
      {TypeID::get<arith::SubIOp>(), Scalar::Sub},
      {TypeID::get<arith::MulIOp>(), Scalar::Mul},
      {TypeID::get<arith::DivSIOp>(), Scalar::DivS},
      {TypeID::get<arith::DivUIOp>(), Scalar::DivU},
      {TypeID::get<arith::CeilDivSIOp>(), Scalar::CeilDivS},
      {TypeID::get<arith::CeilDivUIOp>(), Scalar::CeilDivU},
      {TypeID::get<arith::FloorDivSIOp>(), Scalar::FloorDivS},
      {TypeID::get<arith::RemSIOp>(), Scalar::RemS},
      {TypeID::get<arith::RemUIOp>(), Scalar::RemU},
      {TypeID::get<arith::MinSIOp>(), Scalar::MinS},
      {TypeID::get<arith::MinUIOp>(), Scalar::MinU},
      {TypeID::get<arith::MaxSIOp>(), Scalar::MaxS},
      {TypeID::get<arith::MaxUIOp>(), Scalar::MaxU},
      {TypeID::get<arith::AndIOp>(), Scalar::And},
      {TypeID::get<arith::OrIOp>(), Scalar::Or},
      {TypeID::get<arith::XOrIOp>(), Scalar::Xor},
      {TypeID::get<arith::ShLIOp>(), Scalar::Shl},
      {TypeID::get<arith::ShRSIOp>(), Scalar::ShrS},
      {TypeID::get<arith::ShRUIOp>(), Scalar::ShrU},
      {TypeID::get<arith::SelectOp>(), Scalar::Select},
      {TypeID::get<arith::IndexCastOp>(), Scalar::CastS},
      {TypeID::get<arith::ExtSIOp>(), Scalar::CastS},
      {TypeID::get<arith::TruncIOp>(), Scalar::CastS},
      {TypeID::get<arith::IndexCastUIOp>(), Scalar::CastU},
      {TypeID::get<arith::ExtUIOp>(), Scalar::CastU},
  };
  auto found = scalars.find(op->getName().getTypeID());
  return found == scalars.end() ? Scalar::Function : found->second;
}

namespace sluice::protocol {

class Encoder {
public:
  Encoder(Slice &slice, Program &program, Numbering &numbering)
      : slice(slice), program(program), numbering(numbering) {}

  void run() {
    for (BlockArgument argument : slice.entry.getArguments())
      if (slice.scalars.contains(argument))
        encodeArgument(argument);
    encodeBlock(slice.entry);
    for (Value value : slice.nonZero) {
      encodeHoisted(value);
      add({.kind = Kind::Require, .operands = {get(value)}});
    }
    add({.kind = Kind::End, .op = slice.entry.getTerminator()});
    findLifetimes();
  }

private:
  struct Loop {
    int start, end, parent;
  };

  int here() const { return static_cast<int>(program.code.size()); }

  int add(Instruction instruction) {
    instruction.depth = depth;
    program.code.push_back(std::move(instruction));
    enclosingLoops.push_back(currentLoop);
    return here() - 1;
  }

  Register addRegister() {
    program.lifetimes.emplace_back();
    return static_cast<Register>(program.lifetimes.size()) - 1;
  }

  Register get(Value value) {
    auto [entry, isNew] = registers.try_emplace(getCarrier(value));
    return isNew ? entry->second = addRegister() : entry->second;
  }

  /// The register of the object that `value` stands for, or -1 if that is not watched.
  Register getObject(Value value) {
    Value source = slice.viewed.lookup_or(value, value);
    return slice.objects.contains(source) ? get(source) : -1;
  }

  void compute(Value result, Scalar scalar, ValueRange operands = {}, int64_t immediate = 0) {
    Instruction instruction{.kind = Kind::Compute, .op = result.getDefiningOp(), .results = {get(result)}};
    instruction.scalar = scalar;
    instruction.immediate = immediate;
    instruction.width = getStoredWidth(result);
    for (Value operand : operands) {
      instruction.operands.push_back(get(operand));
      instruction.operandWidth = getStoredWidth(operand);
    }
    add(std::move(instruction));
  }

  void encodeArgument(BlockArgument argument) { compute(argument, Scalar::Argument, {}, argument.getArgNumber()); }

  void encodeScalar(OpResult result) {
    Operation *op = result.getOwner();
    bool onIntegers = getWidth(result.getType()) && llvm::all_of(op->getOperandTypes(), getWidth);
    APInt constant;
    if (!slice.isFunction(op)) {
      add({.kind = Kind::Read, .op = op, .results = {get(result)}});
    } else if (onIntegers && matchPattern(result, m_ConstantInt(&constant))) {
      compute(result, Scalar::Constant, {}, constant.getBitWidth() == 1 ? !constant.isZero() : constant.getSExtValue());
    } else if (isa<pto::GetSubblockIdxOp>(op)) {
      compute(result, Scalar::Constant, {}, program.subblock.value_or(0));
    } else if (isa<pto::GetSubblockNumOp>(op)) {
      compute(result, Scalar::Constant, {}, vectorCoresPerBlock);
    } else if (auto comparison = dyn_cast<arith::CmpIOp>(op); comparison && onIntegers) {
      auto [scalar, swaps] = classifyComparison(comparison);
      compute(result, scalar, {op->getOperand(swaps), op->getOperand(!swaps)});
    } else if (Scalar scalar = classify(op); scalar != Scalar::Function && onIntegers) {
      compute(result, scalar, op->getOperands());
    } else {
      auto function = numbering.functions.try_emplace(
          {op->getName(), op->getAttrDictionary(), result.getType(), result.getResultNumber()},
          numbering.functions.size());
      compute(result, Scalar::Function, op->getOperands(), function.first->second);
    }
  }

  /// Computes a value here, although its ops may stand in loops or branches.
  void encodeHoisted(Value value) {
    SmallVector<Value> stack = {value};
    while (!stack.empty()) {
      Value top = stack.back();
      auto isMissing = [&](Value operand) { return !registers.contains(operand); };
      Operation *op = top.getDefiningOp();
      if (op && llvm::any_of(op->getOperands(), isMissing)) {
        llvm::copy_if(op->getOperands(), std::back_inserter(stack), isMissing);
        continue;
      }
      stack.pop_back();
      if (isMissing(top))
        op ? encodeScalar(cast<OpResult>(top)) : encodeArgument(cast<BlockArgument>(top));
    }
  }

  void encodeMoves(ValueRange sources, ValueRange carriers) {
    Instruction scalars{.kind = Kind::Move}, objects{.kind = Kind::MoveObjects};
    for (auto [source, carrier] : llvm::zip(sources, carriers)) {
      bool isObject = slice.objects.contains(carrier);
      if (!isObject && !slice.scalars.contains(carrier))
        continue;
      (isObject ? objects : scalars).operands.push_back(isObject ? getObject(source) : get(source));
      (isObject ? objects : scalars).results.push_back(get(carrier));
    }
    for (Instruction *move : {&scalars, &objects})
      if (!move->results.empty())
        add(std::move(*move));
  }

  void encodeBranch(Operation *op, function_ref<void(bool)> encodeArm) {
    int branch = add({.kind = Kind::Branch, .op = op, .operands = {get(op->getOperand(0))}});
    encodeArm(true);
    int jump = add({.kind = Kind::Jump});
    program.code[branch].target = here();
    encodeArm(false);
    int merge = add({.kind = Kind::Merge, .op = op});
    program.code[jump].target = merge;
  }

  void encodeIf(scf::IfOp op) {
    if (slice.control.contains(op))
      return encodeBranch(op, [&](bool holds) {
        if (Block *arm = holds ? op.thenBlock() : op.elseBlock()) {
          encodeBlock(*arm);
          encodeMoves(arm->getTerminator()->getOperands(), op.getResults());
        }
      });
    encodeBlock(*op.thenBlock());
    encodeBlock(*op.elseBlock());
    for (auto [result, a, b] : llvm::zip(op.getResults(), op.thenYield().getResults(), op.elseYield().getResults()))
      if (slice.scalars.contains(result))
        compute(result, Scalar::Select, {op.getCondition(), a, b});
  }

  /// Emits the repeated part of a loop and the merge after it. `encodeBody` returns the instruction that leaves.
  void encodeLoop(Operation *op, function_ref<int()> encodeBody) {
    loops.push_back({here(), 0, currentLoop});
    currentLoop = static_cast<int>(loops.size()) - 1;
    ++depth;
    int exit = encodeBody();
    --depth;
    program.code[exit].target = here();
    loops[currentLoop].end = here() - 1;
    currentLoop = loops[currentLoop].parent;
    add({.kind = Kind::Merge, .op = op});
  }

  void encodeFor(scf::ForOp op) {
    Register lower = get(op.getLowerBound()), upper = get(op.getUpperBound()), step = get(op.getStep());
    Register done = addRegister();
    encodeMoves(op.getInitArgs(), op.getResults());
    int enter = add({.kind = Kind::EnterLoop, .op = op, .operands = {lower, upper, step}, .results = {done}});
    encodeLoop(op, [&] {
      int head = add({.kind = Kind::Head, .op = op});
      if (slice.scalars.contains(op.getInductionVar()))
        add({.kind = Kind::Compute,
             .operands = {lower, done, step},
             .results = {get(op.getInductionVar())},
             .scalar = Scalar::Induction});
      encodeBlock(*op.getBody());
      encodeMoves(op.getYieldedValues(), op.getResults());
      add({.kind = Kind::NextTrip, .op = op, .operands = {lower, upper, step, done}, .target = head});
      return enter;
    });
  }

  void encodeWhile(scf::WhileOp op) {
    encodeMoves(op.getInits(), op.getBeforeArguments());
    encodeLoop(op, [&] {
      int start = here();
      encodeBlock(*op.getBeforeBody());
      encodeMoves(op.getConditionOp().getArgs(), op.getResults());
      int test = add({.kind = Kind::Branch, .op = op, .operands = {get(op.getConditionOp().getCondition())}});
      add({.kind = Kind::Head, .op = op});
      encodeBlock(*op.getAfterBody());
      encodeMoves(op.getYieldOp().getResults(), op.getBeforeArguments());
      add({.kind = Kind::Jump, .target = start});
      return test;
    });
  }

  template <typename AccessOp>
  void encodeAccess(AccessOp op) {
    Instruction access{.kind = isa<objectfifo::AcquireOp>(*op) ? Kind::Acquire : Kind::Release, .op = op};
    access.immediate = op.getCount();
    access.fifo = numbering.fifos.at(op.getFifoAttr().getAttr());
    access.produces = op.getPort() == objectfifo::Port::Produce;
    if (access.kind == Kind::Release)
      access.spends = static_cast<int>(access.immediate) * numbering.spentByRelease;
    for (Value object : op->getResults())
      access.results.push_back(getObject(object));
    add(std::move(access));
  }

  void encodeSupply(objectfifo::GmEnd op) {
    if (slice.supplyStarts.contains(op))
      add({.kind = Kind::Balance, .op = op});
    add({.kind = Kind::Supply, .op = op, .operands = {get(op.getCount())}, .immediate = numbering.unitsOfView});
  }

  void encodeBarrier(pto::SyncAllOp op) {
    add({.kind = Kind::Meet,
         .op = op,
         .meetsCube = op.getCoreType() != pto::SyncCoreType::Vector,
         .meetsVector = op.getCoreType() != pto::SyncCoreType::Cube});
  }

  void encodeOp(Operation *op) {
    for (Value object : slice.uses.lookup(op))
      add({.kind = Kind::Use, .op = op, .operands = {get(object)}});
    if (isa<arith::SelectOp>(op) && slice.objects.contains(op->getResult(0)))
      return encodeBranch(op, [&](bool holds) { encodeMoves(op->getOperand(holds ? 1 : 2), op->getResults()); });
    llvm::TypeSwitch<Operation *>(op)
        .Case([&](scf::IfOp branch) { encodeIf(branch); })
        .Case([&](scf::ForOp loop) { encodeFor(loop); })
        .Case([&](scf::WhileOp loop) { encodeWhile(loop); })
        .Case<pto::CubeSectionOp, pto::VectorSectionOp>([&](auto section) { encodeBlock(section.getRegion().front()); })
        .Case<objectfifo::AcquireOp, objectfifo::ReleaseOp>([&](auto access) { encodeAccess(access); })
        .Case<objectfifo::FillOp, objectfifo::DrainOp>([&](auto) { encodeSupply(objectfifo::GmEnd(op)); })
        .Case([&](pto::SyncAllOp barrier) { encodeBarrier(barrier); })
        .Case([&](cf::AssertOp check) { add({.kind = Kind::Require, .op = op, .operands = {get(check.getArg())}}); })
        .Default([&](Operation *) {
          for (OpResult result : op->getResults())
            if (slice.scalars.contains(result))
              encodeScalar(result);
        });
  }

  void encodeBlock(Block &block) {
    auto found = slice.blocks.find(&block);
    if (found == slice.blocks.end())
      return;
    llvm::sort(found->second, [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
    Operation *lastSupply = nullptr;
    for (Operation *op : found->second) {
      encodeOp(op);
      if (slice.supplyStarts.contains(op))
        lastSupply = op;
    }
    if (lastSupply)
      add({.kind = Kind::Balance, .op = lastSupply});
  }

  void findLifetimes() {
    for (int pc = here() - 1; pc >= 0; --pc)
      for (Register result : program.code[pc].results)
        if (result >= 0)
          program.lifetimes[result].from = pc;
    for (int pc = here() - 1; pc >= 0; --pc) {
      const Instruction &instruction = program.code[pc];
      for (Register operand : instruction.operands) {
        if (operand < 0)
          continue;
        // A proof reads a computed value as an expression, so its operands last as long as it does.
        Program::Lifetime &lifetime = program.lifetimes[operand];
        int until = instruction.kind == Kind::Compute ? program.lifetimes[instruction.results[0]].until : pc;
        for (int loop = enclosingLoops[pc]; loop >= 0 && loops[loop].start > lifetime.from; loop = loops[loop].parent)
          until = std::max(until, loops[loop].end);
        lifetime.until = std::max(lifetime.until, until);
      }
    }
  }

  Slice &slice;
  Program &program;
  Numbering &numbering;
  DenseMap<Value, Register> registers;
  std::vector<Loop> loops;
  /// The innermost loop around each instruction, or -1.
  std::vector<int> enclosingLoops;
  int currentLoop = -1, depth = 0;
};

} // namespace sluice::protocol

void Slice::encode(Program &program, Numbering &numbering) { Encoder(*this, program, numbering).run(); }
