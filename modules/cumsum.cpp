#include "tickgraph/modules/cumsum.hpp"

#include <algorithm>

#include "common.hpp"

namespace tickgraph::nn {
namespace {

enum class Summing : std::uint8_t { from_start, from_end };

/// `totals` has room for one run.
template <class T>
void running_sums(const detail::AroundAxis& axis, Summing order, const T* x, T* y, double* totals,
                  kernels::Write write) {
  for (std::size_t block = 0; block < axis.blocks; ++block) {
    std::fill_n(totals, axis.run, 0.0);
    for (std::size_t step = 0; step < axis.size; ++step) {
      const std::size_t position = order == Summing::from_start ? step : axis.size - 1 - step;
      const std::size_t start = (block * axis.size + position) * axis.run;
      for (std::size_t i = 0; i < axis.run; ++i) {
        totals[i] += x[start + i];
        detail::put(y[start + i], static_cast<T>(totals[i]), write);
      }
    }
  }
}

}  // namespace

template <class T>
void CumSum<T>::setup(Setup<T>& s) const {
  s.template scratch<double>(detail::AroundAxis(s.input(0), axis_).run);
  s.output(s.input(0));
}

template <class T>
void CumSum<T>::forward(Forward<T>& c) const {
  running_sums({c.input(0).shape(), axis_}, Summing::from_start, c.input(0).data(),
               c.output(0).data(), c.template scratch<double>(), kernels::Write::store);
}

template <class T>
void CumSum<T>::backward(Backward<T>& c) const {
  const auto dx = c.input_grad(0);
  if (!dx) return;
  running_sums({dx.shape(), axis_}, Summing::from_end, c.output_grad(0).data(), dx.data(),
               c.template scratch<double>(), detail::write_of(dx));
}

template class CumSum<float>;
template class CumSum<double>;

}  // namespace tickgraph::nn
