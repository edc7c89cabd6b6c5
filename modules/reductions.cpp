#include "tickgraph/modules/reductions.hpp"

#include <algorithm>
#include <array>
#include <bitset>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "common.hpp"
#include "copy.hpp"
#include "core/row_use.hpp"
#include "kernels/broadcast.hpp"
#include "kernels/reduce.hpp"

namespace tickgraph::detail {
namespace {

using kernels::Write;
using AxisSet = std::bitset<Shape::max_rank>;

AxisSet reduced_axes(const nn::Axes& axes, const Shape& shape) {
  AxisSet reduced;
  for (const std::size_t axis : axes.positions_in(shape)) reduced.set(axis);
  return axes.empty() ? ~reduced : reduced;
}

/// An array as blocks of [kept, reduced, inner], each of which reduces to [kept, inner]. There is
/// more than one block only if the reduced axes are not neighbours.
struct Blocks {
  Blocks(const nn::Axes& axes, const Shape& whole) : is_reduced(reduced_axes(axes, whole)) {
    std::size_t rank = whole.rank();
    for (; rank > 0 && !is_reduced[rank - 1]; --rank) inner *= whole[rank - 1];
    for (; rank > 0 && is_reduced[rank - 1]; --rank) reduced *= whole[rank - 1];
    for (; rank > 0 && !is_reduced[rank - 1]; --rank) kept *= whole[rank - 1];
    outer = whole.axes(0, rank);
  }

  /// Calls `visit(from, to)` with the start of each block in the input and in the output.
  void for_each(const auto& visit) const {
    for (std::size_t block = 0, count = outer.size(); block < count; ++block) {
      std::size_t to = 0;
      std::size_t stride = kept * inner;
      for (std::size_t axis = outer.rank(), rest = block; axis-- > 0; rest /= outer[axis]) {
        if (is_reduced[axis]) continue;
        to += rest % outer[axis] * stride;
        stride *= outer[axis];
      }
      visit(block * kept * reduced * inner, to);
    }
  }

  /// The same for each [reduced, inner] matrix.
  void for_each_matrix(const auto& visit) const {
    for_each([&](std::size_t from, std::size_t to) {
      for (std::size_t k = 0; k < kept; ++k) visit(from + k * reduced * inner, to + k * inner);
    });
  }

  /// The same for each element.
  void for_each_element(const auto& visit) const {
    for_each_matrix([&](std::size_t from, std::size_t to) {
      for (std::size_t row = 0; row < reduced; ++row) {
        for (std::size_t i = 0; i < inner; ++i) visit(from + row * inner + i, to + i);
      }
    });
  }

  Shape outer;
  AxisSet is_reduced;
  std::size_t kept = 1;
  std::size_t reduced = 1;
  std::size_t inner = 1;
};

template <class T>
void sum(const Blocks& blocks, const T* x, View<T> y) {
  const Write write = blocks.outer.rank() == 0 ? Write::store : Write::add;
  if (write == Write::add) std::ranges::fill(y, T{0});
  blocks.for_each([&](std::size_t from, std::size_t to) {
    kernels::matrix_sums(x + from, blocks.kept, blocks.reduced, blocks.inner, y.data() + to, write);
  });
}

/// Repeats dy along the reduced axes.
template <class T>
void sum_backward(const AxisSet& reduced, const T* dy, Gradient<T> dx) {
  Window window(dx.shape());
  for (std::size_t axis = window.shape.rank(), stride = 1; axis-- > 0;) {
    window.strides[axis] = reduced[axis] ? 0 : stride;
    if (!reduced[axis]) stride *= window.shape[axis];
  }
  gather(dy, window, dx.data(), write_of(dx));
}

/// Keeps several candidates, so that the comparisons do not wait for one another.
template <class T>
T best_of(const T* x, const T* end, T best, auto better) {
  constexpr std::ptrdiff_t ways = 32;
  if (end - x >= 2 * ways) {
    std::array<T, ways> candidates;
    candidates.fill(best);
    for (; end - x >= ways; x += ways)
      std::transform(candidates.begin(), candidates.end(), x, candidates.begin(), better);
    best = std::accumulate(candidates.begin(), candidates.end(), best, better);
  }
  return std::accumulate(x, end, best, better);
}

template <class T>
void extreme(const Blocks& blocks, const T* x, View<T> y, T start, auto beats) {
  std::ranges::fill(y, start);
  const auto better = [=](T best, T value) {
    return beats(value, best) || std::isnan(value) ? value : best;
  };
  const std::size_t inner = blocks.inner;
  blocks.for_each_matrix([&](std::size_t from, std::size_t to) {
    if (inner == 1) {
      y[to] = best_of(x + from, x + from + blocks.reduced, y[to], better);
      return;
    }
    for (const T *row = x + from, *end = row + blocks.reduced * inner; row != end; row += inner)
      std::transform(&y[to], &y[to] + inner, row, &y[to], better);
  });
}

template <class T>
void extreme_backward(const Blocks& blocks, const Backward<T>& c, Gradient<T> dx) {
  const auto x = c.input(0);
  const auto y = c.output(0);
  const auto dy = c.output_grad(0);
  auto* ties = c.template scratch<std::size_t>();
  std::fill_n(ties, y.size(), 0);
  blocks.for_each_element([&](std::size_t from, std::size_t to) { ties[to] += x[from] == y[to]; });
  blocks.for_each_element([&](std::size_t from, std::size_t to) {
    put(dx[from], x[from] == y[to] ? dy[to] / static_cast<T>(ties[to]) : 0, write_of(dx));
  });
}

constexpr bool is_extreme(Reduce kind) { return kind == Reduce::max || kind == Reduce::min; }

}  // namespace

template <class Derived, class T, Reduce Kind>
void Reduction<Derived, T, Kind>::setup(Setup<T>& s) const {
  const Shape& shape = s.input(0);
  const AxisSet reduced = reduced_axes(axes_, shape);
  Shape result;
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    if (is_extreme(Kind) && !allow_empty_ && reduced[axis] && shape[axis] == 0) {
      throw Error("axis ", axis, " must not be empty, got shape ", shape);
    }
    if (!reduced[axis] || keep_dims_) result.push_back(reduced[axis] ? 1 : shape[axis]);
  }
  s.output(result);
  if (Kind != Reduce::sum && s.backward_follows()) s.template scratch<std::size_t>(result.size());
}

