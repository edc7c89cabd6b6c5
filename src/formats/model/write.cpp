// The JSON is joined as text, which keeps the keys in an order that people can read.

#include <cmath>
#include <unordered_map>
#include <utility>

#include "core/invoke.hpp"
#include "formats/json.hpp"
#include "formats/model/format.hpp"
#include "formats/model/model.hpp"
#include "formats/text/encoding.hpp"
#include "graph/access.hpp"
#include "nn/registry/access.hpp"
#include "nn/scan/access.hpp"

namespace tickgraph {
namespace formats::model {
namespace {

using detail::join;

class Object {
 public:
  Object& add(std::string_view key, std::string_view json) {
    text_ += join(text_.empty() ? "" : ",", json_string(key), ':', json);
    return *this;
  }
  bool empty() const { return text_.empty(); }
  std::string json() const { return '{' + text_ + '}'; }

 private:
  std::string text_;
};

template <class Items, class Json>
std::string list_of(const Items& items, const Json& json) {
  std::string text;
  for (const auto& item : items) text += join(text.empty() ? "" : ",", json(item));
  return '[' + text + ']';
}

std::string name_json(std::string_view name) {
  check_name(name);
  return json_string(name);
}

std::string seed_json(Seed seed) { return std::to_string(std::uint64_t{seed}); }

std::string ports_json(const std::vector<detail::Port>& ports) {
  return list_of(ports,
                 [](detail::Port port) { return join('[', port.step, ',', port.output, ']'); });
}

struct SettingJson {
  std::string operator()(const Opaque& /*function*/) const { return "null"; }
  std::string operator()(bool flag) const { return flag ? "true" : "false"; }
  std::string operator()(std::int64_t number) const { return std::to_string(number); }
  std::string operator()(double number) const {
    if (std::isnan(number)) return R"({"real":"nan"})";
    if (std::isinf(number)) return number > 0 ? R"({"real":"inf"})" : R"({"real":"-inf"})";
    const std::string text = join(number);
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
  }
  std::string operator()(const std::string& text) const {
    if (!text::is_utf8(text)) throw Error("a setting must be UTF-8 text, got ", excerpt(text));
    return json_string(text);
  }
  template <class Number>
  std::string operator()(const std::vector<Number>& numbers) const {
    return list_of(numbers, *this);
  }
};

std::string shape_json(const Shape& shape) {
  return SettingJson()(std::vector<std::int64_t>(shape.begin(), shape.end()));
}

template <class T>
class Writer {
 public:
  Writer(const Graph<T>& graph, const nn::Registry<T>& registry)
      : graph_(graph), engine_(detail::engine_of(graph)), registry_(registry) {}

  Archive write() && {
    Object weights;
    for (const auto& [name, weight] : graph_.weights()) {
      if (names_.try_emplace(&detail::state_of(weight), name).second) {
        weights.add(name, store_weight(name, weight));
      }
    }
    Object root;
    root.add("seed", seed_json(engine_.seed)).add("children", join(engine_.children));
    root.add("weights", weights.json()).add("nodes", nodes_json(detail::describe(engine_), 0));
    seal(archive_, root.json());
    return std::move(archive_);
  }

 private:
  using Step = detail::Step<T>;

  std::string store_weight(const std::string& name, const Weight<T>& weight) {
    check_name(name);
    if (name.starts_with(node_prefix)) {
      throw Error("a weight's name must not start with ", node_prefix, ", got ", excerpt(name));
    }
    const View<const T> values = weight.view();
    archive_.arrays.push_back(
        NamedArray::of<T>(name, values.shape(), {values.data(), values.size()}));
    const detail::WeightState<T>& state = detail::state_of(weight);
    Object object;
    object.add("initializer", json_string(state.initializer.name()));
    object.add("seed", seed_json(state.seed));
    if (state.frozen) object.add("frozen", "true");
    return object.json();
  }

