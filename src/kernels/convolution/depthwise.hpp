#pragma once

#include "kernels/convolution/correlation.hpp"

/// Correlations in which each channel has a filter of its own. They do so little with each value
/// that a padded copy would cost as much again, so they read the input where it lies. The classes
/// are used as those of direct.hpp are.
namespace tickgraph::kernels {

inline bool is_depthwise(const Correlation& correlation) {
  return correlation.groups > 1 && correlation.inputs == 1 && correlation.outputs == 1;
}

template <class T>
class DepthwiseFilter {
 public:
  static Blocks cut(const Correlation& correlation, std::size_t parts) {
    return {correlation.window, 1024, 1, parts};
  }
  static std::size_t prepared_size(const Correlation& /*correlation*/) { return 0; }

  DepthwiseFilter(const Correlation& correlation, const Blocks& blocks, Arena& /*arena*/)
      : correlation_(correlation), blocks_(blocks) {}
  void prepare(const T* /*weights*/, Range /*channels*/, T* /*prepared*/) const {}
  void run(const Filtering<T>& arrays, const Share& share) const;

 private:
  const Correlation& correlation_;
  const Blocks& blocks_;
};

template <class T>
class DepthwiseLearner {
 public:
  static Blocks cut(const Correlation& correlation, std::size_t parts) {
    return DepthwiseFilter<T>::cut(correlation, parts);
  }

  DepthwiseLearner(const Correlation& correlation, const Blocks& blocks, Arena& arena)
      : correlation_(correlation),
        blocks_(blocks),
        sums_(arena.take<T>(correlation.window.taps() * round_up(correlation.groups, line<T>))) {}
  void run(const Learning<T>& arrays, const Share& share) const;

 private:
  const Correlation& correlation_;
  const Blocks& blocks_;
  T* sums_;  ///< Of one block, by tap, in whole cache lines.
};

}  // namespace tickgraph::kernels
