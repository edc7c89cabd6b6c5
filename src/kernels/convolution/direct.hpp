#pragma once

#include "kernels/convolution/correlation.hpp"
#include "kernels/convolution/patch.hpp"

/// Correlations of any shape, as gathered products. An object is one thread's scratch space.
namespace tickgraph::kernels {

/// Multiplies each block's [pixels, taps] by panels of the weights.
template <class T>
class DirectFilter {
 public:
  static Blocks cut(const Correlation& correlation, std::size_t parts);

  static std::size_t prepared_size(const Correlation& correlation);

  DirectFilter(const Correlation& correlation, const Blocks& blocks, Arena& arena);
  void prepare(const T* weights, Range channels, T* prepared) const;
  void run(const Filtering<T>& arrays, const Share& share) const;

 private:
  /// Where a panel lies among the prepared weights, which are in the order of their use.
  std::size_t place_of(std::size_t group, Range columns, Range depths) const;
  void pack_weights(const T* weights, std::size_t group, Range columns, Range depths,
                    T* panel) const;

  const Correlation& correlation_;
  const Blocks& blocks_;
  Patch<T> patch_;
  std::size_t panel_width_;
  Cuts depths_;
  T* panel_;
  std::size_t* source_pixels_;
  std::size_t* target_pixels_;
  std::size_t* source_taps_;
  std::size_t* weight_taps_;
};

/// Multiplies each block's [taps, pixels] by panels of the target's gradient.
template <class T>
class DirectLearner {
 public:
  static Blocks cut(const Correlation& correlation, std::size_t parts);

  DirectLearner(const Correlation& correlation, const Blocks& blocks, Arena& arena);
  void run(const Learning<T>& arrays, const Share& share) const;

 private:
  const Correlation& correlation_;
  const Blocks& blocks_;
  Patch<T> patch_;
  std::size_t panel_width_;
  T* panel_;
  std::size_t* source_pixels_;
  std::size_t* target_pixels_;
  std::size_t* source_taps_;
  std::size_t* weight_taps_;
};

}  // namespace tickgraph::kernels
