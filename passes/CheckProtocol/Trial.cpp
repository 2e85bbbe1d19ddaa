#include "passes/CheckProtocol/Trial.h"

#include "passes/CheckProtocol/Scalars.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace sluice::protocol;
using Kind = Instruction::Kind;

Runner::Runner(const Program &program, const Inputs &inputs)
    : history(program.code.size()), program(program), inputs(inputs), values(program.lifetimes.size()) {}

std::optional<int64_t> Runner::compute(const Instruction &instruction) const {
  if (instruction.scalar == Scalar::Argument)
    return inputs.arguments[instruction.immediate];
  if (instruction.scalar == Scalar::BlockIndex || instruction.scalar == Scalar::BlockCount)
    return instruction.scalar == Scalar::BlockIndex ? inputs.blockIndex : inputs.blockCount;
  if (instruction.scalar == Scalar::Select && values[instruction.operands[0]])
    return values[instruction.operands[*values[instruction.operands[0]] ? 1 : 2]];
  llvm::SmallVector<int64_t, 3> operands;
  for (Register operand : instruction.operands) {
    if (!values[operand])
      return std::nullopt;
    operands.push_back(*values[operand]);
  }
  return computeNumber(instruction, operands);
}

bool Runner::runToAccess(int &pc, int64_t &fuel) {
  for (; --fuel >= 0; ++pc) {
    const Instruction &instruction = program.code[pc];
    auto isKnown = [&] {
      return llvm::all_of(instruction.operands, [&](Register r) { return values[r].has_value(); });
    };
    auto operand = [&](int index) { return values[instruction.operands[index]].value_or(0); };
    auto countTrips = [&] {
      __int128 span = static_cast<__int128>(operand(1)) - operand(0);
      return span > 0 ? static_cast<int64_t>(std::min<__int128>((span - 1) / operand(2) + 1, INT32_MAX)) : 0;
    };
    bool jumps = false;
    switch (instruction.kind) {
    case Kind::Compute:
      values[instruction.results[0]] = compute(instruction);
      break;
    case Kind::Move: {
      auto moved = llvm::map_to_vector<4>(instruction.operands, [&](Register from) { return values[from]; });
      for (auto [to, value] : llvm::zip(instruction.results, moved))
        values[to] = value;
      break;
    }
    case Kind::Require:
      if (!operand(0))
        return false;
      break;
    case Kind::Branch:
      if (!isKnown())
        return false;
      jumps = !operand(0);
      history[pc] += jumps;
      break;
    case Kind::Jump:
      jumps = true;
      break;
    case Kind::EnterLoop:
      if (!isKnown() || operand(2) < 1)
        return false;
      values[instruction.results[0]] = 0;
      history[pc] += countTrips();
      jumps = countTrips() == 0;
      break;
    case Kind::NextTrip:
      values[instruction.operands[3]] = operand(3) + 1;
      jumps = operand(3) < countTrips();
      break;
    case Kind::Supply:
      if (!isKnown() || operand(0) > INT32_MAX)
        return false;
      supplied += std::max<int64_t>(operand(0), 0) * instruction.immediate;
      lastSupply = &instruction;
      break;
    case Kind::Read:
    case Kind::Head:
    case Kind::Merge:
      break;
    default:
      return true;
    }
    if (jumps)
      pc = instruction.target - 1;
  }
  return false;
}

std::optional<Witness> sluice::protocol::runTrial(const Network &network, std::vector<Fifo> &fifos,
                                                  const Inputs &inputs, int64_t &fuel) {
  Witness run{inputs, Tokens(network), fifos, std::nullopt};
  std::vector<Runner> runners;
  runners.reserve(network.cores.size());
  for (const Program &program : network.cores)
    runners.emplace_back(program, inputs);
  // For each core, what its releases have spent beyond what it had acquired at the last `Balance`.
  llvm::SmallVector<int64_t, 2> spent(runners.size());
  auto step = [&](int core) {
    const Instruction &next = run.tokens.next(core);
    spent[core] += next.spends;
    if (next.kind != Kind::Balance)
      return run.tokens.step(core, run.fifos);
    run.supply = runners[core].lastSupply;
    run.supplied = std::exchange(runners[core].supplied, 0);
    run.used = std::exchange(spent[core], -run.tokens.countUnspent(core)) + run.tokens.countUnspent(core);
    if (run.supplied != run.used)
      return Tokens::Step::Fault;
    ++run.tokens.pcs[core];
    return Tokens::Step::Done;
  };
  for (bool moved = true; moved || run.tokens.deepen(run.fifos);) {
    moved = false;
    for (int core = 0; core < static_cast<int>(runners.size()); ++core)
      while (true) {
        if (!runners[core].runToAccess(run.tokens.pcs[core], fuel))
          return std::nullopt;
        if (run.tokens.next(core).kind == Kind::End)
          break;
        Tokens::Step outcome = step(core);
        if (outcome == Tokens::Step::Blocked)
          break;
        if (outcome == Tokens::Step::Fault) {
          run.culprit = core;
          return run;
        }
        moved = true;
      }
  }
  if (!run.tokens.isFinished())
    return run;
  fifos = std::move(run.fifos);
  return std::nullopt;
}

std::optional<Totals> sluice::protocol::countAccesses(const Network &network, int core, const Inputs &inputs) {
  int64_t fuel = 1 << 23;
  const Program &program = network.cores[core];
  Runner runner(program, inputs);
  Totals totals;
  totals.ends.resize(network.fifos.size());
  for (int pc = 0; runner.runToAccess(pc, fuel); ++pc) {
    const Instruction &instruction = program.code[pc];
    auto end = [&]() -> Totals::End & { return totals.ends[instruction.fifo][instruction.produces]; };
    if (instruction.kind == Kind::Acquire)
      end().acquired = std::max(end().acquired, end().released + instruction.immediate);
    if (instruction.kind == Kind::Release)
      end().released += instruction.immediate;
    if (instruction.kind == Kind::End) {
      totals.history = std::move(runner.history);
      return totals;
    }
  }
  return std::nullopt;
}
