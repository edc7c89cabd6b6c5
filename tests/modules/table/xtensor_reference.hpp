#pragma once

// For rows whose reference is written with xtensor.

#if __has_include(<xtensor/core/xmath.hpp>)
#include <xtensor/core/xmath.hpp>
#include <xtensor/misc/xmanipulation.hpp>
#else
#include <xtensor/xmanipulation.hpp>
#include <xtensor/xmath.hpp>
#endif

#include "modules/table/array.hpp"
#include "tickgraph/xtensor.hpp"

namespace tickgraph::testing {

using Tensor = xt::xarray<double>;

inline Tensor tensor(const Array& array) {
  return detail::XtensorBridge<double>::adapt({array.values.data(), array.shape});
}

inline Array array_of(const Tensor& tensor) {
  return {tensor.shape(), {tensor.begin(), tensor.end()}};
}

inline Tensor sum_over(const Tensor& tensor, std::size_t axis) {
  return xt::sum(tensor, std::vector{axis});
}

}  // namespace tickgraph::testing
