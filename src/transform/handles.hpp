#pragma once

// Between a graph's nodes and the public handles to them.

#include <string>
#include <vector>

#include "graph/access.hpp"
#include "nn/schedule/draft.hpp"
#include "tickgraph/transform/node.hpp"

namespace tickgraph::detail {

template <class T>
std::vector<tickgraph::Node<T>> handles_in(const Graph<T>& graph,
                                           const std::vector<Node<T>*>& nodes) {
  std::vector<tickgraph::Node<T>> handles;
  handles.reserve(nodes.size());
  for (Node<T>* node : nodes) handles.emplace_back(var_in(graph, Output<T>{node}));
  return handles;
}

/// What the node reads: its inputs, or what feeds it.
template <class T>
std::vector<Output<T>> read_by(const Engine<T>& engine, Node<T>& node) {
  std::vector<Output<T>> read;
  for (std::size_t i = 0; i < node.call.input_count; ++i) read.push_back(node.input(i));
  if (engine.source_of(node).node != nullptr) read.push_back(engine.source_of(node));
  return read;
}

/// "Linear 'hidden'", "Add -> y" or "Add #7": enough to tell a module's node from the others.
template <class T>
std::string title_of(const Engine<T>& engine, Node<T>& node) {
  const std::string& var = engine.names.of({&node});
  if (!var.empty()) return join(place_of(node.module), " -> ", var);
  return node.module.name().empty() ? join(node.module.type(), " #", engine.serials.of(node.id))
                                    : place_of(node.module);
}

/// The same for a call. Inside a Scan it is "Scan 'encoder' / Linear 'hidden'".
template <class T>
std::string title_of(const Engine<T>& engine, const Site<T>& site) {
  if (site.outer == nullptr) return title_of(engine, site.node);
  const Step<T>& step = site.body->steps[site.step];
  const std::string& var = step.outputs[0].name;
  const std::string mark = !var.empty()                 ? " -> " + var
                           : step.module.name().empty() ? join(" #", site.step)
                                                        : "";
  return join(title_of(engine, *site.outer), " / ", title_of(step), mark);
}

/// Keeps `item` in one of a graph's lists, and the graph alive, for as long as it lives.
template <class T, class Item>
class Attachment {
 public:
  Attachment(const Graph<T>& graph, std::vector<Item*>& list, Item* item)
      : graph_(graph), list_(list), item_(item) {
    list.push_back(item);
  }
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;
  ~Attachment() { std::erase(list_, item_); }

  const Graph<T>& graph() const { return graph_; }

 private:
  Graph<T> graph_;
  std::vector<Item*>& list_;
  Item* item_;
};

}  // namespace tickgraph::detail
