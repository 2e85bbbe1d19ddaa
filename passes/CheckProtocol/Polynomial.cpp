#include "passes/CheckProtocol/Polynomial.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

using namespace sluice::protocol;
using Kind = Term::Kind;

// Beyond these a value becomes unknown, which keeps every operation cheap.
static constexpr size_t maxEntries = 48;
static constexpr int maxTermSize = 256;
static constexpr int64_t maxMagnitude = int64_t{1} << 61;

Polynomial Polynomial::of(TermId term) {
  Polynomial result;
  result.entries.push_back({term, 1});
  return result;
}

Polynomial Polynomial::unknown() {
  Polynomial result;
  result.known = false;
  return result;
}

Polynomial Polynomial::combine(const Polynomial &a, int64_t x, const Polynomial &b, int64_t y) {
  bool fits = a.known && b.known;
  auto mix = [&](int64_t left, int64_t right) {
    __int128 sum = static_cast<__int128>(left) * x + static_cast<__int128>(right) * y;
    fits &= sum > -maxMagnitude && sum < maxMagnitude;
    return static_cast<int64_t>(sum);
  };
  Polynomial result(mix(a.constant, b.constant));
  const Entry *i = a.entries.begin(), *j = b.entries.begin();
  while (i != a.entries.end() || j != b.entries.end()) {
    bool takesLeft = j == b.entries.end() || (i != a.entries.end() && i->term <= j->term);
    bool takesRight = i == a.entries.end() || (j != b.entries.end() && j->term <= i->term);
    if (int64_t factor = mix(takesLeft ? i->factor : 0, takesRight ? j->factor : 0))
      result.entries.push_back({takesLeft ? i->term : j->term, factor});
    i += takesLeft;
    j += takesRight;
  }
  if (!fits || result.entries.size() > maxEntries)
    result = unknown();
  return result;
}

int64_t Polynomial::factorOf(TermId term) const {
  for (const Entry &entry : entries)
    if (entry.term == term)
      return entry.factor;
  return 0;
}

int64_t Polynomial::content() const {
  int64_t divisor = 0;
  for (const Entry &entry : entries)
    if ((divisor = std::gcd(divisor, entry.factor)) == 1)
      break;
  return divisor;
}

Polynomial Polynomial::tightened() const {
  Polynomial result = *this;
  if (int64_t divisor = content(); divisor > 1) {
    for (Entry &entry : result.entries)
      entry.factor /= divisor;
    result.constant = llvm::divideFloorSigned(constant, divisor);
  }
  return result;
}

TermId Algebra::symbol(Kind kind, std::optional<int64_t> least) {
  TermId id = static_cast<TermId>(terms.size());
  terms.push_back({.kind = kind, .least = least, .parts = {id}, .varies = kind == Kind::Variable});
  return id;
}

Polynomial Algebra::intern(Term term) {
  Key key = {static_cast<int64_t>(term.kind), term.function};
  llvm::append_range(key, term.factors);
  auto inner = term.factors;
  for (const Polynomial &operand : term.operands) {
    if (!operand.known)
      return Polynomial::unknown();
    key.append({static_cast<int64_t>(operand.entries.size()), operand.constant});
    for (auto [id, factor] : operand.entries) {
      key.append({id, factor});
      inner.push_back(id);
    }
  }
  if (auto found = ids.find(key); found != ids.end())
    return Polynomial::of(found->second);

  TermId id = static_cast<TermId>(terms.size());
  for (TermId part : inner) {
    term.size += terms[part].size;
    term.varies |= terms[part].varies;
    llvm::append_range(term.parts, terms[part].parts);
  }
  if (term.size > maxTermSize)
    return Polynomial::unknown();
  term.parts.push_back(id);
  llvm::sort(term.parts);
  term.parts.erase(llvm::unique(term.parts), term.parts.end());
  terms.push_back(std::move(term));
  ids.emplace(std::move(key), id);
  return Polynomial::of(id);
}

llvm::SmallVector<TermId, 4> Algebra::factorsOf(TermId a, TermId b) const {
  llvm::SmallVector<TermId, 4> factors;
  for (TermId id : {a, b}) {
    if (terms[id].kind == Kind::Product)
      llvm::append_range(factors, terms[id].factors);
    else
      factors.push_back(id);
  }
  llvm::sort(factors);
  return factors;
}

std::optional<TermId> Algebra::findProduct(TermId a, TermId b) const {
  Key key = {static_cast<int64_t>(Kind::Product), 0};
  llvm::append_range(key, factorsOf(a, b));
  auto found = ids.find(key);
  return found == ids.end() ? std::nullopt : std::optional(found->second);
}

Polynomial Algebra::product(TermId a, TermId b) {
  Term term{.kind = Kind::Product, .factors = factorsOf(a, b)};
  if (llvm::all_of(term.factors, [&](TermId id) { return terms[id].least.has_value(); }))
    term.least = 0;
  return intern(std::move(term));
}

Polynomial Algebra::multiply(const Polynomial &a, const Polynomial &b) {
  Polynomial result = Polynomial::combine(a, b.constant, b, 0);
  for (auto [right, factor] : b.entries) {
    Polynomial row = Polynomial::combine(Polynomial::of(right), a.constant, 0, 0);
    for (auto [left, inner] : a.entries)
      row = Polynomial::combine(row, 1, product(left, right), inner);
    result = Polynomial::combine(result, 1, row, factor);
  }
  return result;
}