template <class Derived, class T, Reduce Kind>
void Reduction<Derived, T, Kind>::forward(Forward<T>& c) const {
  constexpr T infinity = std::numeric_limits<T>::infinity();
  const auto x = c.input(0);
  const auto y = c.output(0);
  const Blocks blocks(axes_, x.shape());
  if constexpr (Kind == Reduce::max) {
    extreme(blocks, x.data(), y, -infinity, std::greater{});
  } else if constexpr (Kind == Reduce::min) {
    extreme(blocks, x.data(), y, infinity, std::less{});
  } else {
    sum(blocks, x.data(), y);
  }
  if (Kind == Reduce::mean && y.size() > 0) {
    const std::size_t count = x.size() / y.size();
    for (T& value : y) value /= static_cast<T>(count);
  }
}

template <class Derived, class T, Reduce Kind>
void Reduction<Derived, T, Kind>::backward(Backward<T>& c) const {
  const auto dx = c.input_grad(0);
  if (dx.size() == 0) return;
  const auto dy = c.output_grad(0);
  if constexpr (is_extreme(Kind)) {
    extreme_backward(Blocks(axes_, dx.shape()), c, dx);
  } else if constexpr (Kind == Reduce::mean) {
    const T factor = static_cast<T>(dy.size()) / static_cast<T>(dx.size());
    kernels::scale(factor, dy.data(), c.scratch(), dy.size(), Write::store);
    sum_backward(reduced_axes(axes_, dx.shape()), c.scratch(), dx);
  } else {
    sum_backward(reduced_axes(axes_, dx.shape()), dy.data(), dx);
  }
}

template <class Derived, class T, Reduce Kind>
void Reduction<Derived, T, Kind>::describe_rows([[maybe_unused]] RowUse& use) const {
  if constexpr (!is_extreme(Kind)) {
    const Shape& input = use.inputs[0];
    const AxisSet reduced = reduced_axes(axes_, input);
    for (std::size_t axis = 1; axis < input.rank(); ++axis) {
      if (reduced[axis] && !reduced[axis - 1]) return;
    }
    if (reduced[0]) use.kind = Kind == Reduce::sum ? RowUse::Kind::sum : RowUse::Kind::mean;
  }
}

template class Reduction<nn::Sum<float>, float, Reduce::sum>;
template class Reduction<nn::Sum<double>, double, Reduce::sum>;
template class Reduction<nn::Mean<float>, float, Reduce::mean>;
template class Reduction<nn::Mean<double>, double, Reduce::mean>;
template class Reduction<nn::Max<float>, float, Reduce::max>;
template class Reduction<nn::Max<double>, double, Reduce::max>;
template class Reduction<nn::Min<float>, float, Reduce::min>;
template class Reduction<nn::Min<double>, double, Reduce::min>;

}  // namespace tickgraph::detail
