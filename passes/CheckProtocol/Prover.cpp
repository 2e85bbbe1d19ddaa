// The cores only ever wait for each other, so every schedule ends in the same state and one stands for all. We choose
// the one that keeps the cores abreast: each runs to its next loop head or merge and stops there, and then those that
// are deepest in their loops go on. States that stop at the same places with the same tokens share one set of facts,
// which is weakened until it holds on every arrival.

#include "passes/CheckProtocol/Prover.h"

#include "passes/CheckProtocol/Facts.h"
#include "passes/CheckProtocol/Scalars.h"
#include "passes/CheckProtocol/Spending.h"
#include "passes/CheckProtocol/Tokens.h"

#include "llvm/ADT/STLExtras.h"

#include <numeric>
#include <set>

using namespace sluice::protocol;
using Kind = Instruction::Kind;

namespace {

/// The value of each register of a program. These do not depend on the state, for what changes is a variable.
struct Registers {
  std::vector<Polynomial> values;
  std::vector<const Instruction *> definitions;
  /// For an end in GM: the variable for what has been supplied and not spent, and what each instruction takes from it.
  TermId balance = 0;
  Spending spending;

  TermId getVariable(Register which) const { return values[which].entries.front().term; }
};

struct State {
  Tokens tokens;
  Facts facts;
  /// The registers whose variables the facts may mention, as sorted pairs of a core and a register.
  llvm::SmallVector<std::pair<int, Register>, 6> variables = {};
};

/// The facts under which a condition holds, and those under which it does not.
struct Cases {
  llvm::SmallVector<Facts, 1> whenTrue, whenFalse;
};

class Prover {
public:
  Prover(const Network &network, std::vector<Fifo> fifos, Strategy strategy)
      : network(network), fifos(std::move(fifos)), strategy(strategy) {}

  Proof run(const Program &preconditions, std::optional<Assumption> assumption);

private:
  using Key = llvm::SmallVector<int, 24>;
  struct Stop {
    std::vector<State> states;
    /// How many joins there have been since one cost an equation.
    int joins = 0;
  };

  Polynomial getArgument(int position, unsigned width);
  Registers evaluate(const Program &program);
  void findFactors(const Program &preconditions);
  void findQuotients(const Registers &registers);
  llvm::SmallVector<Facts, 1> assumePreconditions(const Program &preconditions, Facts facts);

  void splitOnSign(Facts facts, const Polynomial &value, Cases &cases);
  void splitOnZero(Facts facts, const Polynomial &value, Cases &cases);
  Cases split(Facts facts, const Registers &registers, Register condition, int depth = 0);

  void define(State &state, int core, Register which);
  void move(State &state, int core, const Instruction &instruction);
  void fork(State &state, int core, Cases cases, int whenTrue, int whenFalse);
  void spend(Facts &facts, int core, int pc);
  bool balances(State &state, int core);
  llvm::SmallVector<Facts, 1> countTrip(llvm::SmallVector<Facts, 1> all, TermId counter);
  void runLoopInstruction(State &state, int core, const Instruction &instruction);
  bool advance(State state);
  Key getKey(const State &state) const;
  void arrive(State state, bool atHead);
  void resume(State state);

  const Network &network;
  std::vector<Fifo> fifos;
  Strategy strategy;

  Algebra algebra;
  Polynomial blockIndex, blockCount;
  std::map<int, Polynomial> arguments;
  std::map<int, int64_t> factors;
  std::vector<Registers> cores;
  llvm::SmallVector<TermId> temporaries;
  /// For each variable, some of the divisions that the kernel applies to it.
  llvm::DenseMap<TermId, llvm::SmallVector<TermId, 2>> quotients;

  std::vector<State> running;
  std::map<Key, Stop> stops;
  /// Keys start with the sum of the cores' positions, so that paths reach a merge before any goes on from it.
  std::set<Key> pending;
  const Instruction *obstacle = nullptr;
};

} // namespace

/// Where a core has stopped, cores of higher rank go first. A core that has not stopped has none.
static std::optional<int> getRank(const Instruction &at) {
  if (at.kind != Kind::Head && at.kind != Kind::Merge)
    return std::nullopt;
  return 2 * at.depth + (at.kind == Kind::Merge);
}

