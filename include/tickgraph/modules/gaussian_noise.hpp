#pragma once

#include <string>

#include "tickgraph/core/module.hpp"

namespace tickgraph::nn {

struct GaussianNoiseOptions {
  std::string name = {};
};

/// In training, adds to each value its own normal noise of mean 0 and this standard deviation.
/// Outside training, y = x.
///
/// Each forward draws afresh. The draws follow from the seed of the graph.
template <class T = float>
class GaussianNoise : public Module<GaussianNoise<T>, T> {
 public:
  static constexpr auto type = "GaussianNoise";
  static constexpr std::size_t input_count = 1;
  static constexpr bool draws_noise = true;
  static constexpr bool stores_gradients = true;

  GaussianNoise() : GaussianNoise(1) {}
  explicit GaussianNoise(double deviation, const GaussianNoiseOptions& options = {})
      : Module<GaussianNoise, T>(options.name), deviation_(deviation) {}

  void settings(auto&& visit) { visit("deviation", deviation_); }
  bool overwrites(std::size_t /*input*/) const { return true; }

  void describe_rows(detail::RowUse& use) const;
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;

 private:
  double deviation_;
};

}  // namespace tickgraph::nn
