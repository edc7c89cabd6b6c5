#pragma once

#include "tickgraph/core/module.hpp"

namespace tickgraph::nn {

/// Gives its input, and lets no gradient back to it.
template <class T = float>
struct StopGradient : Module<StopGradient<T>, T> {
  static constexpr auto type = "StopGradient";
  static constexpr std::size_t input_count = 1;

  bool passes_gradient(std::size_t /*input*/) const { return false; }
  bool overwrites(std::size_t /*input*/) const { return true; }
  bool row_wise(std::size_t rank) const { return rank >= 1; }
  void setup(Setup<T>& s) const { s.output(s.input(0)); }
  void forward(Forward<T>& c) const;
};

}  // namespace tickgraph::nn
