#pragma once

// Conditions, which are numbers: 0 is false. The inputs' shapes broadcast as in NumPy.

#include <string>
#include <utility>

#include "tickgraph/core/module.hpp"

namespace tickgraph::nn {

/// 1 where a relation holds between a and b, and 0 elsewhere. It passes no gradient.
///
/// The relations are "equal", "not_equal", "less" and "less_equal". For NaN only "not_equal" holds.
template <class T = float>
class Compare : public Module<Compare<T>, T> {
 public:
  static constexpr auto type = "Compare";
  static constexpr std::size_t input_count = 2;

  explicit Compare(std::string relation = "equal") : relation_(std::move(relation)) {}

  void settings(auto&& visit) { visit("relation", relation_); }

  bool passes_gradient(std::size_t /*input*/) const { return false; }
  bool row_wise(std::size_t rank) const { return rank >= 1; }
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;

 private:
  std::string relation_;
};

/// Takes (condition, a, b), and gives a where the condition is not 0 and b elsewhere. What is not
/// chosen has no effect, even if it is NaN. The condition gets no gradient.
template <class T = float>
struct Where : Module<Where<T>, T> {
  static constexpr auto type = "Where";
  static constexpr std::size_t input_count = 3;

  bool passes_gradient(std::size_t input) const { return input != 0; }
  bool row_wise(std::size_t rank) const { return rank >= 1; }
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;
};

}  // namespace tickgraph::nn
