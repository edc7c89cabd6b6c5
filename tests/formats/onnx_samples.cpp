#include "formats/onnx_samples.hpp"

#include <algorithm>
#include <array>

#include "graph/access.hpp"
#include "modules/table/rig.hpp"
#include "tickgraph/modules/conv.hpp"
#include "tickgraph/modules/pad.hpp"
#include "tickgraph/nn/recurrent.hpp"
#include "tickgraph/nn/registry.hpp"
#include "tickgraph/nn/scan.hpp"
#include "tickgraph/transform/streaming.hpp"

namespace tickgraph::testing {
namespace {

using Samples = std::vector<ExportSample>;

const nn::Registry<>& registry() {
  static const nn::Registry shared;
  return shared;
}

Var<> through(const char* type, const std::vector<Var<>>& inputs) {
  return inputs[0].graph().apply(registry().make(type), inputs)[0];
}

void add_states(const Graph<>& graph, Arrays& arrays) {
  auto delays = detail::engine_of(graph).clock.delays();
  auto delay = delays.begin();
  for (const auto& [shape, values] : graph.state().delays) {
    Array state{{}, {values.begin(), values.end()}};
    if ((*delay++)->is_window() || values.size() > shape.size())
      state.shape.push_back(values.size() / shape.size());
    for (const std::size_t size : shape) state.shape.push_back(size);
    arrays.push_back(state);
  }
}

/// Draws the weights, so that no bias is zero, and the inputs.
ExportSample filled_in(ExportSample sample, std::size_t free_size = 3) {
  for (const auto& [name, weight] : sample.graph.weights()) {
    weight.initialize([](View<double> values, Random& random) {
      for (double& value : values) value = random.uniform(-0.7, 0.7);
    });
  }
  Seed seed;
  for (const Var<>& input : sample.inputs) {
    seed = seed.derive(input.name());
    const Shape shape = input.shape();
    assign(input,
           draw({input.name() == "lengths" ? labels(shape, 5) : reals(shape)}, free_size, seed)[0]);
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

void add_window(Samples& samples, const char* type, const Settings& settings, const Shape& shape) {
  ExportSample sample{detail::join("window.", type, '.', samples.size()), {}, {}, {}};
  sample.inputs = {sample.graph.input("x", shape)};
  sample.outputs = sample.graph.apply(registry().make(type, settings), sample.inputs);
  samples.push_back(filled_in(sample, 7));
}

/// A stream with strides, dilation, look-ahead, an edge and a Scan, some blocks into its signal.
void add_stream(Samples& samples) {
  const Graph whole;
  const Var x = whole.input("x", {any, any, 2});
  Var h = nn::Conv1d(2, 3, {.padding = "causal", .dilation = 4})(x);
  h = nn::Conv1d(2, 3, {.stride = 2, .dilation = 9})(nn::Pad1d({2, 0}, {.mode = "replicate"})(h));
  const Graph body = whole.child();
  const Var step = body.input("step", {any, 2});
  const auto s = streaming(whole, {x}, {nn::Scan(step, nn::GRU(2)(step))(nn::Conv1d(2, 2)(h))});
  ExportSample sample{"stream.blocks", s, s.inputs, s.outputs};
  assign(s.inputs[0], draw({reals({3, 4, 2})}, 3, Seed())[0]);
  s.reset(3);
  for (int i = 0; i < 2; ++i) s.tick();
  samples.push_back(sample);
}

/// Those that the plain operators get wrong in some runtimes.
void add_awkward_windows(Samples& samples) {
  using List = std::vector<std::int64_t>;
  for (const Shape& shape : {Shape{2, 5, 6, 3}, Shape{1, 1, 2, 16}, Shape{any, any, any, 3}}) {
    for (Settings settings : std::vector<Settings>{
             {{"size", 2}, {"padding", "same"}},
             {{"size", 2}, {"padding", "same"}, {"stride", 4}},
             {{"size", 2}, {"padding", "same"}, {"dilation", 2}},
             {{"size", 2}, {"padding", List{0, 2, 2, 1}}, {"dilation", 2}, {"stride", 1}}}) {
      for (const char* type : {"MaxPool2d", "AveragePool2d"})
        add_window(samples, type, settings, shape);
      settings.emplace_back("count_padding", true);
      add_window(samples, "AveragePool2d", settings, shape);
    }
    for (const char* mode : {"reflect", "circular"}) {
      add_window(samples, "Pad2d", {{"padding", List{6, 0, 1, 2}}, {"mode", mode}}, shape);
    }
  }
}

void add_windows(Samples& samples) {
  for (int i = 0; i < 3 * 3 * 4 * 2; ++i) {
    const int kernel = 2 + i % 3;
    const int stride = 1 + i / 3 % 3;
    const Setting padding = std::array<Setting, 4>{"same", "valid", "causal", 1}[i / 9 % 4];
    const Shape shape{any, i < 36 ? Size(7) : Size(any), 2};
    Settings settings{{"size", kernel}, {"stride", stride}, {"padding", padding}};
    for (const char* type : {"MaxPool1d", "AveragePool1d"})
      add_window(samples, type, settings, shape);
    settings[0].first = "kernel";
    for (const char* type : {"Conv1d", "ConvTranspose1d"})
      add_window(samples, type, settings, shape);
    if (padding != Setting("same")) continue;
    settings.emplace_back("output_size", 6 * stride + 1);
    add_window(samples, "ConvTranspose1d", settings, shape);
  }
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
    if (std::ranges::count(unexported_types, rig.module.type()) > 0) continue;
    rig.graph.set_training(false);
    samples.push_back({row.family + '.' + row.name, rig.graph, rig.inputs, rig.outputs});
  }
  add_windows(samples);
  add_awkward_windows(samples);
  add_time(samples, "layers", layers);
  add_time(samples, "echo", echo);
  add_stream(samples);
  return samples;
}

}  // namespace tickgraph::testing
