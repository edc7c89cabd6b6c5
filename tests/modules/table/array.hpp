#pragma once

#include <string>
#include <vector>

#include "tickgraph/core/array_ref.hpp"
#include "tickgraph/core/view.hpp"

namespace tickgraph::testing {

/// Values of either type, kept in double so that one table serves both.
struct Array {
  Shape shape = {};
  std::vector<double> values = {};
};

using Arrays = std::vector<Array>;

template <class T>
Array copy_of(View<const T> view) {
  return {view.shape(), {view.begin(), view.end()}};
}

/// Sets a Var or a weight.
template <class T, template <class> class Destination>
void assign(const Destination<T>& destination, const Array& array) {
  const std::vector<T> values(array.values.begin(), array.values.end());
  destination.set(ArrayRef<T>(values, array.shape));
}

/// What rounding may cost a small module, relative to the largest value or to 1. Fixtures keep
/// 12 digits.
template <class T>
inline constexpr double tolerance = sizeof(T) == sizeof(float) ? 2e-5 : 1e-10;

/// Checks shapes and values. A NaN matches only a NaN.
void check_close(const std::string& what, const Array& actual, const Array& expected, double limit);
void check_close(const std::string& what, const Arrays& actual, const Arrays& expected,
                 double limit);

}  // namespace tickgraph::testing
