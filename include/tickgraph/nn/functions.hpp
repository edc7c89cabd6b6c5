#pragma once

// The modules without weights, as functions: `nn::relu(x)` is `nn::ReLU<T>()(x)`. Each module's
// header says what it computes. "elementwise.hpp" and "arithmetic.hpp" have their own functions.

#include <initializer_list>
#include <type_traits>
#include <utility>
#include <vector>

#include "tickgraph/graph/var.hpp"
#include "tickgraph/modules/argmax.hpp"
#include "tickgraph/modules/arithmetic.hpp"
#include "tickgraph/modules/choice.hpp"
#include "tickgraph/modules/concatenate.hpp"
#include "tickgraph/modules/cross_entropy.hpp"
#include "tickgraph/modules/cumsum.hpp"
#include "tickgraph/modules/elementwise.hpp"
#include "tickgraph/modules/losses.hpp"
#include "tickgraph/modules/matmul.hpp"
#include "tickgraph/modules/reductions.hpp"
#include "tickgraph/modules/reshape.hpp"
#include "tickgraph/modules/slice.hpp"
#include "tickgraph/modules/softmax.hpp"
#include "tickgraph/modules/split.hpp"
#include "tickgraph/modules/stop_gradient.hpp"
#include "tickgraph/modules/take.hpp"
#include "tickgraph/modules/transpose.hpp"
#include "tickgraph/nn/cmath.hpp"

namespace tickgraph::nn {

template <class T>
Var<T> stop_gradient(const Var<T>& x) {
  return StopGradient<T>()(x);
}

// Over the last axis.

template <class T>
Var<T> softmax(const Var<T>& x) {
  return Softmax<T>()(x);
}
template <class T>
Var<T> log_softmax(const Var<T>& x) {
  return LogSoftmax<T>()(x);
}

// Over the given axes, or over all.

template <class T>
Var<T> sum(const Var<T>& x, const Axes& axes = {}, const ReduceOptions& options = {}) {
  return Sum<T>(axes, options)(x);
}
template <class T>
Var<T> mean(const Var<T>& x, const Axes& axes = {}, const ReduceOptions& options = {}) {
  return Mean<T>(axes, options)(x);
}
template <class T>
Var<T> max(const Var<T>& x, const Axes& axes = {}, const ReduceOptions& options = {}) {
  return Max<T>(axes, options)(x);
}
template <class T>
Var<T> min(const Var<T>& x, const Axes& axes = {}, const ReduceOptions& options = {}) {
  return Min<T>(axes, options)(x);
}

// Along one axis.

template <IsVar V>
V cumsum(const V& x, int axis = -1) {
  return CumSum<typename V::value_type>(axis)(x);
}
template <IsVar V>
V argmax(const V& x, int axis = -1) {
  return ArgMax<typename V::value_type>(axis)(x);
}
template <IsVar V>
V argmin(const V& x, int axis = -1) {
  return ArgMin<typename V::value_type>(axis)(x);
}

// Conditions and choices. One argument is a Var, and the others may be numbers or arrays.

template <class A, class B>
  requires IsVar<A> || IsVar<B>
auto less(const A& a, const B& b) {
  return detail::apply_to_pair<Compare>(a, b, "less");
}
template <class A, class B>
  requires IsVar<A> || IsVar<B>
auto less_equal(const A& a, const B& b) {
  return detail::apply_to_pair<Compare>(a, b, "less_equal");
}
template <class A, class B>
  requires IsVar<A> || IsVar<B>
auto greater(const A& a, const B& b) {
  return detail::apply_to_pair<Compare>(b, a, "less");
}
template <class A, class B>
  requires IsVar<A> || IsVar<B>
auto greater_equal(const A& a, const B& b) {
  return detail::apply_to_pair<Compare>(b, a, "less_equal");
}
template <class A, class B>
  requires IsVar<A> || IsVar<B>
auto equal(const A& a, const B& b) {
  return detail::apply_to_pair<Compare>(a, b, "equal");
}
template <class A, class B>
  requires IsVar<A> || IsVar<B>
auto not_equal(const A& a, const B& b) {
  return detail::apply_to_pair<Compare>(a, b, "not_equal");
}
template <class C, class A, class B>
  requires IsVar<C> || IsVar<A> || IsVar<B>
auto where(const C& condition, const A& a, const B& b) {
  using T =
      typename std::conditional_t<IsVar<C>, C, std::conditional_t<IsVar<A>, A, B>>::value_type;
  return detail::Wiring<T>::apply(Where<T>(), condition, a, b);
}
template <class X, class Indices>
  requires IsVar<X> || IsVar<Indices>
auto take(const X& x, const Indices& indices, int axis = 0) {
  return detail::apply_to_pair<Take>(x, indices, axis);
}

// Shapes.

template <class T>
Var<T> reshape(const Var<T>& x, const Shape& shape) {
  return Reshape<T>(shape)(x);
}
template <class T>
Var<T> flatten(const Var<T>& x) {
  return Flatten<T>()(x);
}
template <class T>
Var<T> transpose(const Var<T>& x, const Axes& axes = {}) {
  return Transpose<T>(axes)(x);
}
template <class T>
Var<T> slice(const Var<T>& x, int axis, std::ptrdiff_t begin, std::ptrdiff_t end = to_end,
             Size step = 1) {
  return Slice<T>(axis, begin, end, step)(x);
}
template <class T>
Var<T> concatenate(const std::vector<Var<T>>& parts, int axis = -1) {
  return Concatenate<T>(axis)(parts);
}
template <class T>
Var<T> concatenate(std::initializer_list<Var<T>> parts, int axis = -1) {
  return concatenate(std::vector(parts), axis);
}
template <class T>
std::vector<Var<T>> split(const Var<T>& x, Size count, int axis = -1) {
  return Split<T>(count, axis)(x);
}
template <class T>
std::vector<Var<T>> split(const Var<T>& x, std::vector<Size> sizes, int axis = -1) {
  return Split<T>(std::move(sizes), axis)(x);
}

// The matrix product. The second argument is a Var, or an array that becomes a constant.

template <class T>
Var<T> matmul(const Var<T>& a, const auto& b) {
  return MatMul<T>()(a, b);
}

// Losses. The second argument is a Var, or an array that becomes a constant.

template <class T>
Var<T> mse(const Var<T>& prediction, const auto& target) {
  return MSE<T>()(prediction, target);
}
template <class T>
Var<T> l1(const Var<T>& prediction, const auto& target) {
  return L1<T>()(prediction, target);
}
template <class T>
Var<T> huber(const Var<T>& prediction, const auto& target, double delta = 1) {
  return Huber<T>(delta)(prediction, target);
}
template <class T>
Var<T> binary_cross_entropy(const Var<T>& logits, const auto& targets) {
  return BinaryCrossEntropy<T>()(logits, targets);
}
template <class T>
Var<T> cross_entropy(const Var<T>& logits, const auto& targets) {
  return CrossEntropy<T>()(logits, targets);
}
template <IsVar V>
V cross_entropy(const V& logits, const auto& targets, const CrossEntropyOptions& options) {
  return CrossEntropy<typename V::value_type>(options)(logits, targets);
}

}  // namespace tickgraph::nn
