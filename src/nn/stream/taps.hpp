#pragma once

#include <cstddef>

#include "tickgraph/core/module.hpp"

namespace tickgraph::detail {

/// Takes a block [batch, n, ...] of a signal, and a window [steps, batch, ...] with the steps
/// before it. Gives the steps that a sliding window reads, for the n / stride places that end in
/// the block.
///
/// Counted from the block's start, tap t of place j lies at j stride + t dilation + `first()`.
/// Without dilation the output is the plain run from the first tap to the last, over which a layer
/// slides as it always has. With it, each place has its own taps, side by side, so the layer must
/// slide by a whole kernel. An empty block gives no steps.
template <class T>
struct Taps : Module<Taps<T>, T> {
  static constexpr auto type = "Taps";
  static constexpr std::size_t input_count = 2;

  void settings(auto&& visit) {
    visit("kernel", kernel);
    visit("stride", stride);
    visit("dilation", dilation);
    visit("back", back);
  }
  bool passes_gradient(std::size_t input) const { return input == 0; }
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;

  std::ptrdiff_t first() const {
    return static_cast<std::ptrdiff_t>(stride) - static_cast<std::ptrdiff_t>(span() + back);
  }
  std::size_t span() const { return (kernel - 1) * dilation + 1; }

  /// The steps that the window needs. It has at least one.
  std::size_t history() const { return first() < 0 ? static_cast<std::size_t>(-first()) : 1; }

  std::size_t kernel = 1;
  std::size_t stride = 1;
  std::size_t dilation = 1;
  std::size_t back = 0;  ///< How far the last place's last tap lies before the block's last step.
};

}  // namespace tickgraph::detail
