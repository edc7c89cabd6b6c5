#include "tickgraph/transform/check.hpp"

#include <array>
#include <ostream>
#include <unordered_set>

#include "graph/access.hpp"
#include "graph/order.hpp"

namespace tickgraph {
namespace {

template <class T>
std::vector<std::string> unreached_from(const detail::Engine<T>& engine, detail::Node<T>* loss) {
  const auto gradient_goes_to = [](detail::Node<T>& node, std::size_t input) {
    return detail::erased(node.module).passes_gradient(input) ? node.input(input).node : nullptr;
  };
  std::unordered_set<const void*> seen;
  for (const auto* node : detail::in_order_from<T>(std::array{loss}, gradient_goes_to)) {
    for (const auto* use : node->weight_uses()) seen.insert(&use->state());
  }
  std::vector<std::string> names;
  for (const auto* use : engine.weights_in_order()) {
    if (use->weight().trainable() && seen.insert(&use->state()).second) names.push_back(use->name);
  }
  return names;
}

}  // namespace

template <class T>
Findings<T> check(const Graph<T>& graph, const Var<T>& loss) {
  const detail::Engine<T>& engine = detail::engine_of(graph);
  Findings<T> findings;
  std::vector<bool> used(engine.nodes.size());
  if (loss) {
    detail::Node<T>* node = output_of(engine, loss).node;
    used[node->id] = true;
    findings.unreached_parameters = unreached_from(engine, node);
  }
  for (const auto& delay : engine.clock.delays()) {
    if (delay->source.node != nullptr) {
      used[delay->source.node->id] = true;
    } else {
      findings.unfed_delays.push_back(var_in(graph, detail::Output<T>{&delay->node()}));
    }
  }
  const auto is_named = [](const Var<T>& var) { return !var.name().empty(); };
  for (const auto& node : engine.nodes) {
    if (!node || node->consumers != nullptr || used[node->id]) continue;
    const std::vector<Var<T>> outputs = vars_in(graph, *node);
    if (node->kind == detail::NodeKind::input) {
      findings.unused_inputs.push_back(outputs[0]);
    } else if (std::ranges::none_of(outputs, is_named)) {
      findings.dangling_nodes.emplace_back(outputs[0]);
    }
  }
  return findings;
}

template <class T>
std::ostream& operator<<(std::ostream& out, const Findings<T>& findings) {
  const auto place = [](const Var<T>& var) {
    return detail::engine_of(var).names.place(detail::output_of(var));
  };
  for (const Var<T>& input : findings.unused_inputs) out << place(input) << " is not used\n";
  for (const Node<T>& node : findings.dangling_nodes) {
    out << "nothing reads " << place(node.outputs()[0]) << '\n';
  }
  for (const Var<T>& delay : findings.unfed_delays) out << "nothing feeds " << place(delay) << '\n';
  for (const std::string& name : findings.unreached_parameters) {
    out << "the loss does not reach parameter '" << name << "'\n";
  }
  return out;
}

template Findings<float> check(const Graph<float>&, const Var<float>&);
template Findings<double> check(const Graph<double>&, const Var<double>&);
template std::ostream& operator<<(std::ostream&, const Findings<float>&);
template std::ostream& operator<<(std::ostream&, const Findings<double>&);

}  // namespace tickgraph
