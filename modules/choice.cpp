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

/// Calls `visit(i, at)` for each element of the output, with its position in each input.
template <std::size_t Count, class T, class Visit>
void for_each_element(const Context<T>& c, const Shape& output, const Visit& visit) {
  using Positions = std::array<std::size_t, Count>;
  std::array<Positions, Shape::max_rank> strides{};
  for (std::size_t k = 0; k < Count; ++k) {
    const detail::Window input(c.input(k).shape());
    const std::size_t missing = output.rank() - input.shape.rank();
    for (std::size_t axis = 0; axis < input.shape.rank(); ++axis) {
      strides[missing + axis][k] = input.shape[axis] == 1 ? 0 : input.strides[axis];
    }
  }
  std::array<std::size_t, Shape::max_rank> index{};
  Positions at{};
  for (std::size_t i = 0, size = output.size(); i < size; ++i) {
    visit(i, at);
    for (std::size_t axis = output.rank(); axis-- > 0;) {
      for (std::size_t k = 0; k < Count; ++k) at[k] += strides[axis][k];
      if (++index[axis] < output[axis]) break;
      for (std::size_t k = 0; k < Count; ++k) at[k] -= strides[axis][k] * output[axis];
      index[axis] = 0;
    }
  }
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
    for (std::size_t k = 0; k < Count; ++k) {
      const auto input = c.input(k);
      x[k] = input.size() == y.size() ? input.data() + begin : repeated[k].data();
      if (input.size() != y.size())
        kernels::repeat<T>({input.data(), input.shape()}, y.shape(), begin, size,
                           repeated[k].data());
    }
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
  s.output(broadcast(s.input(0), broadcast(s.input(1), s.input(2))));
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
  const T* condition = c.input(0).data();
  const auto dy = c.output_grad(0);
  const std::array dx{c.input_grad(1), c.input_grad(2)};
  for_each_element<3>(c, dy.shape(), [&](std::size_t i, const auto& at) {
    const std::size_t chosen = condition[at[0]] != 0 ? 0 : 1;
    if (dx[chosen]) dx[chosen][at[1 + chosen]] += dy[i];
  });
}

template class Compare<float>;
template class Compare<double>;
template struct Where<float>;
template struct Where<double>;

}  // namespace tickgraph::nn
