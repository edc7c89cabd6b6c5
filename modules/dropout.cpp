#include "tickgraph/modules/dropout.hpp"

#include <cstdint>

#include "common.hpp"
#include "core/row_use.hpp"
#include "kernels/broadcast.hpp"
#include "kernels/noise.hpp"
#include "ranges.hpp"

namespace tickgraph::nn {
namespace {

/// The mask is never stored: its key, which is, gives it again.
template <class T>
void apply_mask(const Context<T>& c, double rate, View<const T> from, T* to, kernels::Write write) {
  if (!c.training()) return kernels::scale<T>(1, from.data(), to, from.size(), write);
  kernels::dropout(*c.template saved<std::uint64_t>(), rate, from.data(), to, from.size(), write);
}

}  // namespace

template <class T>
void Dropout<T>::setup(Setup<T>& s) const {
  detail::require_fraction("rate", rate_);
  s.output(s.input(0));
  s.template save<std::uint64_t>(1);
}

template <class T>
void Dropout<T>::forward(Forward<T>& c) const {
  if (c.training()) *c.template saved<std::uint64_t>() = c.random()();
  apply_mask(c, rate_, c.input(0), c.output(0).data(), kernels::Write::store);
}

template <class T>
void Dropout<T>::backward(Backward<T>& c) const {
  if (const auto dx = c.input_grad(0)) {
    apply_mask(c, rate_, c.output_grad(0), dx.data(), detail::write_of(dx));
  }
}

template <class T>
void Dropout<T>::describe_rows(detail::RowUse& use) const {
  use.kind = detail::RowUse::Kind::each;
  use.draws = use.training;
}

template class Dropout<float>;
template class Dropout<double>;

}  // namespace tickgraph::nn
