#include "tickgraph/modules/losses.hpp"

#include <algorithm>
#include <cmath>

#include "common.hpp"
#include "kernels/function.hpp"
#include "kernels/reduce.hpp"

namespace tickgraph::nn {
namespace {

using detail::write_of;

template <class T>
void setup_pair(Setup<T>& s) {
  if (!s.input(0).matches(s.input(1))) {
    throw Error("the target must have the prediction's shape ", s.input(0), ", got ", s.input(1));
  }
  s.output({});
}

/// For a loss that works through one array of terms.
template <class T>
void setup_terms(Setup<T>& s) {
  setup_pair(s);
  s.scratch(s.input(0).size());
}

/// Fills the scratch space with `term(prediction, target)`, and returns its sum.
template <class T>
double sum_terms(const Forward<T>& c, auto term) {
  const auto x = c.input(0);
  std::transform(x.begin(), x.end(), c.input(1).begin(), c.scratch(), term);
  return kernels::sum(c.scratch(), x.size());
}

template <class T>
void write_mean(const Forward<T>& c, double sum) {
  c.output(0)[0] = static_cast<T>(sum / static_cast<double>(c.input(0).size()));
}

/// The gradient of each term of the mean.
template <class T>
T term_gradient(const Backward<T>& c) {
  return c.output_grad(0)[0] / static_cast<T>(c.input(0).size());
}

/// Writes `slope(i)`, the derivative of term i, into the gradient of this input if it is wanted.
template <class T>
void write_slopes(const Backward<T>& c, std::size_t input, auto slope) {
  const auto dx = c.input_grad(input);
  const T factor = term_gradient(c);
  for (std::size_t i = 0; i < dx.size(); ++i) detail::put(dx[i], factor * slope(i), write_of(dx));
}

/// Both gradients of a loss whose terms depend on prediction - target alone.
template <class T>
void backward_difference(const Backward<T>& c, auto slope) {
  const T* x = c.input(0).data();
  const T* t = c.input(1).data();
  write_slopes(c, 0, [&](std::size_t i) { return slope(x[i] - t[i]); });
  write_slopes(c, 1, [&](std::size_t i) { return -slope(x[i] - t[i]); });
}

}  // namespace

template <class T>
void MSE<T>::setup(Setup<T>& s) const {
  setup_pair(s);
}

template <class T>
void MSE<T>::forward(Forward<T>& c) const {
  write_mean(c, kernels::squared_error(c.input(0).data(), c.input(1).data(), c.input(0).size()));
}

template <class T>
void MSE<T>::backward(Backward<T>& c) const {
  for (const std::size_t i : {0, 1}) {
    const auto dx = c.input_grad(i);
    if (!dx) continue;
    kernels::squared_error_backward(term_gradient(c), c.input(i).data(), c.input(1 - i).data(),
                                    dx.data(), dx.size(), write_of(dx));
  }
}

template <class T>
void L1<T>::setup(Setup<T>& s) const {
  setup_terms(s);
}

template <class T>
void L1<T>::forward(Forward<T>& c) const {
  write_mean(c, sum_terms(c, [](T x, T t) { return std::abs(x - t); }));
}

template <class T>
void L1<T>::backward(Backward<T>& c) const {
  backward_difference(c, [](T error) { return static_cast<T>((error > 0) - (error < 0)); });
}

template <class T>
void Huber<T>::setup(Setup<T>& s) const {
  if (std::isnan(delta_) || delta_ <= 0) throw Error("delta must be above 0, got ", delta_);
  setup_terms(s);
}

template <class T>
void Huber<T>::forward(Forward<T>& c) const {
  const auto term = [delta = static_cast<T>(delta_)](T x, T t) {
    const T error = std::abs(x - t);
    const T slope = std::min(error, delta);
    return slope * (error - slope / 2);
  };
  write_mean(c, sum_terms(c, term));
}

template <class T>
void Huber<T>::backward(Backward<T>& c) const {
  const auto delta = static_cast<T>(delta_);
  backward_difference(c, [=](T error) { return std::clamp(error, -delta, delta); });
}

template <class T>
void BinaryCrossEntropy<T>::setup(Setup<T>& s) const {
  setup_terms(s);
}

template <class T>
void BinaryCrossEntropy<T>::forward(Forward<T>& c) const {
  // A term is max(x, 0) - x t + softplus(-|x|), in which nothing large cancels.
  const auto x = c.input(0);
  detail::require_probabilities(c.input(1));
  const double linear =
      sum_terms(c, [](T logit, T t) { return logit * ((logit > 0 ? 1 : 0) - t); });
  std::ranges::transform(x, c.scratch(), [](T logit) { return -std::abs(logit); });
  kernels::apply({kernels::Function::softplus}, c.scratch(), c.scratch(), x.size());
  write_mean(c, linear + kernels::sum(c.scratch(), x.size()));
}

template <class T>
void BinaryCrossEntropy<T>::backward(Backward<T>& c) const {
  const auto x = c.input(0);
  const auto t = c.input(1);
  T* probabilities = c.scratch();
  kernels::apply({kernels::Function::sigmoid}, x.data(), probabilities, x.size());
  write_slopes(c, 0, [&](std::size_t i) { return probabilities[i] - t[i]; });
  write_slopes(c, 1, [&](std::size_t i) { return -x[i]; });
}

template struct MSE<float>;
template struct MSE<double>;
template struct L1<float>;
template struct L1<double>;
template class Huber<float>;
template class Huber<double>;
template struct BinaryCrossEntropy<float>;
template struct BinaryCrossEntropy<double>;

}  // namespace tickgraph::nn
