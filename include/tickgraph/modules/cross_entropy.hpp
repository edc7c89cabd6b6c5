#pragma once

#include "tickgraph/core/module.hpp"

namespace tickgraph::nn {

/// The mean over the rows of -log(softmax(logits)[label]). It is stable for any finite logits.
///
/// Takes logits of [..., classes], and either labels of [...], which must be whole numbers below
/// `classes`, or one-hot or soft targets of the logits' shape. Gives one number, which is NaN for
/// no rows. Only the logits get a gradient.
template <class T = float>
struct CrossEntropy : Module<CrossEntropy<T>, T> {
  static constexpr auto type = "CrossEntropy";
  static constexpr std::size_t input_count = 2;
  static constexpr bool stores_gradients = true;

  bool passes_gradient(std::size_t input) const { return input == 0; }
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;
  double operations(const Forward<T>& c) const { return 5.0 * c.input(0).size(); }
};

}  // namespace tickgraph::nn
