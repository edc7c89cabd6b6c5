#pragma once

#include <cstddef>
#include <vector>

#include "graph/engine.hpp"
#include "tickgraph/nn/sample.hpp"

namespace tickgraph::bench {

/// A module on made-up inputs, ready to be called with none of a graph's bookkeeping in between.
template <class T>
class Subject {
 public:
  Subject(const AnyModule<T>& module, const std::vector<nn::SampleInput>& inputs, bool training);

  bool has_backward() const { return !gradients_.empty(); }

  void forward(std::size_t calls);
  void backward(std::size_t calls);

  double operations(bool backward) const;
  double bytes(bool backward) const;

 private:
  void provide_gradients();

  detail::Engine<T> engine_{Seed()};
  detail::Node<T>* node_ = nullptr;
  std::vector<detail::Buffer> buffers_;
  std::vector<detail::Slot<T>*> gradients_;  ///< What backward writes: the inputs' come first.
  std::size_t input_gradients_ = 0;
};

}  // namespace tickgraph::bench
