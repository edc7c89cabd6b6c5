#pragma once

#include <vector>

#include "tickgraph/core/random.hpp"
#include "tickgraph/core/settings.hpp"
#include "tickgraph/core/shape.hpp"

namespace tickgraph::nn {

/// An input that can be made up: its shape, and the values that a module accepts in it.
struct SampleInput {
  Shape shape = {};
  double low = -1;
  double high = 1;     ///< Values are uniform from `low` up to, but without, `high`.
  bool whole = false;  ///< They are rounded down.

  static SampleInput reals(const Shape& shape, double low = -1, double high = 1) {
    return {shape, low, high};
  }
  static SampleInput positive(const Shape& shape) { return {shape, 0.5, 2}; }

  /// Class labels or token ids, from 0 to `count` - 1.
  static SampleInput labels(const Shape& shape, Size count) {
    return {shape, 0, static_cast<double>(count), true};
  }

  /// One value.
  double draw(Random& random) const;
};

/// A typical use of a module, from which a benchmark can run it.
struct Sample {
  std::vector<SampleInput> inputs = {};
  Settings settings = {};
};

}  // namespace tickgraph::nn
