#pragma once

#include <string>

#include "tickgraph/core/module.hpp"

namespace tickgraph::nn {

struct LayerNormOptions {
  std::string name = {};
  double epsilon = 1e-5;
  int first_axis = -1;  ///< It normalizes over this axis and all after it; -1 is the last.
  Initializer scale_initializer = "ones";
  Initializer offset_initializer = "zeros";
};

/// Normalizes each sample by its own mean and biased variance over the last axis or axes:
/// y = (x - mean) / sqrt(variance + epsilon) scale + offset.
///
/// Keeps the shape, and is the same in training. Both weights have the shape of the normalized
/// axes, which the first input fixes.
template <class T = float>
class LayerNorm : public Module<LayerNorm<T>, T> {
 public:
  static constexpr auto type = "LayerNorm";
  static constexpr std::size_t input_count = 1;
  static constexpr bool stores_gradients = true;

  LayerNorm() : LayerNorm(LayerNormOptions{}) {}
  explicit LayerNorm(const LayerNormOptions& options);

  const Parameter<T>& scale() const { return scale_; }
  const Parameter<T>& offset() const { return offset_; }

  void settings(auto&& visit) {
    visit("epsilon", options_.epsilon);
    visit("first_axis", options_.first_axis);
    visit("scale_initializer", options_.scale_initializer);
    visit("offset_initializer", options_.offset_initializer);
  }
  void parameters(auto&& visit) {
    visit("scale", scale_);
    visit("offset", offset_);
  }
  bool overwrites(std::size_t /*input*/) const { return true; }

  bool row_wise(std::size_t rank) const {
    return options_.first_axis != 0 && -options_.first_axis != static_cast<int>(rank);
  }
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;

 private:
  LayerNormOptions options_;
  Parameter<T> scale_;
  Parameter<T> offset_;
};

}  // namespace tickgraph::nn