static std::optional<int> getTopRank(const Tokens &tokens) {
  std::optional<int> top;
  for (int core = 0; core < static_cast<int>(tokens.pcs.size()); ++core)
    top = std::max(top, getRank(tokens.next(core)));
  return top;
}

Polynomial Prover::getArgument(int position, unsigned width) {
  auto [entry, isNew] = arguments.try_emplace(position);
  if (!isNew)
    return entry->second;
  bool isSize = llvm::is_contained(network.sizes, position);
  Polynomial symbol = Polynomial::of(algebra.symbol(Term::Kind::Parameter, isSize ? std::optional(0) : std::nullopt));
  auto factor = factors.find(position);
  return entry->second = width == 1 ? algebra.choice(symbol - 1, 1, 0)
                                    : algebra.multiply(symbol, factor == factors.end() ? 1 : factor->second);
}

Registers Prover::evaluate(const Program &program) {
  Registers registers;
  registers.values.resize(program.lifetimes.size());
  registers.definitions.resize(program.lifetimes.size());
  for (const Instruction &instruction : program.code) {
    if (instruction.kind == Kind::Acquire || instruction.kind == Kind::MoveObjects)
      continue;
    for (Register result : instruction.results) {
      if (std::exchange(registers.definitions[result], &instruction))
        continue;
      Polynomial &value = registers.values[result];
      if (instruction.kind != Kind::Compute) {
        bool counts = instruction.kind == Kind::EnterLoop;
        value = Polynomial::of(algebra.symbol(Term::Kind::Variable, counts ? std::optional(0) : std::nullopt));
      } else if (instruction.scalar == Scalar::Argument) {
        value = getArgument(static_cast<int>(instruction.immediate), instruction.width);
      } else if (instruction.scalar == Scalar::BlockIndex || instruction.scalar == Scalar::BlockCount) {
        value = instruction.scalar == Scalar::BlockIndex ? blockIndex : blockCount;
      } else {
        llvm::SmallVector<Polynomial, 3> operands;
        for (Register operand : instruction.operands)
          operands.push_back(registers.values[operand]);
        value = computePolynomial(algebra, instruction, operands);
      }
    }
  }
  return registers;
}

/// Finds the preconditions of the form `argument % constant == 0`. Writing such an argument as a multiple of a symbol
/// makes most divisions of it vanish.
void Prover::findFactors(const Program &preconditions) {
  auto match = [&](Register which, std::initializer_list<Scalar> scalars) -> const Instruction * {
    const Instruction &definition = preconditions.code[preconditions.lifetimes[which].from];
    return definition.kind == Kind::Compute && llvm::is_contained(scalars, definition.scalar) ? &definition : nullptr;
  };
  for (const Instruction &require : preconditions.code) {
    const Instruction *equal = require.kind == Kind::Require ? match(require.operands[0], {Scalar::Equal}) : nullptr;
    if (!equal)
      continue;
    const Instruction *remainder = match(equal->operands[0], {Scalar::RemS, Scalar::RemU});
    const Instruction *zero = match(equal->operands[1], {Scalar::Constant});
    if (!remainder || !zero || zero->immediate != 0)
      continue;
    const Instruction *argument = match(remainder->operands[0], {Scalar::Argument});
    const Instruction *factor = match(remainder->operands[1], {Scalar::Constant});
    if (argument && factor && factor->immediate > 0 &&
        (remainder->scalar == Scalar::RemS || llvm::is_contained(network.sizes, argument->immediate)))
      factors.try_emplace(static_cast<int>(argument->immediate), factor->immediate);
  }
}

void Prover::findQuotients(const Registers &registers) {
  constexpr size_t maxQuotients = 2;
  for (const Polynomial &value : registers.values)
    for (Polynomial::Entry entry : value.entries)
      for (TermId part : algebra[entry.term].parts) {
        if (algebra[part].kind != Term::Kind::Floor)
          continue;
        for (TermId inner : algebra[part].parts)
          if (algebra[inner].kind == Term::Kind::Variable && quotients[inner].size() < maxQuotients &&
              !llvm::is_contained(quotients[inner], part))
            quotients[inner].push_back(part);
      }
}

