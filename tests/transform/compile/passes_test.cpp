#include <limits>

#include "tickgraph/modules/batch_norm.hpp"
#include "tickgraph/modules/conv.hpp"
#include "tickgraph/modules/dropout.hpp"
#include "tickgraph/nn/registry.hpp"
#include "transform/compile/support.hpp"

namespace tickgraph::testing {
namespace {

double sensor_reading = 0;

/// Reads something outside the graph, has no members, and passes for a module of the library.
struct Sensor : Module<Sensor, double> {
  static constexpr auto type = "ReLU";

  void setup(Setup<double>& s) const { s.output({}); }
  void forward(Forward<double>& c) const { c.output(0)[0] = ++sensor_reading; }
};

/// The number of steps from x to `build(x)`, once the results have been found to be the graph's.
template <class Build>
int checked_steps(const Shape& shape, Build build,
                  int (*count)(const Compiled<double>&) = step_count) {
  const Graph<double> g;
  const auto x = g.input("x", shape);
  const Var<double> y = build(x);
  const auto f = compile(g, {x}, {y});
  for (const int seed : {1, 2}) {
    randomize_weights(g, seed);
    check_agreement(f, x, y, random_array(shape));
  }
  return count(f);
}

template <class Build>
int checked_modules(const Shape& shape, Build build) {
  return checked_steps(shape, build, module_count);
}

TEST_CASE("constants fold, through several outputs too, and parameters do not") {
  CHECK(checked_modules({2}, [](const Var<double>& x) {
          const auto halves = nn::split(nn::exp(x.graph().constant({1, 2, 3, 4})), 2);
          return x + halves[1] / halves[0];
        }) == 1);
  CHECK(checked_modules({2}, [](const Var<double>& x) {
          return x + nn::exp(x.graph().parameter("w", {1, 2}));
        }) == 2);
  CHECK(checked_modules({2}, [](const Var<double>& x) {
          return x + nn::Linear<double>(2)(x.graph().constant({1, 2}));
        }) == 2);
}

TEST_CASE("steps merge only if their type, settings, weights and inputs are equal") {
  const auto steps = [](const AnyModule<double>& a, const AnyModule<double>& b) {
    return checked_modules({3, 2}, [&](const Var<double>& x) {
      return x.graph().apply(a, {x + 1})[0] * x.graph().apply(b, {x + 1})[0];
    });
  };
  const nn::Linear<double> shared(2);
  CHECK(steps(nn::Tanh<double>(), nn::Tanh<double>()) == 3);
  CHECK(steps(shared, shared) == 3);
  CHECK(steps(nn::Tanh<double>(), nn::Exp<double>()) == 4);
  CHECK(steps(nn::Clamp<double>(0, 1), nn::Clamp<double>(0, 1 + 1e-9)) == 4);
  CHECK(steps(nn::Linear<double>(2), nn::Linear<double>(2)) == 4);
  CHECK(steps(nn::Activate<double>([](double v) { return v + 1; }),
              nn::Activate<double>([](double v) { return v + 2; })) == 4);
  CHECK(checked_modules({2}, [](const Var<double>& x) { return (x - 2) * (2 - x); }) == 3);
}

TEST_CASE("zero and minus zero are different constants") {
  const Graph<double> g;
  const auto x = g.input("x", {});
  const Results<double> results = compile(g, {x}, {x / 0.0, x / -0.0})(1);
  CHECK(results.view(0)[0] == std::numeric_limits<double>::infinity());
  CHECK(results.view(1)[0] == -std::numeric_limits<double>::infinity());
}

TEST_CASE("nodes that draw noise are neither merged nor folded") {
  const Graph<double> g;
  const auto ones = g.constant(Values(64, 1));
  const nn::Dropout<double> dropout(0.5);
  const auto f =
      compile(g, {}, {dropout(ones).pin(Mode::training), dropout(ones).pin(Mode::training)});
  const Results<double> results = f();
  const Values first = values_of(results.view(0));
  CHECK(first != values_of(results.view(1)));
  CHECK(first != values_of(f().view(0)));
}

TEST_CASE("a user's module is neither merged, folded nor fused, whatever it calls itself") {
  const Graph<double> g;
  const auto one = g.constant({1});
  const auto f =
      compile(g, {}, {Sensor()(one), Sensor()(one), Sensor()(nn::Linear<double>(1)(one))});
  sensor_reading = 0;
  f();
  const Results<double> results = f();
  for (std::size_t i = 0; i < 3; ++i) CHECK(results.view(i)[0] == 4 + i);
}

TEST_CASE("every named activation joins the layer that it alone reads") {
  const nn::Registry<double> registry;
  for (const char* type :
       {"ReLU", "LeakyReLU", "Tanh", "Sigmoid", "GELU", "SiLU", "ELU", "Softplus", "Exp", "Log",
        "Sqrt", "Abs", "Power", "Clamp", "Sin", "Activate"}) {
    INFO(std::string(type));
    for (const AnyModule<double>& layer : std::vector<AnyModule<double>>{
             nn::Linear<double>(5), nn::Conv1d<double>(5, 3), nn::BatchNorm<double>()}) {
      CHECK(checked_steps({2, 4, 3}, [&](const Var<double>& x) {
              return x.graph().apply(registry.make(type), x.graph().apply(layer, {x}))[0];
            }) == 1);
    }
  }
}

TEST_CASE("a batch norm and its activation fold into every kind of layer") {
  const std::vector<std::pair<AnyModule<double>, Shape>> layers{
      {nn::Linear<double>(5), {3, 4}},
      {nn::Linear<double>(5, {.bias = false, .transposed = true}), {2, 3, 4}},
      {nn::Conv1d<double>(6, 3, {.bias = false}), {2, 5, 4}},
      {nn::Conv2d<double>(6, 3, {.groups = 2}), {2, 5, 4, 4}},
      {nn::ConvTranspose1d<double>(5, 2, {.stride = 2}), {2, 5, 4}},
      {nn::ConvTranspose2d<double>(6, 3, {.stride = 2, .groups = 2}), {2, 3, 4, 4}}};
  for (const auto& entry : layers) {
    INFO(std::string(entry.first.type()));
    CHECK(checked_steps(entry.second, [&](const Var<double>& x) {
            const auto h = nn::BatchNorm<double>()(x.graph().apply(entry.first, {x})[0]);
            return nn::BatchNorm<double>({.activation = {"leaky_relu", 0.3}, .epsilon = 0.1})(h);
          }) == 1);
  }
}

TEST_CASE("nothing is fused where that would change a result") {
  const auto steps = [](auto tail, const nn::Activation& activation = {}) {
    return checked_steps({3, 2, 2}, [&](const Var<double>& x) {
      return tail(nn::Linear<double>(2, {.activation = activation})(x));
    });
  };
  const auto norm = [](const nn::BatchNormOptions& options) {
    return [options](const Var<double>& h) { return nn::BatchNorm<double>(options)(h); };
  };
  CHECK(steps(norm({})) == 1);
  CHECK(steps(norm({}), "tanh") == 2);
  CHECK(steps(norm({.axis = 1})) == 2);
  CHECK(steps(norm({.activation = [](double v) { return v * v; }})) == 2);
  CHECK(steps([&](const Var<double>& h) { return norm({})(h).pin(Mode::training); }) == 2);
  CHECK(steps([&](const Var<double>& h) { return norm({})(h) + h; }) == 3);
  CHECK(steps([](const Var<double>& h) { return nn::relu(h); }, "tanh") == 2);
  CHECK(steps([](const Var<double>& h) { return nn::relu(h) + h; }) ==
        2);  // The layer, and a chain.
}

TEST_CASE("folding one use of a layer leaves its other uses alone") {
  const nn::Linear<double> shared(2, {.bias = false});
  CHECK(checked_steps({3, 2}, [&](const Var<double>& x) {
          return shared(nn::BatchNorm<double>()(shared(nn::BatchNorm<double>()(shared(x)))));
        }) == 3);
}

}  // namespace
}  // namespace tickgraph::testing
