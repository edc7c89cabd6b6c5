#include "nn/derivative/helpers.hpp"

#include <algorithm>

#include "core/row_use.hpp"
#include "kernels/broadcast.hpp"
#include "kernels/scaled.hpp"
#include "modules/common.hpp"
#include "modules/copy.hpp"

namespace tickgraph::detail {
namespace {

template <class T>
struct ScaledPlan {
  kernels::Scaling<T> sizes;
  std::vector<T> polynomial;
  std::vector<T> derivative;

  // Room for the kernel's arguments.
  std::vector<kernels::Scaling<T>> gradients;
  std::vector<kernels::Strand<const T>> factors;  ///< A list for each input.
};

/// The shape that both may turn out to have. Throws if there is none.
Shape common_shape(Shape shape, const Shape& other) {
  if (!shape.matches(other)) throw Error("the shapes must agree, got ", shape, " and ", other);
  for (std::size_t axis = 0; axis < shape.rank(); ++axis)
    shape[axis] = std::min(shape[axis], other[axis]);
  return shape;
}

}  // namespace

std::vector<double> differentiated(const std::vector<double>& polynomial) {
  std::vector<double> terms;
  for (std::size_t i = 1; i < polynomial.size(); ++i)
    terms.push_back(static_cast<double>(i) * polynomial[i]);
  return terms;
}

template <class T>
void Scaled<T>::describe_rows(RowUse& use) const {
  if (directed.empty() || axis == 0) return;
  use.kind = RowUse::Kind::each;
  std::ranges::fill(use.roles, RowUse::Role::rows);
}

template <class T>
void Scaled<T>::setup(Setup<T>& s) const {
  const std::size_t count = s.input_count();
  if (count > kernels::max_factors)
    throw Error("it takes at most ", kernels::max_factors, " inputs, got ", count);
  if (polynomial.empty() || (!directed.empty() && directed.size() != count + 1))
    throw Error("it needs a polynomial, and a flag for each input and the output, or none");
  const auto plain = [&](std::size_t i) {
    return is_directed(i) ? without_axis(s.input(i), axis) : s.input(i);
  };
  Shape shape = plain(0);
  Shape directions{directed.empty() ? 1 : any};
  for (std::size_t i = 0; i < count; ++i) {
    shape = common_shape(shape, plain(i));
    if (is_directed(i)) directions = common_shape(directions, {s.input(i)[axis]});
  }
  s.output(is_directed(count) ? with_axis(shape, axis, directions[0]) : shape);
  if (!s.known()) return;
  if (!directions.known()) throw Error("it needs a directed input, got none");
  auto& plan = s.template local<ScaledPlan<T>>();
  const std::size_t split = directed.empty() ? 0 : axis;
  plan.sizes = {shape.axes(0, split).size(), directions[0], shape.axes(split, shape.rank()).size()};
  if (!plan.polynomial.empty()) return;
  plan.gradients.resize(count);
  plan.factors.resize(count * count);
  const std::vector<double> terms = differentiated(polynomial);
  plan.derivative.assign(terms.begin(), terms.end());
  plan.polynomial.assign(polynomial.begin(), polynomial.end());
}

template <class T>
void Scaled<T>::forward(Forward<T>& c) const {
  auto& plan = c.template local<ScaledPlan<T>>();
  const std::size_t count = c.input_count();
  auto& inputs = plan.factors;
  for (std::size_t i = 0; i < count; ++i) inputs[i] = {c.input(i).data(), is_directed(i)};
  kernels::Scaling<T> scaling = plan.sizes;
  scaling.polynomial = plan.polynomial;
  scaling.x = inputs[0];
  scaling.factors = {inputs.data() + 1, count - 1};
  scaling.y = {c.output(0).data(), is_directed(count)};
  kernels::scale_by_polynomials<T>({&scaling, 1});
}

template <class T>
void Scaled<T>::backward(Backward<T>& c) const {
  auto& plan = c.template local<ScaledPlan<T>>();
  const std::size_t count = c.input_count();
  std::size_t gradients = 0;
  for (std::size_t wanted = 0; wanted < count; ++wanted) {
    const Gradient<T> gradient = c.input_grad(wanted);
    if (!gradient) continue;
    if (wanted == 0 && plan.derivative.empty()) {
      kernels::fill<T>(0, gradient.data(), gradient.size(), write_of(gradient));
      continue;
    }
    kernels::Strand<const T>* factors = &plan.factors[wanted * count];
    factors[0] = {c.output_grad(0).data(), is_directed(count)};
    std::size_t used = 1;
    for (std::size_t i = 1; i < count; ++i) {
      if (i != wanted) factors[used++] = {c.input(i).data(), is_directed(i)};
    }
    kernels::Scaling<T>& scaling = plan.gradients[gradients++] = plan.sizes;
    scaling.polynomial = wanted == 0 ? plan.derivative : plan.polynomial;
    scaling.x = {c.input(0).data(), is_directed(0)};
    scaling.factors = {factors, used};
    scaling.y = {gradient.data(), is_directed(wanted)};
    scaling.write = write_of(gradient);
  }
  kernels::scale_by_polynomials<T>({plan.gradients.data(), gradients});
}

template <class T>
void Shaped<T>::describe_rows(RowUse& use) const {
  const Shape& from = use.inputs[0];
  std::ranges::fill(use.roles, RowUse::Role::unread);
  const bool keeps_rows = from.rank() > 0 && use.output.rank() > 0 && from[0] == use.output[0] &&
                          (!broadcasts || from.rank() == use.output.rank());
  use.roles[0] = keeps_rows ? RowUse::Role::rows : RowUse::Role::shared;
  if (keeps_rows) use.kind = RowUse::Kind::each;
  use.needs_setup = false;
}

template <class T>
void Shaped<T>::setup(Setup<T>& s) const {
  Shape shape;
  for (const std::int64_t size : sizes) {
    const auto place = static_cast<std::size_t>(-1 - size);
    shape.push_back(size >= 0 ? static_cast<std::size_t>(size)
                              : s.input(place / Shape::max_rank)[place % Shape::max_rank]);
  }
  const Shape& given = s.input(0);
  if (broadcasts ? !broadcast(given, shape).matches(shape) : !matches(given.size(), shape.size()))
    throw Error("a derivative needs shape ", shape, " here, got ", given);
  s.output(shape);
}

template <class T>
void Shaped<T>::forward(Forward<T>& c) const {
  const auto x = c.input(0);
  const auto y = c.output(0);
  if (x.size() == y.size()) return copy_input(c);
  if (x.size() == 1) return kernels::fill<T>(x[0], y.data(), y.size(), kernels::Write::store);
  if (y.size() != 0) kernels::repeat<T>({x.data(), x.shape()}, y.shape(), 0, y.size(), y.data());
}

template <class T>
void Shaped<T>::backward(Backward<T>& c) const {
  const auto dx = c.input_grad(0);
  const auto dy = c.output_grad(0);
  if (dx) sum_repeats<T>({dy.data(), dy.shape()}, dx);
}

template <class T>
void Basis<T>::setup(Setup<T>& s) const {
  const Shape shape = outlined_shape(s.input(0));
  if (axis > shape.rank()) throw Error("shape ", shape, " has no axis ", axis);
  s.output(with_axis(shape, axis, shape.axes(axis, shape.rank()).size()));
}

template <class T>
void Basis<T>::forward(Forward<T>& c) const {
  const auto y = c.output(0);
  const std::size_t count = y.shape()[axis];
  std::ranges::fill(y, T{0});
  for (std::size_t start = 0; start < y.size(); start += count * count) {
    for (std::size_t i = 0; i < count; ++i) y[start + i * count + i] = 1;
  }
}

template <class T>
void StatisticValue<T>::forward(Forward<T>& c) const {
  std::ranges::copy(c.value(statistic), c.output(0).data());
}

template struct Scaled<float>;
template struct Scaled<double>;
template struct Shaped<float>;
template struct Shaped<double>;
template struct Basis<float>;
template struct Basis<double>;
template struct StatisticValue<float>;
template struct StatisticValue<double>;

}  // namespace tickgraph::detail
