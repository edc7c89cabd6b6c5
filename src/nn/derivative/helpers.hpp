#pragma once

// The small modules that derivatives need besides the ordinary ones.

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "nn/derivative/axes.hpp"
#include "tickgraph/core/module.hpp"

namespace tickgraph::detail {

/// Takes (x, factors...) of one shape, and gives polynomial(x) times the factors, or 0 where the
/// polynomial is 0. It carries a tangent through an elementwise function in one pass. Its own
/// derivatives and its transpose are again of this kind.
template <class T>
struct Scaled : Module<Scaled<T>, T> {
  static constexpr auto type = "Scaled";
  static constexpr bool stores_gradients = true;

  explicit Scaled(std::vector<double> polynomial = {0, 1}) : polynomial(std::move(polynomial)) {}

  void settings(auto&& visit) {
    visit("polynomial", polynomial);
    visit("directed", directed);
    visit("axis", axis);
  }
  bool is_directed(std::size_t place) const { return !directed.empty() && directed[place] != 0; }
  bool row_wise(std::size_t rank) const { return rank >= 1 && directed.empty(); }
  void describe_rows(RowUse& use) const;
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;

  std::vector<double> polynomial;  ///< The constant term first.

  /// Empty, or for each input and then the output: whether it has a further axis of directions, at
  /// `axis`. An input without it serves every direction, and an output without it is their sum.
  Flags directed;
  std::size_t axis = 0;
};

/// The coefficients of a polynomial's derivative. Zero has none.
std::vector<double> differentiated(const std::vector<double>& polynomial);

/// Reshapes or broadcasts its first input, to sizes that may be those of its other inputs.
template <class T>
struct Shaped : Module<Shaped<T>, T> {
  static constexpr auto type = "Shaped";
  static constexpr bool stores_gradients = true;

  /// The entry of `sizes` for the size of this axis of this input.
  static std::int64_t size_at(std::size_t input, std::size_t axis) {
    return -1 - static_cast<std::int64_t>(input * Shape::max_rank + axis);
  }

  void settings(auto&& visit) {
    visit("sizes", sizes);
    visit("broadcasts", broadcasts);
  }
  bool passes_gradient(std::size_t input) const { return input == 0; }
  bool overwrites(std::size_t input) const { return input == 0; }
  void describe_rows(RowUse& use) const;
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;

  std::vector<std::int64_t> sizes;
  bool broadcasts = false;
};

/// Takes the outline of an array, and gives a unit direction for each of its entries from `axis`
/// on. The directions lie along a new axis there.
template <class T>
struct Basis : Module<Basis<T>, T> {
  static constexpr auto type = "Basis";
  static constexpr std::size_t input_count = 1;

  explicit Basis(std::size_t axis = 0) : axis(axis) {}

  void settings(auto&& visit) { visit("axis", axis); }
  bool passes_gradient(std::size_t /*input*/) const { return false; }
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;

  std::size_t axis;
};

/// Gives 1 in training, and otherwise 0. If it has a refusal, it throws that in place of the 1.
template <class T>
struct InTraining : Module<InTraining<T>, T> {
  static constexpr auto type = "InTraining";

  explicit InTraining(std::string refusal = {}) : refusal(std::move(refusal)) {}

  void settings(auto&& visit) { visit("refusal", refusal); }
  void setup(Setup<T>& s) const { s.output({}); }
  void forward(Forward<T>& c) const {
    if (c.training() && !refusal.empty()) throw Error(refusal);
    c.output(0)[0] = c.training() ? 1 : 0;
  }

  std::string refusal;
};

/// Gives the values of a statistic, which it knows by the name that its own module does.
template <class T>
struct StatisticValue : Module<StatisticValue<T>, T> {
  static constexpr auto type = "StatisticValue";

  StatisticValue() = default;
  StatisticValue(const std::string& module, const NamedWeight<T>& named)
      : Module<StatisticValue, T>(module), key(named.name), statistic(named.weight) {}

  void settings(auto&& visit) { visit("key", key); }
  void statistics(auto&& visit) { visit(key, statistic); }
  void setup(Setup<T>& s) const { s.output(statistic.shape()); }
  void forward(Forward<T>& c) const;

  std::string key;
  Weight<T> statistic = Statistic<T>();
};

}  // namespace tickgraph::detail
