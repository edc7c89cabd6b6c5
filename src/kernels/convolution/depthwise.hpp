#pragma once

#include "kernels/convolution/correlation.hpp"

/// Correlations in which each channel has a filter of its own. They do so little with each value
/// that a padded copy would cost as much again, so they read the input where it lies. The classes
/// are used as those of direct.hpp are.
namespace tickgraph::kernels {

inline bool is_depthwise(const Correlation& correlation) {
  return correlation.groups > 1 && correlation.inputs == 1 && correlation.outputs == 1;
}

/// Cuts a block into regions whose pixels all have the same taps inside the image, and lists the
/// offsets of one region at a time.
class Regions {
 public:
  Regions(const Correlation& correlation, const Blocks& blocks, Arena& arena);

  /// Calls `body(pixels, taps, slides)` with the counts of each region, once its lists are filled.
  /// A region that slides is one for `multiply_sliding`.
  template <class Body>
  void for_each(const Block& block, const Grid& weights, Body body) const;

  std::size_t* source_pixels;
  std::size_t* target_pixels;
  std::size_t* source_taps;
  std::size_t* weight_taps;

 private:
  void list(const Block& region, Range rows, Range columns, Grid weights) const;

  const Correlation& correlation_;
};

template <class T>
class DepthwiseFilter {
 public:
  static Blocks cut(const Correlation& correlation, std::size_t parts);

  DepthwiseFilter(const Correlation& correlation, const Blocks& blocks, Arena& arena);
  void run(const Filtering<T>& arrays, const Share& share) const;

 private:
  const Correlation& correlation_;
  const Blocks& blocks_;
  Regions regions_;
  T* scaled_weights_;
};

template <class T>
class DepthwiseLearner {
 public:
  static Blocks cut(const Correlation& correlation, std::size_t parts) {
    return DepthwiseFilter<T>::cut(correlation, parts);
  }

  DepthwiseLearner(const Correlation& correlation, const Blocks& blocks, Arena& arena)
      : correlation_(correlation), blocks_(blocks), regions_(correlation, blocks, arena) {}
  void run(const Learning<T>& arrays, const Share& share) const;

 private:
  const Correlation& correlation_;
  const Blocks& blocks_;
  Regions regions_;
};

}  // namespace tickgraph::kernels
