#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "cli/yaml/value.hpp"
#include "tickgraph/graph/graph.hpp"
#include "tickgraph/nn/registry.hpp"

namespace tickgraph::cli {

/// Builds a graph from lists of layers, and holds the names by which they refer to one another.
/// Each `Subgraph` and `Scan` has one of its own.
class Layers {
 public:
  using Vars = std::vector<Var<>>;

  /// Weights can be tied to those of `outer`, which must outlive this.
  explicit Layers(const Graph<>& graph, const Layers* outer = nullptr)
      : graph_(graph), outer_(outer) {}

  /// Lets `from` name this Var.
  void define(const std::string& name, const Var<>& var) { vars_[name] = var; }

  /// Adds a list of layers, or one, of which the first reads `inputs` unless it says otherwise.
  /// Returns what the last gives.
  Vars add(const yaml::Value& layers, Vars inputs);

 private:
  using Weights = std::vector<NamedWeight<>>;
  using Apply = std::function<Vars(const Vars&)>;

  Vars add_layer(const yaml::Value& layer, const Vars& previous);
  Vars add_module(const yaml::Value& layer, const Vars& inputs);
  Vars add_recurrent(const yaml::Value& layer, const Vars& inputs);
  Vars add_nested(const yaml::Value& layer, const Vars& inputs);
  Vars add_saved(const yaml::Value& layer, const Vars& inputs);
  Vars add_scan(const yaml::Value& layer, const Vars& body_inputs, const Vars& body_outputs,
                const Vars& inputs);
  Var<> add_delay(const yaml::Value& layer, const Vars& previous);
  Var<> add_array(const yaml::Value& layer);

  /// Ties the weights as the layer says, applies it, and freezes it if it says so.
  Vars wire(const yaml::Value& layer, const Weights& weights, const Apply& apply,
            const Vars& inputs);
  void tie(const yaml::Value& ties, const Weights& weights) const;
  void name_outputs(const yaml::Value& layer, const Vars& outputs);

  Var<> var(const yaml::Value& name) const;
  Vars vars(const yaml::Value& names) const;
  Weight<> weight(const std::string& name, const yaml::Value& blamed) const;

  Graph<> graph_;
  const Layers* outer_;
  nn::Registry<> registry_;
  std::map<std::string, Var<>> vars_;
  std::map<std::string, Weight<>> weights_;
  std::vector<std::pair<Var<>, yaml::Value>> unfed_;  ///< Delays, and the names that feed them.
};

}  // namespace tickgraph::cli
