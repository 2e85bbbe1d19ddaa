#include "passes/CheckProtocol/Checker.h"

#include "llvm/ADT/STLExtras.h"

using namespace sluice::protocol;

static constexpr Strategy strategies[] = {
    {},
    {.products = true},
    {.quotients = true, .paths = 4},
    {.peeledTrips = 1, .paths = 4},
    {.products = true, .peeledTrips = 2, .paths = 8},
    {.peeledTrips = 5, .paths = 8},
    {.peeledTrips = 17, .paths = 16},
};

Search &Checker::getSearch() { return search ? *search : search.emplace(entry); }

Verdict Checker::decide(const Network &network, std::vector<Fifo> fifos) {
  constexpr int firstTrials = 200, lastTrials = 5000;
  Verdict verdict{.fifos = std::move(fifos)};
  if (network.unsupported)
    return verdict;
  for (const Strategy &strategy : strategies) {
    Proof proof = prove(network, verdict.fifos, preconditions, strategy);
    if (proof.holds) {
      verdict.proved = !network.foreignWait && !network.unevenBarrier;
      verdict.fifos = std::move(proof.fifos);
      return verdict;
    }
    if (proof.obstacle)
      verdict.obstacle = proof.obstacle;
    // Most faults show at once, so a short search comes before the dearer proofs.
    bool isFirst = &strategy == std::begin(strategies), isLast = &strategy == std::end(strategies) - 1;
    if (isFirst || isLast)
      verdict.witness = getSearch().run(network, verdict.fifos, isFirst ? firstTrials : lastTrials, verdict.trials);
    if (verdict.witness)
      break;
  }
  return verdict;
}

std::optional<Assumption> Checker::findPrecondition(const Network &network, const Witness &witness) {
  // This is only advice, and each candidate costs a proof.
  constexpr size_t maxArguments = 4, maxInstructions = 500;
  if (network.cores.front().code.size() > maxInstructions)
    return std::nullopt;
  for (int argument : llvm::ArrayRef(network.arguments).take_front(maxArguments)) {
    std::optional<int64_t> value = witness.inputs.arguments[argument];
    if (!value)
      continue;
    int64_t grain = getSearch().getGrain(argument);
    llvm::SmallVector<Assumption> candidates;
    for (int64_t factor : {grain, 2 * grain})
      if (*value % factor)
        candidates.push_back({.argument = argument, .least = INT32_MIN, .factor = factor});
    for (int64_t more = 1; more <= 4; ++more)
      candidates.push_back({.argument = argument, .least = (*value / grain + more) * grain});
    for (const Assumption &candidate : candidates)
      if (prove(network, network.fifos, preconditions, {.products = true, .paths = 4}, candidate).holds)
        return candidate;
  }
  return std::nullopt;
}
