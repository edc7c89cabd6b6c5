#include "graph/access.hpp"
#include "nn/schedule/schedule.hpp"
#include "tickgraph/kernels/machine.hpp"
#include "tickgraph/modules/batch_norm.hpp"
#include "tickgraph/modules/conv.hpp"
#include "tickgraph/nn/recurrent.hpp"
#include "tickgraph/nn/scan.hpp"
#include "transform/compile/support.hpp"

namespace tickgraph::testing {
namespace {

/// Checks a function of two inputs against its graph, on inputs of these shapes.
void check_pair(const Compiled<double>& f, const Var<double>& y, const Shape& first,
                const Shape& second) {
  INFO(to_string(first), " and ", to_string(second));
  const Array a = random_array(first, 1);
  const Array b = random_array(second, 2);
  assign(y.graph().var("a"), a);
  assign(y.graph().var("b"), b);
  check_close("output", copy_of(f(given(a), given(b)).view(0)), copy_of(y.view()), 1e-12);
}

TEST_CASE("a residual sum and its activation join every kind of layer") {
  const std::vector<std::pair<AnyModule<double>, Shape>> layers{
      {nn::Linear<double>(4), {3, 4}},
      {nn::Linear<double>(4, {.bias = false, .transposed = true}), {1, 4}},
      {nn::Linear<double>(1), {1, 1}},
      {nn::Linear<double>(130), {17, 130}},  // Large enough to keep its weight packed.
      {nn::Conv1d<double>(4, 3, {.padding = "causal"}), {2, 5, 4}},
      {nn::Conv2d<double>(4, 3, {.padding = "same", .groups = 4}), {2, 5, 4, 4}},
      {nn::Conv2d<double>(32, 3, {.padding = "same"}), {1, 12, 12, 32}},
      {nn::Conv2d<double>(4, 1), {2, 5, 4, 4}},
      {nn::ConvTranspose2d<double>(4, 3, {.padding = "same", .groups = 2}), {2, 3, 4, 4}}};
  for (const auto& [layer, shape] : layers) {
    for (const char* activation : {"relu", "gelu"}) {
      INFO(std::string(layer.type()), " on ", to_string(shape), " with ", std::string(activation));
      const Graph<double> g;
      const auto x = g.input("x", shape);
      // The first sum must copy the input, and the second may overwrite the first's result.
      const auto h = nn::activate(x + nn::BatchNorm<double>()(g.apply(layer, {x})[0]), activation);
      const auto y = g.apply(layer, {nn::sin(x)})[0] + h;
      randomize_weights(g, 1);
      const auto f = compile(g, {x}, {y});
      check_agreement(f, x, y, random_array(shape));
      CHECK(count_in(f, "' + Add + Activate -> ") == 1);
      CHECK(count_in(f, "' + Add -> " + to_string(shape) + " in place") == 1);
    }
  }
}

TEST_CASE("a fused residual sum still broadcasts either way") {
  const Graph<double> g;
  const auto a = g.input("a", {any, any, 3});
  const auto b = g.input("b", {any, any, 3});
  const auto y = nn::tanh(nn::Conv1d<double>(3, 1)(a) + nn::exp(b));
  randomize_weights(g, 1);
  const auto f = compile(g, {a, b}, {y});
  CHECK(count_in(f, "+ Add + Tanh") == 1);
  for (int round = 0; round < 2; ++round) {
    check_pair(f, y, {2, 5, 3}, {2, 5, 3});
    check_pair(f, y, {2, 5, 3}, {2, 1, 3});
    check_pair(f, y, {2, 1, 3}, {2, 5, 3});
    check_pair(f, y, {1, 5, 3}, {2, 1, 3});
    check_pair(f, y, {1, 5, 3}, {0, 5, 3});
  }
}

TEST_CASE("elementwise steps become one pass, with numbers and every kind of broadcast") {
  const Graph<double> g;
  const auto a = g.input("a", {any, any, any});
  const auto b = g.input("b", {any, any, any});
  const auto sum = a + b;
  const auto half = nn::maximum(nn::sin(sum) * sum, b) / 2;
  const auto y = half - nn::clamp(sum, -0.5, 0.5);
  const auto f = compile(g, {a, b}, {y});
  CHECK(schedule_of(f) == "Add + Sin + Mul + Maximum + Div + Clamp + Sub -> [any, any, any]\n");
  for (const Shape& whole :
       {Shape{1, 1, 1}, Shape{1, 1, 3}, Shape{2, 1, 2}, Shape{3, 0, 2}, Shape{7, 31, 13}}) {
    for (int repeated = 0; repeated < 8; ++repeated) {
      Shape part = whole;
      for (std::size_t axis = 0; axis < 3; ++axis)
        part[axis] = ((repeated >> axis) & 1) != 0 ? 1 : whole[axis];
      check_pair(f, y, whole, part);
      check_pair(f, y, part, whole);
    }
  }
  set_threads(2);
  check_pair(f, y, {40, 33, 31}, {40, 1, 31});
  set_threads(1);
  check_error([&] { check_pair(f, y, {1, 1, 2}, {1, 1, 3}); }, {"Add", "do not broadcast"});
}

TEST_CASE("a chain computes nothing twice") {
  const Graph<double> g;
  const auto x = g.input("x", {any, 2});
  const auto gain = nn::exp(g.parameter("w", {1, 2}) * 2);
  const auto shared = nn::tanh(x * gain);
  const auto f = compile(g, {x}, {nn::softmax(shared + 1) - shared});
  CHECK(count_in(f, "Mul + Exp -> [2]") == 1);
  CHECK(count_in(f, "Mul + Tanh -> [any, 2]") == 1);
  CHECK(step_count(f) == 5);
}

/// Ticks a layer compiled and lazily, beside a batch that is too large for the packed weights.
template <class T, class Layer>
void check_recurrent(const Layer& layer, std::size_t in, std::size_t batch) {
  constexpr std::size_t many = 5;
  const Graph<T> g;
  const auto x = g.input("x", {any, in});
  const auto h = layer(x);
  for (const auto& [name, weight] : g.weights())
    assign(weight, random_array(weight.shape(), Seed(1).derive(name)));
  const Graph<T> reference = g.clone();
  reference.reset(many);
  g.reset(batch);
  const auto f = compile(g, {x}, {h});
  std::ostringstream printed;
  printed << f;
  CHECK(printed.str().starts_with("Linear '0' + "));
  for (int tick = 0; tick < 3; ++tick) {
    const Array rows = random_array({many, in}, tick);
    assign(reference.var(x), rows);
    x.set({std::span<const T>(reference.var(x).view().data(), batch * in), {batch, in}});
    Array expected = copy_of(reference.var(h).view());
    expected.shape[0] = batch;
    expected.values.resize(expected.shape.size());
    check_close("lazy", copy_of(h.view()), expected, tolerance<T>);
    check_close("compiled", copy_of(f(x.view()).view(0)), expected, tolerance<T>);
    f.tick();
    g.tick();
    reference.tick();
  }
}

TEST_CASE_TEMPLATE("a recurrent layer is one step, at every size and on every instruction set", T,
                   float, double) {
  const std::string usual = instruction_set();
  for (const std::string& set : instruction_sets()) {
    set_instruction_set(set);
    for (const std::size_t units : {1, 3, 4, 7, 8, 9, 15, 16, 17, 24, 31, 32, 33, 50}) {
      const std::size_t batch = 1 + units % 3;
      INFO(set, ", ", units, " units");
      for (const std::size_t rows : {std::size_t{1}, batch}) {
        check_recurrent<T>(nn::LSTM<T>(units, {.bias = units != 9}), 1 + units % 4, rows);
        check_recurrent<T>(nn::GRU<T>(units, {.bias = units != 9}), 1 + units % 4, rows);
      }
      check_recurrent<T>(nn::GRU<T>(units, {.reset_after = false}), 2, batch);
      check_recurrent<T>(nn::RNN<T>(units, {.activation = "silu"}), 2, batch);
    }
  }
  set_instruction_set(usual);
}

TEST_CASE("the applications of one cell share their packed weights") {
  const Graph<double> g;
  const auto z = g.input("z", {1, 12});
  const nn::GRUCell<double> cell(4);
  auto h = g.constant({{0, 0, 0, 0}});
  for (int step = 0; step < 20; ++step) h = cell(z, h);
  const auto& engine = detail::engine_of(g);
  detail::Schedule<double> schedule(
      {detail::describe<double>(engine, outputs_of(engine, {z}), outputs_of(engine, {h}))});
  schedule.find_shapes();
  CHECK(schedule.tasks.back().call.derived.get() == schedule.tasks.front().call.derived.get());
  CHECK(schedule.tasks.back().call.derived->calls == 20);

  const auto f = compile(g, {z}, {h});
  for (const int seed : {1, 2}) {
    randomize_weights(g, seed);
    check_agreement(f, z, h, random_array({1, 12}));
  }
}

TEST_CASE("rewrites reach into a Scan, and leave outside a loop what can run once for all steps") {
  const Graph<double> g;
  const Graph<double> body = g.child();
  const auto u = body.input("u", {any, 2});
  const auto last = body.delay({any, 3});
  const auto seen =
      nn::relu(nn::BatchNorm<double>({.name = "norm"})(nn::Linear<double>(3, {.name = "in"})(u)));
  const auto h = nn::GRU<double>(3, {.name = "gru"})(nn::sin(seen + last));
  last.feed(h);
  const auto x = g.input("x", {any, any, 2});
  const auto y = nn::Scan(u, nn::LSTM<double>(2, {.name = "lstm"})(h), {.name = "scan"})(x);
  const auto f = compile(g, {x}, {y});
  CHECK(schedule_of(f) ==
        "Scan 'scan' -> [any, any, 2]\n"
        "  Linear 'in' + BatchNorm 'norm' + ReLU -> [any, 3]\n"
        "  Add + Sin -> [any, 3]\n"
        "  Linear 'gru' + GRUCell 'gru' -> [any, 3]\n"
        "  Linear 'lstm' -> [any, 8]\n"
        "  LSTMCell 'lstm' -> [any, 2], [any, 2]\n");
  for (const int batch : {4, 1}) {
    randomize_weights(g, batch);
    check_agreement(f, x, y, random_array({batch, 5, 2}));
  }
}

}  // namespace
}  // namespace tickgraph::testing
