#include "passes/CheckProtocol/Facts.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"

#include <numeric>

using namespace sluice::protocol;

/// What `symbol` equals, given that `equation` is zero and can be solved for it.
static Polynomial solveFor(const Polynomial &equation, TermId symbol) {
  return Polynomial::combine(Polynomial::of(symbol), 1, equation, -equation.factorOf(symbol));
}

void Facts::assumeZero(const Polynomial &value) {
  if (!value.known || value.isZero())
    return;
  Polynomial equation = value;
  if (!value.entries.empty() && value.constant % value.content() == 0)
    equation = (value.entries.back().factor < 0 ? -value : value).tightened();
  if (!llvm::is_contained(equations, equation))
    equations.push_back(std::move(equation));
  solved.reset();
}

void Facts::assumeNonNegative(const Polynomial &value) {
  addInequality(inequalities, value);
  if (!solved)
    return;
  auto extended = std::make_shared<Solved>(*solved);
  addInequality(extended->rows, reduce(*solved, value));
  solved = std::move(extended);
}

Polynomial Facts::reduce(const Solved &with, Polynomial value) const {
  for (const auto &[symbol, definition] : with.definitions)
    if (algebra->mentions(value, symbol))
      value = algebra->substitute(value, symbol, definition);
  return value;
}

const Facts::Solved &Facts::solve() const {
  if (solved)
    return *solved;
  auto result = std::make_shared<Solved>();
  // A few equations cost next to nothing, but the work grows with their square.
  algebra->effort += static_cast<int64_t>(equations.size() * equations.size() / 64);
  llvm::SmallVector<Polynomial, 8> rest;
  for (const Polynomial &given : equations) {
    Polynomial equation = reduce(*result, given);
    if (!equation.entries.empty() && equation.constant % equation.content() == 0)
      equation = equation.tightened();
    std::optional<TermId> symbol;
    for (auto [term, factor] : equation.entries)
      if ((*algebra)[term].isSymbol() && algebra->canSolveFor(equation, term) &&
          (!symbol || (*algebra)[term].varies >= (*algebra)[*symbol].varies))
        symbol = term;
    if (!symbol) {
      rest.append({equation, -equation});
      continue;
    }
    result->definitions.emplace_back(*symbol, solveFor(equation, *symbol));
    if (std::optional<int64_t> least = (*algebra)[*symbol].least)
      rest.push_back(Polynomial::of(*symbol) - *least);
  }
  result->rows.reserve(rest.size() + inequalities.size());
  for (const Polynomial &row : llvm::concat<const Polynomial>(std::as_const(rest), inequalities))
    addInequality(result->rows, reduce(*result, row));
  solved = std::move(result);
  return *solved;
}

bool Facts::isPlain(const Polynomial &reduced) const {
  Polynomial goal = reduced.tightened();
  return goal.known && (algebra->isAlwaysNonNegative(goal) || llvm::any_of(solve().rows, [&](const Polynomial &row) {
                          return row.isConstant() || (row.entries == goal.entries && row.constant <= goal.constant);
                        }));
}

bool Facts::plainlyImpliesNonNegative(const Polynomial &value) const { return isPlain(reduce(solve(), value)); }

bool Facts::impliesNonNegative(const Polynomial &value) const {
  Polynomial reduced = reduce(solve(), value);
  if (isPlain(reduced))
    return true;
  Polynomial opposite = -reduced - 1;
  return opposite.known && !isPlain(opposite) && excludes(*algebra, solve().rows, opposite);
}

bool Facts::impliesZero(const Polynomial &value) const {
  return impliesNonNegative(value) && impliesNonNegative(-value);
}

bool Facts::implies(const Facts &other) const {
  return llvm::all_of(other.equations, [&](const Polynomial &value) { return impliesZero(value); }) &&
         llvm::all_of(other.inequalities, [&](const Polynomial &value) { return impliesNonNegative(value); });
}

std::optional<int64_t> Facts::getConstant(const Polynomial &value) const {
  Polynomial reduced = reduce(solve(), value);
  return reduced.isConstant() ? std::optional(reduced.constant) : std::nullopt;
}

