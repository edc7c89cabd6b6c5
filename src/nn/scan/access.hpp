#pragma once

// A Scan's body, for saving and loading it. Its options are its settings.

#include <memory>
#include <utility>

#include "graph/blueprint.hpp"
#include "tickgraph/nn/scan.hpp"

namespace tickgraph::detail {

template <class T>
struct ScanAccess {
  static const Blueprint<T>& body(const nn::Scan<T>& scan) { return *scan.body_; }

  /// `body` must be what `describe` gives for a graph's inputs and outputs, at least one of each.
  static nn::Scan<T> make(Blueprint<T> body, const nn::ScanOptions& options) {
    return nn::Scan<T>(options, std::make_unique<Blueprint<T>>(std::move(body)));
  }
};

}  // namespace tickgraph::detail
