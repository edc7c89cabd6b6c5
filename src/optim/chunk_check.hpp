#pragma once

#include <cstdint>
#include <vector>

#include "graph/engine.hpp"
#include "optim/coordinates.hpp"
#include "optim/loss.hpp"

namespace tickgraph::detail {

/// Finds out whether a loss can be computed a chunk at a time: it runs two small groups of samples
/// apart and together. That holds users' modules to the rule too, which no look at the graph could.
template <class T>
class ChunkCheck {
 public:
  /// `nodes` are all that the output needs.
  ChunkCheck(const LossDefinition<T>& definition, std::vector<Node<T>*> nodes,
             const std::vector<Variable>& variables);

  /// Follows the evaluation of a first chunk of `count` samples, whose loading made `sets` changes
  /// to the graph. Throws if the result depends on the chunk. It leaves other rows in the inputs.
  ///
  /// A penalty may be zero at the start, so it checks at the first call, the second, the fourth...
  void operator()(std::size_t count, std::uint64_t sets);

 private:
  struct Input {
    Node<T>* node;
    Shape shape = {};
    std::vector<T> rows = {};  ///< Of both groups. None unless it holds samples.
  };

  struct Outcome {
    std::size_t count = 0;
    double value = 0;
  };

  void check(std::size_t count, std::uint64_t sets);
  std::size_t copy_rows(std::size_t count, std::size_t group);
  Outcome run(std::size_t first, std::size_t count);
  bool is_exempt() const;
  double rounding(double magnitude) const;

  Engine<T>& engine_;
  Var<T> output_;
  bool squares_;
  bool summed_;
  std::vector<Node<T>*> nodes_;
  std::vector<Input> inputs_;  ///< The graph's, if their first size is open.
  std::uint64_t calls_ = 0;
};

}  // namespace tickgraph::detail
