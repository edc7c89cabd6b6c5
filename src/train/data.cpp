#include "tickgraph/train/data.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "graph/access.hpp"
#include "tickgraph/nn/operators.hpp"
#include "train/batches.hpp"

namespace tickgraph::train {
namespace {

template <class T>
void load_field(const Graph<T>& graph, const typename Data<T>::Field& field,
                std::span<const std::size_t> rows, std::vector<T>& room) {
  const Var<T> input = graph.var(field.input);
  Shape shape = field.values.shape();
  const std::size_t width = shape.axes(1, shape.rank()).size();
  if (width == 1) {
    const std::size_t rank = input.shape().rank();
    if (rank == 1 || rank == 2) shape = Shape{1, 1}.axes(0, rank);
  }
  shape[0] = rows.size();

  // Gathering straight into the input saves a copy, and the cache that a second buffer would take.
  // Setting it from itself then only makes its readers stale.
  const detail::Output<T> target = detail::output_of(input);
  const bool in_place =
      target.node->kind == detail::NodeKind::input && input.valid() && target.slot().shape == shape;
  if (!in_place) room.resize(std::max(room.size(), rows.size() * width));
  T* const batch = in_place ? target.slot().data : room.data();
  detail::engine_of(graph).evaluator.check_idle();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    std::copy_n(field.values[rows[i]].data(), width, batch + i * width);
  }
  input.set(std::span<const T>(batch, rows.size() * width), shape);
}

/// For each of `count` numbers that repeat along the rows, the mean of `term(value, index)`.
template <class T, class Term>
std::vector<double> means_of(const Array<T>& array, std::size_t count, const Term& term) {
  std::vector<double> sums(count);
  for (std::size_t row = 0; row < array.rows(); ++row) {
    const std::span<const T> values = array[row];
    for (std::size_t first = 0; first < values.size(); first += count) {
      for (std::size_t i = 0; i < count; ++i) sums[i] += term(values[first + i], i);
    }
  }
  const std::size_t terms = array.shape().size() / count;
  for (double& sum : sums) sum /= static_cast<double>(terms);
  return sums;
}

/// Broadcasting would silently widen a Var whose last size is 1.
void check_last_axes(const Shape& given, const Shape& fitted) {
  if (fitted.size() == 1) return;
  if (given.rank() >= fitted.rank() &&
      given.axes(given.rank() - fitted.rank(), given.rank()).matches(fitted)) {
    return;
  }
  throw Error("Standardization: the last axes must be ", fitted, ", got shape ", given);
}

}  // namespace

template <class T>
Data<T>::Data(std::vector<Field> fields) : fields_(std::move(fields)) {
  if (fields_.empty()) throw Error("Data: there must be at least one array");
  if (rows() == 0) throw Error("Data: '", fields_[0].input, "' must have at least one row");
  for (const Field& field : fields_) {
    if (field.values.rows() != rows()) {
      throw Error("Data: '", field.input, "' must have ", rows(), " rows, as '", fields_[0].input,
                  "' has, got shape ", field.values.shape());
    }
    if (&(*this)[field.input] != &field.values) {
      throw Error("Data: each array needs a name of its own, got '", field.input, "' twice");
    }
  }
}

template <class T>
const Array<T>& Data<T>::operator[](const std::string& input) const {
  for (const Field& field : fields_) {
    if (field.input == input) return field.values;
  }
  throw Error("Data: the arrays are ", detail::listed(fields_, [](auto& f) { return f.input; }),
              ", got '", input, "'");
}

template <class T>
Data<T> Data<T>::slice(Size first, Size last) const {
  std::vector<Field> parts = fields_;
  for (Field& part : parts) part.values = part.values.slice(first, last);
  return Data(std::move(parts));
}

template <class T>
Data<T> Data<T>::select(std::span<const std::size_t> rows) const {
  std::vector<Field> parts = fields_;
  for (Field& part : parts) part.values = part.values.select(rows);
  return Data(std::move(parts));
}

template <class T>
std::pair<Data<T>, Data<T>> Data<T>::split(double fraction, const SplitOptions& options) const {
  const double wanted = std::round(fraction * static_cast<double>(rows()));
  if (std::isnan(wanted) || wanted < 1 || wanted >= static_cast<double>(rows())) {
    throw Error("Data: a split must leave some of the ", rows(),
                " rows on each side, got the fraction ", fraction);
  }
  const auto count = static_cast<std::size_t>(wanted);
  detail::Batches all(rows(), rows(), options.shuffle ? Order::shuffled : Order::sequential);
  all.shuffle(options.seed);
  std::vector<bool> in_first(rows());
  for (const std::size_t row : all[0].first(count)) in_first[row] = true;
  std::vector<std::size_t> first;
  std::vector<std::size_t> second;
  for (std::size_t row = 0; row < rows(); ++row) (in_first[row] ? first : second).push_back(row);
  return {select(first), select(second)};
}

template <class T>
Data<T>::operator Samples<T>() const {
  return Samples<T>(rows(), [fields = fields_, room = std::vector<T>()](
                                const Graph<T>& graph, std::span<const std::size_t> rows) mutable {
    for (const Field& field : fields) load_field(graph, field, rows, room);
  });
}

template <class T>
Standardization<T>::Standardization(const Array<T>& array, const StandardizationOptions& options) {
  const Shape& all = array.shape();
  if (all.size() == 0) throw Error("Standardization: there must be values, got shape ", all);
  shape_ = all.axes(all.rank() - std::min<std::size_t>(options.axes, all.rank() - 1), all.rank());
  const std::size_t count = shape_.size();

  // Measured from the first values, what never varies has a deviation of exactly 0.
  const std::span<const T> origin = array[0];
  const std::vector<double> shift =
      means_of(array, count, [&](double value, std::size_t i) { return value - origin[i]; });
  const std::vector<double> variance = means_of(array, count, [&](double value, std::size_t i) {
    const double distance = value - origin[i] - shift[i];
    return distance * distance;
  });
  for (std::size_t i = 0; i < count; ++i) {
    const auto deviation = static_cast<T>(std::sqrt(variance[i]));
    if (!std::isfinite(deviation)) {
      throw Error("Standardization: the values must be finite, but feature ", i,
                  " has a deviation of ", deviation);
    }
    mean_.push_back(static_cast<T>(origin[i] + shift[i]));
    deviation_.push_back(deviation > 0 ? deviation : 1);
  }
}

template <class T>
Standardization<T>::Standardization(const Shape& shape, std::vector<T> mean,
                                    std::vector<T> deviation)
    : shape_(shape), mean_(std::move(mean)), deviation_(std::move(deviation)) {
  if (mean_.size() == shape.size() && deviation_.size() == shape.size()) return;
  throw Error("Standardization: the moments must fill the shape ", shape, ", got ", mean_.size(),
              " means and ", deviation_.size(), " deviations");
}

template <class T>
Var<T> Standardization<T>::operator()(const Var<T>& raw) const {
  check_last_axes(raw.shape(), shape_);
  return (raw - ArrayRef<T>(mean_, shape_)) / ArrayRef<T>(deviation_, shape_);
}

template <class T>
Var<T> Standardization<T>::invert(const Var<T>& standard) const {
  check_last_axes(standard.shape(), shape_);
  return standard * ArrayRef<T>(deviation_, shape_) + ArrayRef<T>(mean_, shape_);
}

template class Data<float>;
template class Data<double>;
template class Standardization<float>;
template class Standardization<double>;

}  // namespace tickgraph::train
