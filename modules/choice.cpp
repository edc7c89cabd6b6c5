#include "tickgraph/modules/choice.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "copy.hpp"
#include "kernels/broadcast.hpp"

namespace tickgraph::nn {
namespace {

/// Whether each relation holds for a < b, a == b, a > b, and a NaN.
std::array<bool, 4> outcomes_of(std::string_view relation) {
  if (relation == "equal") return {false, true, false, false};
  if (relation == "not_equal") return {true, false, true, true};
  if (relation == "less") return {true, false, false, false};
  if (relation == "less_equal") return {true, true, false, false};
  throw Error("relation must be equal, not_equal, less or less_equal, got '", relation, "'");
}

/// `count` values, from `begin` on, of `x` broadcast to the shape of `y`. They may lie in `room`.
template <class T>
const T* stretched(View<const T> x, const auto& y, std::size_t begin, std::size_t count, T* room) {
  if (x.size() == y.size()) return x.data() + begin;
  kernels::repeat<T>({x.data(), x.shape()}, y.shape(), begin, count, room);
  return room;
}

/// y[i] = compute(the values of the inputs that broadcast to i), a block at a time.
template <std::size_t Count, class T, class Compute>
void compute_elements(const Forward<T>& c, const Compute& compute) {
  constexpr std::size_t block = 512;
  const auto y = c.output(0);
  std::array<std::array<T, block>, Count> repeated;
  for (std::size_t begin = 0; begin < y.size(); begin += block) {
    const std::size_t size = std::min(block, y.size() - begin);
    std::array<const T*, Count> x{};
    for (std::size_t k = 0; k < Count; ++k)
      x[k] = stretched(c.input(k), y, begin, size, repeated[k].data());
    for (std::size_t i = 0; i < size; ++i) y[begin + i] = compute(x, i);
  }
}

}  // namespace

template <class T>
void Compare<T>::setup(Setup<T>& s) const {
  outcomes_of(relation_);
  s.output(broadcast(s.input(0), s.input(1)));
}

template <class T>
void Compare<T>::forward(Forward<T>& c) const {
  std::array<T, 4> outcomes{};
  std::ranges::copy(outcomes_of(relation_), outcomes.begin());
  compute_elements<2>(c, [outcomes](const auto& x, std::size_t i) {
    const T a = x[0][i];
    const T b = x[1][i];
    T result = outcomes[3];
    result = a < b ? outcomes[0] : result;
    result = a == b ? outcomes[1] : result;
    return a > b ? outcomes[2] : result;
  });
}

template <class T>
void Where<T>::setup(Setup<T>& s) const {
  const Shape shape = broadcast(s.input(0), broadcast(s.input(1), s.input(2)));
  s.output(shape);
  if (s.backward_follows()) s.scratch(shape.size());
}

template <class T>
void Where<T>::forward(Forward<T>& c) const {
  compute_elements<3>(c, [](const auto& x, std::size_t i) {
    const T yes = x[1][i];
    const T no = x[2][i];
    return x[0][i] != 0 ? yes : no;
  });
}

template <class T>
void Where<T>::backward(Backward<T>& c) const {
  const auto dy = c.output_grad(0);
  T* passed = c.scratch();
  for (const bool holds : {true, false}) {
    const auto dx = c.input_grad(holds ? 1 : 2);
    if (!dx) continue;
    const T* condition = stretched(c.input(0), dy, 0, dy.size(), passed);
    std::transform(condition, condition + dy.size(), dy.data(), passed,
                   [holds](T value, T gradient) { return (value != 0) == holds ? gradient : 0; });
    detail::sum_repeats<T>({passed, dy.shape()}, dx);
  }
}

template class Compare<float>;
template class Compare<double>;
template struct Where<float>;
template struct Where<double>;

}  // namespace tickgraph::nn
