#pragma once

// The one kind of thing that a graph is made of.

#include <cstdint>
#include <list>
#include <memory>
#include <ranges>
#include <span>
#include <vector>

#include "core/buffer.hpp"
#include "tickgraph/core/any_module.hpp"

namespace tickgraph::detail {

/// Starts to read memory that will be needed soon.
inline void prefetch(const void* memory) {
  __builtin_prefetch(memory);
  asm volatile("");  // GCC would drop a function that only prefetches, as one without effect.
}

enum class NodeKind : std::uint8_t { input, constant, parameter, delay, module };

/// What derivatives have to do with a node, so that no edit leaves them untrue. Files hold the
/// bits.
struct Roles {
  static constexpr std::uint8_t variable = 1;    ///< One is taken by an output of it.
  static constexpr std::uint8_t passed = 2;      ///< One is taken through it, or of it.
  static constexpr std::uint8_t derivative = 4;  ///< It computes a part of one.
  static constexpr std::uint8_t all = 7;
};

/// What a node that has been stale by rows must know. Becoming wholly stale clears it all.
struct RowFlags {
  bool partial : 1 = false;  ///< It is stale, but only in the rows that `Rows` has listed.
  /// Its partial sums, or its inverse index, follow its inputs. An undone trial can leave a node
  /// partial without this, and a sum must then run whole.
  bool indexed : 1 = false;
  bool unsaved : 1 = false;  ///< It last ran by rows, so what it saves for backward is out of date.
};

template <class T>
struct Node;
template <class T>
struct Output;
template <class T>
class WeightUse;

/// One input of `consumer`, and a link in the list of `producer`'s consumers. What feeds a delay
/// has no edge, which is why invalidation and gradients stop there.
template <class T>
struct Edge {
  Node<T>* producer = nullptr;
  Node<T>* consumer = nullptr;
  Edge* next = nullptr;
  Edge** place = nullptr;  ///< The pointer that points here.

  std::size_t index() const { return this - consumer->edges().data(); }
  Output<T> read() const { return consumer->input(index()); }

  /// Joins, or leaves, the producer's consumers.
  void connect();
  void disconnect();
};

/// One weight of a node, and the node's place among that weight's readers.
template <class T>
struct Reading {
  WeightUse<T>* use = nullptr;
  typename std::list<Node<T>*>::iterator place = {};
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
/// values if these are small and of fixed size, and their slots. Invalidation and the search for
/// stale nodes read only the start of the header and the edges. All outputs are valid together.
template <class T>
struct Node {
  struct Free {
    void operator()(Node* node) const;
  };
  using Pointer = std::unique_ptr<Node, Free>;
  static constexpr std::uint32_t unlisted = ~0U;

  /// A stale node that reads `inputs`, but is not yet among their consumers.
  static Pointer make(NodeKind kind, std::span<const Output<T>> inputs,
                      std::span<const Shape> outputs);

  Buffer storage;  ///< Saved values, and outputs that are not inline.
  std::unique_ptr<std::vector<Reading<T>>> weights;  ///< Null if it has none.
  AnyModule<T> module;                               ///< Empty unless the kind is `module`.
  Call<T> call;

  Edge<T>* consumers = nullptr;
  Node* link = nullptr;      ///< Traversals keep their stacks in the nodes, not on the call stack.
  std::uint32_t cursor = 0;  ///< The next input that a traversal will look at.
  std::uint32_t id = 0;      ///< Its place in the order of creation. See `Nodes`.
  std::uint32_t sink_place = unlisted;  ///< In the evaluator's list of stale sinks.
  bool valid = false;
  RowFlags rows;
  NodeKind kind : 3 = NodeKind::module;
  bool needs_setup : 1 = true;    ///< Shapes or the mode have changed since it last ran.
  bool rows_planned : 1 = false;  ///< `Rows` has looked at it since its last setup.
  bool inline_values : 1 = false;
  bool visited : 1 = false;    ///< By the backward pass under way.
  bool flows : 1 = false;      ///< In that pass, something behind it wants a gradient.
  std::uint8_t roles : 3 = 0;  ///< `Engine::give_roles` sets them.

  bool is_wholly_stale() const { return !valid && !rows.partial; }

  std::span<Edge<T>> edges() { return {reinterpret_cast<Edge<T>*>(this + 1), call.input_count}; }
  std::span<Slot<T>> outputs() const { return {call.outputs, call.output_count}; }
  auto weight_uses() const {
    using Readings = std::span<const Reading<T>>;
    return std::views::transform(weights ? Readings(*weights) : Readings(), &Reading<T>::use);
  }

  Output<T> input(std::size_t index) {
    Node* producer = edges()[index].producer;
    return {producer, static_cast<std::uint32_t>(call.inputs[index] - producer->call.outputs)};
  }

  /// What makes its first input, if a module does.
  const Call<T>* source_call() {
    return !edges().empty() && edges()[0].producer->module ? &edges()[0].producer->call : nullptr;
  }

  /// Makes an input whose edge is not connected read another output.
  void set_input(std::size_t index, Output<T> input);

  /// Gives an output a known shape. If that is a change, its consumers will run setup again.
  void reshape(Slot<T>& slot, const Shape& shape);
};

/// A graph's nodes by id. A removed node leaves a null, until the engine closes the gaps at the
/// start of a transaction and so lowers the ids. `Engine::key` is what lasts.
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

/// Its rows, where a single number counts as one.
template <class T>
std::size_t first_size(const Slot<T>& slot) {
  return slot.shape.rank() == 0 ? 1 : *slot.shape.begin();
}

/// Replaces an input's last values if the new ones take the same shape, which is how a stream
/// arrives. Returns whether it did.
template <class T>
bool refill(const Slot<T>& slot, const ArrayRef<T>& values) {
  if (slot.data == nullptr || !values.plain()) return false;
  const bool one_way = (slot.open_axes & (slot.open_axes - 1)) == 0 && slot.size != 0;
  const bool fits = values.is_number() ? slot.open_axes == 0 || slot.size == 1
                    : values.is_list() ? one_way && *values.shape().begin() == slot.size
                                       : values.shape() == slot.shape;
  if (fits) values.copy_to(slot.data, slot.size);
  return fits;
}

/// Erases the item at `place` by moving the last one there. `place_of(item)` is where an item's
/// place is recorded.
template <class List, class PlaceOf>
void erase_unordered(List& list, std::size_t place, PlaceOf&& place_of) {
  place_of(list.back()) = place;
  std::swap(list[place], list.back());
  list.pop_back();
}

}  // namespace tickgraph::detail
