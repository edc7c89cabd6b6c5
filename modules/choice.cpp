#include "tickgraph/modules/choice.hpp"

#include <array>
#include <string_view>

#include "copy.hpp"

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

}  // namespace

template <class T>
void Compare<T>::setup(Setup<T>& s) const {
  outcomes_of(relation_);
  s.output(broadcast(s.input(0), s.input(1)));
}

template <class T>
void Compare<T>::forward(Forward<T>& c) const {
  const std::array<bool, 4> outcomes = outcomes_of(relation_);
  const T* left = c.input(0).data();
  const T* right = c.input(1).data();
  const auto y = c.output(0);
  for_each_element<2>(c, y.shape(), [&](std::size_t i, const auto& at) {
    const T a = left[at[0]];
    const T b = right[at[1]];
    y[i] = outcomes[a < b ? 0 : a == b ? 1 : a > b ? 2 : 3] ? 1 : 0;
  });
}

template <class T>
void Where<T>::setup(Setup<T>& s) const {
  s.output(broadcast(s.input(0), broadcast(s.input(1), s.input(2))));
}

template <class T>
void Where<T>::forward(Forward<T>& c) const {
  const std::array x{c.input(0).data(), c.input(1).data(), c.input(2).data()};
  const auto y = c.output(0);
  for_each_element<3>(c, y.shape(), [&](std::size_t i, const auto& at) {
    y[i] = x[0][at[0]] != 0 ? x[1][at[1]] : x[2][at[2]];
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
