#include <doctest/doctest.h>

#include <numeric>
#include <optional>
#include <sstream>

#include "modules/table/derived_rig.hpp"
#include "modules/table/fixture.hpp"
#include "support/allocations.hpp"
#include "tickgraph/graph/check_gradient.hpp"
#include "tickgraph/transform/compile.hpp"

namespace tickgraph::testing {
namespace {

/// Runs `check` on each row whose module has derivatives of every order.
void for_each_smooth_row(const std::function<void(const Row&, DerivedRig<double>&)>& check) {
  for_each_row([&](const Row& row) {
    DerivedRig<double> rig(row);
    if (rig.variables.empty() || holds_function(rig.module)) return;
    rig.set_directions();
    check(row, rig);
  });
}

/// The product of an array, whose last axes are those of `v`, with `v`.
Array contracted(const Array& matrix, const Array& v) {
  Array result{matrix.shape.axes(0, matrix.shape.rank() - v.shape.rank())};
  for (std::size_t row = 0; row < result.shape.size(); ++row) {
    result.values.push_back(std::inner_product(v.values.begin(), v.values.end(),
                                               matrix.values.data() + row * v.values.size(), 0.0));
  }
  return result;
}

/// Of a Jacobian [batch, out..., batch, in...], the parts for one row each. Returns none unless the
/// rest is zero.
std::optional<Array> diagonal_blocks(const Array& whole, const Shape& y, const Shape& x) {
  Array blocks{y};
  for (std::size_t axis = 1; axis < x.rank(); ++axis) blocks.shape.push_back(x[axis]);
  for (std::size_t i = 0; i < whole.values.size(); ++i) {
    const std::size_t y_row = i / x.size() / (y.size() / y[0]);
    const std::size_t x_row = i % x.size() / (x.size() / x[0]);
    if (y_row == x_row) blocks.values.push_back(whole.values[i]);
    if (y_row != x_row && whole.values[i] != 0) return std::nullopt;
  }
  return blocks;
}

}  // namespace

TEST_CASE_TEMPLATE("a module's grad and jvp agree with its backward", T, float, double) {
  for_each_row([](const Row& row) {
    DerivedRig<T> rig(row);
    rig.set_directions();
    const auto slopes = grad(rig.root, rig.variables);
    check_close("grad", values_of(slopes), rig.by_backward(rig.root), tolerance<T>);
    if (rig.module.type() == "Lambda") return;
    check_close("jvp", copy_of(jvp(rig.root, rig.variables, rig.directions).view()),
                copy_of(rig.along(slopes).view()), 4 * tolerance<T>);
  });
}

TEST_CASE("a module's second derivatives agree with differences, by every route") {
  for_each_smooth_row([](const Row& /*row*/, DerivedRig<double>& rig) {
    const auto slopes = grad(rig.root, rig.variables);
    const Var<double> backward_first = rig.along(slopes);
    const Var<double> forward_first = jvp(rig.root, rig.variables, rig.directions);
    const GradientCheck check = check_gradient(rig.graph, backward_first);
    std::ostringstream verdict;
    verdict << check;
    CHECK_MESSAGE(check.ok, verdict.str());

    const Arrays expected = rig.by_backward(backward_first);
    check_close("backward of jvp", rig.by_backward(forward_first), expected, tolerance<double>);
    check_close("grad of jvp", values_of(grad(forward_first, rig.variables)), expected,
                tolerance<double>);
    check_close("grad of grad", values_of(grad(backward_first, rig.variables)), expected,
                tolerance<double>);
    const auto curved = jvp(slopes, rig.variables, rig.directions);
    check_close("jvp of grad", values_of(curved), expected, tolerance<double>);
    check_close("jvp of jvp", copy_of(jvp(forward_first, rig.variables, rig.directions).view()),
                copy_of(rig.along(curved).view()), tolerance<double>);
  });
}

TEST_CASE("a module's second derivatives are PyTorch's") {
  std::size_t compared = 0;
  for (const Row& row : rows()) {
    const auto fixture = fixture_cases(row.family).find(row.name);
    if (fixture == fixture_cases(row.family).end()) continue;
    CAPTURE(row.name);
    const Arrays inputs = numbered(fixture->second, "input");
    DerivedRig<double> rig(row.module.get<double>(), shapes_of(inputs), row.training);
    if (rig.variables.empty() || holds_function(rig.module)) continue;
    rig.set_inputs(inputs);
    for (const auto& [name, weight] : rig.module.weights())
      assign(weight, fixture->second.at("weight/" + name));
    const auto each = [&](const std::string& key, const Var<double>& x) {
      const auto expected = fixture->second.find("curvature/" + key);
      if (expected == fixture->second.end()) return;
      const Var<double> direction = nn::cos(3 * nn::stop_gradient(x));
      const Var<double> curvature = jvp(jvp(rig.root, x, direction), x, direction);
      check_close(key, copy_of(curvature.view()), expected->second, tolerance<double>);
      ++compared;
    };
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (rig.passes_gradient(i)) each(std::to_string(i), rig.inputs[i]);
    }
    for (const auto& [name, weight] : rig.module.weights()) {
      if (weight.trainable()) each(name, rig.graph.parameter(Parameter<double>(weight)));
    }
  }
  CHECK(compared > 200);
}

