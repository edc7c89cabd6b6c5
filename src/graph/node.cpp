#include "graph/node.hpp"

#include <new>
#include <utility>

namespace tickgraph::detail {
namespace {

// Values up to this size sit next to their node, which saves an allocation and a cache miss.
constexpr std::size_t inline_limit = 256;
constexpr std::size_t inline_alignment = alignof(std::max_align_t);

template <class T>
std::size_t inline_bytes(const Shape& shape) {
  return round_up(shape.size() * sizeof(T), inline_alignment);
}

/// The bytes of all outputs if they can be inline, and otherwise 0.
template <class T>
std::size_t inline_bytes(std::span<const Shape> outputs) {
  std::size_t bytes = 0;
  for (const Shape& shape : outputs) {
    if (shape.size() > inline_limit) return 0;
    bytes += inline_bytes<T>(shape);
  }
  return bytes <= inline_limit ? bytes : 0;
}

template <class Item>
Item* construct(void*& memory, std::size_t count) {
  auto* items = static_cast<Item*>(memory);
  std::uninitialized_value_construct_n(items, count);
  memory = items + count;
  return items;
}

}  // namespace

template <class T>
void Node<T>::Free::operator()(Node* node) const {
  std::destroy_at(node);
  ::operator delete(node);
}

template <class T>
typename Node<T>::Pointer Node<T>::make(NodeKind kind, std::span<const Output<T>> inputs,
                                        std::span<const Shape> outputs) {
  const std::size_t values = kind == NodeKind::module ? inline_bytes<T>(outputs) : 0;
  const std::size_t header = sizeof(Node) + inputs.size() * (sizeof(Edge<T>) + sizeof(void*));
  const std::size_t padding = values == 0 ? 0 : round_up(header, inline_alignment) - header;
  void* memory = ::operator new(header + padding + values + outputs.size() * sizeof(Slot<T>));
  Pointer node(construct<Node>(memory, 1));
  auto* edges = construct<Edge<T>>(memory, inputs.size());
  auto* input_slots = construct<Slot<T>*>(memory, inputs.size());
  void* next_value = static_cast<std::byte*>(memory) + padding;
  memory = static_cast<std::byte*>(next_value) + values;
  auto* slots = construct<Slot<T>>(memory, outputs.size());

  node->kind = kind;
  node->inline_values = values != 0;
  node->call.inputs = input_slots;
  node->call.outputs = slots;
  node->call.input_count = static_cast<std::uint32_t>(inputs.size());
  node->call.output_count = static_cast<std::uint32_t>(outputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    edges[i].consumer = node.get();
    node->set_input(i, inputs[i]);
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const Shape& shape = outputs[i];
    slots[i].shape = shape;
    slots[i].size = shape.size();
    for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis] == any) slots[i].open_axes |= 1U << axis;
    }
    if (node->inline_values)
      slots[i].data = construct<T>(next_value, inline_bytes<T>(shape) / sizeof(T));
  }
  return node;
}

template <class T>
void Node<T>::set_input(std::size_t index, Output<T> input) {
  edges()[index].producer = input.node;
  const_cast<Slot<T>**>(call.inputs)[index] = &input.slot();
}

template <class T>
void Edge<T>::connect() {
  place = &producer->consumers;
  next = std::exchange(*place, this);
  if (next != nullptr) next->place = &next;
}

template <class T>
void Edge<T>::disconnect() {
  *place = next;
  if (next != nullptr) next->place = place;
}

template <class T>
void Node<T>::reshape(Slot<T>& slot, const Shape& shape) {
  if (slot.shape == shape) return;
  slot.shape = shape;
  slot.size = shape.size();
  for (Edge<T>* edge = consumers; edge != nullptr; edge = edge->next) {
    edge->consumer->needs_setup = true;
  }
}

static_assert(Shape::max_rank <= 8, "Slot::open_axes has one bit for each axis");

template struct Edge<float>;
template struct Edge<double>;
template struct Node<float>;
template struct Node<double>;

}  // namespace tickgraph::detail
