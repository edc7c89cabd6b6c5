#include <cmath>
#include <nlohmann/json.hpp>
#include <unordered_map>
#include <utility>

#include "core/invoke.hpp"
#include "formats/json.hpp"
#include "formats/model/format.hpp"
#include "formats/model/model.hpp"
#include "formats/text/encoding.hpp"
#include "graph/access.hpp"
#include "nn/derivative/catalogue.hpp"
#include "nn/registry/access.hpp"
#include "nn/scan/access.hpp"

namespace tickgraph {
namespace formats::model {
namespace {

using detail::join;
using detail::later_prefix;

using Json = nlohmann::json;

Json& add_object(Json& object, std::string_view key) { return object[key] = Json::object(); }
Json& add_list(Json& object, std::string_view key) { return object[key] = Json::array(); }

std::string_view checked(std::string_view name) {
  check_name(name);
  return name;
}

void add_ports(Json& object, std::string_view key, const std::vector<detail::Port>& ports) {
  Json& list = add_list(object, key);
  for (const detail::Port port : ports) {
    Json& pair = list.emplace_back(Json::array());
    pair.push_back(port.step);
    pair.push_back(port.output);
  }
}

/// Writes a setting over a null.
struct SettingWriter {
  Json& place;

  void operator()(const Opaque& /*function*/) const {}
  void operator()(bool flag) const { place = flag; }
  void operator()(std::int64_t number) const { place = number; }
  void operator()(double number) const {
    if (std::isfinite(number)) {
      place = number;
    } else {
      place = Json::object();
      place["real"] = std::isnan(number) ? "nan" : number > 0 ? "inf" : "-inf";
    }
  }
  void operator()(const std::string& text) const {
    if (!text::is_utf8(text)) throw Error("a setting must be UTF-8 text, got ", excerpt(text));
    place = text;
  }
  template <class Number>
  void operator()(const std::vector<Number>& numbers) const {
    place = Json::array();
    for (const Number number : numbers) SettingWriter{place.emplace_back()}(number);
  }
};

template <class T>
class Writer {
 public:
  Writer(const Graph<T>& graph, const nn::Registry<T>& registry)
      : graph_(graph), engine_(detail::engine_of(graph)), registry_(registry) {}

  Archive write() && {
    JsonTree<Json> tree;
    Json& weights = add_object(tree.root, "weights");
    for (const auto& [name, weight] : graph_.weights()) {
      if (names_.try_emplace(&detail::state_of(weight), name).second) {
        add_weight(weights, name, weight);
      }
    }
    tree.root["seed"] = std::uint64_t{engine_.seed};
    tree.root["children"] = engine_.children;
    add_nodes(tree.root, detail::describe(engine_), 0);
    seal(archive_, tree.root.dump());
    return std::move(archive_);
  }

 private:
  using Step = detail::Step<T>;
  using Derivatives = detail::DerivativeModules<T>;

  void add_weight(Json& weights, const std::string& name, const Weight<T>& weight) {
    check_name(name);
    if (name.starts_with(node_prefix)) {
      throw Error("a weight's name must not start with ", node_prefix, ", got ", excerpt(name));
    }
    const View<const T> values = weight.view();
    archive_.arrays.push_back(
        NamedArray::of<T>(name, values.shape(), {values.data(), values.size()}));
    const detail::WeightState<T>& state = detail::state_of(weight);
    Json& object = add_object(weights, name);
    object["initializer"] = state.initializer.name();
    object["seed"] = std::uint64_t{state.seed};
    if (state.frozen) object["frozen"] = true;
  }

  /// Returns the new array's name.
  std::string store(const Shape& shape, const std::vector<T>& values) {
    std::string name = join(node_prefix, node_arrays_++);
    archive_.arrays.push_back(NamedArray::of<T>(name, shape, values));
    return name;
  }

  const std::string& reference_to(const Weight<T>& weight) const {
    return names_.at(&detail::state_of(weight));
  }

  void add_nodes(Json& object, const detail::Blueprint<T>& blueprint, std::size_t depth) {
    check_depth(depth);
    Json& nodes = add_list(object, "nodes");
    for (const Step& step : blueprint.steps) {
      fill_node(nodes.emplace_back(Json::object()), step, depth);
    }
  }

