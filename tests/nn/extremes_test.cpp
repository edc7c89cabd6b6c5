#include <cmath>
#include <vector>

#include "support/errors.hpp"
#include "tickgraph/graph/graph.hpp"
#include "tickgraph/nn/functions.hpp"

namespace tickgraph::testing {
namespace {

// As a program wrote them before the library had them.
template <class T>
int sin(const Var<T>& /*x*/) {
  return 1;
}
template <class T>
int maximum(const Var<T>& /*a*/, const Var<T>& /*b*/) {
  return 2;
}

std::vector<float> listed_values(View<const float> view) { return {view.begin(), view.end()}; }

}  // namespace

TEST_CASE("a user's own function of Vars wins over a new built-in") {
  using nn::maximum, nn::sin, testing::maximum, testing::sin;
  const auto x = Graph().constant(0);
  CHECK(sin(x) == 1);
  CHECK(maximum(x, x) == 2);
  CHECK(maximum(x, 3).item() == 3);
}

TEST_CASE("maximum and minimum take a number on either side, and equals share the gradient") {
  const Graph g;
  const auto x = g.input("x", {3});
  x.track_gradient();
  x.set({-1, 0, 2});
  CHECK(listed_values(nn::maximum(x, 0.0).view()) == std::vector<float>{0, 0, 2});
  CHECK(listed_values(nn::minimum(1.25, x).view()) == std::vector<float>{-1, 0, 1.25});
  g.backward(nn::sum(nn::maximum(x, 0)));
  CHECK(listed_values(x.grad_view()) == std::vector<float>{0, 0.5, 1});
  g.backward(nn::sum(nn::minimum(0, x)));
  CHECK(listed_values(x.grad_view()) == std::vector<float>{1, 0.5, 0});
}

TEST_CASE("a NaN wins on either side of maximum and minimum") {
  const auto x = Graph().constant(NAN);
  for (const Var<>& y :
       {nn::maximum(x, 1), nn::maximum(1, x), nn::minimum(x, 1), nn::minimum(1, x)}) {
    CHECK(std::isnan(y.item()));
  }
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
TEST_CASE("a fraction is no axis, and the error names maximum") {
  const auto x = Graph().constant({{1, 5}, {4, 2}});
  check_error([&] { nn::min(x, 1.2); }, {"whole number, got 1.2", "maximum or minimum"});
  check_error([&] { nn::max(x, HUGE_VAL); }, {"whole number, got inf"});
  CHECK(listed_values(nn::max(x, 0.0).view()) == std::vector<float>{4, 5});
}
#pragma GCC diagnostic pop

}  // namespace tickgraph::testing
