#include <nlohmann/json.hpp>

#include "cli/commands/job.hpp"
#include "cli/text.hpp"
#include "tickgraph/transform/node.hpp"
#include "tickgraph/transform/show.hpp"

namespace tickgraph::cli {
namespace {

Json shape_json(const Shape& shape) {
  Json sizes = Json::array();
  for (const std::size_t size : shape) sizes.push_back(size == any ? Json() : Json(size));
  return sizes;
}

Json node_json(const Node<>& node) {
  Json outputs = Json::array();
  for (const Var<>& output : node.outputs()) {
    outputs.push_back({{"name", output.name()}, {"shape", shape_json(output.shape())}});
  }
  const AnyModule<> module = node.module();
  return {{"type", node.type()}, {"name", module ? module.name() : ""}, {"outputs", outputs}};
}

Json model_json(const Graph<>& graph) {
  std::size_t parameters = 0;
  for (const Parameter<>& parameter : graph.parameters()) parameters += parameter.shape().size();
  Json all_nodes = Json::array();
  for (const Node<>& node : nodes(graph)) all_nodes.push_back(node_json(node));
  Json weights = Json::array();
  for (const auto& [name, weight] : graph.weights()) {
    weights.push_back(
        {{"name", name}, {"shape", shape_json(weight.shape())}, {"trainable", weight.trainable()}});
  }
  return {{"parameters", parameters}, {"nodes", all_nodes}, {"weights", weights}};
}

}  // namespace

void run_inspect(const Arguments& arguments) {
  const Graph<> graph = load_model(model_choice(arguments));
  if (arguments.json) return print_json(model_json(graph));
  print(arguments.dot ? to_dot(graph) : summary(graph));
}

}  // namespace tickgraph::cli
