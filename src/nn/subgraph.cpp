#include "tickgraph/nn/subgraph.hpp"

#include <utility>

#include "graph/access.hpp"
#include "nn/body.hpp"

namespace tickgraph::nn {

template <class T>
struct Subgraph<T>::Body {
  detail::Blueprint<T> blueprint;  ///< Only its inputs have names.
  std::vector<std::pair<detail::Port, std::string>> names;
  std::vector<NamedWeight<T>> weights;
};

template <class T>
Subgraph<T>::Subgraph(const detail::VarList<T>& inputs, const detail::VarList<T>& outputs,
                      const SubgraphOptions& options)
    : name_(options.name) {
  if (inputs.vars.empty()) throw Error(place(), ": it needs at least one input, got 0");
  const auto body = std::make_shared<Body>();
  body->blueprint = detail::cut_out(place(), inputs.vars, outputs.vars);
  auto& steps = body->blueprint.steps;
  for (std::uint32_t i = 0; i < steps.size(); ++i) {
    if (steps[i].kind == detail::NodeKind::input) continue;
    for (std::uint32_t output = 0; output < steps[i].outputs.size(); ++output) {
      std::string name = std::exchange(steps[i].outputs[output].name, {});
      if (!name.empty()) body->names.emplace_back(detail::Port{i, output}, std::move(name));
    }
  }
  detail::visit_weights(body->blueprint, [&](std::string_view name, const Weight<T>& weight) {
    body->weights.push_back({std::string(name), weight});
  });
  body_ = body;
}

template <class T>
Subgraph<T> Subgraph<T>::named(const std::string& name) const {
  Subgraph copy = *this;
  copy.name_ = name;
  return copy;
}

template <class T>
std::vector<NamedWeight<T>> Subgraph<T>::weights() const {
  return body_->weights;
}

template <class T>
std::vector<Var<T>> Subgraph<T>::operator()(const std::vector<Var<T>>& inputs) const {
  const detail::Blueprint<T>& blueprint = body_->blueprint;
  try {
    if (inputs.empty()) {
      throw Error("the number of inputs must be ", blueprint.inputs.size(), ", got 0");
    }
    detail::Engine<T>& engine = detail::engine_of(inputs.front());
    typename detail::Engine<T>::Transaction transaction(engine);
    std::string prefix = name_;
    if (prefix.empty()) {
      prefix = body_->weights.empty() ? engine.weights.fresh_name()
                                      : engine.weights.module_name(body_->weights);
    }
    prefix += '.';
    const std::vector<detail::Output<T>> sources = detail::outputs_of(engine, inputs);
    const auto built = detail::build(engine, blueprint, {.inputs = sources, .prefix = prefix});
    for (const auto& [port, name] : body_->names) {
      if (!engine.names.taken(prefix + name)) engine.names.give(built[port], prefix + name);
    }
    std::vector<Var<T>> outputs;
    for (const detail::Port port : blueprint.outputs) {
      outputs.push_back(detail::var_in(inputs.front(), built[port]));
    }
    transaction.commit();
    return outputs;
  } catch (...) {
    detail::rethrow_at(place());
  }
}

template <class T>
std::string Subgraph<T>::place() const {
  return detail::place_of("Subgraph", name_);
}

template <class T>
Var<T> Subgraph<T>::only_output(const std::vector<Var<T>>& inputs) const {
  detail::require_one_output(place(), body_->blueprint.outputs.size());
  return (*this)(inputs).front();
}

template class Subgraph<float>;
template class Subgraph<double>;

}  // namespace tickgraph::nn
