// From a plan to a graph: the only part of an import that depends on the number type.

#include <cmath>
#include <limits>

#include "formats/source.hpp"
#include "graph/access.hpp"
#include "onnx/convert.hpp"
#include "onnx/plan.hpp"
#include "tickgraph/nn/registry.hpp"
#include "tickgraph/nn/scan.hpp"

namespace tickgraph {
namespace formats::onnx {
namespace {

template <class T>
std::vector<T> values_of(const Tensor& tensor) {
  constexpr auto exact = static_cast<double>(std::uint64_t{1} << std::numeric_limits<T>::digits);
  const bool whole = !is_real(tensor.type);
  std::vector<T> values(tensor.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double value = tensor.real(i);
    if (whole && std::abs(value) > exact) {
      throw Error("a whole number must be at most ", exact, " to be exact, got ", value);
    }
    values[i] = static_cast<T>(value);
  }
  return values;
}

template <class T>
class Importer {
 public:
  explicit Importer(const Plan& plan) : plan_(plan) {}

  OnnxGraph<T> build(const Net& net) {
    OnnxGraph<T> graph;
    std::vector<std::vector<Var<T>>> vars;
    const auto var_at = [&](Port port) { return vars[port.step][port.output]; };
    for (const Step& step : net.steps) {
      std::vector<Var<T>> inputs;
      for (std::size_t i = 0; i < step.inputs.size() && step.type != "delay"; ++i) {
        inputs.push_back(var_at(step.inputs[i]));
      }
      at_place(step.origin == any ? step.type : plan_.places[step.origin],
               [&] { vars.push_back(add(graph, step, inputs)); });
    }
    for (std::size_t i = 0; i < net.steps.size(); ++i) {
      if (net.steps[i].type == "delay") vars[i][0].feed(var_at(net.steps[i].inputs[0]));
    }
    for (const Net::End& input : net.inputs) graph.inputs.push_back(var_at(input.port));
    for (const Net::End& output : net.outputs) {
      graph.outputs.push_back(named(graph, var_at(output.port), output.name));
    }
    return graph;
  }

  void name_defaults(const Graph<T>& graph) const {
    for (const auto& [id, weight] : weights_) {
      const StoredWeight& stored = plan_.weights[id];
      if (stored.settable) graph.parameter(Parameter<T>(weight)).named(stored.name);
    }
  }

 private:
  /// A Var has one name, so a second needs a node of its own.
  Var<T> named(const Graph<T>& graph, const Var<T>& var, const std::string& name) const {
    if (name.empty() || var.name() == name) return var;
    if (var.name().empty()) return var.named(name);
    return graph.apply(registry_.make("Activate"), {var})[0].named(name);
  }

  /// Gives `weight` the values of the plan's, or ties it to the one that has them.
  void bind(const Weight<T>& weight, std::size_t id) {
    const auto [entry, is_new] = weights_.try_emplace(id, weight);
    if (!is_new) return weight.tie(entry->second);
    const StoredWeight& stored = plan_.weights[id];
    weight.set({values_of<T>(*stored.tensor), stored.tensor->shape});
    if (stored.frozen && weight.trainable()) Parameter<T>(weight).freeze();
  }

  std::vector<Var<T>> add(const Graph<T>& graph, const Step& step,
                          const std::vector<Var<T>>& inputs) {
    if (step.type == "input") return {graph.input(step.name, step.shapes[0])};
    if (step.type == "parameter") {
      const Parameter<T> parameter;
      bind(parameter, step.weights.at(""));
      auto& node = detail::engine_of(graph).add_parameter(step.name, parameter);
      return detail::vars_in(graph, node);
    }
    if (step.values) {
      const std::vector<T> values = values_of<T>(*step.values);
      const ArrayRef<T> array(values, step.values->shape);
      if (step.type == "constant") return {graph.constant(array)};
      return {graph.delay(step.shapes[0], array, {.name = step.name})};
    }
    if (step.body) {
      const OnnxGraph<T> body = build(*step.body);
      const AnyModule<T> scan = nn::Scan<T>(body.inputs, body.outputs);
      return graph.apply(scan.with(step.settings).named(step.name), inputs);
    }
    const AnyModule<T> module = registry_.make(step.type, step.settings).named(step.name);
    for (const auto& [name, weight] : module.weights()) bind(weight, step.weights.at(name));
    return graph.apply(module, inputs);
  }

  const Plan& plan_;
  const nn::Registry<T> registry_;
  std::map<std::size_t, Weight<T>> weights_;
};

}  // namespace

template <class T>
OnnxGraph<T> graph_of(std::string_view bytes, const OnnxOptions& options,
                      const std::filesystem::path& path) {
  Budget budget(options.limits);
  const Plan plan = lower(decode(bytes, path, budget), options, budget);
  Importer<T> importer(plan);
  OnnxGraph<T> graph = importer.build(plan.net);
  importer.name_defaults(graph);
  return graph;
}

template OnnxGraph<float> graph_of(std::string_view, const OnnxOptions&,
                                   const std::filesystem::path&);
template OnnxGraph<double> graph_of(std::string_view, const OnnxOptions&,
                                    const std::filesystem::path&);

}  // namespace formats::onnx

template <class T>
OnnxGraph<T> import_onnx(const std::filesystem::path& path, const OnnxOptions& options) {
  return formats::at_place(path.string(), [&] {
    const std::string bytes = formats::open_file(path, options.limits)->read_rest();
    return formats::onnx::graph_of<T>(bytes, options, path);
  });
}

template <class T>
OnnxGraph<T> import_onnx(std::span<const std::byte> bytes, const OnnxOptions& options) {
  return formats::at_place("the model in memory", [&] {
    const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    return formats::onnx::graph_of<T>(text, options, {});
  });
}

template OnnxGraph<float> import_onnx(std::span<const std::byte>, const OnnxOptions&);
template OnnxGraph<double> import_onnx(std::span<const std::byte>, const OnnxOptions&);
template OnnxGraph<float> import_onnx(const std::filesystem::path&, const OnnxOptions&);
template OnnxGraph<double> import_onnx(const std::filesystem::path&, const OnnxOptions&);

}  // namespace tickgraph
