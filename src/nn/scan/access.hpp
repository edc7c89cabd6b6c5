#pragma once

// A Scan's body, for saving and running it. Its options are its settings.

#include "nn/schedule/draft.hpp"
#include "tickgraph/nn/scan.hpp"

namespace tickgraph::detail {

template <class T>
struct ScanAccess {
  static const Blueprint<T>& body(const nn::Scan<T>& scan) { return *scan.body_; }

  /// The body, rewritten for a node in which a backward can follow or not, and that may train or
  /// not.
  static Draft<T> draft(const nn::Scan<T>& scan, bool backward, bool training);
};

}  // namespace tickgraph::detail