Polynomial Algebra::floor(const Polynomial &dividend, const Polynomial &divisor) {
  if (!dividend.known || !divisor.known)
    return Polynomial::unknown();
  // Whole multiples of the divisor move out, so that equal quotients are spelled alike.
  Polynomial whole, rest = dividend, by = divisor;
  if (divisor.isConstant()) {
    if (divisor.constant < 1)
      return 0;
    whole.constant = llvm::divideFloorSigned(dividend.constant, divisor.constant);
    for (auto [term, factor] : dividend.entries)
      if (factor % divisor.constant == 0)
        whole.entries.push_back({term, factor / divisor.constant});
    rest = Polynomial::combine(dividend, 1, whole, -divisor.constant);
    if (rest.isConstant())
      return whole;
    int64_t common = std::gcd(rest.content(), divisor.constant);
    for (Polynomial::Entry &entry : rest.entries)
      entry.factor /= common;
    rest.constant /= common;
    by.constant /= common;
  } else if (isNonNegative(divisor - 1)) {
    auto [term, factor] = divisor.entries.back();
    whole = dividend.factorOf(term) / factor;
    rest = Polynomial::combine(dividend, 1, divisor, -whole.constant);
  }
  if (rest.isZero())
    return whole;
  Term term{.kind = Kind::Floor, .operands = {rest, by}};
  if (isNonNegative(rest))
    term.least = 0;
  return whole + intern(std::move(term));
}

Polynomial Algebra::choice(const Polynomial &test, const Polynomial &ifNonNegative, const Polynomial &otherwise) {
  if (isNonNegative(test) || ifNonNegative == otherwise)
    return ifNonNegative;
  if (isNonNegative(-test - 1))
    return otherwise;
  Term term{.kind = Kind::Choice, .operands = {test.tightened(), ifNonNegative, otherwise}};
  if ((isNonNegative(ifNonNegative) || isNonNegative(ifNonNegative - test)) &&
      (isNonNegative(otherwise) || isNonNegative(otherwise + test + 1)))
    term.least = 0;
  return intern(std::move(term));
}

Polynomial Algebra::function(int64_t function, llvm::ArrayRef<Polynomial> operands) {
  return intern({.kind = Kind::Function, .function = function, .operands = operands.vec()});
}

bool Algebra::isNonNegative(const Polynomial &value) const {
  __int128 least = value.constant;
  for (auto [term, factor] : value.entries) {
    if (factor < 0 || !terms[term].least)
      return false;
    least += static_cast<__int128>(factor) * *terms[term].least;
  }
  return value.known && least >= 0;
}

bool Algebra::isAlwaysNonNegative(const Polynomial &value) const {
  return isNonNegative(value) || llvm::any_of(value.entries, [&](Polynomial::Entry entry) {
           const Term &term = terms[entry.term];
           if (term.kind != Kind::Floor || !term.operands[1].isConstant())
             return false;
           int64_t divisor = term.operands[1].constant;
           Polynomial remainder = Polynomial::combine(term.operands[0], 1, Polynomial::of(entry.term), -divisor);
           return isNonNegative(value - (entry.factor < 0 ? remainder : divisor - 1 - remainder));
         });
}

bool Algebra::mentions(TermId whole, TermId part) const { return llvm::is_contained(terms[whole].parts, part); }

bool Algebra::mentions(const Polynomial &value, TermId part) const {
  return llvm::any_of(value.entries, [&](Polynomial::Entry entry) { return mentions(entry.term, part); });
}

bool Algebra::canSolveFor(const Polynomial &value, TermId symbol) const {
  return std::abs(value.factorOf(symbol)) == 1 && llvm::none_of(value.entries, [&](Polynomial::Entry entry) {
           return entry.term != symbol && mentions(entry.term, symbol);
         });
}

Polynomial Algebra::rebuild(TermId id, TermId part, const Polynomial &replacement) {
  if (id == part)
    return replacement;
  if (!mentions(id, part))
    return Polynomial::of(id);
  const Term &term = terms[id];
  llvm::SmallVector<Polynomial, 3> operands;
  for (const Polynomial &operand : term.operands)
    operands.push_back(substitute(operand, part, replacement));
  switch (term.kind) {
  case Kind::Floor:
    return floor(operands[0], operands[1]);
  case Kind::Choice:
    return choice(operands[0], operands[1], operands[2]);
  case Kind::Function:
    return function(term.function, operands);
  default:
    Polynomial result = 1;
    for (TermId factor : term.factors)
      result = multiply(result, rebuild(factor, part, replacement));
    return result;
  }
}

Polynomial Algebra::substitute(const Polynomial &value, TermId part, const Polynomial &replacement) {
  Polynomial result = value;
  llvm::erase_if(result.entries, [&](Polynomial::Entry entry) { return mentions(entry.term, part); });
  if (result.entries.size() != value.entries.size())
    for (auto [term, factor] : value.entries)
      if (mentions(term, part))
        result = Polynomial::combine(result, 1, rebuild(term, part, replacement), factor);
  return result;
}
