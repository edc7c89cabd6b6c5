#include "graph/names.hpp"

#include "core/invoke.hpp"

namespace tickgraph::detail {

const char* to_string(NodeKind kind) {
  switch (kind) {
    case NodeKind::input:
      return "input";
    case NodeKind::constant:
      return "constant";
    case NodeKind::parameter:
      return "parameter";
    case NodeKind::delay:
      return "delay";
    case NodeKind::module:
      break;
  }
  return "Var";
}

template <class T>
void Names<T>::give(Output<T> output, const std::string& name) {
  if (!of(output).empty()) untried_prefixes.clear();
  if (name.empty()) {
    if (const auto entry = names_.extract(&output.slot())) outputs_.erase(entry.mapped());
    return;
  }
  if (name == of(output)) return;
  if (taken(name)) throw Error("the name '", name, "' is taken by ", place(find(name)));
  // What can run out of memory comes before any change that shows. An empty entry is no name.
  std::string copy = name;
  std::string& entry = names_[&output.slot()];
  outputs_[name] = output;
  outputs_.erase(entry);
  entry = std::move(copy);
}

template <class T>
void Names<T>::move(Output<T> from, Output<T> to) {
  if (of(from).empty()) return;
  auto entry = names_.extract(&from.slot());
  outputs_.at(entry.mapped()) = to;
  entry.key() = &to.slot();
  names_.erase(entry.key());
  names_.insert(std::move(entry));
}

template <class T>
const std::string& Names<T>::of(Output<T> output) const {
  static const std::string none;
  const auto found = names_.find(&output.slot());
  return found == names_.end() ? none : found->second;
}

template <class T>
Output<T> Names<T>::find(const std::string& name) const {
  const auto found = outputs_.find(name);
  if (found == outputs_.end()) throw Error("the graph has no Var named '", name, "'");
  return found->second;
}

template <class T>
std::string Names<T>::place(Output<T> output) const {
  const Node<T>& node = *output.node;
  if (!of(output).empty()) return join(node.kind, " '", of(output), "'");
  if (node.module) return join("the output of ", place_of(node.module));
  return join("an unnamed ", node.kind, " of shape ", declared_shape(output.slot()));
}

template class Names<float>;
template class Names<double>;

}  // namespace tickgraph::detail
