// Nothing is trusted. The reader checks what a blueprint takes for granted, and building checks the
// rest as it does for a user's code. Every weight comes from the file, so no setting makes one.

#include <algorithm>
#include <map>
#include <utility>

#include "core/invoke.hpp"
#include "formats/model/format.hpp"
#include "formats/model/model.hpp"
#include "formats/model/value.hpp"
#include "graph/access.hpp"
#include "graph/blueprint.hpp"
#include "nn/derivative/catalogue.hpp"
#include "nn/registry/access.hpp"
#include "tickgraph/nn/scan.hpp"

namespace tickgraph {
namespace formats::model {
namespace {

using detail::NodeKind;
using detail::Port;

std::string name_in(const Value& object) {
  const auto name = object.find("name");
  return name ? name->name() : std::string();
}

bool flag_in(const Value& object, const char* key) {
  const auto flag = object.find(key);
  return flag && flag->flag();
}

std::uint64_t count_in(const Value& object, const char* key) {
  const auto count = object.find(key);
  return count ? count->count() : 0;
}

std::vector<Value> members_in(const Value& object, const char* key) {
  const auto members = object.find(key);
  return members ? members->members() : std::vector<Value>();
}

/// Outputs of these steps.
template <class T>
std::vector<Port> ports_in(const Value& object, const char* key,
                           std::span<const detail::Step<T>> steps) {
  std::vector<Port> ports;
  const auto list = object.find(key);
  for (const Value& port : list ? list->items() : std::vector<Value>()) {
    const std::vector<Value> pair = port.items();
    port.require(pair.size() == 2 && pair[0].count() < steps.size() &&
                     pair[1].count() < steps[pair[0].count()].outputs.size(),
                 "[node, output] of a node that can be read here");
    ports.push_back(
        {static_cast<std::uint32_t>(pair[0].count()), static_cast<std::uint32_t>(pair[1].count())});
  }
  return ports;
}

template <class T>
class Reader {
 public:
  Reader(std::vector<NamedArray> arrays, const nn::Registry<T>& registry, const ReadLimits& limits)
      : registry_(registry), limits_(limits) {
    for (NamedArray& array : arrays) {
      const std::string name = array.name;
      unused_.emplace(name, std::move(array));
    }
  }

  Graph<T> read(const Value& root) && {
    root.allow({"seed", "children", "weights", "nodes"});
    for (const Value& facts : members_in(root, "weights")) facts_.emplace(facts.key(), facts);
    const Graph<T> graph(GraphOptions{.seed = count_in(root, "seed")});
    detail::Engine<T>& engine = detail::engine_of(graph);
    engine.children = count_in(root, "children");
    detail::build(engine, read_nodes(root, 0), {.keep_noise = true});
    graph.restore(state_);
    if (!unused_.empty()) throw Error("no node uses the array ", excerpt(unused_.begin()->first));
    return graph;
  }

 private:
  using Step = detail::Step<T>;

  /// Each array is given out once, so that a small file cannot ask for many copies of one.
  NamedArray take(const std::string& name) {
    auto entry = unused_.extract(name);
    if (!entry) throw Error("the array ", excerpt(name), " is missing, or is used twice");
    if (const DType dtype = entry.mapped().dtype;
        dtype != DType::float32 && dtype != DType::float64) {
      throw Error("the array ", excerpt(name), " must be F32 or F64, got ",
                  info(dtype).safetensors);
    }
    return std::move(entry.mapped());
  }

  /// Makes `weight` a handle to the one of this name in the file.
  void bind(Weight<T>& weight, const std::string& name) {
    const bool is_parameter = detail::state_of(weight).is_parameter;
    if (const auto known = weights_.find(name); known != weights_.end()) {
      if (detail::state_of(known->second).is_parameter != is_parameter) {
        throw Error(excerpt(name), " cannot be both a parameter and a statistic");
      }
      weight = known->second;
      return;
    }
    // A module may tie weights of its own, or give them values, in its constructor.
    weight = is_parameter ? Weight<T>(Parameter<T>()) : Statistic<T>();
    const NamedArray array = take(name);
    weight.set({array.values<T>(), array.shape});
    if (const auto facts = facts_.find(name); facts != facts_.end()) recall(weight, facts->second);
    weights_.emplace(name, weight);
  }

  static void recall(const Weight<T>& weight, const Value& facts) {
    facts.allow({"initializer", "seed", "frozen"});
    detail::WeightState<T>& state = detail::state_of(weight);
    state.name = facts.key();
    state.initializer = Initializer::from_setting(facts.at("initializer").name());
    state.seed = facts.at("seed").count();
    if (flag_in(facts, "frozen")) Parameter<T>(weight).freeze();
  }

