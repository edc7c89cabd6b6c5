#include "tickgraph/modules/softmax.hpp"

#include "common.hpp"
#include "kernels/softmax.hpp"

namespace tickgraph::nn {
namespace {

template <class T>
void setup_rows(Setup<T>& s) {
  detail::require_an_axis(s.input(0));
  s.output(s.input(0));
}

template <class T>
void forward_rows(Forward<T>& c, auto kernel) {
  const auto y = c.output(0);
  kernel(c.input(0).data(), y.data(), detail::rows_of(y.shape()), y.shape().back());
}

template <class T>
void backward_rows(Backward<T>& c, auto kernel) {
  const auto dx = c.input_grad(0);
  if (!dx) return;
  kernel(c.output(0).data(), c.output_grad(0).data(), dx.data(), detail::rows_of(dx.shape()),
         dx.shape().back(), detail::write_of(dx));
}

}  // namespace

template <class T>
void Softmax<T>::setup(Setup<T>& s) const {
  setup_rows(s);
}

template <class T>
void Softmax<T>::forward(Forward<T>& c) const {
  forward_rows(c, kernels::softmax<T>);
}

template <class T>
void Softmax<T>::backward(Backward<T>& c) const {
  backward_rows(c, kernels::softmax_backward<T>);
}

template <class T>
void LogSoftmax<T>::setup(Setup<T>& s) const {
  setup_rows(s);
}

template <class T>
void LogSoftmax<T>::forward(Forward<T>& c) const {
  forward_rows(c, kernels::log_softmax<T>);
}

template <class T>
void LogSoftmax<T>::backward(Backward<T>& c) const {
  backward_rows(c, kernels::log_softmax_backward<T>);
}

template struct Softmax<float>;
template struct Softmax<double>;
template struct LogSoftmax<float>;
template struct LogSoftmax<double>;

}  // namespace tickgraph::nn
