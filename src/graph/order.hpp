#pragma once

#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/invoke.hpp"
#include "graph/node.hpp"

namespace tickgraph::detail {

enum class Mark : std::uint8_t { unseen, open, done };

/// The roots and what they read, producers first, and otherwise in the order of the roots.
///
/// `producer_of(node, input)` gives the wiring, which need not be the present one, or null for an
/// input to pass over. Throws if that has a cycle. It writes nothing into the nodes, and costs only
/// what it finds. `marks` go by id.
template <class T, class Roots, class ProducerOf,
          class Marks = std::unordered_map<std::uint32_t, Mark>>
std::vector<Node<T>*> in_order_from(Roots&& roots, ProducerOf&& producer_of, Marks marks = {}) {
  std::vector<Node<T>*> order;
  std::vector<std::pair<Node<T>*, std::size_t>> stack;
  const auto enter = [&](Node<T>* node) {
    if (node == nullptr || marks[node->id] == Mark::done) return;
    if (std::exchange(marks[node->id], Mark::open) == Mark::open) {
      throw Error(place_of(node->module), " would depend on itself, with no delay in the cycle");
    }
    stack.emplace_back(node, 0);
  };
  for (const auto& root : roots) {
    if (root) enter(&*root);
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

/// The wiring as it is now.
template <class T>
Node<T>* present_producer(Node<T>& node, std::size_t input) {
  return node.edges()[input].producer;
}

/// All nodes, producers first, and otherwise in the order of creation.
template <class T, class ProducerOf = decltype(&present_producer<T>)>
std::vector<Node<T>*> in_order(const Nodes<T>& nodes,
                               ProducerOf producer_of = present_producer<T>) {
  return in_order_from<T>(nodes, producer_of, std::vector<Mark>(nodes.size()));
}

}  // namespace tickgraph::detail