void Facts::substitute(TermId variable, const Polynomial &replacement) {
  Facts result(*algebra);
  result.inequalities.reserve(inequalities.size() + 2);
  if (std::optional<int64_t> least = (*algebra)[variable].least)
    result.assumeNonNegative(replacement - *least);
  for (const Polynomial &equation : equations)
    result.assumeZero(algebra->substitute(equation, variable, replacement));
  for (const Polynomial &row : inequalities)
    result.assumeNonNegative(algebra->substitute(row, variable, replacement));
  *this = std::move(result);
}

void Facts::increment(TermId variable, llvm::ArrayRef<TermId> quotients) {
  Polynomial previous = Polynomial::of(variable) - 1;
  substitute(variable, previous);
  // The facts now speak of the old quotients. Only in terms of the new ones can they be an invariant.
  for (TermId quotient : quotients) {
    Polynomial old = algebra->substitute(Polynomial::of(quotient), variable, previous);
    if (old.entries.size() != 1 || old.entries[0].factor != 1 || old.entries[0].term == quotient)
      continue;
    for (int64_t growth : {0, 1})
      if (impliesZero(Polynomial::of(quotient) - old - growth)) {
        substitute(old.entries[0].term, Polynomial::of(quotient) - growth - old.constant);
        break;
      }
  }
}

void Facts::add(TermId variable, const Polynomial &amount) { substitute(variable, Polynomial::of(variable) - amount); }

void Facts::rename(TermId from, TermId to) { substitute(from, Polynomial::of(to)); }

void Facts::forget(TermId variable) {
  // The newest equation is the one that ended a loop, which ties its count to the bound.
  for (const Polynomial &equation : llvm::reverse(equations))
    if (algebra->canSolveFor(equation, variable))
      return substitute(variable, solveFor(equation, variable));

  auto mentions = [&](const Polynomial &value) { return algebra->mentions(value, variable); };
  // Two values that are equal to one term stay equal when the variable inside that term goes.
  for (Polynomial &pivot : equations) {
    const auto *entry = llvm::find_if(pivot.entries, [&](Polynomial::Entry each) {
      return std::abs(each.factor) == 1 && algebra->mentions(each.term, variable);
    });
    if (entry == pivot.entries.end())
      continue;
    for (Polynomial &row : llvm::concat<Polynomial>(equations, inequalities))
      if (int64_t factor = row.factorOf(entry->term); factor && &row != &pivot)
        row = Polynomial::combine(row, 1, pivot, -factor * entry->factor);
  }
  auto isEmpty = [](const Polynomial &value) { return !value.known || value.isZero(); };
  llvm::erase_if(equations, isEmpty);
  llvm::erase_if(inequalities, isEmpty);

  Inequalities bounds;
  llvm::copy_if(inequalities, std::back_inserter(bounds), mentions);
  for (const Polynomial &equation : llvm::make_filter_range(equations, mentions))
    bounds.insert(bounds.end(), {equation, -equation});
  if (bounds.empty())
    return;
  if (std::optional<int64_t> least = (*algebra)[variable].least)
    bounds.push_back(Polynomial::of(variable) - *least);
  llvm::erase_if(equations, mentions);
  llvm::erase_if(inequalities, mentions);
  solved.reset();
  for (const Polynomial &lower : bounds)
    for (const Polynomial &upper : bounds) {
      int64_t a = lower.factorOf(variable), b = upper.factorOf(variable);
      if (a <= 0 || b >= 0)
        continue;
      if (Polynomial row = Polynomial::combine(lower, -b, upper, a); !mentions(row))
        assumeNonNegative(row);
    }
}

std::vector<Polynomial> Facts::spanEquations(llvm::ArrayRef<TermId> multipliers) const {
  std::vector<Polynomial> span = equations;
  for (const auto &[symbol, definition] : solve().definitions)
    span.push_back(Polynomial::of(symbol) - reduce(solve(), definition));
  for (size_t i = 0, count = span.size(); i < count; ++i)
    for (TermId multiplier : multipliers)
      span.push_back(algebra->multiply(span[i], Polynomial::of(multiplier)));
  return span;
}

