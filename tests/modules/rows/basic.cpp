#include <cmath>

#include "modules/table/row.hpp"
#include "modules/table/xtensor_reference.hpp"
#include "tickgraph/modules/argmax.hpp"
#include "tickgraph/modules/argsort.hpp"
#include "tickgraph/modules/concatenate.hpp"
#include "tickgraph/modules/cumsum.hpp"
#include "tickgraph/modules/lambda.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/modules/reductions.hpp"
#include "tickgraph/modules/reshape.hpp"
#include "tickgraph/modules/size_formula.hpp"
#include "tickgraph/modules/slice.hpp"
#include "tickgraph/modules/softmax.hpp"
#include "tickgraph/modules/sparse_linear.hpp"
#include "tickgraph/modules/split.hpp"
#include "tickgraph/modules/stop_gradient.hpp"
#include "tickgraph/modules/take.hpp"
#include "tickgraph/modules/transpose.hpp"

namespace tickgraph::testing {
namespace {

using Linear = nn::LinearOptions;
using Sparse = nn::SparseLinearOptions;
using Sizes = std::vector<Size>;
using Integers = std::vector<std::int64_t>;

const nn::Activation sine{[](double x) { return std::sin(x); },
                          [](double x) { return std::cos(x); }};

Arrays naive_take(const Arrays& inputs, const Arrays& /*weights*/) {
  const Tensor x = tensor(inputs[0]);
  Array result{{x.shape(0), 2, 3, 2}};
  for (std::size_t row = 0; row < x.shape(0); ++row) {
    for (const double index : inputs[1].values) {
      for (const int k : {0, 1})
        result.values.push_back(x(row, (static_cast<int>(index) + 4) % 4, k));
    }
  }
  return {result};
}

Arrays naive_take_at(const Arrays& inputs, const Arrays& /*weights*/) {
  const Tensor x = tensor(inputs[0]);
  const Tensor at = tensor(inputs[1]);
  Array result{{at.shape(0), 2}};
  for (std::size_t row = 0; row < at.shape(0); ++row) {
    for (const int k : {0, 1}) {
      result.values.push_back(x(static_cast<int>(at(row, 0)), static_cast<int>(at(row, 1)), k));
    }
  }
  return {result};
}

template <bool Add>
Arrays naive_put_at(const Arrays& inputs, const Arrays& /*weights*/) {
  Array result = inputs[0];
  for (std::size_t i = 0; i < inputs[2].values.size(); ++i) {
    double& place = result.values[static_cast<std::size_t>(inputs[1].values[i / 2]) * 2 + i % 2];
    place = (Add ? place : 0) + inputs[2].values[i];
  }
  return {result};
}

/// The two largest of each column of five.
Arrays naive_top_two(const Arrays& inputs, const Arrays& /*weights*/) {
  const Tensor x = tensor(inputs[0]);
  Array result{{x.shape(0), 2, 3}};
  result.values.resize(result.shape.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    const std::size_t row = i / 15;
    const std::size_t position = i / 3 % 5;
    std::size_t above = 0;
    for (std::size_t k = 0; k < 5; ++k) above += x(row, k, i % 3) > x(row, position, i % 3) ? 1 : 0;
    if (above < 2) result.values[(row * 2 + above) * 3 + i % 3] = static_cast<double>(position);
  }
  return {result};
}

Arrays naive_linear(const Arrays& inputs, const Arrays& weights) {
  const Tensor x = xt::expand_dims(tensor(inputs[0]), 2);
  const Tensor products = x * tensor(weights[0]);
  return {array_of(sum_over(products, 1) + tensor(weights[1]))};
}

// Scattered, none, consecutive, one, and one twice.
const std::vector<Sizes> wiring = {{3, 0}, {}, {1, 2, 3}, {2}, {0, 0, 1}};

Arrays naive_sparse(const Arrays& inputs, const Arrays& weights) {
  Array y{{inputs[0].shape[0], wiring.size()}};
  for (std::size_t row = 0; row < y.shape[0]; ++row) {
    auto weight = weights[0].values.begin();
    for (std::size_t unit = 0; unit < wiring.size(); ++unit) {
      double& sum = y.values.emplace_back(weights[1].values[unit]);
      for (const Size parent : wiring[unit]) sum += *weight++ * inputs[0].values[row * 4 + parent];
    }
  }
  return {y};
}

Tensor softmax_of(const Array& input) {
  const Tensor powers = xt::exp(tensor(input));
  return powers / xt::expand_dims(sum_over(powers, 1), 1);
}

template <class T>
nn::Lambda<T> product_lambda() {
  const auto forward = [](Forward<T>& c) {
    for (std::size_t i = 0; i < c.output(0).size(); ++i)
      c.output(0)[i] = c.input(0)[i] * c.input(1)[i];
  };
  const auto backward = [](Backward<T>& c) {
    for (const std::size_t side : {0, 1}) {
      const auto dx = c.input_grad(side);
      for (std::size_t i = 0; i < dx.size(); ++i)
        dx[i] += c.output_grad(0)[i] * c.input(1 - side)[i];
    }
  };
  return nn::Lambda<T>(forward, backward);
}

}  // namespace

Rows basic_rows() {
  const Inputs matrix = {reals({any, 4})};
  const Inputs cube = {reals({any, 2, 3})};
  const Refusal needs_an_axis = {"at least one axis, got shape []", {reals({})}};
  return {
      {.name = "linear",
       .module = make<nn::Linear>(3),
       .inputs = matrix,
       .reference = naive_linear,
       .refusals = {needs_an_axis,
                    {"a fixed size of at least 1, got shape [2, any]", {reals({2, any})}},
                    {"units must be at least 1, got 0", {}, {{"units", 0}}},
                    {"there is no activation 'rleu'", {}, {{"activation", "rleu"}}}}},
      {"linear_relu", make<nn::Linear>(5, Linear{.activation = "relu"}), cube},
      {"linear_gelu", make<nn::Linear>(2, Linear{.activation = "gelu"}), matrix},
      {"linear_sine", make<nn::Linear>(2, Linear{.activation = sine}), matrix},
      {"linear_vector",
       make<nn::Linear>(2, Linear{.activation = {"leaky_relu", -0.3}, .bias = false}),
       {reals({4})}},
      {"linear_transposed", make<nn::Linear>(3, Linear{.activation = "tanh", .transposed = true}),
       matrix},

      {.name = "sparse",
       .module = make<nn::SparseLinear>(wiring),
       .inputs = matrix,
       .reference = naive_sparse,
       .refusals = {needs_an_axis,
                    {"at least 4 to hold every parent, got shape [2, 3]", {reals({2, 3})}},
                    {"add up to the 9 parents, got 3", {}, {{"counts", Integers{1, 2}}}},
                    {"one for each of 5 units, got 2", {}, {{"activation", "relu;tanh"}}},
                    {"must have one parent, got 2 for unit 0", {}, {{"relays", 0}}},
                    {"below 5 in rising order, got 5", {}, {{"relays", Integers{3, 5}}}}}},
      {"sparse_mixed",
       make<nn::SparseLinear>(
           wiring, Sparse{.activations = {"tanh", "sig", "gelu", "tanh", "tanh"}, .relays = {3}}),
       {reals({any, 2, 4})}},
      {"sparse_sine",
       make<nn::SparseLinear>(wiring, Sparse{.activation = sine, .bias = false}),
       {reals({4})}},
      {"sparse_relays",
       make<nn::SparseLinear>(std::vector<Sizes>{{2}, {0}, {2}}, Sparse{.relays = {0, 1, 2}}),
       matrix},

      {"softmax",
       make<nn::Softmax>(),
       matrix,
       [](const Arrays& x, const Arrays&) { return Arrays{array_of(softmax_of(x[0]))}; },
       {needs_an_axis}},
      {"log_softmax",
       make<nn::LogSoftmax>(),
       matrix,
       [](const Arrays& x, const Arrays&) { return Arrays{array_of(xt::log(softmax_of(x[0])))}; },
       {needs_an_axis}},

      {"sum", make<nn::Sum>(), cube},
      {.name = "sum_middle",
       .module = make<nn::Sum>(1),
       .inputs = cube,
       .reference = [](const Arrays& x,
                       const Arrays&) { return Arrays{array_of(sum_over(tensor(x[0]), 1))}; },
       .refusals = {{"there is no axis 1 in shape [3]", {reals({3})}},
                    {"once, got [2, -1] for shape [any, 2, 3]", {}, {{"axes", Integers{2, -1}}}}}},
      {"sum_apart",
       make<nn::Sum>(nn::Axes{1, 3}, nn::ReduceOptions{.keep_dims = true}),
       {reals({any, 2, 2, 3, 2})}},
      {"sum_of_a_number", make<nn::Sum>(), {reals({})}},
      {"mean", make<nn::Mean>(), cube},
      {"mean_apart", make<nn::Mean>(nn::Axes{-1, 0}), cube},
      {.name = "max",
       .module = make<nn::Max>(-1),
       .inputs = cube,
       .refusals = {{"axis 1 must not be empty, got shape [2, 0]", {reals({2, 0})}}}},
      {.name = "max_of_all", .module = make<nn::Max>(), .inputs = cube, .least_batch = 1},
      {.name = "min_apart",
       .module = make<nn::Min>(nn::Axes{0, 2}),
       .inputs = {reals({any, 2, 3, 2})},
       .least_batch = 1},
      {.name = "argmax",
       .module = make<nn::ArgMax>(),
       .inputs = {labels({any, 2, 5}, 3)},
       .refusals = {{"axis -1 must have from 1 to", {reals({2, 0})}}}},
      {"argmin", make<nn::ArgMin>(1), {reals({any, 4, 3})}},
      {.name = "argmax_of_the_batch",
       .module = make<nn::ArgMax>(-2),
       .inputs = {reals({any, 4})},
       .least_batch = 1},
      {"cumsum", make<nn::CumSum>(), {reals({any, 5})}},
      {"cumsum_inner", make<nn::CumSum>(1), {reals({any, 4, 3})}},
      {"cumsum_of_the_batch", make<nn::CumSum>(-2), {reals({any, 3})}},

      {.name = "reshape",
       .module = make<nn::Reshape>(Shape{any, 3}),
       .inputs = cube,
       .refusals = {{"must fill shape [any, 3] exactly, got shape [2, 4]", {reals({2, 4})}},
                    {"must fill shape [5] exactly, got shape [3, 2, 3]", {}, {{"shape", 5}}},
                    {"keeps axis 1, which shape [6] lacks",
                     {reals({6})},
                     {{"shape", Integers{-1, -1, -1}}}}}},
      {"reshape_keeping", make<nn::Reshape>(Shape{any, any, 2, 2}), {reals({any, any, 4})}},
      {"flatten", make<nn::Flatten>(), cube, {}, {needs_an_axis}},
      {"transpose", make<nn::Transpose>(), cube},
      {.name = "transpose_heads",
       .module = make<nn::Transpose>(nn::Axes{0, 2, 1, -1}),
       .inputs = {reals({any, 3, 2, 2})},
       .refusals = {{"every axis of shape [any, 3, 2, 2], got [1, 0]",
                     {},
                     {{"axes", Integers{1, 0}}}}}},
      {"slice",
       make<nn::Slice>(1, 1, -1),
       {reals({any, 4, 2})},
       {},
       {{"step must be at least 1, got 0", {}, {{"step", 0}}}}},
      {"slice_stepped", make<nn::Slice>(-1, -99, nn::to_end, 2), {reals({any, 5})}},
      {"slice_of_the_batch", make<nn::Slice>(0, -2), matrix},
      {"take",
       make<nn::Take>(1),
       {reals({any, 4, 2}), labels({2, 3}, 4)},
       naive_take,
       {{"within the 4 positions, got 4", {reals({1, 4}), filled({1}, 4)}},
        {"within the 4 positions, got 0.5", {reals({1, 4}), filled({1}, 0.5)}}}},
      {"take_from_the_end",
       make<nn::Take>(-2),
       {reals({any, 4, 2}), filled({2, 3}, -3)},
       naive_take},
      {"take_at",
       make<nn::TakeAt>(),
       {reals({3, 4, 2}), labels({any, 2}, 3)},
       naive_take_at,
       {{"within the 3 positions, got 3", {reals({3, 4}), filled({1, 2}, 3)}},
        {"a fixed size from 1 to 1, got shape [1, 2]", {reals({3}), filled({1, 2}, 0)}}}},
      {"put_at",
       make<nn::PutAt>(),
       {reals({4, 2}), labels({5, 1}, 4), reals({5, 2})},
       naive_put_at<false>,
       {{"must have shape [1, 2], got [2]", {reals({4, 2}), filled({1, 1}, 0), reals({2})}}}},
      {"put_at_adding",
       make<nn::PutAt>(true),
       {reals({4, 2}), labels({5, 1}, 4), reals({5, 2})},
       naive_put_at<true>},
      {"argsort",
       make<nn::ArgSort>(nn::ArgSortOptions{.axis = 1, .descending = true, .count = 2}),
       {reals({any, 5, 3})},
       naive_top_two,
       {{"axis 1 must have from 2 to", {reals({1, 1, 3})}}}},
      {"size_formula",
       make<nn::SizeFormula>(std::string("a 9 - 2 / b * -100 max")),
       {reals({2, 3}), reals({4})},
       [](const Arrays&, const Arrays&) {
         return Arrays{{{}, {-8}}};
       },
       {{"must follow two numbers", {}, {{"formula", "a +"}}},
        {"reads c, but has 2 inputs", {}, {{"formula", "c"}}},
        {"must not be negative, got -8", {}, {{"zeros", true}}}}},
      {"positions",
       make<nn::Positions>(-1),
       {reals({any, 3})},
       [](const Arrays&, const Arrays&) {
         return Arrays{{{3}, {0, 1, 2}}};
       }},
      {"positions_of_the_shortest",
       make<nn::Positions>(1),
       {reals({any, 3}), reals({1, 2, 4})},
       [](const Arrays&, const Arrays&) {
         return Arrays{{{2}, {0, 1}}};
       }},
      {"slice_of_nothing", make<nn::Slice>(1, 3, 1), matrix},
      {.name = "concatenate",
       .module = make<nn::Concatenate>(1),
       .inputs = {reals({any, 2, 2}), reals({any, 2, 2}), reals({any, 1, 2})},
       .refusals = {{"input 1 must have shape [2, any], got [3, 1]",
                     {reals({2, 4}), reals({3, 1})}}}},
      {"concatenate_batches", make<nn::Concatenate>(0), {reals({any, 2}), reals({1, 2})}},
      {.name = "split",
       .module = make<nn::Split>(2),
       .inputs = matrix,
       .refusals = {{"into 2 equal parts, got size 5", {reals({2, 5})}},
                    {"parts must be at least 1, got 0", {}, {{"sizes", Integers{}}}}}},
      {.name = "split_sizes",
       .module = make<nn::Split>(Sizes{1, any, 2}, 1),
       .inputs = {reals({any, 6, 2})},
       .refusals = {{"into parts of 1, any, 2, got size 2", {reals({2, 2})}}}},

      {"stop_gradient", make<nn::StopGradient>(), matrix},
      {"lambda", Maker([]<class T>(T) { return product_lambda<T>(); }), {matrix[0], matrix[0]}},
  };
}

}  // namespace tickgraph::testing
