#pragma once

#include <cstddef>

#include "kernels/convolution.hpp"
#include "kernels/convolution/arena.hpp"
#include "kernels/convolution/blocks.hpp"
#include "kernels/convolution/gathered.hpp"

namespace tickgraph::kernels {

/// A convolution whose weights and output may lie in any regular order. A transposed convolution
/// is one of these for each remainder of its stride.
struct Correlation {
  Window window;
  std::size_t groups = 1;
  std::size_t inputs = 1;   ///< of each group
  std::size_t outputs = 1;  ///< of each group
  Grid weights;             ///< by the tap's row, its column, and the input channel
  std::size_t weights_per_group = 0;
  std::size_t weights_per_output = 1;
  Grid target;  ///< by image, row and column

  [[nodiscard]] std::size_t source_channels() const { return groups * inputs; }
  [[nodiscard]] std::size_t target_channels() const { return groups * outputs; }
  [[nodiscard]] std::size_t depth() const { return window.taps() * inputs; }
};

/// One thread's work: some blocks of pixels, and some of the target's channels.
struct Share {
  Range blocks;
  Range channels;
};

/// The arrays of a correlation.
template <class T>
struct Filtering {
  const T* source;
  const T* weights;
  T* target;
  Store<T> store;
  const T* prepared = nullptr;  ///< What the method's `prepare` made of the weights, if anything.

  /// The part of `store` that registers can do, for the channels from `channel` on.
  [[nodiscard]] Finish<T> finish(std::size_t channel) const;

  /// The rest: applies any other activation to some channels of a block that is still cached.
  void activate(const Correlation& correlation, const Block& block, Range channels) const;
};

/// The arrays of a correlation's weight gradient. `target` is the gradient of its target.
template <class T>
struct Learning {
  const T* source;
  const T* target;
  T* weights;
  Write write;
};

/// How many packed values may wait in the second-level cache, with room to spare for the pixels.
template <class T>
inline constexpr std::size_t panel_values = 48 * 1024 * sizeof(float) / sizeof(T);

}  // namespace tickgraph::kernels
