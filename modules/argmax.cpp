#include "tickgraph/modules/argmax.hpp"

#include <cmath>

#include "common.hpp"
#include "core/axes.hpp"

namespace tickgraph::detail {

template <class Derived, class T, bool Largest>
void ArgExtreme<Derived, T, Largest>::setup(Setup<T>& s) const {
  const Shape& x = s.input(0);
  const std::size_t along = x.axis(axis_);
  if (x[along] == 0 || (x[along] != any && x[along] > exact_indices<T>)) {
    throw Error("axis ", axis_, " must have from 1 to ", exact_indices<T>, " positions, got shape ",
                x);
  }
  s.output(without_axis(x, along));
}

template <class Derived, class T, bool Largest>
void ArgExtreme<Derived, T, Largest>::forward(Forward<T>& c) const {
  const AroundAxis axis(c.input(0).shape(), axis_);
  const auto y = c.output(0);
  for (std::size_t i = 0; i < y.size(); ++i) {
    const T* x = c.input(0).data() + i / axis.run * axis.size * axis.run + i % axis.run;
    std::size_t best = 0;
    T extreme = *x;
    for (std::size_t k = 1; k < axis.size && !std::isnan(extreme); ++k) {
      const T value = x[k * axis.run];
      if (Largest ? value <= extreme : value >= extreme) continue;
      best = k;
      extreme = value;
    }
    y[i] = static_cast<T>(best);
  }
}

template class ArgExtreme<nn::ArgMax<float>, float, true>;
template class ArgExtreme<nn::ArgMax<double>, double, true>;
template class ArgExtreme<nn::ArgMin<float>, float, false>;
template class ArgExtreme<nn::ArgMin<double>, double, false>;

}  // namespace tickgraph::detail