llvm::SmallVector<Facts, 1> Prover::assumePreconditions(const Program &preconditions, Facts facts) {
  // Leaving a precondition out only makes the claim stronger.
  constexpr size_t maxCases = 8;
  Registers registers = evaluate(preconditions);
  llvm::SmallVector<Facts, 1> all = {std::move(facts)};
  for (const Instruction &require : preconditions.code) {
    if (require.kind != Kind::Require)
      continue;
    llvm::SmallVector<Facts, 1> narrowed;
    for (const Facts &each : all)
      llvm::append_range(narrowed, split(each, registers, require.operands[0]).whenTrue);
    if (narrowed.size() <= (llvm::any_of(findArguments(preconditions, {require.operands[0]}),
                                         [&](int argument) { return llvm::is_contained(network.arguments, argument); })
                                ? maxCases
                                : all.size()))
      all = std::move(narrowed);
  }
  return all;
}

/// Splits on `value >= 0`.
void Prover::splitOnSign(Facts facts, const Polynomial &value, Cases &cases) {
  auto add = [](Facts with, const Polynomial &bound, llvm::SmallVectorImpl<Facts> &to) {
    if (with.plainlyImpliesNonNegative(-bound.tightened()))
      with.assumeZero(bound.tightened());
    with.assumeNonNegative(bound);
    to.push_back(std::move(with));
  };
  Polynomial opposite = -value - 1;
  if (facts.impliesNonNegative(value))
    return add(std::move(facts), value, cases.whenTrue);
  if (!facts.impliesNonNegative(opposite))
    add(facts, value, cases.whenTrue);
  add(std::move(facts), opposite, cases.whenFalse);
}

/// Splits on `value == 0`.
void Prover::splitOnZero(Facts facts, const Polynomial &value, Cases &cases) {
  for (const Polynomial &beyond : {value - 1, -value - 1})
    if (!facts.impliesNonNegative(-beyond - 1))
      cases.whenFalse.emplace_back(facts).assumeNonNegative(beyond);
  // One query sees a gap, such as a remainder that cannot be 0, only if it has both bounds.
  if (facts.impliesNonNegative(value - 1))
    return;
  Facts atMost = facts;
  atMost.assumeNonNegative(-value);
  if (!atMost.impliesNonNegative(-value - 1))
    cases.whenTrue.emplace_back(std::move(facts)).assumeZero(value);
}

Cases Prover::split(Facts facts, const Registers &registers, Register condition, int depth) {
  constexpr int maxDepth = 6;
  const Instruction &definition = *registers.definitions[condition];
  const Polynomial &value = registers.values[condition];
  auto operand = [&](int index) -> const Polynomial & { return registers.values[definition.operands[index]]; };
  Scalar scalar = definition.kind == Kind::Compute && depth < maxDepth ? definition.scalar : Scalar::Function;
  Cases cases;
  if (value.isConstant()) {
    (value.constant > 0 ? cases.whenTrue : cases.whenFalse).push_back(std::move(facts));
  } else if (scalar == Scalar::And || scalar == Scalar::Or || scalar == Scalar::Xor) {
    Cases first = split(std::move(facts), registers, definition.operands[0], depth + 1);
    for (bool left : {true, false})
      for (Facts &each : left ? first.whenTrue : first.whenFalse) {
        if (scalar == (left ? Scalar::Or : Scalar::And)) {
          (left ? cases.whenTrue : cases.whenFalse).push_back(std::move(each));
          continue;
        }
        Cases second = split(std::move(each), registers, definition.operands[1], depth + 1);
        bool flips = scalar == Scalar::Xor && left;
        llvm::append_range(cases.whenTrue, flips ? second.whenFalse : second.whenTrue);
        llvm::append_range(cases.whenFalse, flips ? second.whenTrue : second.whenFalse);
      }
  } else if (scalar == Scalar::Equal || scalar == Scalar::NotEqual) {
    splitOnZero(std::move(facts), operand(0) - operand(1), cases);
    if (scalar == Scalar::NotEqual)
      std::swap(cases.whenTrue, cases.whenFalse);
  } else if (definition.operandWidth > 1 &&
             (scalar == Scalar::LessS || scalar == Scalar::AtMostS ||
              ((scalar == Scalar::LessU || scalar == Scalar::AtMostU) && facts.impliesNonNegative(operand(0)) &&
               facts.impliesNonNegative(operand(1))))) {
    bool strict = scalar == Scalar::LessS || scalar == Scalar::LessU;
    splitOnSign(std::move(facts), operand(1) - operand(0) - strict, cases);
  } else {
    splitOnSign(std::move(facts), value - 1, cases);
  }
  return cases;
}

