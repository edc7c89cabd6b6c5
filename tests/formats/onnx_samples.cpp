#include "formats/onnx_samples.hpp"

#include <algorithm>

#include "modules/table/rig.hpp"
#include "tickgraph/nn/recurrent.hpp"
#include "tickgraph/nn/registry.hpp"
#include "tickgraph/nn/scan.hpp"

namespace tickgraph::testing {
namespace {

using Samples = std::vector<ExportSample>;

Var<> through(const char* type, const std::vector<Var<>>& inputs) {
  return inputs[0].graph().apply(nn::Registry().make(type), inputs)[0];
}

void add_states(const Graph<>& graph, Arrays& arrays) {
  for (const auto& [shape, values] : graph.state().delays) {
    Array state{{}, {values.begin(), values.end()}};
    if (values.size() > shape.size()) state.shape.push_back(values.size() / shape.size());
    for (const std::size_t size : shape) state.shape.push_back(size);
    arrays.push_back(state);
  }
}

/// Draws the weights, so that no bias is zero, and the inputs.
ExportSample filled_in(ExportSample sample) {
  for (const auto& [name, weight] : sample.graph.weights()) {
    weight.initialize([](View<double> values, Random& random) {
      for (double& value : values) value = random.uniform(-0.7, 0.7);
    });
  }
  Seed seed;
  for (const Var<>& input : sample.inputs) {
    seed = seed.derive(input.name());
    const Shape shape = input.shape();
    assign(input, draw({input.name() == "lengths" ? labels(shape, 5) : reals(shape)}, 3, seed)[0]);
  }
  sample.graph.reset(3);
  for (int i = 0; i < 3; ++i) sample.graph.tick();
  return sample;
}

Var<> layers(const Var<>& x) {
  const Var h = nn::GRU(2, {.reset_after = false})(nn::GRU(3)(nn::LSTM(4)(x)));
  return nn::Linear(2, {.activation = "tanh"})(nn::RNN(3, {.activation = "relu"})(h));
}

/// A delay of two steps with an initial value, in a loop that no operator has.
Var<> echo(const Var<>& x) {
  const Var late = x.graph().delay({any, 2}, {1, -2}, {.name = "late", .steps = 2});
  late.feed(through("Add", {x, through("Tanh", {nn::Linear(2)(late)})}));
  return through("Mul", {x, late});
}

void add_time(Samples& samples, const std::string& name, Var<> (*wire)(const Var<>&)) {
  const Graph stream;
  const Var step = stream.input("step", {any, 2});
  const Var out = wire(step);
  for (unsigned bits = 0; bits < 8; ++bits) {
    const bool states = (bits & 4U) != 0;
    const nn::ScanOptions options{.reverse = (bits & 1U) != 0,
                                  .lengths = (bits & 2U) != 0,
                                  .initial_state = states,
                                  .final_state = states};
    ExportSample sample{detail::join("scan.", name, bits), {}, {}, {}};
    sample.inputs = {sample.graph.input("x", {any, 4, 2})};
    if (options.lengths) sample.inputs.push_back(sample.graph.input("lengths", {any}));
    for (const auto& delay : states ? stream.state().delays : State<>().delays) {
      const Shape shape = name == "echo" ? Shape{2, any, 2} : Shape{any, delay.shape[1]};
      sample.inputs.push_back(
          sample.graph.input(detail::join("start", sample.inputs.size()), shape));
    }
    sample.outputs = nn::Scan(step, out, options)(sample.inputs);
    samples.push_back(filled_in(sample));
  }
  samples.push_back(filled_in({detail::join("stream.", name), stream, {step}, {out}}));
}

}  // namespace

Arrays ExportSample::given() const {
  Arrays arrays;
  for (const Var<>& input : inputs) arrays.push_back(copy_of(input.view()));
  add_states(graph, arrays);
  return arrays;
}

Arrays ExportSample::results() const {
  Arrays arrays;
  for (const Var<>& output : outputs) arrays.push_back(copy_of(output.view()));
  graph.tick();
  add_states(graph, arrays);
  return arrays;
}

Samples export_samples() {
  Samples samples;
  for (const Row& row : rows()) {
    const Rig<float> rig(row);
    const auto is_function = [](const auto& setting) { return setting.second.index() == 0; };
    if (rig.module.type() == "Lambda" || std::ranges::any_of(rig.module.settings(), is_function))
      continue;
    rig.graph.set_training(false);
    samples.push_back({row.family + '.' + row.name, rig.graph, rig.inputs, rig.outputs});
  }
  add_time(samples, "layers", layers);
  add_time(samples, "echo", echo);
  return samples;
}

}  // namespace tickgraph::testing
