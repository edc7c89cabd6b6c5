#pragma once

#include <string>

#include "tickgraph/core/module.hpp"
#include "tickgraph/modules/activation.hpp"

namespace tickgraph::nn {

struct BatchNormOptions {
  std::string name = {};
  Activation activation = {};
  int axis = -1;           ///< The axis of the channels; -1 is the last.
  double momentum = 0.99;  ///< The share of a running statistic that stays. PyTorch's is 1 - this.
  double epsilon = 1e-4;
  bool unbiased = false;  ///< The running variance divides by n - 1, as PyTorch's does, not by n.
  Initializer scale_initializer = "ones";
  Initializer offset_initializer = "zeros";
  Initializer mean_initializer = "zeros";
  Initializer variance_initializer = "ones";
};

/// Normalizes each channel: y = activation((x - mean) / sqrt(variance + epsilon) scale + offset).
///
/// Keeps the shape. Each weight is [channels], which the first input fixes.
///
/// In training, the mean and the biased variance are the batch's, over every other axis, and each
/// forward moves the statistics: running = momentum running + (1 - momentum) batch. An empty batch
/// moves neither, and one value a channel does not move an unbiased variance. Outside training, the
/// running statistics take the batch's place.
template <class T = float>
class BatchNorm : public Module<BatchNorm<T>, T> {
 public:
  static constexpr auto type = "BatchNorm";
  static constexpr std::size_t input_count = 1;
  static constexpr bool stores_gradients = true;

  BatchNorm() : BatchNorm(BatchNormOptions{}) {}
  explicit BatchNorm(const BatchNormOptions& options);

  const Parameter<T>& scale() const { return scale_; }
  const Parameter<T>& offset() const { return offset_; }
  const Statistic<T>& running_mean() const { return running_mean_; }
  const Statistic<T>& running_variance() const { return running_variance_; }

  void parameters(auto&& visit) {
    visit("scale", scale_);
    visit("offset", offset_);
  }
  void statistics(auto&& visit) {
    visit("running_mean", running_mean_);
    visit("running_variance", running_variance_);
  }
  void settings(auto&& visit) {
    visit("activation", options_.activation);
    visit("axis", options_.axis);
    visit("momentum", options_.momentum);
    visit("epsilon", options_.epsilon);
    visit("unbiased", options_.unbiased);
    visit("scale_initializer", options_.scale_initializer);
    visit("offset_initializer", options_.offset_initializer);
    visit("mean_initializer", options_.mean_initializer);
    visit("variance_initializer", options_.variance_initializer);
  }
  bool overwrites(std::size_t /*input*/) const { return true; }

  void describe_rows(detail::RowUse& use) const;
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;

 private:
  BatchNormOptions options_;
  Parameter<T> scale_;
  Parameter<T> offset_;
  Statistic<T> running_mean_;
  Statistic<T> running_variance_;
};

}  // namespace tickgraph::nn