/// Gives the register a new value, of which nothing is known.
void Prover::define(State &state, int core, Register which) {
  auto *position = llvm::lower_bound(state.variables, std::pair(core, which));
  if (position == state.variables.end() || *position != std::pair(core, which))
    state.variables.insert(position, {core, which});
  state.facts.forget(cores[core].getVariable(which));
}

void Prover::move(State &state, int core, const Instruction &instruction) {
  while (temporaries.size() < instruction.operands.size())
    temporaries.push_back(algebra.symbol(Term::Kind::Variable));
  for (auto [from, temporary] : llvm::zip(instruction.operands, temporaries))
    state.facts.assumeZero(Polynomial::of(temporary) - cores[core].values[from]);
  for (Register to : instruction.results)
    define(state, core, to);
  for (auto [to, temporary] : llvm::zip(instruction.results, temporaries))
    state.facts.rename(temporary, cores[core].getVariable(to));
}

void Prover::fork(State &state, int core, Cases cases, int whenTrue, int whenFalse) {
  for (bool holds : {false, true})
    for (Facts &facts : holds ? cases.whenTrue : cases.whenFalse) {
      running.push_back({state.tokens, std::move(facts), state.variables});
      running.back().tokens.pcs[core] = holds ? whenTrue : whenFalse;
    }
}

void Prover::spend(Facts &facts, int core, int pc) {
  if (auto amount = cores[core].spending.find(pc); amount != cores[core].spending.end())
    facts.add(cores[core].balance, -amount->second);
}

/// Whether the supply is used up. If so, says that in the simplest way.
bool Prover::balances(State &state, int core) {
  Polynomial left = Polynomial::of(cores[core].balance) - state.tokens.countUnspent(core);
  if (!state.facts.impliesZero(left))
    return false;
  state.facts.forget(cores[core].balance);
  state.facts.assumeZero(left);
  return true;
}

/// Adds 1 to the counter, apart for each way in which its quotients can grow.
llvm::SmallVector<Facts, 1> Prover::countTrip(llvm::SmallVector<Facts, 1> all, TermId counter) {
  llvm::SmallVector<TermId, 2> followed = quotients.lookup(counter);
  for (TermId quotient : followed) {
    Polynomial now = Polynomial::of(quotient), next = algebra.substitute(now, counter, Polynomial::of(counter) + 1);
    Cases cases;
    for (Facts &facts : all)
      splitOnSign(std::move(facts), next - now - 1, cases);
    all = std::move(cases.whenTrue);
    llvm::append_range(all, cases.whenFalse);
  }
  for (Facts &facts : all)
    facts.increment(counter, followed);
  return all;
}

void Prover::runLoopInstruction(State &state, int core, const Instruction &instruction) {
  const Registers &registers = cores[core];
  Polynomial span = registers.values[instruction.operands[1]] - registers.values[instruction.operands[0]];
  const Polynomial &step = registers.values[instruction.operands[2]];
  Polynomial lastTrip = algebra.floor(span - 1, step);
  int next = state.tokens.pcs[core] + 1;
  Cases cases;
  if (instruction.kind == Kind::EnterLoop) {
    const Polynomial &done = registers.values[instruction.results[0]];
    define(state, core, instruction.results[0]);
    splitOnSign(std::move(state.facts), span - 1, cases);
    for (Facts &facts : cases.whenTrue) {
      spend(facts, core, next - 1);
      facts.assumeZero(done);
      TermId counter = registers.getVariable(instruction.results[0]);
      for (TermId quotient : quotients.lookup(counter))
        facts.assumeZero(Polynomial::of(quotient) - algebra.substitute(Polynomial::of(quotient), counter, 0));
      facts.assumeNonNegative(step - 1);
      facts.assumeNonNegative(lastTrip - done);
    }
    // A count of objects is often a multiple of the trips, so it helps to know their sign.
    if (!registers.spending.empty() && algebra.isNonNegative(step - 1))
      for (Facts &facts : cases.whenFalse)
        facts.assumeNonNegative(-lastTrip - 1);
    return fork(state, core, std::move(cases), next, instruction.target);
  }
  const Polynomial &done = registers.values[instruction.operands[3]];
  state.facts.assumeNonNegative(lastTrip - done);
  splitOnSign(std::move(state.facts), lastTrip - done - 1, cases);
  cases.whenTrue = countTrip(std::move(cases.whenTrue), registers.getVariable(instruction.operands[3]));
  for (Facts &facts : cases.whenFalse)
    facts.assumeZero(lastTrip - done);
  fork(state, core, std::move(cases), instruction.target, next);
}