  /// Returns the new array's name.
  std::string store(const Shape& shape, const std::vector<T>& values) {
    const std::string name = join(node_prefix, node_arrays_++);
    archive_.arrays.push_back(NamedArray::of<T>(name, shape, values));
    return json_string(name);
  }

  std::string reference_to(const Weight<T>& weight) const {
    return json_string(names_.at(&detail::state_of(weight)));
  }

  std::string nodes_json(const detail::Blueprint<T>& blueprint, std::size_t depth) {
    check_depth(depth);
    return list_of(blueprint.steps, [&](const Step& step) { return node_json(step, depth); });
  }

  std::string node_json(const Step& step, std::size_t depth) {
    Object node;
    node.add("kind", json_string(kinds[static_cast<std::size_t>(step.kind)]));
    const Shape& shape = step.outputs[0].shape;
    if (step.module) {
      if (step.module.template as<nn::Scan<T>>() == nullptr) registry_.check(step.module);
      at_place(detail::place_of(step.module), [&] { add_module(node, step, depth); });
    } else if (step.parameter) {
      node.add("name", name_json(step.parameter->name));
      node.add("weight", reference_to(step.parameter->weight));
    } else if (step.kind == detail::NodeKind::constant) {
      node.add("value", store(shape, step.values));
    } else {
      node.add("shape", shape_json(shape));
      if (step.kind == detail::NodeKind::delay) add_delay(node, step, depth);
    }
    if (!step.inputs.empty()) node.add("inputs", ports_json(step.inputs));
    node.add("outputs", list_of(step.outputs, [](const typename Step::Result& result) {
               Object output;
               if (!result.name.empty()) output.add("name", name_json(result.name));
               if (result.tracked) output.add("tracked", "true");
               return output.json();
             }));
    return node.json();
  }

  void add_delay(Object& node, const Step& step, std::size_t depth) {
    node.add("steps", join(step.delay_steps));
    node.add("initial", store({step.values.size()}, step.values));
    if (depth > 0) return;  // A Scan's delays start anew in each run.
    const detail::Delay<T>& delay = engine_.clock.delay(*step.origin.node);
    const auto& slot = delay.slot();
    std::vector<T> held;
    for (std::size_t ticks = 0; ticks < delay.steps(); ++ticks) {
      held.insert(held.end(), delay.at(ticks), delay.at(ticks) + slot.size);
    }
    if (!step.outputs[0].shape.known()) node.add("batch", join(slot.shape[0]));
    node.add("state", store({held.size()}, held));
  }

  void add_module(Object& node, const Step& step, std::size_t depth) {
    const AnyModule<T>& module = step.module;
    node.add("type", name_json(module.template as<nn::Scan<T>>() != nullptr
                                   ? nn::Scan<T>::type
                                   : detail::RegistryAccess<T>::stored_type(registry_, module)));
    if (!module.name().empty()) node.add("name", name_json(module.name()));
    Object settings;
    for (const auto& [key, setting] : module.settings()) {
      check_name(key);
      settings.add(key, std::visit(SettingJson(), setting));
    }
    if (!settings.empty()) node.add("settings", settings.json());
    if (step.mode != Mode::follow) {
      node.add("mode", json_string(modes[static_cast<std::size_t>(step.mode)]));
    }
    if (detail::erased(module).draws_noise()) {
      node.add("seed", seed_json(step.noise_seed)).add("draws", join(step.noise_draws));
    }
    if (const auto* scan = module.template as<nn::Scan<T>>()) {
      const detail::Blueprint<T>& blueprint = detail::ScanAccess<T>::body(*scan);
      Object body;
      body.add("nodes", nodes_json(blueprint, depth + 1));
      body.add("inputs", ports_json(blueprint.inputs))
          .add("outputs", ports_json(blueprint.outputs));
      node.add("body", body.json());
      return;
    }
    Object weights;
    for (const auto& [name, weight] : module.weights()) weights.add(name, reference_to(weight));
    if (!weights.empty()) node.add("weights", weights.json());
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
