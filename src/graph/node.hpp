#pragma once

// The one kind of thing that a graph is made of.

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/buffer.hpp"
#include "tickgraph/core/any_module.hpp"

namespace tickgraph::detail {

enum class NodeKind : std::uint8_t { input, constant, parameter, delay, module };

template <class T>
struct Node;
template <class T>
class WeightUse;

/// One input of `consumer`, and a link in the list of `producer`'s consumers. What feeds a delay
/// has no edge, which is why invalidation and gradients stop there.
template <class T>
struct Edge {
  Node<T>* producer = nullptr;
  Node<T>* consumer = nullptr;
  Edge* next = nullptr;
};

/// One output of a node: what a Var stands for.
template <class T>
struct Output {
  Node<T>* node = nullptr;
  std::uint32_t index = 0;

  Slot<T>& slot() const { return node->call.outputs[index]; }
  friend bool operator==(const Output&, const Output&) = default;
};

/// A node is one allocation: this header, its edges, pointers to its inputs' slots, its outputs'
/// slots, and their values if these are small and of fixed size. Invalidation and the search for
/// stale nodes read only the start of the header and the edges. All outputs are valid together.
template <class T>
struct Node {
  struct Free {
    void operator()(Node* node) const;
  };
  using Pointer = std::unique_ptr<Node, Free>;

  /// A stale node that reads `inputs`, but is not yet among their consumers.
  static Pointer make(NodeKind kind, std::span<const Output<T>> inputs,
                      std::span<const Shape> outputs);

  Buffer storage;  ///< Saved values, and outputs that are not inline.
  std::unique_ptr<std::vector<WeightUse<T>*>> weights;  ///< Null if it has none.
  AnyModule<T> module;                                  ///< Empty unless the kind is `module`.
  Call<T> call;

  Edge<T>* consumers = nullptr;
  Node* link = nullptr;      ///< Traversals keep their stacks in the nodes, not on the call stack.
  std::uint32_t cursor = 0;  ///< The next input that a traversal will look at.
  std::uint32_t id = 0;      ///< Its place in the order of creation.
  NodeKind kind = NodeKind::module;
  bool valid = false;
  bool needs_setup = true;  ///< Shapes or the mode have changed since it last ran.
  bool inline_values = false;
  bool listed_as_sink = false;  ///< It is in the evaluator's list of stale sinks.
  bool visited = false;         ///< By the backward pass under way.
  bool flows = false;           ///< In that pass, something behind it wants a gradient.

  std::span<Edge<T>> edges() { return {reinterpret_cast<Edge<T>*>(this + 1), call.input_count}; }
  std::span<Slot<T>> outputs() const { return {call.outputs, call.output_count}; }
  std::span<WeightUse<T>* const> weight_uses() const {
    return weights ? std::span<WeightUse<T>* const>(*weights) : std::span<WeightUse<T>* const>();
  }

  Output<T> input(std::size_t index) {
    Node* producer = edges()[index].producer;
    return {producer, static_cast<std::uint32_t>(call.inputs[index] - producer->call.outputs)};
  }

  /// Makes a node that is not connected read another output.
  void set_input(std::size_t index, Output<T> input);

  /// Joins, or leaves, the consumers of its inputs.
  void connect();
  void disconnect();

  /// Gives an output a known shape. If that is a change, its consumers will run setup again.
  void reshape(Slot<T>& slot, const Shape& shape);
};

/// A graph's nodes by id. A removed node leaves a null, so that a Var of it can tell.
template <class T>
using Nodes = std::vector<typename Node<T>::Pointer>;

/// The slot's shape with `any` where it was declared so.
template <class T>
Shape declared_shape(const Slot<T>& slot) {
  Shape shape = slot.shape;
  for (std::size_t axis = 0; (slot.open_axes >> axis) != 0; ++axis) {
    if (((slot.open_axes >> axis) & 1) != 0) shape[axis] = any;
  }
  return shape;
}

/// Erases `item` from a list in which it is most likely near the end.
template <class List, class Item>
void erase_last(List& list, const Item& item) {
  for (std::size_t i = list.size(); i-- > 0;) {
    if (std::to_address(list[i]) != item) continue;
    list.erase(list.begin() + static_cast<std::ptrdiff_t>(i));
    return;
  }
}

}  // namespace tickgraph::detail
