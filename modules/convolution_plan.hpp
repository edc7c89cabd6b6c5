#pragma once

#include "kernels/convolution.hpp"
#include "kernels/product.hpp"
#include "tickgraph/core/context.hpp"

namespace tickgraph::detail {

/// A convolution as its setup works it out. It is the call's `local`.
struct ConvolutionPlan {
  kernels::Convolution convolution;
  kernels::Preparation preparation;

  /// Returns the bytes of scratch that `run` needs.
  template <class T>
  static std::size_t make(Setup<T>& s, const kernels::Convolution& convolution,
                          kernels::Direction direction) {
    auto& plan = s.template local<ConvolutionPlan>() = {convolution, {}};
    // Weights that may train change between any two calls.
    if (!s.backward_follows())
      plan.preparation = kernels::preparation_of<T>(convolution, direction);
    s.derive(plan.preparation.size);
    return kernels::convolution_scratch<T>(convolution);
  }

  /// Convolves the first input with `w`, which it prepares only when that has changed.
  template <class T>
  static void run(Forward<T>& c, kernels::Direction direction, const T* w, T* y,
                  const kernels::Store<T>& store) {
    const auto& plan = c.template local<ConvolutionPlan>();
    auto* scratch = c.template scratch<std::byte>();
    const auto prepare = [&](T* prepared) {
      kernels::prepare_weights(plan.convolution, direction, w, prepared, scratch);
    };
    const auto convolve = direction == kernels::Direction::forward
                              ? kernels::convolve<T>
                              : kernels::convolve_transposed<T>;
    const auto [size, form] = plan.preparation;
    convolve(plan.convolution, c.input(0).data(), w, y, store, scratch,
             size == 0 ? nullptr : c.derived(prepare, form + kernels::panel_form()));
  }
};

}  // namespace tickgraph::detail
