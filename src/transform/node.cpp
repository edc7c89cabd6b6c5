#include "tickgraph/transform/node.hpp"

#include <algorithm>

#include "graph/order.hpp"
#include "transform/handles.hpp"

namespace tickgraph {

template <class T>
Node<T>::Node(const Var<T>& var)
    : first_output_(detail::var_in(var, detail::Output<T>{detail::output_of(var).node})) {}

template <class T>
std::string_view Node<T>::type() const {
  const detail::Node<T>& node = *detail::output_of(first_output_).node;
  return node.module ? node.module.type() : detail::to_string(node.kind);
}

template <class T>
AnyModule<T> Node<T>::module() const {
  return detail::output_of(first_output_).node->module;
}

template <class T>
std::vector<Var<T>> Node<T>::inputs() const {
  std::vector<Var<T>> vars;
  detail::Node<T>& node = *detail::output_of(first_output_).node;
  for (const detail::Output<T> input : read_by(detail::engine_of(first_output_), node)) {
    vars.push_back(var_in(first_output_, input));
  }
  return vars;
}

template <class T>
std::vector<Var<T>> Node<T>::outputs() const {
  return vars_in(first_output_, *detail::output_of(first_output_).node);
}

template <class T>
std::vector<Node<T>> consumers(const Var<T>& var) {
  const detail::Output<T> output = detail::output_of(var);
  std::vector<detail::Node<T>*> readers;
  for (detail::Edge<T>* edge = output.node->consumers; edge != nullptr; edge = edge->next) {
    if (edge->read() == output) readers.push_back(edge->consumer);
  }
  for (const auto* delay : detail::engine_of(var).clock.fed_by(*output.node)) {
    if (delay->source == output) readers.push_back(&delay->node());
  }
  std::ranges::sort(readers, {}, &detail::Node<T>::id);
  readers.erase(std::unique(readers.begin(), readers.end()), readers.end());
  return handles_in(var.graph(), readers);
}

template <class T>
std::vector<Node<T>> nodes(const Graph<T>& graph) {
  return handles_in(graph, detail::in_order<T>(detail::engine_of(graph).nodes));
}

template class Node<float>;
template class Node<double>;
template std::vector<Node<float>> consumers(const Var<float>&);
template std::vector<Node<double>> consumers(const Var<double>&);
template std::vector<Node<float>> nodes(const Graph<float>&);
template std::vector<Node<double>> nodes(const Graph<double>&);

}  // namespace tickgraph
