#include "graph/rows/row_call.hpp"

#include <algorithm>

namespace tickgraph::detail {
namespace {

/// Many rows are of one number, which is not worth a call.
template <class T>
void copy_row(const T* from, std::size_t size, T* to) {
  if (size == 1) {
    *to = *from;
  } else {
    std::copy_n(from, size, to);
  }
}

}  // namespace

template <class T>
void RowCall<T>::prepare(Node<T>& node, const RowUse& use, std::size_t limit, Needs<T>& needs) {
  const Call<T>& whole = node.call;
  const std::size_t count = std::min(limit, most_rows);
  slots_.resize(whole.input_count + whole.output_count);
  inputs_.assign(whole.inputs, whole.inputs + whole.input_count);
  read_.clear();
  written_.clear();
  std::size_t size = 0;
  const auto add = [&](std::vector<Piece>& pieces, const Slot<T>& slot, Slot<T>& part) {
    part.shape = slot.shape;
    pieces.push_back({&slot, &part, slot.size / slot.shape[0], size});
    size += round_up(count * pieces.back().row_size, cache_line / sizeof(T));
  };
  for (std::size_t i = 0; i < whole.input_count; ++i) {
    if (use.roles[i] != RowUse::Role::rows) continue;
    add(read_, *whole.inputs[i], slots_[i]);
    inputs_[i] = &slots_[i];
  }
  call_.outputs = &slots_[whole.input_count];
  for (std::size_t i = 0; i < whole.output_count; ++i)
    add(written_, whole.outputs[i], call_.outputs[i]);
  values_.reserve<T>(size);
  call_.inputs = inputs_.data();
  call_.input_count = whole.input_count;
  call_.output_count = whole.output_count;
  call_.environment = whole.environment;
  call_.mode = whole.mode;
  needs_setup_ = use.needs_setup;
  saves_ = false;
  // Some modules have a way of their own with one row, and memory for that.
  resize(node, 1, needs);
  resize(node, count, needs);
}

template <class T>
void RowCall<T>::resize(Node<T>& node, std::size_t count, Needs<T>& needs) {
  count_ = 0;
  for (const auto* pieces : {&read_, &written_}) {
    for (const Piece& piece : *pieces) {
      piece.part->shape[0] = count;
      piece.part->size = count * piece.row_size;
    }
  }
  if (needs_setup_) {
    needs.source = node.source_call();
    run_setup(node.module, call_, needs);
    for (std::size_t i = 0; i < call_.output_count; ++i) {
      if (needs.outputs[i] == call_.outputs[i].shape) continue;
      throw Error(place_of(node.module), " says that it is row-wise, so it must give shape ",
                  call_.outputs[i].shape, ", got ", needs.outputs[i]);
    }
    scratch_.reserve_bytes(needs.scratch_bytes);
    call_.saved = saved_.reserve_bytes(needs.saved_bytes);
    saves_ = saves_ || needs.saved_bytes != 0;
  }
  count_ = count;
}

template <class T>
void RowCall<T>::expect(std::span<const Row> rows) const {
  const auto fetch = [&](const Piece& piece) {
    if (piece.whole->size * sizeof(T) < 128 * 1024) return;
    for (const Row row : rows.first(std::min(rows.size(), most_rows))) {
      const T* start = piece.whole->data + row * piece.row_size;
      prefetch(start);
      prefetch(start + piece.row_size - 1);
    }
  };
  std::ranges::for_each(read_, fetch);
  std::ranges::for_each(written_, fetch);
}

template <class T>
Call<T>& RowCall<T>::gather(Node<T>& node, std::span<const Row> rows, Needs<T>& needs,
                            Journal<T>& journal) {
  if (rows.size() != count_) resize(node, rows.size(), needs);
  in_place_ =
      std::ranges::adjacent_find(rows, [](Row a, Row b) { return b != a + 1; }) == rows.end();
  const auto point = [&](const Piece& piece) {
    return piece.part->data = in_place_ ? piece.whole->data + rows[0] * piece.row_size
                                        : values_.data<T>() + piece.offset;
  };
  for (const Piece& piece : read_) {
    T* to = point(piece);
    for (std::size_t i = 0; !in_place_ && i < rows.size(); ++i)
      copy_row(piece.whole->data + rows[i] * piece.row_size, piece.row_size,
               to + i * piece.row_size);
  }
  for (const Piece& piece : written_) {
    point(piece);
    for (const Row row : rows)
      journal.record(node, piece.whole->data + row * piece.row_size, piece.row_size);
  }
  return call_;
}

template <class T>
void RowCall<T>::scatter(Node<T>& node, std::span<const Row> rows) {
  node.call.read_mode = node.call.read_mode || call_.read_mode;
  if (in_place_) return;
  for (const Piece& piece : written_) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      copy_row(piece.part->data + i * piece.row_size, piece.row_size,
               piece.whole->data + rows[i] * piece.row_size);
    }
  }
}

template class RowCall<float>;
template class RowCall<double>;

}  // namespace tickgraph::detail
