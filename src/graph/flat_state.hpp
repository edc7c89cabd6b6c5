#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "graph/weight_table.hpp"
#include "tickgraph/graph/flat.hpp"

namespace tickgraph::detail {

/// What the copies of one `Flat` share: parameters that form one run of a buffer.
template <class T>
struct FlatState {
  explicit FlatState(FlatLayout<T> entries);
  FlatState(const FlatState&) = delete;
  FlatState& operator=(const FlatState&) = delete;
  ~FlatState();

  std::shared_ptr<const FlatLayout<T>> layout;  ///< Its graphs keep it too.
  std::span<T> values;
  std::span<T> gradients;
  std::vector<std::shared_ptr<FlatLock>> locks;  ///< Of the graphs that were flattened.
};

template <class T>
struct FlatAccess {
  static Flat<T> make(std::shared_ptr<FlatState<T>> state) { return Flat<T>(std::move(state)); }
};

}  // namespace tickgraph::detail
