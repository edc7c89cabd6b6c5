// From a plan to a graph: the only part of an import that depends on the number type.

#include <cmath>
#include <exception>
#include <limits>

#include "formats/source.hpp"
#include "graph/access.hpp"
#include "nn/schedule/purity.hpp"
#include "onnx/convert.hpp"
#include "onnx/plan.hpp"
#include "tickgraph/nn/registry.hpp"
#include "tickgraph/nn/scan.hpp"
#include "tickgraph/transform/node.hpp"
#include "transform/stream/request.hpp"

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
void copy_into(const Weight<T>& weight, const Tensor& tensor) {
  const bool is_alike = is_real(tensor.type) && tensor.width() == sizeof(T) &&
                        reinterpret_cast<std::uintptr_t>(tensor.bytes.data()) % alignof(T) == 0;
  if (!is_alike) return weight.set({values_of<T>(tensor), tensor.shape});
  const std::span<const T> values(reinterpret_cast<const T*>(tensor.bytes.data()), tensor.size());
  weight.set({values, tensor.shape});
}

template <class T>
class Importer {
 public:
  /// `after_copy` is told each weight whose numbers are not needed again.
  explicit Importer(const Plan& plan, std::function<void(std::size_t)> after_copy = {})
      : plan_(plan), after_copy_(std::move(after_copy)) {}

  /// A body's inputs without a shape take those of the `arguments`.
  OnnxGraph<T> build(const Net& net, const std::vector<Var<T>>& arguments = {}) {
    OnnxGraph<T> graph;
    std::vector<std::vector<Var<T>>> vars;
    const auto var_at = [&](Port port) { return vars[port.step][port.output]; };
    for (const Step& step : net.steps) {
      if (step.type == "input") {
        const Shape shape =
            step.shapes.empty() ? arguments[graph.inputs.size()].shape() : step.shapes[0];
        vars.push_back({graph.inputs.emplace_back(graph.input(step.name, shape))});
        continue;
      }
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
    copy_into(weight, *stored.tensor);
    if (after_copy_) after_copy_(id);
    if (stored.frozen && weight.trainable()) Parameter<T>(weight).freeze();
  }

  std::vector<Var<T>> add(const Graph<T>& graph, const Step& step,
                          const std::vector<Var<T>>& inputs) {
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
      const bool is_one = step.values->shape.rank() == 0;
      return {graph.delay(step.shapes[0], is_one ? ArrayRef<T>(values[0]) : array,
                          {.name = step.name})};
    }
    if (step.body) {
      const OnnxGraph<T> body = build(*step.body, inputs);
      const AnyModule<T> scan = nn::Scan<T>(body.inputs, body.outputs);
      return graph.apply(scan.with(step.settings).named(step.name), inputs);
    }
    const AnyModule<T> module = registry_.make(step.type, step.settings).named(step.name);
    for (const auto& [name, weight] : module.weights()) bind(weight, step.weights.at(name));
    return graph.apply(module, inputs);
  }

  const Plan& plan_;
  std::function<void(std::size_t)> after_copy_;
  const nn::Registry<T>& registry_ = detail::built_ins<T>();
  std::map<std::size_t, Weight<T>> weights_;
};

/// Each weight's numbers are freed once they are copied, so that they are never all there twice.
template <class T>
OnnxGraph<T> graph_from(Plan plan, const Order& time_axes = {}) {
  Importer<T> importer(plan, [&](std::size_t id) { plan.weights[id].tensor.reset(); });
  OnnxGraph<T> graph = importer.build(plan.net);
  if (!time_axes.empty()) {
    const Stream<T> stream =
        detail::make_stream<T>(graph, graph.inputs, graph.outputs, {time_axes, true});
    graph = {stream, stream.inputs, stream.outputs};
  }
  importer.name_defaults(graph);
  graph.metadata = std::move(plan.metadata);
  return graph;
}

/// If no axis serves as time, the likeliest has the telling error.
template <class T>
OnnxGraph<T> streamed(const File& file, const OnnxOptions& options, const Budget& budget) {
  const Plan whole = lower(file, options, budget);
  const auto along = [&](const Order& axes, Plan plan) {
    if (plan.net.inputs.size() != axes.size()) throw Error("it cannot stream a single step");
    return graph_from<T>(std::move(plan), axes);
  };
  std::exception_ptr failure;
  for (const Order& axes : time_candidates(whole)) {
    try {
      const TimeAxis single = time_axis_of(whole, axes, 1);
      return along(axes, single.inputs.empty() ? whole : lower(file, options, budget, single));
    } catch (const Error&) {
      if (!failure) failure = std::current_exception();
    }
    // Time that was folded into a free batch comes out again only at a fixed length. Any will do if
    // nothing else depends on it. These are long, so that no slice from the start covers them.
    const auto at_length = [&](std::size_t length) {
      TimeAxis time = time_axis_of(whole, axes, any);
      time.length = length;
      return lower(file, options, budget, time);
    };
    try {
      Plan plan = at_length(999'983);
      if (differ_only_in_shapes(plan, at_length(1'000'003))) return along(axes, std::move(plan));
    } catch (const Error&) {
      continue;  // The first error speaks of the file as it is.
    }
  }
  if (failure) std::rethrow_exception(failure);
  throw Error("it cannot stream, since no input has an axis for time");
}

template <class T>
OnnxGraph<T> graph_in(Source& source, const OnnxOptions& options,
                      const std::filesystem::path& path) {
  if (options.streaming && !options.state.empty())
    throw Error("a model with `state` takes one step already, so it needs no `streaming`");
  Budget budget(options.limits);
  File file = prepared(decode(source, path, budget), options, budget);
  if (options.streaming) return streamed<T>(file, options, budget);
  Plan plan = lower(file, options, budget);
  file = {};
  return graph_from<T>(std::move(plan));
}

}  // namespace

Tensor evaluate(const Plan& plan, const Net& net, Type type, Budget& budget) {
  for (const Step& step : net.steps) {
    budget.spend(2, sizeof(Step));
    if (step.values) budget.spend(step.values->size(), sizeof(double));
    for (const auto& [name, id] : step.weights)
      budget.spend(plan.weights[id].tensor->size(), sizeof(double));
  }
  const OnnxGraph<double> graph = Importer<double>(plan).build(net);
  for (const auto& node : nodes(graph)) {
    for (const Var<double>& output : node.outputs())
      budget.spend(output.shape().size(), sizeof(double));
  }
  const View<const double> values = graph.outputs[0].view();
  Tensor tensor = Tensor::reserved(type, values.shape(), budget);
  for (const double value : values) {
    if (!is_real(type) && std::abs(value) >= 0x1p53) throw Error("a whole number is too large");
    tensor.append(value);
  }
  return tensor;
}

template <class T>
OnnxGraph<T> graph_of(std::string_view bytes, const OnnxOptions& options,
                      const std::filesystem::path& path) {
  MemorySource source(bytes);
  return graph_in<T>(source, options, path);
}

template OnnxGraph<float> graph_of(std::string_view, const OnnxOptions&,
                                   const std::filesystem::path&);
template OnnxGraph<double> graph_of(std::string_view, const OnnxOptions&,
                                    const std::filesystem::path&);

}  // namespace formats::onnx

template <class T>
OnnxGraph<T> import_onnx(const std::filesystem::path& path, const OnnxOptions& options) {
  return formats::at_place(path.string(), [&] {
    return formats::onnx::graph_in<T>(*formats::open_file(path, options.limits), options, path);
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
