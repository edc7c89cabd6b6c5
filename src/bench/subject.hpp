#pragma once

// What is timed: modules on made-up inputs, as passes that can be run again and again.

#include <cstddef>
#include <vector>

#include "bench/timing.hpp"
#include "graph/blueprint.hpp"

namespace tickgraph::bench {

using Samples = std::vector<nn::SampleInput>;

/// The modules of a blueprint, called with none of a graph's bookkeeping in between.
template <class T>
class Subject {
 public:
  /// `learned` says which inputs want a gradient. The blueprint's weights must be its own.
  Subject(const detail::Blueprint<T>& blueprint, const Samples& inputs,
          const std::vector<bool>& learned, bool training);

  /// Forward and, if there is any gradient to find, backward.
  std::vector<Pass> passes();

 private:
  using Node = detail::Node<T>;
  using Slot = detail::Slot<T>;

  std::vector<bool> find_flows(std::vector<bool> flows) const;
  void provide_gradients(const std::vector<bool>& flows);
  void provide(Slot& slot);
  /// From the node's forward stage.
  Stage backward_stage(Node& node, Stage stage);
  void backward(Node& node);

  detail::Engine<T> engine_{Seed()};
  std::vector<Node*> forward_;
  std::vector<Node*> backward_;
  std::vector<detail::Buffer> buffers_;
  std::vector<Slot*> gradients_;  ///< What backward writes.
};

/// Calls of a compiled function, whose delays it resets to the batch of the inputs.
template <class T>
Pass pass_of(const Compiled<T>& function, const Samples& inputs);

}  // namespace tickgraph::bench
