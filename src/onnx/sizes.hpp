#pragma once

// Arithmetic on sizes that are free. A result that is no product gets a prime of its own, and equal
// formulas get the same one. So equal Dims are equal sizes, while others may or may not be.

#include <functional>
#include <map>
#include <tuple>

#include "onnx/tensor.hpp"

namespace tickgraph::formats::onnx {

class Sizes {
 public:
  /// One that is not negative, and of which nothing else is known.
  Dim fresh();

  Dim sum(Dim a, Dim b);
  Dim difference(Dim a, Dim b) { return sum(a, b * -1); }
  /// The divisor must be positive.
  Dim rounded_down(Dim a, std::int64_t divisor);
  Dim rounded_up(Dim a, std::int64_t divisor) { return rounded_down(sum(a, divisor - 1), divisor); }
  Dim truncated(Dim a, std::int64_t divisor);
  /// What `rounded_down` leaves.
  Dim remainder(Dim a, std::int64_t divisor);
  Dim larger(Dim a, Dim b);
  Dim smaller(Dim a, Dim b);

  /// Whether a <= b is certain.
  bool at_most(Dim a, Dim b) const;
  /// Remembers that it is not negative, as the size of an axis cannot be.
  void note(Dim size);

  /// Whether it follows from `first`, or from a size that was made fresh later.
  bool involves_since(Dim size, Dim first) const;

  /// As `nn::SizeFormula` takes it. `word` gives that for a size which an array has, and otherwise
  /// nothing. Throws `NeedsSize` if those do not suffice.
  using Word = std::function<std::string(Dim)>;
  std::string formula(Dim size, const Word& word, int depth = 0) const;

  /// The sizes whose product it is, without its whole factor.
  Dims factors_of(Dim size) const;
  /// Those that are made from others, and that it is made from. Each comes after its own.
  Dims parts_of(Dim size) const;

 private:
  /// A sum, as the factor of each product of primes. That of 1 is the constant.
  using Terms = std::map<std::int64_t, std::int64_t>;

  struct Definition {
    enum class Kind : std::uint8_t { fresh, sum, quotient, positive_part };
    Kind kind = Kind::fresh;
    Terms terms = {};
    std::int64_t divisor = 1;
    friend bool operator<(const Definition& a, const Definition& b) {
      return std::tie(a.kind, a.terms, a.divisor) < std::tie(b.kind, b.terms, b.divisor);
    }
  };
  struct Symbol {
    Definition definition;
    bool never_negative;
    std::int64_t newest;  ///< The largest fresh prime that it follows from.
  };

  Dim define(const Definition& definition);
  Terms terms_of(Dim a, Dim b = 0) const;
  Dim dim_of(Terms terms);
  bool never_negative(Terms terms) const;
  Dim positive_part(Dim a);

  std::map<std::int64_t, Symbol> symbols_;
  std::map<Definition, std::int64_t> primes_;
  std::map<Terms, std::int64_t> least_constants_;  ///< With which these terms are not negative.
};

}  // namespace tickgraph::formats::onnx
