// From a graph to a plan: the only part of an export that depends on the number type.

#include <algorithm>

#include "core/invoke.hpp"
#include "formats/atomic_file.hpp"
#include "formats/dtype.hpp"
#include "formats/source.hpp"
#include "formats/text/encoding.hpp"
#include "graph/access.hpp"
#include "nn/derivative/catalogue.hpp"
#include "nn/scan/access.hpp"
#include "nn/schedule/layers.hpp"
#include "nn/stream/taps.hpp"
#include "onnx/convert.hpp"
#include "onnx/plan.hpp"
#include "tickgraph/nn/registry.hpp"
#include "transform/ends.hpp"

namespace tickgraph {
namespace formats::onnx {
namespace {

template <class T>
class Exporter {
 public:
  explicit Exporter(const Graph<T>& graph) {
    for (const auto& [name, weight] : graph.weights()) {
      names_.try_emplace(&detail::state_of(weight), name);
    }
  }

  File write(const detail::Blueprint<T>& blueprint) && {
    plan_.net = net_of(blueprint);
    return raise(plan_, real, std::move(problems_));
  }

 private:
  static constexpr Type real = sizeof(T) == 4 ? Type::float32 : Type::float64;

  static SharedTensor tensor_of(const Shape& shape, std::span<const T> values) {
    return std::make_shared<Tensor>(Tensor{real, shape, std::string(formats::bytes_of(values))});
  }

  const std::string& checked(const std::string& name) {
    if (!text::is_utf8(name)) problems_.add("name", name, "it must be UTF-8 text");
    return name;
  }

  std::size_t id_of(const Weight<T>& weight) {
    const auto* state = &detail::state_of(weight);
    const auto [entry, is_new] = ids_.try_emplace(state, plan_.weights.size());
    if (is_new) {
      const View<const T> values = weight.view();
      plan_.weights.push_back(
          {checked(names_.at(state)), tensor_of(values.shape(), {values.data(), values.size()})});
    }
    return entry->second;
  }

  Net net_of(const detail::Blueprint<T>& blueprint) {
    Net net;
    for (const detail::Step<T>& step : blueprint.steps) net.steps.push_back(step_of(step));
    const auto end_at = [&](detail::Port port) {
      return Net::End{checked(blueprint.steps[port.step].outputs[port.output].name),
                      {port.step, port.output}};
    };
    for (const detail::Port port : blueprint.inputs) net.inputs.push_back(end_at(port));
    for (const detail::Port port : blueprint.outputs) net.outputs.push_back(end_at(port));
    return net;
  }

  Step step_of(const detail::Step<T>& source) {
    Step step{.type = to_string(source.kind),
              .name = checked(source.outputs[0].name),
              .delay_steps = source.delay_steps};
    for (const detail::Port port : source.inputs) step.inputs.push_back({port.step, port.output});
    for (const auto& output : source.outputs) step.shapes.push_back(output.shape);
    if (source.module) describe_module(source, step);
    if (source.parameter) step.weights[""] = id_of(source.parameter->weight);
    if (step.type == "constant" || step.type == "delay") {
      Shape shape = step.shapes[0];
      if (source.window) shape = shape.axes(1, shape.rank());
      if (source.window) step.settings = {{"window", true}};
      if (!shape.known()) shape[0] = 1;
      step.values = tensor_of(shape, source.values);
    }
    return step;
  }

  void describe_module(const detail::Step<T>& source, Step& step) {
    const AnyModule<T>& module = source.module;
    step.type = module.type();
    step.settings = module.settings();
    if (!module.name().empty()) step.name = checked(module.name());
    if (const auto* scan = module.template as<nn::Scan<T>>()) {
      step.body = std::make_shared<Net>(net_of(detail::ScanAccess<T>::body(*scan)));
    } else {
      for (const auto& [name, weight] : module.weights()) step.weights[name] = id_of(weight);
    }
    if (const std::string reason = objection_to(source, step.body != nullptr); !reason.empty()) {
      problems_.add(step.type, step.name, reason);
      step.type = "refused";
    }
  }

  std::string objection_to(const detail::Step<T>& source, bool is_scan) const {
    const AnyModule<T>& module = source.module;
    const auto is_statistic = [](const NamedWeight<T>& named) {
      return !detail::state_of(named.weight).is_parameter;
    };
    if (module.template as<detail::Taps<T>>()) return {};
    using Derivatives = detail::DerivativeModules<T>;
    if (Derivatives::is_helper(module) || Derivatives::inner_of(module))
      return "it is part of a derivative";
    if (source.mode == Mode::training && (detail::erased(module).draws_noise() ||
                                          std::ranges::any_of(module.weights(), is_statistic))) {
      return "it is pinned to training";
    }
    const auto has = [&](const char* key) {
      return detail::read_integer(detail::setting_of(module, key)) != 0;
    };
    if (is_scan && has("fixed_inputs")) return "it has fixed inputs";
    if (is_scan && has("steps")) return "it has a number of steps";
    try {
      if (!is_scan) registry_.check(module);
      return {};
    } catch (const Error&) {
      return "it is, or holds, code of your own";
    }
  }

  const nn::Registry<T> registry_;
  std::map<const detail::WeightState<T>*, std::string> names_;  ///< The first of each.
  std::map<const detail::WeightState<T>*, std::size_t> ids_;
  Plan plan_;
  Problems problems_;
};

}  // namespace

template <class T>
std::string file_of(const Graph<T>& graph, const std::vector<Var<T>>& inputs,
                    const std::vector<Var<T>>& outputs) {
  if (outputs.empty()) throw Error("there must be at least one output");
  const detail::Engine<T>& engine = detail::engine_of(graph);
  return encode(Exporter<T>(graph).write(
      detail::describe<T>(engine, outputs_of(engine, inputs), outputs_of(engine, outputs))));
}

template std::string file_of(const Graph<float>&, const std::vector<Var<float>>&,
                             const std::vector<Var<float>>&);
template std::string file_of(const Graph<double>&, const std::vector<Var<double>>&,
                             const std::vector<Var<double>>&);

}  // namespace formats::onnx

template <class T>
void export_onnx(const Graph<T>& graph, const std::vector<Var<T>>& inputs,
                 const std::vector<Var<T>>& outputs, const std::filesystem::path& path) {
  const std::string bytes = formats::at_place(detail::join("cannot export ", path.string()), [&] {
    return formats::onnx::file_of(graph, inputs, outputs);
  });
  formats::replace_file(path, {bytes});
}

template <class T>
void export_onnx(const Graph<T>& graph, const std::filesystem::path& path) {
  const auto [inputs, outputs] = detail::ends_of(graph);
  export_onnx(graph, inputs, outputs, path);
}

template void export_onnx(const Graph<float>&, const std::vector<Var<float>>&,
                          const std::vector<Var<float>>&, const std::filesystem::path&);
template void export_onnx(const Graph<double>&, const std::vector<Var<double>>&,
                          const std::vector<Var<double>>&, const std::filesystem::path&);
template void export_onnx(const Graph<float>&, const std::filesystem::path&);
template void export_onnx(const Graph<double>&, const std::filesystem::path&);

}  // namespace tickgraph
