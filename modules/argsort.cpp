#include "tickgraph/modules/argsort.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common.hpp"

namespace tickgraph::nn {

template <class T>
void ArgSort<T>::setup(Setup<T>& s) const {
  Shape shape = s.input(0);
  const std::size_t along = shape.axis(options_.axis);
  const std::size_t size = shape[along];
  const std::size_t least = options_.count == any ? 0 : std::size_t{options_.count};
  if (size != any && (size < least || size > detail::exact_indices<T>)) {
    throw Error("axis ", options_.axis, " must have from ", least, " to ", detail::exact_indices<T>,
                " positions, got shape ", shape);
  }
  if (options_.count != any) shape[along] = options_.count;
  s.output(shape);
  s.template scratch<std::size_t>(size == any ? 0 : size);
}

template <class T>
void ArgSort<T>::forward(Forward<T>& c) const {
  const detail::AroundAxis axis(c.input(0).shape(), options_.axis);
  const auto y = c.output(0);
  if (y.size() == 0) return;
  const std::size_t count = y.shape()[axis.position];
  auto* const order = c.template scratch<std::size_t>();
  for (std::size_t line = 0; line < axis.blocks * axis.run; ++line) {
    const std::size_t block = line / axis.run;
    const T* x = c.input(0).data() + block * axis.size * axis.run + line % axis.run;
    const auto is_below = [&](std::size_t i, std::size_t j) {
      const T a = x[i * axis.run];
      const T b = x[j * axis.run];
      return a < b || (std::isnan(b) && !std::isnan(a));
    };
    std::iota(order, order + axis.size, std::size_t{0});
    std::partial_sort(order, order + count, order + axis.size, [&](std::size_t i, std::size_t j) {
      if (is_below(i, j)) return !options_.descending;
      return is_below(j, i) ? options_.descending : i < j;
    });
    for (std::size_t k = 0; k < count; ++k) {
      y[(block * count + k) * axis.run + line % axis.run] = static_cast<T>(order[k]);
    }
  }
}

template class ArgSort<float>;
template class ArgSort<double>;

}  // namespace tickgraph::nn
