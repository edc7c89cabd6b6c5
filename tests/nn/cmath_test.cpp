#include <doctest/doctest.h>

#include <cmath>
#include <vector>

#include "support/errors.hpp"
#include "tickgraph/graph/graph.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/transform/compile.hpp"
#include "tickgraph/transform/node.hpp"

// Outside the library's namespace, only the argument can lead to its functions.
namespace users_formulas {

template <class N>
std::vector<N> every_function(N x, N y) {
  using namespace std;
  // clang-format off
  return {exp(x), exp2(x), expm1(x), log(x), log2(x), log10(x), log1p(x), sqrt(x), cbrt(x),
          abs(-x), fabs(-x), sin(x), cos(x), tan(x), asin(x), acos(x), atan(x), sinh(x), cosh(x),
          tanh(x), asinh(x), acosh(y), atanh(x), erf(x), erfc(x),
          trunc(-y), trunc(y), floor(-y), floor(y), ceil(-y), ceil(y), round(-y), round(y),
          pow(x, y), pow(x, 3), pow(2.5, y), atan2(x, y), atan2(x, -2), atan2(-2, y),
          hypot(x, y), hypot(x, 2), hypot(2.0F, y), fmod(y, x), fmod(y, 2), fmod(7, y),
          fmin(x, y), fmin(y, 1), fmin(1, x), fmax(x, y), fmax(y, 1), fmax(1, x)};
  // clang-format on
}

template <class N>
std::vector<N> with_both_namespaces(N x) {
  using namespace tickgraph;
  using namespace tickgraph::nn;
  return {exp(x),        sin(x),    atan2(x, x), atan2(x, 1),
          hypot(1.0, x), pow(x, 2), power(x, 2), power(x, x)};
}

}  // namespace users_formulas

// As a program wrote them before the library had them.
namespace users_overloads {

using tickgraph::Var;

template <class T>
int exp(const Var<T>& /*x*/) {
  return 1;
}
int sinh(const auto& /*x*/) { return 2; }
template <class N>
int log1p(N /*x*/) {
  return 3;
}
template <class T>
int pow(const Var<T>& /*x*/, double /*exponent*/) {
  return 4;
}
int hypot(const auto& /*a*/, const auto& /*b*/) { return 5; }
template <class T>
int operator+=(Var<T>& /*a*/, double /*b*/) {
  return 6;
}

template <class V>
std::vector<int> call_each(V x) {
  return {exp(x), sinh(x), log1p(x), pow(x, 2), hypot(x, x), hypot(x, 1), x += 1};
}

}  // namespace users_overloads

namespace tickgraph::testing {
namespace {

using Floats = std::vector<float>;

Floats floats_of(const Var<>& var) { return {var.view().begin(), var.view().end()}; }

}  // namespace

TEST_CASE_TEMPLATE("one template gives the same for numbers, Vars and compiled Vars", T, float,
                   double) {
  const Graph<T> g;
  const Var<T> x = g.input("x", {});
  const Var<T> y = g.input("y", {});
  x.set(0.375);
  y.set(2.5);
  const std::vector<double> expected = users_formulas::every_function(0.375, 2.5);
  const std::vector<Var<T>> vars = users_formulas::every_function(x, y);
  const auto f = compile(g, {x, y}, vars);
  const Results<T> results = f(0.375, 2.5);
  for (std::size_t i = 0; i < vars.size(); ++i) {
    CAPTURE(i);
    CHECK(vars[i].item() == doctest::Approx(expected[i]).epsilon(1e-6));
    CHECK(results.view(i)[0] == vars[i].item());
  }
}

TEST_CASE("a NaN loses in fmin and fmax") {
  const Graph g;
  const Var a = g.constant({NAN, 1.0F, 3.0F});
  const Var b = g.constant({2.0F, NAN, 4.0F});
  CHECK(floats_of(fmin(a, b)) == Floats{2, 1, 3});
  CHECK(floats_of(fmax(a, b)) == Floats{2, 1, 4});
  CHECK(floats_of(fmin(2, a)) == Floats{2, 1, 2});
  CHECK(fmax(g.constant(1), NAN).item() == 1);
}

TEST_CASE("the names stay unambiguous with both namespaces in use") {
  std::vector<std::string_view> types;
  const Var x = Graph().constant(1);
  for (const Var<>& y : users_formulas::with_both_namespaces(x))
    types.push_back(producer(y).type());
  CHECK(types == std::vector<std::string_view>{"Exp", "Sin", "Atan2", "Atan2", "Hypot", "Power",
                                               "Power", "Pow"});
}

TEST_CASE("a user's overload wins over a name of <cmath>") {
  CHECK(users_overloads::call_each(Graph().constant(1)) == std::vector{1, 2, 3, 4, 5, 5, 6});
}

TEST_CASE("+= and its kin rebind a Var, and leave its copies") {
  const Var start = Graph().constant({2, 4});
  Var x = start;
  x += 1;
  x *= x;
  x -= std::vector{1, 5};
  (x /= start) += 0.5;
  CHECK(floats_of(x) == Floats{4.5, 5.5});
  CHECK(floats_of(start) == Floats{2, 4});
  const Var before = x;
  check_error([&] { x += std::vector{1, 2, 3}; }, {"do not broadcast"});
  CHECK(x == before);
}

TEST_CASE("conditions, choices and powers take numbers and arrays beside a Var") {
  const Var x = Graph().constant({1, 2, 3});
  CHECK(floats_of(nn::less(x, 2)) == Floats{1, 0, 0});
  CHECK(floats_of(nn::less_equal(x, 2)) == Floats{1, 1, 0});
  CHECK(floats_of(nn::greater(x, 2)) == Floats{0, 0, 1});
  CHECK(floats_of(nn::greater_equal(2, x)) == Floats{1, 1, 0});
  CHECK(floats_of(nn::equal(2, x)) == Floats{0, 1, 0});
  CHECK(floats_of(nn::not_equal(x, 2)) == Floats{1, 0, 1});
  CHECK(floats_of(nn::where(nn::less(x, 2), 7, x)) == Floats{7, 2, 3});
  CHECK(floats_of(nn::where(std::vector{0, 1, 0}, 7, x)) == Floats{1, 7, 3});
  CHECK(floats_of(nn::take(x, std::vector{-1, 0})) == Floats{3, 1});
  CHECK(floats_of(nn::take(std::vector{5, 6, 7, 8}, x)) == Floats{6, 7, 8});
  CHECK(floats_of(nn::power(x, std::vector{3, 2, 1})) == Floats{1, 4, 3});
  CHECK(floats_of(nn::power(-2, x)) == Floats{-2, 4, -8});
  CHECK(floats_of(nn::square(x) * nn::sign(x - 2)) == Floats{-1, 0, 9});
}

TEST_CASE("cumsum, argmax, argmin and take work along the axis that they are given") {
  const Var x = Graph().constant({{1, 5}, {4, 7}});
  CHECK(floats_of(nn::cumsum(x)) == Floats{1, 6, 4, 11});
  CHECK(floats_of(nn::cumsum(x, 0)) == Floats{1, 5, 5, 12});
  CHECK(floats_of(nn::argmax(nn::abs(x - 5), 0)) == Floats{0, 1});
  CHECK(floats_of(nn::argmin(nn::abs(x - 5))) == Floats{1, 0});
  CHECK(floats_of(nn::take(x, 1, 1)) == Floats{5, 7});
}

}  // namespace tickgraph::testing
