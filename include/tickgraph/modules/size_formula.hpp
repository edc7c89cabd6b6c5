#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "tickgraph/core/module.hpp"

namespace tickgraph::nn {

/// A whole number that follows from the sizes of the inputs, whose values do not matter.
///
/// The formula is in postfix order, with spaces between its words. The letters a to z are the
/// inputs' numbers of elements, and the operators are +, -, *, max, and /, which rounds down. So
/// "a 400 - 160 / 1 +" counts frames. It gives that number, or with `zeros` a list of that length,
/// and passes no gradient.
template <class T = float>
class SizeFormula : public Module<SizeFormula<T>, T> {
 public:
  static constexpr auto type = "SizeFormula";

  explicit SizeFormula(std::string formula = "a", bool zeros = false)
      : formula_(std::move(formula)), zeros_(zeros) {}

  void settings(auto&& visit) {
    visit("formula", formula_);
    visit("zeros", zeros_);
  }

  bool passes_gradient(std::size_t /*input*/) const { return false; }
  void describe_rows(detail::RowUse& use) const;
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;

 private:
  std::string formula_;
  bool zeros_;
};

}  // namespace tickgraph::nn