TEST_CASE("a module's Jacobians and Hessians hold all of its directions") {
  for_each_smooth_row([](const Row& /*row*/, DerivedRig<double>& rig) {
    for (const std::size_t k : {std::size_t{0}, rig.variables.size() - 1}) {
      const Var<double> x = rig.variables[k];
      const Var<double> v = rig.directions[k];
      if (x.view().size() > 60) continue;
      for (const Var<double>& y : {rig.outputs[0], rig.root}) {
        if (y.shape().rank() + x.shape().rank() > Shape::max_rank) continue;
        check_close("jacobian", contracted(copy_of(jacobian(y, x).view()), copy_of(v.view())),
                    copy_of(jvp(y, x, v).view()), tolerance<double>);
      }
      const Var<double> whole = hessian(rig.root, x);
      const Var<double> curved = jvp(grad(rig.root, x), x, v);
      check_close("hessian", contracted(copy_of(whole.view()), copy_of(v.view())),
                  copy_of(curved.view()), tolerance<double>);
      if (k != 0 || x.shape().rank() > 3) continue;
      // One order more, through the nodes that take many directions.
      const Var<double> number = nn::sum(whole * v * nn::stop_gradient(nn::sum(v * v)));
      const Arrays expected = rig.by_backward(nn::sum(curved) * nn::sum(v * v));
      check_close("backward of hessian", rig.by_backward(number), expected, tolerance<double>);
      check_close("grad of hessian", values_of(grad(number, rig.variables)), expected,
                  tolerance<double>);
    }
  });
}

TEST_CASE("a module gives derivatives by rows just where it keeps its rows apart") {
  for_each_smooth_row([](const Row& row, DerivedRig<double>& rig) {
    const Var<double> x = rig.inputs[0];
    const Var<double> y = nn::sin(rig.outputs[0]);
    const Shape in = x.view().shape();
    const Shape out = y.view().shape();
    if (!rig.passes_gradient(0) || in.rank() == 0 || out.rank() == 0 || in[0] != out[0] ||
        in.size() * out.size() == 0 || in.size() > 200 || in.rank() + out.rank() > Shape::max_rank)
      return;
    const auto blocks = diagonal_blocks(copy_of(jacobian(y, x).view()), out, in);
    Var<double> by_rows;
    try {
      by_rows = jacobian(y, x, {.batched = true});
    } catch (const Error& error) {
      CHECK(std::string(error.what()).find("'tested' mixes the rows") != std::string::npos);
      // An `any` marks a batch, so with one the refusal must have a reason.
      CHECK((!blocks || row.inputs[0].shape[0] != any || y.shape()[0] != any));
      return;
    }
    REQUIRE(blocks);
    check_close("jacobian", copy_of(by_rows.view()), *blocks, tolerance<double>);
    if (in.size() > 40) return;

    const Var<double> u = nn::sum(nn::flatten(y), 1);
    const Array second = copy_of(hessian(u, x, {.batched = true}).view());
    const std::size_t width = in.size() / in[0];
    Array traces{{in[0]}, std::vector<double>(in[0])};
    for (std::size_t i = 0; i < in.size(); ++i)
      traces.values[i / width] += second.values[i * width + i % width];
    check_close("laplacian", copy_of(laplacian(u, x).view()), traces, tolerance<double>);
    check_close("hessian", second, *diagonal_blocks(copy_of(hessian(nn::sum(u), x).view()), in, in),
                tolerance<double>);
  });
}

TEST_CASE("a module's derivatives follow the batch, allocate nothing, compile and clone") {
  for_each_smooth_row([](const Row& row, DerivedRig<double>& rig) {
    if (rig.draws_noise()) return;
    const auto slopes = grad(rig.root, rig.variables);
    const Var<double> number =
        rig.along(jvp(slopes, rig.variables, rig.directions)).named("number");
    for (const std::size_t batch : {5, 0, 1, 2}) {
      if (batch < row.least_batch) continue;
      CAPTURE(batch);
      rig.set_inputs(draw(row.inputs, batch, batch));
      rig.set_directions();
      const Arrays expected = rig.by_backward(rig.root);
      if (batch != 0 || std::isfinite(rig.root.item()))
        check_close("grad", values_of(slopes), expected, tolerance<double>);
      const auto again = [&] {
        for (const Var<double>& input : rig.inputs) input.invalidate();
        rig.graph.backward(number);
      };
      again();
      CHECK(allocations_in(again) == 0);
    }
    const Array expected = copy_of(number.view());
    check_close("clone", copy_of(rig.graph.clone().var("number").view()), expected, 0);
    if (row.training) return;
    std::vector<Var<double>> inputs = rig.inputs;
    inputs.insert(inputs.end(), rig.directions.begin(), rig.directions.end());
    std::vector<ArrayRef<double>> values;
    for (const Var<double>& input : inputs) values.emplace_back(input.view());
    check_close("compiled", copy_of(compile(rig.graph, inputs, {number}).call(values).view(0)),
                expected, tolerance<double>);
  });
}

}  // namespace tickgraph::testing
