#pragma once

#include "tickgraph/core/module.hpp"

namespace tickgraph::nn {

/// exp(x) / sum(exp(x)) over the last axis. It is stable for any finite input, and minus infinity
/// gets probability zero.
template <class T = float>
struct Softmax : Module<Softmax<T>, T> {
  static constexpr auto type = "Softmax";
  static constexpr std::size_t input_count = 1;
  static constexpr bool stores_gradients = true;

  bool overwrites(std::size_t /*input*/) const { return true; }
  bool row_wise(std::size_t rank) const { return rank >= 2; }
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;
  double operations(const Forward<T>& c) const { return 5.0 * c.input(0).size(); }
};

/// The logarithm of `Softmax`, without its rounding of small probabilities to zero.
template <class T = float>
struct LogSoftmax : Module<LogSoftmax<T>, T> {
  static constexpr auto type = "LogSoftmax";
  static constexpr std::size_t input_count = 1;
  static constexpr bool stores_gradients = true;

  bool overwrites(std::size_t /*input*/) const { return true; }
  bool row_wise(std::size_t rank) const { return rank >= 2; }
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;
  double operations(const Forward<T>& c) const { return 5.0 * c.input(0).size(); }
};

}  // namespace tickgraph::nn
