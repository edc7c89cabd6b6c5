#pragma once

#include "tickgraph/core/module.hpp"

namespace tickgraph::nn {

// Each takes a prediction and a target of the same shape, and gives one number: a mean over all
// elements, which is NaN if there are none. Both inputs get a gradient.

/// The mean of (prediction - target)^2.
template <class T = float>
struct MSE : Module<MSE<T>, T> {
  static constexpr auto type = "MSE";
  static constexpr std::size_t input_count = 2;
  static constexpr bool stores_gradients = true;

  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;
  double operations(const Forward<T>& c) const { return 3.0 * c.input(0).size(); }
};

/// The mean of |prediction - target|.
template <class T = float>
struct L1 : Module<L1<T>, T> {
  static constexpr auto type = "L1";
  static constexpr std::size_t input_count = 2;
  static constexpr bool stores_gradients = true;

  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;
  double operations(const Forward<T>& c) const { return 3.0 * c.input(0).size(); }
};

/// With e = |prediction - target|, the mean of e^2 / 2 up to `delta`, and of delta (e - delta / 2)
/// beyond.
template <class T = float>
class Huber : public Module<Huber<T>, T> {
 public:
  static constexpr auto type = "Huber";
  static constexpr std::size_t input_count = 2;
  static constexpr bool stores_gradients = true;

  explicit Huber(double delta = 1) : delta_(delta) {}

  void settings(auto&& visit) { visit("delta", delta_); }

  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;
  double operations(const Forward<T>& c) const { return 6.0 * c.input(0).size(); }

 private:
  double delta_;
};

/// The mean of -t log(sigmoid(x)) - (1 - t) log(1 - sigmoid(x)), for logits x and targets t from 0
/// to 1. It is stable for any finite logits.
template <class T = float>
struct BinaryCrossEntropy : Module<BinaryCrossEntropy<T>, T> {
  static constexpr auto type = "BinaryCrossEntropy";
  static constexpr std::size_t input_count = 2;
  static constexpr bool stores_gradients = true;

  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;
  double operations(const Forward<T>& c) const { return 7.0 * c.input(0).size(); }
};

}  // namespace tickgraph::nn
