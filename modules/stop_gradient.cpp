#include "tickgraph/modules/stop_gradient.hpp"

#include "copy.hpp"

namespace tickgraph::nn {

template <class T>
void StopGradient<T>::forward(Forward<T>& c) const {
  detail::copy_input(c);
}

template struct StopGradient<float>;
template struct StopGradient<double>;

}  // namespace tickgraph::nn
