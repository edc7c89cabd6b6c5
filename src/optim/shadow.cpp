#include "optim/shadow.hpp"

#include <algorithm>
#include <cstring>
#include <functional>

#include "core/axes.hpp"

namespace tickgraph::detail {
namespace {

template <class Attempt, class Make>
const auto& attempted(Attempt& attempt, const Make& make) {
  if (attempt.made) return attempt.value;
  try {
    attempt.value = make();
  } catch (const Error&) {
    attempt.value.reset();  // Some module has no rule, so its backward must serve.
  }
  attempt.made = true;
  return attempt.value;
}

}  // namespace

template <class T>
Shadow<T>::Shadow(const Graph<T>& source, const Coordinates<T>& coordinates,
                  const std::vector<Var<T>>& outputs, bool squares)
    : source_(engine_of(source)),
      graph_(source.clone({.share_parameters = true})),
      layout_(coordinates.layout()),
      size_(coordinates.size()),
      squares_(squares),
      followed_at_(source_.evaluator.changes) {
  for (const auto& node : source_.nodes) {
    if (!node) continue;
    if (node->kind == NodeKind::input || node->kind == NodeKind::delay)
      sources_.push_back(twins_.size());
    if (node->module && !is_the_librarys(node->module)) has_users_modules_ = true;
    twins_.emplace_back(node.get(), output_of(graph_.var(var_in(source, {node.get()}))).node);
  }
  for (const auto& [name, is_input] : coordinates.variables()) {
    variables_.push_back(is_input ? graph_.var(name) : graph_.parameter(graph_.parameter(name)));
  }
  for (const Var<T>& output : outputs) {
    const Shape shape = outputs_.empty() ? Shape() : output.shape();
    outputs_.push_back({graph_.var(output), graph_.input({}, shape)});
  }
}

template <class T>
bool Shadow<T>::start_over() {
  for (const auto& [theirs, ours] : twins_) {
    if (theirs->call.training() != ours->call.training()) return false;
  }
  invalidate_modules();
  return true;
}

template <class T>
void Shadow<T>::note_load() {
  if (has_users_modules_) invalidate_modules();
}

// A module may read something outside the graph, and have been invalidated in the source for that.
// Its derivatives may hold copies of it.
template <class T>
void Shadow<T>::invalidate_modules() {
  Engine<T>& engine = engine_of(graph_);
  for (const auto& node : engine.nodes) {
    if (node && node->module) engine.invalidate(*node);
  }
}

// They are made on demand, since a variable may leave no room for another axis.
template <class T>
const std::vector<Var<T>>& Shadow<T>::direction_inputs() {
  while (directions_.size() < variables_.size()) {
    const Shape shape = with_axis(variables_[directions_.size()].shape(), 0, any);
    directions_.push_back(graph_.input({}, shape));
  }
  return directions_;
}

template <class T>
void Shadow<T>::follow() {
  if (followed_at_ == source_.evaluator.changes) return;
  Engine<T>& engine = engine_of(graph_);
  for (const std::size_t index : sources_) {
    const auto [theirs, ours] = twins_[index];
    const Slot<T>& from = theirs->outputs()[0];
    const Slot<T>& to = ours->outputs()[0];
    if (!theirs->valid) {
      if (ours->valid) engine.unset(*ours);
    } else if (!ours->valid || from.shape != to.shape ||
               (from.size != 0 && std::memcmp(from.data, to.data, from.size * sizeof(T)) != 0)) {
      engine.set(*ours, from.view());
    }
  }
  followed_at_ = source_.evaluator.changes;
}

// By rows it takes a pass for each entry of a row, forward one for each entry of the point, and
// backward about two for each entry of the output.
template <class T>
bool Shadow<T>::jacobian(std::size_t output, double* rows) {
  Result& result = outputs_[output];
  const View<const T> all = values(output);
  if (all.size() == 0) return true;
  if (all.shape().rank() > 0 && all.shape()[0] > 1 && all.size() / all.shape()[0] <= size_) {
    const auto& terms =
        attempted(result.by_rows, [&] { return terms_by_rows(result.var, variables_); });
    if (terms && write_by_rows(*terms, all, rows)) return true;
  }
  if (size_ > 2 * all.size()) return false;
  const auto& changes = attempted(result.forward, [&] {
    return SolverDerivatives<T>::along(result.var, variables_, direction_inputs());
  });
  if (changes) write_forward(*changes, all.size(), rows);
  return changes.has_value();
}

template <class T>
bool Shadow<T>::write_by_rows(const RowTerms<T>& terms, View<const T> values, double* rows) {
  const std::size_t count = values.size();
  bool fits = true;
  const auto values_of = [&](const Var<T>& factor, std::size_t size) -> kernels::RowValues<T> {
    if (!factor) return {.size = size};
    const View<const T> view = factor.view();
    // A size that was `any` may have turned out as 1, and have been broadcast over the rows.
    fits = fits && view.shape()[0] == values.shape()[0];
    return {view.data(), size, view.size() == count * size ? 1 : count / values.shape()[0]};
  };
  products_.clear();
  covered_.assign(layout_.size(), false);
  for (const RowTerm<T>& term : terms.terms) {
    const kernels::RowValues<T> right = values_of(term.right, term.right_size);
    if (term.mix) continue;
    products_.push_back({values_of(term.left, term.left_size), right, layout_[term.variable].offset,
                         covered_[term.variable] ? kernels::Write::add : kernels::Write::store});
    covered_[term.variable] = true;
  }
  if (!fits) return false;
  if (products_.empty()) {
    std::fill_n(rows, count * size_, 0);
  } else {
    for (std::size_t i = 0; i < layout_.size(); ++i) {
      if (!covered_[i])
        products_.push_back({{}, {.size = layout_[i].shape.size()}, layout_[i].offset});
    }
    kernels::write_outer_products<T>(products_, count, size_, rows);
  }
  for (const RowTerm<T>& term : terms.terms) {
    if (term.mix) add_mixed(term, terms.mixed, count, rows);
  }
  return true;
}

// A shared value mostly depends on few entries, so most of its slopes are 0.
template <class T>
void Shadow<T>::add_mixed(const RowTerm<T>& term, const std::vector<std::size_t>& variables,
                          std::size_t count, double* rows) const {
  const T* slopes = term.mix.view().data();
  const T* right = term.right.view().data();
  const std::size_t width = term.right_size;
  const std::size_t stride = size_;
  for (const std::size_t variable : variables) {
    double* column = rows + layout_[variable].offset;
    for (double* end = column + layout_[variable].shape.size(); column != end; ++column) {
      for (std::size_t j = 0; j < width; ++j) {
        const double slope = *slopes++;
        for (std::size_t row = 0; slope != 0 && row < count; ++row)
          column[row * stride] += slope * right[row * width + j];
      }
    }
  }
}

template <class T>
void Shadow<T>::write_forward(const Var<T>& changes, std::size_t count, double* rows) {
  if (!changes) std::fill_n(rows, count * size_, 0);
  for (std::size_t first = 0; changes && first < size_; first += block) {
    const std::size_t directions = std::min(block, size_ - first);
    set_directions(first, directions, nullptr);
    const T* columns = changes.view().data();
    for (std::size_t entry = 0; entry < count; ++entry) {
      for (std::size_t k = 0; k < directions; ++k)
        rows[entry * size_ + first + k] = columns[k * count + entry];
    }
  }
}

/// Sets `v` as the one direction, or if it is null some of the unit directions.
template <class T>
void Shadow<T>::set_directions(std::size_t first, std::size_t count, const double* v) {
  if (v == nullptr && first == first_direction_) return;
  first_direction_ = any;
  for (std::size_t i = 0; i < layout_.size(); ++i) {
    const auto& [name, offset, own] = layout_[i];
    const Shape shape = with_axis(own, 0, count);
    buffer_.assign(shape.size(), 0);
    if (v != nullptr) std::copy_n(v + offset, own.size(), buffer_.begin());
    for (std::size_t k = 0; v == nullptr && k < count; ++k) {
      if (const std::size_t place = first + k - offset; place < own.size())
        buffer_[k * own.size() + place] = 1;
    }
    directions_[i].set(buffer_, shape);
  }
  if (v == nullptr) first_direction_ = first;
}

template <class T>
void Shadow<T>::add_curvature(Of of, double factor, const std::vector<std::vector<T>>& weights,
                              const double* v, double* sum) {
  std::vector<Var<T>>& products = curvatures_[static_cast<std::size_t>(of)];
  const std::size_t begin = of == Of::constraints ? 1 : 0;
  const std::size_t end = of == Of::cost ? 1 : outputs_.size();
  if (products.empty()) {
    std::vector<typename SolverDerivatives<T>::Sum> sums;
    for (std::size_t i = begin; i < end; ++i)
      sums.push_back({outputs_[i].var, outputs_[i].weights, i == 0 && squares_});
    products = SolverDerivatives<T>::curvature(sums, variables_, direction_inputs());
  }
  // The gradient stays valid from one product to the next, unless its factor is set again.
  const Var<T>& own_factor = outputs_[0].weights;
  if (!own_factor.valid() || own_factor.item() != static_cast<T>(factor))
    own_factor.set(static_cast<T>(factor));
  for (std::size_t i = 1; i < end; ++i) outputs_[i].weights.set(weights[i - 1], values(i).shape());

  const std::size_t total = v == nullptr ? size_ : 1;
  for (std::size_t first = 0; first < total; first += block) {
    const std::size_t count = std::min(block, total - first);
    set_directions(first, count, v);
    for (std::size_t i = 0; i < layout_.size(); ++i) {
      const std::size_t size = layout_[i].shape.size();
      for (std::size_t k = 0; products[i] && k < count; ++k) {
        const T* product = products[i].view().data() + k * size;
        double* part = sum + (first + k) * size_ + layout_[i].offset;
        std::transform(product, product + size, part, part, std::plus<double>());
      }
    }
  }
}

template class Shadow<float>;
template class Shadow<double>;

}  // namespace tickgraph::detail
