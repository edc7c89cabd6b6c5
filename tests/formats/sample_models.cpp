#include "formats/sample_models.hpp"

#include <algorithm>
#include <limits>
#include <string>

#include "graph/access.hpp"
#include "graph/blueprint.hpp"
#include "tickgraph/modules/attention.hpp"
#include "tickgraph/modules/batch_norm.hpp"
#include "tickgraph/modules/conv.hpp"
#include "tickgraph/modules/embedding.hpp"
#include "tickgraph/modules/layer_norm.hpp"
#include "tickgraph/nn/recurrent.hpp"
#include "tickgraph/nn/registry.hpp"
#include "tickgraph/nn/scan.hpp"

namespace tickgraph::testing {
namespace {

using Integers = std::vector<std::int64_t>;

Var<> apply(const nn::Registry<>& registry, const char* type, const Settings& settings,
            const Var<>& x) {
  return x.graph().apply(registry.make(type, settings), {x})[0];
}

/// A sample is sized for timing. Equal sizes stay equal, and the gates keep their multiples.
std::size_t shrunk(std::size_t size, bool gated) {
  return gated ? std::max<std::size_t>(size / 32, 1) : std::min<std::size_t>(size, 4);
}

void add_sample(const Graph<>& g, const nn::Registry<>& registry, const std::string& type) {
  nn::Sample sample = registry.sample(type);
  const bool gated = type.ends_with("Cell");
  for (auto& [key, setting] : sample.settings) {
    if (auto* size = std::get_if<std::int64_t>(&setting); size != nullptr && *size > 4) {
      *size = static_cast<std::int64_t>(shrunk(static_cast<std::size_t>(*size), gated));
    }
    if (key == "sizes") setting = Integers{1, -1};
  }
  if (type == "SparseLinear") {
    sample.settings = {{"counts", Integers{2, 1, 0, 3}},
                       {"parents", Integers{3, 0, 2, 1, 2, 3}},
                       {"relays", Integers{1}},
                       {"activation", "tanh;clamp(0, 6);sigmoid;gelu"}};
  }
  Random random(Seed().derive(type));
  std::vector<Var<>> inputs;
  for (nn::SampleInput input : sample.inputs) {
    for (std::size_t axis = 0; axis < input.shape.rank(); ++axis) {
      input.shape[axis] = shrunk(input.shape[axis], gated);
    }
    if (input.shape.rank() > 2) input.shape[0] = 1;
    if (input.whole) input.high = std::min(input.high, 4.0);
    std::vector<float> values(input.shape.size());
    for (float& value : values) value = static_cast<float>(input.draw(random));
    inputs.push_back(g.constant({values, input.shape}));
  }
  const auto outputs = g.apply(registry.make(type, sample.settings).named(type), inputs);
  for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i].named(detail::join(type, i));
}

}  // namespace

Graph<> twin() {
  const Graph g;
  const nn::Registry registry;
  auto x = nn::Embedding(4, 4, {.name = "embedding"})(g.input("tokens", {any, 4}));
  x = nn::LayerNorm({.name = "layer_norm"})(nn::Conv1d(4, 3, {.name = "conv1d"})(x));
  x = nn::MultiHeadAttention(2, {.name = "attention"})(x);
  x = nn::MultiHeadAttention(2, {.name = "cross"})(x, nn::Linear(3, {.name = "memory"})(x));

  const auto step = g.child().input("step", {any, 4});
  auto h = nn::LSTM(4, {.name = "lstm"})(step);
  h = nn::GRU(3, {.name = "gru.l1"})(nn::GRU(3, {.name = "gru.l0"})(h));
  x = nn::Scan(step, nn::RNN(4, {.name = "rnn"})(h), {.name = "recurrent"})(x);

  x = apply(registry, "Reshape", {{"shape", Integers{-1, 4, 2, 2}}}, x);
  x = nn::Conv2d(4, 3, {.name = "conv", .groups = 2})(x);
  x = nn::BatchNorm({.name = "batch_norm"})(x);
  x = nn::Conv2d(8, 3, {.name = "depthwise", .groups = 4})(x);
  x = nn::ConvTranspose2d(2, {2, 3}, {.name = "up", .stride = 2, .padding = "valid"})(x);
  x = nn::Linear(2, {.name = "square"})(x);
  nn::Linear(3, {.name = "head", .transposed = true})(x).named("y");
  return g;
}

std::vector<float> twin_output(const Graph<>& twin) {
  twin.var("tokens").set({{0, 1, 2, 3}, {3, 1, 1, 0}});
  const View<const float> y = twin.var("y").view();
  return {y.begin(), y.end()};
}

Graph<> every_module() {
  const Graph g({.seed = 7});
  const nn::Registry registry;
  for (const std::string& type : registry.types()) add_sample(g, registry, type);

  const auto x = g.parameter("x", {{0.5F, -1, 2}, {1, 0.25F, -3}});
  const nn::Linear encoder(2);
  const nn::Linear decoder(3, {.transposed = true});
  decoder.tie_weight(encoder.weight());
  decoder(encoder(x)).named("tied");
  decoder.bias().freeze();
  apply(registry, "Dropout", {}, x).pin(Mode::training).named("pinned").track_gradient();
  apply(registry, "Clamp", {{"high", std::numeric_limits<double>::infinity()}}, x).named("open");

  const auto late = g.delay({any, 3}, {1, 2, 3}, {.name = "late", .steps = 2});
  late.feed(nn::Linear(3)(late));
  g.reset(2);
  g.tick();

  const auto step = g.child().input("step", {any, 1});
  const nn::Scan scan(step, nn::LSTM(2)(step), {.reverse = true});
  scan(apply(registry, "Reshape", {{"shape", Integers{2, 3, 1}}}, x)).named("scanned");
  g.input({}, {any, 5});

  // Initial biases of zero and scales of one would hide faults. A statistic may be a variance.
  for (const auto& [name, weight] : g.weights()) {
    weight.initialize([](View<double> values, Random& random) {
      for (double& value : values) value = random.uniform(0.25, 1);
    });
  }
  return g;
}

formats::Archive results_of(const Graph<>& graph) {
  formats::Archive results;
  for (const char* moment : {"now ", "next "}) {
    for (const auto& step : detail::describe(detail::engine_of(graph)).steps) {
      for (const auto& output : step.outputs) {
        if (output.name.empty()) continue;
        const View<const float> values = graph.var(output.name).view();
        results.arrays.push_back(formats::NamedArray::of<float>(
            moment + output.name, values.shape(), {values.data(), values.size()}));
      }
    }
    graph.tick();
  }
  return results;
}

}  // namespace tickgraph::testing
