#pragma once

#include "nn/scan/plan.hpp"

namespace tickgraph::detail {

/// A Scan's forward and backward, on the plan that its setup has left in the node.
template <class T>
void scan_forward(const Blueprint<T>& body, const nn::ScanOptions& options, Forward<T>& c,
                  Seed noise);

template <class T>
void scan_backward(const Blueprint<T>& body, const nn::ScanOptions& options, Backward<T>& c);

}  // namespace tickgraph::detail