/// Runs the cores until the path forks or all have stopped. Returns false at a fault.
bool Prover::advance(State state) {
  int count = static_cast<int>(cores.size());
  for (int core = 0, idle = 0; idle < count;) {
    const Instruction &instruction = state.tokens.next(core);
    int &pc = state.tokens.pcs[core], before = pc;
    switch (instruction.kind) {
    case Kind::Read:
      define(state, core, instruction.results[0]);
      ++pc;
      break;
    case Kind::Move:
      move(state, core, instruction);
      ++pc;
      break;
    case Kind::Compute:
    case Kind::Require:
      ++pc;
      break;
    case Kind::Supply: {
      const Polynomial &count = cores[core].values[instruction.operands[0]];
      state.facts.add(cores[core].balance, algebra.multiply(algebra.choice(count, count, 0), instruction.immediate));
      ++pc;
      break;
    }
    case Kind::Balance:
      if (!balances(state, core)) {
        obstacle = &instruction;
        return false;
      }
      ++pc;
      break;
    case Kind::Jump:
      pc = instruction.target;
      break;
    case Kind::Branch:
      fork(state, core, split(std::move(state.facts), cores[core], instruction.operands[0]), pc + 1,
           instruction.target);
      return true;
    case Kind::EnterLoop:
    case Kind::NextTrip:
      runLoopInstruction(state, core, instruction);
      return true;
    case Kind::Head:
    case Kind::Merge:
    case Kind::End:
      break;
    case Kind::Release:
      spend(state.facts, core, pc);
      [[fallthrough]];
    case Kind::Acquire:
    case Kind::Meet:
    case Kind::Use:
    case Kind::MoveObjects:
      if (state.tokens.step(core, fifos) == Tokens::Step::Fault) {
        obstacle = &instruction;
        return false;
      }
    }
    idle = pc == before ? idle + 1 : 0;
    if (idle)
      core = (core + 1) % count;
  }

  if (std::optional<int> rank = getTopRank(state.tokens)) {
    arrive(std::move(state), *rank % 2 == 0);
  } else if (state.tokens.deepen(fifos)) {
    running.push_back(std::move(state));
  } else if (!state.tokens.isFinished()) {
    for (int core = 0; core < count; ++core)
      if (!obstacle || obstacle->kind == Kind::End)
        obstacle = &state.tokens.next(core);
    return false;
  }
  return true;
}

Prover::Key Prover::getKey(const State &state) const {
  constexpr int other = std::numeric_limits<int>::max(), maxLead = 2;
  Key key = {std::accumulate(state.tokens.pcs.begin(), state.tokens.pcs.end(), 0)};
  state.tokens.appendKey(key);
  auto appendIfBelow = [&](const Polynomial &value, int limit) {
    std::optional<int64_t> constant = state.facts.getConstant(value);
    key.push_back(constant && std::abs(*constant) < limit ? static_cast<int>(*constant) : other);
  };
  for (auto [core, which] : state.variables) {
    key.append({core, which});
    if (!strategy.peeledTrips)
      continue;
    appendIfBelow(cores[core].values[which], strategy.peeledTrips);
    // A core that is a trip of the outermost loop ahead is related to the other in quite a different way.
    if (auto first = state.variables.front(); core != first.first && cores[core].definitions[which]->depth == 0)
      appendIfBelow(cores[core].values[which] - cores[first.first].values[first.second], maxLead + 1);
  }
  return key;
}