  void fill_node(Json& node, const Step& step, std::size_t depth) {
    node["kind"] = kinds[static_cast<std::size_t>(step.kind)];
    const Shape& shape = step.outputs[0].shape;
    if (step.module) {
      add_module(node, step.module, depth);
      if (step.mode != Mode::follow) node["mode"] = modes[static_cast<std::size_t>(step.mode)];
      if (detail::erased(step.module).draws_noise()) {
        node["seed"] = std::uint64_t{step.noise_seed};
        node["draws"] = step.noise_draws;
      }
    } else if (step.parameter) {
      node["name"] = checked(step.parameter->name);
      node["weight"] = reference_to(step.parameter->weight);
    } else if (step.kind == detail::NodeKind::constant) {
      node["value"] = store(shape, step.values);
    } else {
      SettingWriter{node["shape"]}(std::vector<std::int64_t>(shape.begin(), shape.end()));
      if (step.kind == detail::NodeKind::delay) add_delay(node, step, depth);
    }
    if (step.roles != 0) node["roles"] = step.roles;
    if (!step.inputs.empty()) add_ports(node, "inputs", step.inputs);
    Json& outputs = add_list(node, "outputs");
    for (const typename Step::Result& result : step.outputs) {
      Json& output = outputs.emplace_back(Json::object());
      if (!result.name.empty()) output["name"] = checked(result.name);
      if (result.tracked) output["tracked"] = true;
    }
  }

  void add_delay(Json& node, const Step& step, std::size_t depth) {
    node["steps"] = step.delay_steps;
    if (step.window) node["window"] = true;
    node["initial"] = store({step.values.size()}, step.values);
    if (depth > 0) return;  // A Scan's delays start anew in each run.
    const detail::Delay<T>& delay = engine_.clock.delay(*step.origin.node);
    std::vector<T> held;
    for (std::size_t ticks = 0; ticks < delay.steps(); ++ticks) {
      held.insert(held.end(), delay.at(ticks), delay.at(ticks) + delay.size());
    }
    if (!step.outputs[0].shape.known()) node["batch"] = delay.shape()[0];
    node["state"] = store({held.size()}, held);
  }

  void add_module(Json& node, const AnyModule<T>& module, std::size_t depth) {
    const bool of_derivative = Derivatives::is_helper(module) || Derivatives::inner_of(module);
    const bool is_scan = module.template as<nn::Scan<T>>() != nullptr;
    if (!of_derivative && !is_scan) registry_.check(module);
    at_place(detail::place_of(module), [&] {
      node["type"] = checked(of_derivative ? join(later_prefix, module.type())
                             : is_scan     ? nn::Scan<T>::type
                                       : detail::RegistryAccess<T>::stored_type(registry_, module));
      describe_module(node, module, depth);
    });
  }

  void describe_module(Json& node, const AnyModule<T>& module, std::size_t depth) {
    if (!module.name().empty()) node["name"] = checked(module.name());
    if (const Settings settings = module.settings(); !settings.empty()) {
      Json& object = add_object(node, "settings");
      for (const auto& [key, setting] : settings) {
        std::visit(SettingWriter{object[checked(key)]}, setting);
      }
    }
    if (const AnyModule<T>* inner = Derivatives::inner_of(module)) {
      check_depth(depth + 1);
      add_module(add_object(node, "inner"), *inner, depth + 1);
    } else if (const auto* scan = module.template as<nn::Scan<T>>()) {
      const detail::Blueprint<T>& blueprint = detail::ScanAccess<T>::body(*scan);
      Json& body = add_object(node, "body");
      add_nodes(body, blueprint, depth + 1);
      add_ports(body, "inputs", blueprint.inputs);
      add_ports(body, "outputs", blueprint.outputs);
    } else if (const std::vector<NamedWeight<T>> weights = module.weights(); !weights.empty()) {
      Json& object = add_object(node, "weights");
      for (const auto& [name, weight] : weights) object[checked(name)] = reference_to(weight);
    }
  }

  const Graph<T>& graph_;
  const detail::Engine<T>& engine_;
  const nn::Registry<T>& registry_;
  Archive archive_;
  std::unordered_map<const detail::WeightState<T>*, std::string> names_;  ///< The first of each.
  std::size_t node_arrays_ = 0;
};

}  // namespace

template <class T>
Archive archive_of(const Graph<T>& graph, const nn::Registry<T>& registry) {
  return Writer<T>(graph, registry).write();
}

template Archive archive_of(const Graph<float>&, const nn::Registry<float>&);
template Archive archive_of(const Graph<double>&, const nn::Registry<double>&);

}  // namespace formats::model

template <class T>
void save(const Graph<T>& graph, const std::filesystem::path& path,
          const nn::Registry<T>& registry) {
  formats::write_safetensors(path, formats::at_place("cannot save " + path.string(), [&] {
                               return formats::model::archive_of(graph, registry);
                             }));
}

template void save(const Graph<float>&, const std::filesystem::path&, const nn::Registry<float>&);
template void save(const Graph<double>&, const std::filesystem::path&, const nn::Registry<double>&);

}  // namespace tickgraph
