#pragma once

// A graph as plain data. Cloning, nesting, compiling and saving all start from one.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/engine.hpp"

namespace tickgraph::detail {

/// One output of a step.
struct Port {
  std::uint32_t step = 0;
  std::uint32_t output = 0;
  friend auto operator<=>(const Port&, const Port&) = default;
};

/// One node, without its values of the moment.
template <class T>
struct Step {
  struct Result {
    Shape shape;  ///< As declared.
    std::string name = {};
    bool tracked = false;
  };

  NodeKind kind = NodeKind::module;
  std::vector<Result> outputs = {};

  /// Of a module: earlier steps. Of a delay: what feeds it, if anything, which may come later.
  std::vector<Port> inputs = {};

  AnyModule<T> module = {};  ///< Under its name in the graph.
  Mode mode = Mode::follow;
  Seed noise_seed = {};
  std::uint64_t noise_draws = 0;

  std::optional<NamedWeight<T>> parameter = {};  ///< Of a parameter, under its name in the graph.
  std::vector<T> values = {};                    ///< Of a constant, or a delay's initial ones.
  std::size_t delay_steps = 1;
  bool window = false;  ///< Of a delay. Its output's shape then starts with the steps.
  std::uint8_t roles = 0;

  std::string fused = {};  ///< If rewrites have made it of several steps, it names those.

  /// The first output that it describes. Good only until that graph is edited or destroyed.
  Output<T> origin = {};
};

/// Steps in an order in which they can run. A copy has its own modules, but shares the weights.
template <class T>
struct Blueprint {
  std::vector<Step<T>> steps;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
};

/// The whole graph, in the order of creation where that can run. Its inputs are the graph's, and it
/// has no outputs. Describing changes nothing, so several threads may describe one idle graph.
template <class T>
Blueprint<T> describe(const Engine<T>& engine);

/// What `outputs` need, through delays too, cut off at `inputs`, which become the first steps.
/// Throws if they need an input of the graph that is not among these.
template <class T>
Blueprint<T> describe(const Engine<T>& engine, std::span<const Output<T>> inputs,
                      std::span<const Output<T>> outputs);

template <class T>
struct BuildOptions {
  /// What stands in for the blueprint's inputs, all or none. With none, new inputs are made.
  std::span<const Output<T>> inputs = {};
  std::string prefix = {};  ///< Goes in front of every name, with its dot.
  bool keep_noise = false;  ///< Go on with the blueprint's random sequences, not with new ones.
};

/// What became of a blueprint's steps.
template <class T>
struct Built {
  std::vector<Output<T>> steps;  ///< The first output of each.

  Output<T> operator[](Port port) const {
    return {steps[port.step].node, steps[port.step].index + port.output};
  }
};

/// Adds the blueprint's steps to a graph as nodes, all of them or none.
template <class T>
Built<T> build(Engine<T>& engine, const Blueprint<T>& blueprint,
               const BuildOptions<T>& options = {});

}  // namespace tickgraph::detail
