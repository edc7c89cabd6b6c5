#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "core/invoke.hpp"
#include "graph/node.hpp"

namespace tickgraph::detail {

/// The wanted nodes and what they read, producers first, and otherwise in the order of creation.
///
/// `producer_of(node, input)` gives the wiring, which need not be the present one, or null for an
/// input to pass over. Throws if that has a cycle. It writes nothing into the nodes.
template <class T, class Wanted, class ProducerOf>
std::vector<Node<T>*> in_order(const Nodes<T>& nodes, Wanted&& wanted, ProducerOf&& producer_of) {
  enum class Mark : std::uint8_t { unseen, open, done };
  std::vector<Mark> marks(nodes.size());
  std::vector<Node<T>*> order;
  std::vector<std::pair<Node<T>*, std::size_t>> stack;
  const auto enter = [&](Node<T>* node) {
    if (node == nullptr || marks[node->id] == Mark::done) return;
    if (std::exchange(marks[node->id], Mark::open) == Mark::open) {
      throw Error(place_of(node->module), " would depend on itself, with no delay in the cycle");
    }
    stack.emplace_back(node, 0);
  };
  for (const auto& root : nodes) {
    if (root && wanted(*root)) enter(root.get());
    while (!stack.empty()) {
      Node<T>& node = *stack.back().first;
      if (const std::size_t input = stack.back().second++; input < node.call.input_count) {
        enter(producer_of(node, input));
        continue;
      }
      marks[node.id] = Mark::done;
      order.push_back(&node);
      stack.pop_back();
    }
  }
  return order;
}

/// All nodes as they are wired now.
template <class T>
std::vector<Node<T>*> in_order(const Nodes<T>& nodes) {
  return in_order<T>(
      nodes, [](const Node<T>& /*node*/) { return true; },
      [](Node<T>& node, std::size_t input) { return node.input(input).node; });
}

}  // namespace tickgraph::detail
