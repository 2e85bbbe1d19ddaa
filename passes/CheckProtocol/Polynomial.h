// Integer polynomials over symbols, floor divisions, choices and unknown functions.

#ifndef SLUICE_PASSES_CHECKPROTOCOL_POLYNOMIAL_H
#define SLUICE_PASSES_CHECKPROTOCOL_POLYNOMIAL_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <vector>

namespace sluice::protocol {

/// The number of a term in an `Algebra`.
using TermId = int;

/// A constant plus multiples of terms, which are sorted by id.
struct Polynomial {
  struct Entry {
    TermId term;
    int64_t factor;
    bool operator==(const Entry &) const = default;
  };

  Polynomial(int64_t constant = 0) : constant(constant) {}
  static Polynomial of(TermId term);
  /// Stands for a result that was too large to represent. Nothing follows from it, and it follows from nothing.
  static Polynomial unknown();
  /// `x * a + y * b`.
  static Polynomial combine(const Polynomial &a, int64_t x, const Polynomial &b, int64_t y);

  bool isConstant() const { return known && entries.empty(); }
  bool isZero() const { return isConstant() && constant == 0; }
  int64_t factorOf(TermId term) const;
  /// The greatest common divisor of the terms' factors.
  int64_t content() const;
  /// The smallest polynomial that is non-negative for the same integers.
  Polynomial tightened() const;

  bool operator==(const Polynomial &) const = default;
  friend Polynomial operator+(const Polynomial &a, const Polynomial &b) { return combine(a, 1, b, 1); }
  friend Polynomial operator-(const Polynomial &a, const Polynomial &b) { return combine(a, 1, b, -1); }
  Polynomial operator-() const { return combine(*this, -1, 0, 0); }

  llvm::SmallVector<Entry, 4> entries;
  int64_t constant;
  bool known = true;
};

struct Term {
  enum class Kind : uint8_t {
    /// Fixed for a whole run: an argument, the block's number or the block count.
    Parameter,
    /// Changes as a core runs: a count of trips or a carried value.
    Variable,
    /// `operands[0] / operands[1]` rounded down, or 0 unless the divisor is positive.
    Floor,
    /// `operands[0] >= 0 ? operands[1] : operands[2]`.
    Choice,
    /// A function of which we know only that equal operands give equal results.
    Function,
    /// The product of `factors`, none of which is a product.
    Product,
  };

  bool isSymbol() const { return kind == Kind::Parameter || kind == Kind::Variable; }

  Kind kind;
  int64_t function = 0;
  std::vector<Polynomial> operands = {};
  llvm::SmallVector<TermId, 4> factors = {};
  /// A lower bound that always holds. It is never negative.
  std::optional<int64_t> least = std::nullopt;
  /// This term and all those inside it, sorted.
  llvm::SmallVector<TermId, 8> parts = {};
  /// Whether any part is a variable.
  bool varies = false;
  /// The number of terms when written out as a tree.
  int size = 1;
};

/// Owns the terms. Equal terms have equal ids, so the two cores' bounds meet however they were spelled.
class Algebra {
public:
  const Term &operator[](TermId id) const { return terms[id]; }

  TermId symbol(Term::Kind kind, std::optional<int64_t> least = std::nullopt);
  Polynomial multiply(const Polynomial &a, const Polynomial &b);
  Polynomial floor(const Polynomial &dividend, const Polynomial &divisor);
  Polynomial choice(const Polynomial &test, const Polynomial &ifNonNegative, const Polynomial &otherwise);
  Polynomial function(int64_t function, llvm::ArrayRef<Polynomial> operands);
  /// The product of two terms, if it has been formed before.
  std::optional<TermId> findProduct(TermId a, TermId b) const;

  /// Whether the terms' own bounds show that `value` is not negative.
  bool isNonNegative(const Polynomial &value) const;
  /// The same, but it also knows the range of a remainder by a constant.
  bool isAlwaysNonNegative(const Polynomial &value) const;
  bool mentions(TermId whole, TermId part) const;
  bool mentions(const Polynomial &value, TermId part) const;
  /// Whether `symbol` occurs in `value` with the factor 1 or -1, and inside no other term.
  bool canSolveFor(const Polynomial &value, TermId symbol) const;
  Polynomial substitute(const Polynomial &value, TermId part, const Polynomial &replacement);

  /// Roughly how many inequalities have been worked on. It bounds a proof's time without a clock.
  int64_t effort = 0;

private:
  Polynomial intern(Term term);
  Polynomial product(TermId a, TermId b);
  Polynomial rebuild(TermId id, TermId part, const Polynomial &replacement);
  llvm::SmallVector<TermId, 4> factorsOf(TermId a, TermId b) const;

  std::deque<Term> terms;
  using Key = llvm::SmallVector<int64_t, 12>;
  std::map<Key, TermId> ids;
};

} // namespace sluice::protocol

#endif // SLUICE_PASSES_CHECKPROTOCOL_POLYNOMIAL_H
