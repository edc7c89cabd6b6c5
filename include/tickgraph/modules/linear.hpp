#pragma once

#include <string>

#include "tickgraph/core/module.hpp"
#include "tickgraph/modules/activation.hpp"

namespace tickgraph::nn {

struct LinearOptions {
  std::string name = {};
  Activation activation = {};
  bool bias = true;
  Initializer weight_initializer = {};
  Initializer bias_initializer = "zeros";
  bool transposed =
      false;  ///< W is stored as [units, in], so that a decoder can tie to an encoder.
};

/// An affine map over the last axis: y = activation(x W + b).
///
/// Takes [..., in] and gives [..., units]. W is [in, units]; `in` is fixed by the first input.
template <class T = float>
class Linear : public Module<Linear<T>, T> {
 public:
  static constexpr auto type = "Linear";
  static constexpr std::size_t input_count = 1;
  static constexpr bool stores_gradients = true;

  Linear() : Linear(1) {}
  explicit Linear(Size units, const LinearOptions& options = {});

  const Parameter<T>& weight() const { return weight_; }

  /// Throws if it has none.
  const Parameter<T>& bias() const;

  /// Each makes the two parameters one, with the values of `other`; see `Weight::tie`.
  void tie_weight(const Parameter<T>& other) const { weight().tie(other); }
  void tie_bias(const Parameter<T>& other) const { bias().tie(other); }

  void parameters(auto&& visit) {
    visit("weight", weight_);
    if (has_bias_) visit("bias", bias_);
  }
  void settings(auto&& visit) {
    visit("units", units_);
    visit("activation", activation_);
    visit("bias", has_bias_);
    visit("weight_initializer", weight_initializer_);
    visit("bias_initializer", bias_initializer_);
    visit("transposed", transposed_);
  }

  bool row_wise(std::size_t rank) const { return rank >= 2; }
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;
  double operations(const Forward<T>& c) const;

 private:
  // A network that runs a sample at a time should not pay for the other cases.
  bool is_one_row(const Forward<T>& c) const;
  void multiply_one_row(const Forward<T>& c, T* z) const;
  [[gnu::noinline]] void forward_in_general(Forward<T>& c) const;

  Size units_;
  bool has_bias_;
  bool transposed_;
  Activation activation_;
  Parameter<T> weight_;
  Parameter<T> bias_;
  Initializer weight_initializer_;
  Initializer bias_initializer_;
};

}  // namespace tickgraph::nn
