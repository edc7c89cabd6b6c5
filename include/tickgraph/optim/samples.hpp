#pragma once

#include <cstddef>
#include <functional>
#include <initializer_list>
#include <span>
#include <string>

#include "tickgraph/graph/graph.hpp"

namespace tickgraph {

/// A data set for an `Objective`: a number of samples, and a way to put any of them into a graph.
template <class T = float>
class Samples {
 public:
  /// Sets the graph's inputs to these samples, in this order. The graph may be a clone, so find its
  /// inputs by name. Each clone of an objective calls its own copy, perhaps on another thread.
  using Load = std::function<void(const Graph<T>& graph, std::span<const std::size_t> rows)>;

  /// The values of the input of this name, with one sample in each row of the first axis. A flat
  /// list has one number for each sample; `{values, {rows, columns}}` gives it another shape.
  struct Array {
    std::string input;
    ArrayRef<T> values;
  };

  /// Samples that are read or made on demand. Throws if there are none.
  Samples(Size count, Load load);

  /// Copies the arrays, once for all copies and clones. Throws unless they have equally many rows.
  ///
  ///     tg::Samples<float> samples{{"x", images}, {"label", classes}};
  Samples(std::initializer_list<Array> arrays);

  std::size_t size() const { return count_; }

  /// Throws, and sets nothing, unless every row is below `size()`.
  void load(const Graph<T>& graph, std::span<const std::size_t> rows);

 private:
  std::size_t count_ = 0;
  Load load_;
};

}  // namespace tickgraph
