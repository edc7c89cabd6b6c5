#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "graph/evaluator.hpp"
#include "graph/weight_table.hpp"

namespace tickgraph::detail {

/// The backward pass.
///
/// A Var's gradient borrows a buffer from its first consumer's backward until its producer's, so a
/// chain of any length needs two.
template <class T>
class Differentiator {
 public:
  Differentiator(Evaluator<T>& evaluator, const WeightTable<T>& weights, const Names<T>& names)
      : evaluator_(evaluator), weights_(weights), names_(names) {}

  /// Without a seed, the output must be one number.
  void backward(Output<T> output, const ArrayRef<T>* seed, bool accumulate);

  void track(Output<T> output, bool track);

  /// Throws unless the output is tracked and a backward has run since.
  View<const T> gradient(Output<T> output) const;

 private:
  struct Kept {
    Buffer values;
    Shape shape;
    bool present = false;
  };

  void find_path(Node<T>* output);
  void begin(bool accumulate);
  void step(Node<T>& node);
  void end();

  void lend(Slot<T>& slot);
  void carry_on(Slot<T>& slot);
  void deliver(Node<T>& node, Slot<T>& slot);

  Evaluator<T>& evaluator_;
  const WeightTable<T>& weights_;
  const Names<T>& names_;
  std::vector<Node<T>*> path_;  ///< What the output depends on, producers first.
  std::vector<Buffer> buffers_;
  std::vector<std::uint32_t> free_buffers_;
  std::unordered_map<const Slot<T>*, Kept> kept_;
  bool accumulates_ = false;
};

}  // namespace tickgraph::detail
