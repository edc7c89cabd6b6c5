#include "tickgraph/modules/gaussian_noise.hpp"

#include "common.hpp"
#include "core/row_use.hpp"
#include "kernels/broadcast.hpp"
#include "kernels/noise.hpp"
#include "ranges.hpp"

namespace tickgraph::nn {

template <class T>
void GaussianNoise<T>::setup(Setup<T>& s) const {
  detail::require_not_negative("deviation", deviation_);
  s.output(s.input(0));
}

template <class T>
void GaussianNoise<T>::forward(Forward<T>& c) const {
  const auto x = c.input(0);
  T* y = c.output(0).data();
  if (!c.training()) return kernels::scale<T>(1, x.data(), y, x.size(), kernels::Write::store);
  kernels::add_normal_noise(c.random()(), deviation_, x.data(), y, x.size());
}

template <class T>
void GaussianNoise<T>::backward(Backward<T>& c) const {
  if (const auto dx = c.input_grad(0)) {
    kernels::scale<T>(1, c.output_grad(0).data(), dx.data(), dx.size(), detail::write_of(dx));
  }
}

template <class T>
void GaussianNoise<T>::describe_rows(detail::RowUse& use) const {
  use.kind = detail::RowUse::Kind::each;
  use.draws = use.training;
}

template class GaussianNoise<float>;
template class GaussianNoise<double>;

}  // namespace tickgraph::nn
