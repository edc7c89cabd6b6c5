#pragma once

// A convolution as correlations: one going forward, and one for each phase of its transpose.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <numeric>
#include <utility>

#include "kernels/convolution/correlation.hpp"

namespace tickgraph::kernels {

inline Correlation forward_correlation(const Convolution& convolution) {
  const auto& [window, inputs, outputs, groups, threads] = convolution;
  return {.window = window,
          .groups = groups,
          .inputs = inputs / groups,
          .outputs = outputs / groups,
          .weights = dense(window.columns.kernel, inputs / groups, outputs),
          .weights_per_group = outputs / groups,
          .target = dense(window.rows.output, window.columns.output, outputs)};
}

/// The input positions that leave one remainder of the stride. The same taps reach all of them,
/// and in reverse order those taps make a window of stride 1 over the output.
struct Phase {
  Axis axis;
  std::size_t last_tap = 0;
  std::size_t tap_step = 1;

  Phase(const Axis& forward, std::size_t remainder) {
    const std::size_t common = std::gcd(forward.stride, forward.dilation);
    const auto stride = static_cast<std::ptrdiff_t>(forward.stride);
    const auto distance = [&](std::size_t tap) {
      return forward.position(0, tap) - static_cast<std::ptrdiff_t>(remainder);
    };
    tap_step = forward.stride / common;
    axis = {.input = forward.output,
            .output = divide_up(forward.input - remainder, forward.stride),
            .kernel = 0,
            .dilation = forward.dilation / common};
    std::size_t first = 0;
    if (forward.dilation == 1)
      first = static_cast<std::size_t>((-distance(0) % stride + stride) % stride);
    while (first < forward.kernel && distance(first) % stride != 0) ++first;
    if (first >= forward.kernel) return;
    axis.kernel = divide_up(forward.kernel - first, tap_step);
    last_tap = first + (axis.kernel - 1) * tap_step;
    axis.before = distance(last_tap) / stride;
  }

  /// Whether a phase so many remainders later has the same window, with each tap as much later.
  [[nodiscard]] bool is_continued_by(const Phase& later, std::size_t distance) const {
    return axis.kernel == later.axis.kernel && axis.output == later.axis.output &&
           axis.before == later.axis.before && later.last_tap == last_tap + distance;
  }
};

/// Neighbouring phases along a row often have windows of one shape, with neighbouring taps. They
/// then count as more channels of one phase, which fills the vectors where there are few. This is
/// the most that merge. To keep the kinds of phase few, they do so in powers of two.
inline std::size_t most_merged(const Convolution& convolution) {
  const Axis& across = convolution.window.columns;
  if (convolution.groups > 1 || across.dilation > 1 || convolution.inputs >= 32) return 1;
  return std::bit_floor(std::min(across.stride, 256 / convolution.inputs));
}

/// Calls `body(correlation)` for each of those that make up a transposed convolution.
template <class Body>
void for_each_phase(const Convolution& convolution, Body body) {
  const auto& [batch, rows, columns] = convolution.window;
  const Correlation forward = forward_correlation(convolution);
  const Grid x = dense(rows.input, columns.input, convolution.inputs);
  Correlation phase = forward;
  std::swap(phase.inputs, phase.outputs);
  phase.weights_per_output = convolution.outputs;
  for (std::size_t row = 0; batch > 0 && row < std::min(rows.stride, rows.input); ++row) {
    const Phase down(rows, row);
    const std::size_t count = std::min(columns.stride, columns.input);
    for (std::size_t column = 0, merged = 0; column < count; column += merged) {
      const Phase across(columns, column);
      merged = std::bit_floor(std::min(most_merged(convolution), count - column));
      while (merged > 1 && !across.is_continued_by(Phase(columns, column + merged - 1), merged - 1))
        merged /= 2;
      phase.outputs = forward.inputs * merged;
      phase.window = {batch, down.axis, across.axis};
      phase.weights = {forward.weights.at(down.last_tap, across.last_tap, 0),
                       -(down.tap_step * forward.weights.outer),
                       -(across.tap_step * forward.weights.middle), 1};
      phase.target = {x.at(0, row, column), x.outer, x.middle * rows.stride,
                      x.inner * columns.stride};
      body(phase);
    }
  }
}

/// Calls `body(correlation)` with the sizes of each kind of phase, at its largest. Which remainder
/// has how many taps depends on the padding, and "same" padding changes with the input's size.
template <class Body>
void for_each_kind_of_phase(const Convolution& convolution, Body body) {
  const auto& [batch, rows, columns] = convolution.window;
  const auto with_fewest_taps = [](const Axis& forward) {
    const Phase first(forward, 0);
    Axis axis = first.axis;
    axis.kernel = forward.kernel / first.tap_step;
    return std::pair(axis, divide_up(forward.kernel, first.tap_step));
  };
  Correlation phase = forward_correlation(convolution);
  std::swap(phase.inputs, phase.outputs);
  for (auto [down, height] = with_fewest_taps(rows); down.kernel <= height; ++down.kernel) {
    for (auto [across, width] = with_fewest_taps(columns); across.kernel <= width;
         ++across.kernel) {
      phase.window = {batch, down, across};
      for (std::size_t merged = most_merged(convolution); merged > 0; merged /= 2) {
        phase.outputs = convolution.inputs / convolution.groups * merged;
        body(phase);
      }
    }
  }
}

}  // namespace tickgraph::kernels
