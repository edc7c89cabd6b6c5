// The engine's part in changing some rows of an input or a delay.

#include <algorithm>
#include <cstring>
#include <limits>

#include "graph/engine.hpp"

namespace tickgraph::detail {
namespace {

template <class T>
bool holds_rows(const Node<T>& node, const Clock<T>& clock) {
  const Slot<T>& slot = node.outputs()[0];
  const bool is_plain_delay = node.kind == NodeKind::delay && !clock.delay(node).is_window();
  return (node.kind == NodeKind::input || is_plain_delay) && slot.shape.rank() > 0 &&
         slot.shape[0] < std::numeric_limits<Row>::max();
}

/// How many rows the values are, for an array of this shape, or `any` if they are not whole rows.
template <class T>
std::size_t rows_among(const ArrayRef<T>& values, const Shape& whole, std::size_t row_size) {
  const Shape& given = values.shape();
  if (values.is_list()) return row_size > 0 && given[0] % row_size == 0 ? given[0] / row_size : any;
  const bool is_one = given.rank() + 1 == whole.rank();
  const bool fits = (is_one || given.rank() == whole.rank()) &&
                    std::equal(whole.begin() + 1, whole.end(), given.begin() + (is_one ? 0 : 1));
  if (!fits) return any;
  return is_one ? 1 : given[0];
}

}  // namespace

// `values` holds either the changed rows in their order, or all rows.
template <class T>
void Engine<T>::write_rows(Node<T>& node, const T* values, bool all_rows) {
  if (changed_rows_.empty()) return;
  const Slot<T>& slot = node.outputs()[0];
  const std::size_t size = slot.size / slot.shape[0];
  evaluator.touch(node);
  for (const Row row : changed_rows_) evaluator.journal.record(node, slot.data + row * size, size);
  evaluator.invalidate_rows(node, changed_rows_);
  for (std::size_t i = 0; const Row row : changed_rows_)
    std::copy_n(values + (all_rows ? row : i++) * size, size, slot.data + row * size);
  evaluator.note_change();
}

template <class T>
void Engine<T>::set_rows(Node<T>& node, const RowNumbers& rows, const ArrayRef<T>& values) {
  evaluator.check_idle();
  const auto refusal = [&](const auto&... reason) {
    return Error("set_rows: ", names.place({&node}), reason...);
  };
  if (!node.module && !node.valid) throw refusal(" has no value; set it first");
  if (!holds_rows(node, clock))
    throw refusal(" must be an input or a plain delay, with at least one axis");
  const Shape& shape = node.outputs()[0].shape;
  std::size_t size = 1;
  for (std::size_t axis = 1; axis < shape.rank(); ++axis) size *= shape[axis];
  const std::size_t listed = rows.at == nullptr ? 1 : rows.count;
  const std::size_t count = values.is_number() ? listed : rows_among(values, shape, size);
  if (count == any || (rows.at != nullptr && count != listed)) {
    throw refusal(" needs ", rows.at == nullptr ? "whole" : join(listed), " rows of shape ",
                  shape.axes(1, shape.rank()), ", got shape ", values.shape());
  }
  changed_rows_.clear();
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t row = rows.at == nullptr ? rows.first + i : rows.at(rows.list, i);
    if (row >= shape[0])
      throw refusal(" has ", shape[0], " rows, got row ", static_cast<std::ptrdiff_t>(row));
    changed_rows_.push_back(static_cast<Row>(row));
  }
  // The values may be a view of the very rows.
  T* staged = staging_.reserve<T>(count * size);
  values.copy_to(staged, count * size);
  write_rows(node, staged, false);
}

template <class T>
void Engine<T>::assign(Node<T>& node, const ArrayRef<T>& values) {
  evaluator.check_idle();
  const Slot<T>& slot = node.outputs()[0];
  if (node.module || node.kind == NodeKind::constant || !node.valid ||
      shape_for(node, values) != slot.shape)
    return set(node, values);
  const View<const T> staged = stage(values, slot.shape);
  // By their bits, so that a NaN equals itself and the two zeros differ.
  const auto differ = [&](std::size_t start, std::size_t size) {
    return size > 0 && std::memcmp(staged.data() + start, slot.data + start, size * sizeof(T)) != 0;
  };
  if (!differ(0, slot.size)) return;
  if (!holds_rows(node, clock)) return set(node, values);
  const std::size_t size = slot.size / slot.shape[0];
  changed_rows_.clear();
  changed_rows_.reserve(slot.shape[0]);
  for (Row row = 0; row < slot.shape[0]; ++row) {
    if (differ(row * size, size)) changed_rows_.push_back(row);
  }
  write_rows(node, staged.data(), true);
}

template void Engine<float>::set_rows(Node<float>&, const RowNumbers&, const ArrayRef<float>&);
template void Engine<float>::assign(Node<float>&, const ArrayRef<float>&);
template void Engine<double>::set_rows(Node<double>&, const RowNumbers&, const ArrayRef<double>&);
template void Engine<double>::assign(Node<double>&, const ArrayRef<double>&);

}  // namespace tickgraph::detail
