#include "cli/commands/job.hpp"
#include "cli/text.hpp"
#include "tickgraph/transform/node.hpp"
#include "tickgraph/transform/show.hpp"

namespace tickgraph::cli {
namespace {

std::string shape_json(const Shape& shape) {
  Words sizes;
  for (const std::size_t size : shape) sizes.push_back(size == any ? "null" : std::to_string(size));
  return json::list(sizes);
}

std::string node_json(const Node<>& node) {
  Words outputs;
  for (const Var<>& output : node.outputs()) {
    outputs.push_back(
        json::object({{"name", json::text(output.name())}, {"shape", shape_json(output.shape())}}));
  }
  const AnyModule<> module = node.module();
  return json::object({{"type", json::text(node.type())},
                       {"name", json::text(module ? module.name() : "")},
                       {"outputs", json::list(outputs)}});
}

std::string model_json(const Graph<>& graph) {
  std::size_t parameters = 0;
  for (const Parameter<>& parameter : graph.parameters()) parameters += parameter.shape().size();
  Words all_nodes;
  for (const Node<>& node : nodes(graph)) all_nodes.push_back(node_json(node));
  Words weights;
  for (const auto& [name, weight] : graph.weights()) {
    weights.push_back(json::object({{"name", json::text(name)},
                                    {"shape", shape_json(weight.shape())},
                                    {"trainable", weight.trainable() ? "true" : "false"}}));
  }
  return json::object({{"parameters", std::to_string(parameters)},
                       {"nodes", json::list(all_nodes)},
                       {"weights", json::list(weights)}}) +
         '\n';
}

}  // namespace

void run_inspect(const Arguments& arguments) {
  const Graph<> graph = load_model(model_choice(arguments));
  print(arguments.dot ? to_dot(graph) : arguments.json ? model_json(graph) : summary(graph));
}

}  // namespace tickgraph::cli