  detail::Blueprint<T> read_nodes(const Value& graph, std::size_t depth) {
    check_depth(depth);
    const std::vector<Value> nodes = graph.at("nodes").items();
    detail::Blueprint<T> blueprint;
    std::vector<Step>& steps = blueprint.steps;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      at_place(detail::join("node ", i), [&] { steps.push_back(read_node(nodes[i], depth)); });
    }
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      at_place(detail::join("node ", i), [&] {
        const bool is_delay = steps[i].kind == NodeKind::delay;
        steps[i].inputs =
            ports_in<T>(nodes[i], "inputs", {steps.data(), is_delay ? steps.size() : i});
        if (is_delay && steps[i].inputs.size() > 1) throw Error("only one Var may feed a delay");
      });
    }
    return blueprint;
  }

  Step read_node(const Value& node, std::size_t depth) {
    Step step{.kind = static_cast<NodeKind>(node.at("kind").choice(kinds))};
    const Value outputs = node.at("outputs");
    for (const Value& output : outputs.items()) {
      output.allow({"name", "tracked"});
      step.outputs.push_back({{}, name_in(output), flag_in(output, "tracked")});
    }
    if (const auto roles = node.find("roles")) {
      roles->require(roles->count() <= detail::Roles::all, "a set of roles");
      step.roles = static_cast<std::uint8_t>(roles->count());
    }
    if (step.kind == NodeKind::module) {
      read_module(node, step, depth);
      return step;
    }
    outputs.require(step.outputs.size() == 1, "a list of one");
    Shape& shape = step.outputs[0].shape;
    if (step.kind == NodeKind::input) {
      node.allow({"kind", "shape", "outputs", "roles"});
      shape = node.at("shape").shape();
    } else if (step.kind == NodeKind::constant) {
      node.allow({"kind", "value", "outputs", "roles"});
      const NamedArray array = take(node.at("value").name());
      shape = array.shape;
      step.values = array.values<T>();
    } else if (step.kind == NodeKind::parameter) {
      node.allow({"kind", "name", "weight", "outputs", "roles"});
      step.parameter = {node.at("name").name(), Parameter<T>()};
      bind(step.parameter->weight, node.at("weight").name());
    } else {
      read_delay(node, step, depth);
    }
    return step;
  }

  void read_delay(const Value& node, Step& step, std::size_t depth) {
    node.allow({"kind", "shape", "steps", "window", "initial", "batch", "state", "inputs",
                "outputs", "roles"});
    const Value declared = node.at("shape");
    Shape shape = step.outputs[0].shape = declared.shape();
    const auto window = node.find("window");
    step.window = window && window->setting() == Setting(true);
    if (step.window) {
      declared.require(shape.rank() > 1 && shape[0] == node.at("steps").count(),
                       "the steps, and a shape");
      shape = shape.axes(1, shape.rank());
    }
    const bool batched = shape.rank() > 0 && shape[0] == any;
    if (batched) shape[0] = 1;
    step.values = take(node.at("initial").name()).template values<T>();
    declared.require(shape.size() == step.values.size(), "the shape of the initial value");

    // No bytes in the file stand for the steps of an empty batch, or of a delay in a Scan.
    const Value steps = node.at("steps");
    step.delay_steps = steps.count();
    steps.require(step.delay_steps < any / 2, "a number of steps");
    const std::size_t bytes =
        Shape{step.delay_steps + 1, std::max<std::size_t>(shape.size(), 1), sizeof(T)}.size();
    delay_bytes_ += std::min(bytes, any - delay_bytes_);
    check_decompressed_size(delay_bytes_, limits_);
    if (depth > 0) return;

    if (batched) shape[0] = node.at("batch").count();
    state_.delays.push_back({shape, take(node.at("state").name()).template values<T>()});
  }

  void read_module(const Value& node, Step& step, std::size_t depth) {
    node.allow({"kind", "type", "name", "settings", "mode", "seed", "draws", "weights", "body",
                "inner", "inputs", "outputs", "roles"});
    step.module = module_in(node, depth);
    if (const auto mode = node.find("mode")) step.mode = static_cast<Mode>(mode->choice(modes));
    step.noise_seed = count_in(node, "seed");
    step.noise_draws = count_in(node, "draws");
  }