namespace {

/// Gaussian elimination on pairs: whatever is done to a row is done to its shadow.
class Echelon {
public:
  /// Returns the shadow if the row depends on the earlier ones.
  std::optional<Polynomial> insert(Polynomial row, Polynomial shadow) {
    while (row.known && !row.isZero()) {
      auto [term, factor] = getLead(row);
      auto [pivot, isNew] = rows.try_emplace(term, row, shadow);
      if (isNew)
        return std::nullopt;
      int64_t other = getLead(pivot->second.first).factor, common = std::gcd(factor, other);
      row = Polynomial::combine(row, other / common, pivot->second.first, -factor / common);
      shadow = Polynomial::combine(shadow, other / common, pivot->second.second, -factor / common);
    }
    return row.isZero() ? std::optional(shadow) : std::nullopt;
  }

  /// The constant is the last column.
  static Polynomial::Entry getLead(const Polynomial &row) {
    return row.entries.empty() ? Polynomial::Entry{-1, row.constant} : row.entries.back();
  }

  std::map<TermId, std::pair<Polynomial, Polynomial>> rows;
};

} // namespace

/// Intersects the spans of the two sets of equations, by Zassenhaus's method.
std::vector<Polynomial> Facts::findCommonEquations(const Facts &other, bool products) const {
  constexpr size_t maxMultipliers = 6;
  llvm::SmallSetVector<TermId, 8> multipliers;
  if (products)
    for (const Polynomial &equation : llvm::concat<const Polynomial>(equations, other.equations))
      for (auto [term, factor] : equation.entries)
        if (!(*algebra)[term].varies && multipliers.size() < maxMultipliers)
          multipliers.insert(term);

  Echelon both, common;
  for (const Polynomial &equation : spanEquations(multipliers.getArrayRef()))
    both.insert(equation, equation);
  for (const Polynomial &equation : other.spanEquations(multipliers.getArrayRef()))
    if (std::optional<Polynomial> shared = both.insert(equation, 0))
      common.insert(*shared, 0);
  std::vector<Polynomial> result;
  for (const auto &[term, row] : common.rows)
    result.push_back(row.first);
  return result;
}

bool Facts::join(const Facts &other, JoinOptions options) {
  Facts result(*algebra);
  auto keepEquation = [&](const Polynomial &equation) {
    // One whose numbers overflow when it is reduced would never count as implied, and so would double at each join.
    if (!result.reduce(result.solve(), equation).known)
      return;
    if (!result.plainlyImpliesNonNegative(equation) || !result.plainlyImpliesNonNegative(-equation))
      result.assumeZero(equation);
  };
  bool losesEquation = !llvm::all_of(equations, [&](const Polynomial &each) { return other.impliesZero(each); });
  if (losesEquation)
    llvm::for_each(findCommonEquations(other, options.products), keepEquation);

  constexpr size_t maxBounds = 32;
  Inequalities kept;
  auto keepImplied = [&](const Facts &from, const Facts &by, bool dropsUpperBounds) {
    for (const Polynomial &equation : from.equations) {
      bool atLeast = by.impliesNonNegative(equation), atMost = by.impliesNonNegative(-equation);
      if (atLeast && atMost)
        keepEquation(equation);
      if (atLeast == atMost)
        continue;
      Polynomial bound = atLeast ? equation : -equation;
      if (algebra->isAlwaysNonNegative(bound))
        continue;
      if (!dropsUpperBounds || llvm::none_of(bound.entries, [&](Polynomial::Entry entry) {
            return entry.factor < 0 && (*algebra)[entry.term].varies;
          }))
        addInequality(kept, bound);
    }
    for (const Polynomial &row : from.inequalities)
      if (!algebra->isAlwaysNonNegative(row) && kept.size() < maxBounds && by.impliesNonNegative(row))
        addInequality(kept, row);
  };
  keepImplied(*this, other, false);
  if (!options.onlyDrops || losesEquation)
    keepImplied(other, *this, options.extrapolates);
  result.inequalities = std::move(kept);
  result.solved.reset();
  *this = std::move(result);
  return losesEquation;
}
