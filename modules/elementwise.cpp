#include "tickgraph/modules/elementwise.hpp"

#include "common.hpp"
#include "fused_activation.hpp"

namespace tickgraph::detail {

template <class T>
void ElementwiseCode<T>::setup(const nn::Activation& activation, Setup<T>& s) {
  FusedActivation(activation).check();
  s.output(s.input(0));
}

template <class T>
void ElementwiseCode<T>::forward(const nn::Activation& activation, Forward<T>& c) {
  const auto y = c.output(0);
  FusedActivation(activation).apply(c.input(0).data(), y.data(), y.size());
}

template <class T>
void ElementwiseCode<T>::backward(const nn::Activation& activation, Backward<T>& c) {
  const auto dx = c.input_grad(0);
  if (!dx) return;
  FusedActivation(activation)
      .apply_backward(c.input(0).data(), c.output(0).data(), c.output_grad(0).data(), dx.data(),
                      dx.size(), write_of(dx));
}

template struct ElementwiseCode<float>;
template struct ElementwiseCode<double>;

}  // namespace tickgraph::detail