  AnyModule<T> module_in(const Value& node, std::size_t depth) {
    const std::string type = node.at("type").name();
    Settings settings;
    for (const Value& setting : members_in(node, "settings")) {
      settings.emplace_back(setting.key(), setting.setting());
    }
    if (type == nn::Scan<T>::type)
      return read_scan(node.at("body"), depth).with(settings).named(name_in(node));
    AnyModule<T> inner;
    if (const auto wrapped = node.find("inner")) {
      check_depth(depth + 1);
      wrapped->allow({"type", "name", "settings", "weights", "body", "inner"});
      inner = module_in(*wrapped, depth + 1);
    }
    AnyModule<T> made =
        inner ? AnyModule<T>() : detail::RegistryAccess<T>::make_stored(registry_, type);
    const bool is_later = type.starts_with(detail::later_prefix);
    if (!made && is_later)
      made = detail::DerivativeModules<T>::make(type.substr(detail::later_prefix.size()), inner);
    if (!made) {
      throw Error("there is no module of type ", excerpt(type),
                  is_later ? "; the file comes from a later release"
                           : "; add it to a Registry, and pass that to load");
    }
    made = made.with(settings).named(name_in(node));
    if (!inner) at_place(detail::place_of(made), [&] { bind_all(made, node); });
    return made;
  }

  void bind_all(const AnyModule<T>& module, const Value& node) {
    std::map<std::string_view, std::string> arrays;
    for (const Value& array : members_in(node, "weights")) arrays[array.key()] = array.name();
    detail::erased(module).visit_weights([&](std::string_view name, Weight<T>& weight) {
      const auto entry = arrays.extract(name);
      if (!entry) throw Error("the file lacks its weight '", name, "'");
      bind(weight, entry.mapped());
    });
    if (!arrays.empty()) throw Error("it has no weight ", excerpt(arrays.begin()->first));
  }

  /// The body becomes a graph first, so that it passes the checks that a user's does.
  AnyModule<T> read_scan(const Value& body, std::size_t depth) {
    body.allow({"nodes", "inputs", "outputs"});
    const detail::Blueprint<T> blueprint = read_nodes(body, depth + 1);
    const Graph<T> graph;
    const auto built = detail::build(detail::engine_of(graph), blueprint, {.keep_noise = true});
    const auto vars = [&](const char* key) {
      std::vector<Var<T>> list;
      for (const Port port : ports_in<T>(body, key, blueprint.steps)) {
        list.push_back(detail::var_in(graph, built[port]));
      }
      return list;
    };
    return nn::Scan<T>(vars("inputs"), vars("outputs"));
  }

  const nn::Registry<T>& registry_;
  const ReadLimits& limits_;
  std::map<std::string, NamedArray> unused_;
  std::map<std::string_view, Value> facts_;  ///< What the file says of each weight.
  std::map<std::string, Weight<T>> weights_;
  State<T> state_;
  std::size_t delay_bytes_ = 0;
};

}  // namespace

template <class T>
Graph<T> graph_of(Archive archive, const nn::Registry<T>& registry, const ReadLimits& limits) {
  const Value root = Value::parse(unseal(archive), limits);
  return Reader<T>(std::move(archive.arrays), registry, limits).read(root);
}

template Graph<float> graph_of(Archive, const nn::Registry<float>&, const ReadLimits&);
template Graph<double> graph_of(Archive, const nn::Registry<double>&, const ReadLimits&);

}  // namespace formats::model

template <class T>
Graph<T> load(const std::filesystem::path& path, const nn::Registry<T>& registry,
              const ReadLimits& limits) {
  formats::Archive archive = formats::read_archive(path, limits);
  return formats::at_place(path.string(), [&] {
    return formats::model::graph_of(std::move(archive), registry, limits);
  });
}

template <class T>
Graph<T> load(std::span<const std::byte> bytes, const nn::Registry<T>& registry,
              const ReadLimits& limits) {
  return formats::at_place("the model in memory", [&] {
    formats::MemorySource source({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    return formats::model::graph_of(formats::read_archive(source, limits), registry, limits);
  });
}

template Graph<float> load(std::span<const std::byte>, const nn::Registry<float>&,
                           const ReadLimits&);
template Graph<double> load(std::span<const std::byte>, const nn::Registry<double>&,
                            const ReadLimits&);
template Graph<float> load(const std::filesystem::path&, const nn::Registry<float>&,
                           const ReadLimits&);
template Graph<double> load(const std::filesystem::path&, const nn::Registry<double>&,
                            const ReadLimits&);

}  // namespace tickgraph
