#include "tickgraph/transform/cut.hpp"

#include "graph/access.hpp"
#include "graph/clone.hpp"

namespace tickgraph {
namespace {

template <class T>
detail::Blueprint<T> part_of(const detail::Engine<T>& engine, const std::vector<Var<T>>& inputs,
                             const std::vector<Var<T>>& outputs) {
  if (outputs.empty()) throw Error("a part of a graph needs at least one output");
  return detail::describe<T>(engine, outputs_of(engine, inputs), outputs_of(engine, outputs));
}

/// The first number that, as a prefix, is free for weights and for the part's Vars.
template <class T>
std::string free_name(detail::Engine<T>& engine, const detail::Blueprint<T>& part) {
  std::vector<std::string> names;
  for (const detail::Step<T>& step : part.steps) {
    for (const auto& output : step.outputs) {
      if (!output.name.empty()) names.push_back(output.name);
    }
  }
  std::size_t& number = engine.names.untried_prefixes[names];
  number = std::max<std::size_t>(number, std::stoul(engine.weights.fresh_name()));
  const auto is_taken = [&](const std::string& name) {
    return engine.names.taken(detail::join(number, '.', name));
  };
  while (engine.weights.has_prefix(detail::join(number)) || std::ranges::any_of(names, is_taken))
    ++number;
  return detail::join(number);
}

}  // namespace

template <class T>
Graph<T> extract(const Graph<T>& graph, const std::vector<Var<T>>& inputs,
                 const std::vector<Var<T>>& outputs, const CloneOptions& options) {
  return detail::clone(graph, part_of(detail::engine_of(graph), inputs, outputs), options);
}

template <class T>
Graft<T> graft(const Graph<T>& graph, const std::vector<Var<T>>& inputs,
               const std::vector<Var<T>>& outputs, const std::vector<Var<T>>& onto,
               const GraftOptions& options) {
  detail::Engine<T>& engine = detail::engine_of(graph);
  const detail::Engine<T>& source = outputs.empty() ? engine : detail::engine_of(outputs[0]);
  detail::Blueprint<T> part = part_of(source, inputs, outputs);
  if (!onto.empty() && onto.size() != inputs.size()) {
    throw Error("graft: the part has ", inputs.size(), " inputs, got ", onto.size(), " Vars");
  }
  if (!options.share_parameters) duplicate_weights(part);
  const std::string prefix = (options.name.empty() ? free_name(engine, part) : options.name) + '.';

  typename detail::Engine<T>::Transaction transaction(engine);
  std::vector<detail::Output<T>> bound = outputs_of(engine, onto);
  for (std::size_t i = onto.size(); i < inputs.size(); ++i) {
    const std::string& name = inputs[i].name();
    bound.push_back({&engine.add_input(name.empty() ? name : prefix + name, inputs[i].shape())});
    if (inputs[i].valid()) engine.set(*bound[i].node, detail::output_of(inputs[i]).slot().view());
  }
  for (std::uint32_t i = 0; i < part.steps.size(); ++i) {
    if (part.steps[i].kind == detail::NodeKind::constant && options.share_constants &&
        &source == &engine) {
      part.inputs.push_back({.step = i});
      bound.push_back(part.steps[i].origin);
    }
  }
  const detail::Built<T> built = build(engine, part, {.inputs = bound, .prefix = prefix});
  Graft<T> result;
  for (std::size_t i = 0; i < inputs.size(); ++i) result.inputs.push_back(var_in(graph, bound[i]));
  for (const detail::Port port : part.outputs) result.outputs.push_back(var_in(graph, built[port]));
  transaction.commit();
  return result;
}

template decltype(extract<float>) extract<float>;
template decltype(extract<double>) extract<double>;
template decltype(graft<float>) graft<float>;
template decltype(graft<double>) graft<double>;

}  // namespace tickgraph