void Prover::arrive(State state, bool atHead) {
  constexpr int maxFreeJoins = 1;
  // Each path may balance for a reason of its own, which a join would lose.
  for (auto [core, pc] : llvm::enumerate(state.tokens.pcs))
    if (llvm::ArrayRef next = llvm::ArrayRef(network.cores[core].code).drop_front(pc);
        next[0].kind == Kind::Merge && next[1].kind == Kind::Balance)
      (void)balances(state, static_cast<int>(core));
  for (int i = static_cast<int>(state.variables.size()) - 1; i >= 0; --i) {
    auto [core, which] = state.variables[i];
    if (network.cores[core].lifetimes[which].contains(state.tokens.pcs[core]))
      continue;
    state.facts.forget(cores[core].getVariable(which));
    state.variables.erase(state.variables.begin() + i);
  }
  Key key = getKey(state);
  Stop &stop = stops[key];
  if (llvm::any_of(stop.states, [&](const State &known) { return state.facts.implies(known.facts); }))
    return;
  if (stop.states.size() < (atHead ? 1 : strategy.paths))
    stop.states.push_back(std::move(state));
  else if (stop.states.back().facts.join(state.facts, {.products = strategy.products,
                                                       .extrapolates = atHead,
                                                       .onlyDrops = atHead && ++stop.joins > maxFreeJoins}))
    stop.joins = 0;
  pending.insert(std::move(key));
}

void Prover::resume(State state) {
  std::optional<int> top = getTopRank(state.tokens);
  for (int core = 0; core < static_cast<int>(cores.size()); ++core)
    if (getRank(state.tokens.next(core)) == top)
      ++state.tokens.pcs[core];
  running.push_back(std::move(state));
}

Proof Prover::run(const Program &preconditions, std::optional<Assumption> assumption) {
  // The work is bounded by a multiple of the kernel's size, and so is the growth of a FIFO that has no end.
  constexpr int64_t baseWork = 200000, workPerInstruction = 300, workPerStep = 30;
  constexpr int maxGrowth = 32, maxFollowedUnits = 256;
  int64_t work = baseWork;
  for (Fifo &fifo : fifos) {
    fifo.maxDepth = std::min(fifo.maxDepth, fifo.depth + maxGrowth);
    work += workPerInstruction * fifo.depth * std::min(fifo.units, maxFollowedUnits);
  }

  blockIndex = Polynomial::of(algebra.symbol(Term::Kind::Parameter, 0));
  blockCount = Polynomial::of(algebra.symbol(Term::Kind::Parameter, 1));
  Facts given(algebra);
  given.assumeNonNegative(blockCount - blockIndex - 1);
  if (assumption && assumption->factor > 1)
    factors[assumption->argument] = assumption->factor;
  findFactors(preconditions);
  if (assumption)
    given.assumeNonNegative(getArgument(assumption->argument, 64) - assumption->least);
  for (Facts &facts : assumePreconditions(preconditions, std::move(given)))
    running.push_back({Tokens(network), std::move(facts)});
  if (running.empty() && assumption)
    return {};
  for (const Program &program : network.cores) {
    cores.push_back(evaluate(program));
    if (!fifos.empty() && fifos.front().hasGmEnd) {
      cores.back().balance = algebra.symbol(Term::Kind::Variable);
      cores.back().spending = findSpending(algebra, program, cores.back().values);
      for (State &state : running)
        state.facts.assumeZero(Polynomial::of(cores.back().balance));
    }
    if (strategy.quotients)
      findQuotients(cores.back());
    work += workPerInstruction * static_cast<int64_t>(program.code.size());
  }

  while (!running.empty() || !pending.empty()) {
    if ((algebra.effort += workPerStep) > work)
      return {};
    if (!running.empty()) {
      State state = std::move(running.back());
      running.pop_back();
      if (!advance(std::move(state)))
        return {.obstacle = obstacle};
      continue;
    }
    // Only loop heads remember their states: every cycle passes one.
    auto stop = stops.find(pending.extract(pending.begin()).value());
    for (const State &state : stop->second.states)
      resume(state);
    if (*getTopRank(stop->second.states.front().tokens) % 2)
      stops.erase(stop);
  }
  return {.holds = true, .fifos = std::move(fifos)};
}

Proof sluice::protocol::prove(const Network &network, std::vector<Fifo> fifos, const Program &preconditions,
                              Strategy strategy, std::optional<Assumption> assumption) {
  return Prover(network, std::move(fifos), strategy).run(preconditions, assumption);
}
