#include "tickgraph/xtensor.hpp"

#if __has_include(<xtensor/views/xview.hpp>)
#include <xtensor/misc/xmanipulation.hpp>
#include <xtensor/views/xview.hpp>
#else
#include <xtensor/xmanipulation.hpp>
#include <xtensor/xview.hpp>
#endif

#include "graph/fixture.hpp"

using namespace tickgraph;
using namespace tickgraph::toys;

TEST_CASE("an input is set from any expression as from its contiguous copy") {
  const Graph<double> g;
  const auto x = g.input("x", {any, any});
  const xt::xarray<double> a{{1, 2, 3}, {4, 5, 6}};
  const auto after = [&](const auto& expression) {
    x.set(expression);
    return list(x.view());
  };
  CHECK(after(a) == Numbers{1, 2, 3, 4, 5, 6});
  CHECK(after(xt::transpose(a)) == Numbers{1, 4, 2, 5, 3, 6});
  CHECK(x.view().shape() == Shape{3, 2});
  CHECK(after(xt::flip(a, 1)) == Numbers{3, 2, 1, 6, 5, 4});
  CHECK(after(xt::view(a, xt::all(), xt::range(1, 3))) == Numbers{2, 3, 5, 6});
  CHECK(after(xt::view(a, xt::range(1, 2), xt::all())) == Numbers{4, 5, 6});
  CHECK(after(xt::xarray<double, xt::layout_type::column_major>(a)) == Numbers{1, 2, 3, 4, 5, 6});
  CHECK(after(xt::xarray<int>{{7, 8}}) == Numbers{7, 8});
  CHECK(after(a * 2) == Numbers{2, 4, 6, 8, 10, 12});
}

TEST_CASE("an input is set from itself or the graph's output as from a copy") {
  const Graph<double> g;
  const auto x = g.input("x", {any, any});
  const auto y = Plus()(x, x);
  x.set({{1, 2}, {3, 4}});
  x.set(xt::transpose(x.value()));
  CHECK(list(x.view()) == Numbers{1, 3, 2, 4});
  x.set(y.value());
  CHECK(y.value() == xt::xarray<double>{{4, 12}, {8, 16}});
  x.set(xt::view(x.value(), xt::range(1, 2), xt::all()));
  CHECK(list(x.view()) == Numbers{4, 8});
  x.set(x.value() + xt::zeros<double>({3, 1}));
  CHECK(list(x.view()) == Numbers{4, 8, 4, 8, 4, 8});
}

TEST_CASE("a parameter is set from an expression that reads it") {
  const Graph<double> g;
  const auto w = g.parameter("w", xt::xarray<double>{{1, 2}, {3, 4}});
  g.backward(w, 1);
  w.set(xt::transpose(w.value()) - w.grad());
  CHECK(g.parameter("w").value() == xt::xarray<double>{{0, 2}, {1, 3}});
}

TEST_CASE("setting from an expression and reading a view allocate nothing the second time") {
  const Graph<double> g;
  const auto x = g.input("x", {any, 2});
  const xt::xarray<double> a{{1, 2, 3}, {4, 5, 6}};
  double corner = 0;
  const auto step = [&] {
    x.set(xt::transpose(a));
    corner = x.value()(2, 1);
  };
  step();
  CHECK(allocations_in(step) == 0);
  CHECK(corner == 6);
}
