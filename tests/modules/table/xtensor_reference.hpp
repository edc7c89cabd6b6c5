#pragma once

// For rows whose reference is written with xtensor.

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

}  // namespace tickgraph::testing
