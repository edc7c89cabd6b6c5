#pragma once

#include <memory>

#include "tickgraph/graph/graph.hpp"

namespace tickgraph {

/// For as long as it lives, the first node whose forward or backward yields a NaN throws an `Error`
/// that names it, and says whether the NaN came with an input or a weight. Inside a Scan it names
/// the node of the body.
///
/// Nodes that already hold a NaN become stale, so that the next update finds the first of them.
template <class T = float>
class NanTrap {
 public:
  explicit NanTrap(const Graph<T>& graph);
  NanTrap(const NanTrap&) = delete;
  NanTrap& operator=(const NanTrap&) = delete;
  ~NanTrap();

 private:
  class Inspector;
  std::unique_ptr<Inspector> inspector_;
};

}  // namespace tickgraph
