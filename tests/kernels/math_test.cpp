// The vector functions that no Function exposes over their whole range.

#include "kernels/dispatch.hpp"
#include "kernels/support.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/math_test.cpp"
#include <hwy/foreach_target.h>

#include "kernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {

template <class T>
void erf_expm1_log1p(const T* x, T* y, std::size_t size) {
  for_each_vector<T>(size, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
    store(erf(load(x + i, count)), y + i, count);
    store(expm1(load(x + i, count)), y + size + i, count);
    store(log1p(load(x + i, count)), y + 2 * size + i, count);
  });
}

}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tickgraph::kernels {

TEST_CASE_TEMPLATE("erf, expm1 and log1p are good to a few roundings everywhere", T, float,
                   double) {
  const std::vector<T> x = testing::hard_inputs<T>();
  std::vector<long double> expected(3 * x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    const long double value = x[i];
    expected[i] = std::erf(value);
    expected[x.size() + i] = std::expm1(value);
    expected[2 * x.size() + i] = std::log1p(value);
  }
  testing::for_each_instruction_set([&] {
    std::vector<T> y(expected.size());
    [&] { TICKGRAPH_DISPATCH(erf_expm1_log1p(x.data(), y.data(), x.size())); }();
    testing::check_close(y, expected, 3, std::numeric_limits<T>::min());
  });
}

}  // namespace tickgraph::kernels
#endif
