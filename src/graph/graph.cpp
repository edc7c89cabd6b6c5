#include "tickgraph/graph/graph.hpp"

#include <unordered_set>
#include <utility>

#include "core/text.hpp"
#include "graph/access.hpp"
#include "graph/clone.hpp"

namespace tickgraph {

using detail::output_of;
using detail::var_in;

template <class T>
Graph<T>::Graph(const GraphOptions& options)
    : engine_(std::make_shared<detail::Engine<T>>(options.seed)) {}

template <class T>
Graph<T>::Graph(std::shared_ptr<detail::Engine<T>> engine, int /*tag*/)
    : engine_(std::move(engine)) {}

template <class T>
Var<T> Graph<T>::input(const std::string& name, const Shape& shape) const {
  return var_in(*this, {&engine_->add_input(name, shape)});
}

template <class T>
Var<T> Graph<T>::constant(const ArrayRef<T>& values) const {
  return var_in(*this, {&engine_->add_constant(values)});
}

template <class T>
Var<T> Graph<T>::parameter(const std::string& name, const ArrayRef<T>& values) const {
  typename detail::Engine<T>::Transaction transaction(*engine_);
  const Parameter<T> parameter;
  parameter.set(values);
  const std::string weight_name = name.empty() ? engine_->weights.fresh_name() : name;
  Var<T> var = var_in(*this, {&engine_->add_parameter(weight_name, parameter)}).named(name);
  transaction.commit();
  return var;
}

template <class T>
Var<T> Graph<T>::parameter(const Parameter<T>& parameter) const {
  const std::string name = engine_->weights.parameter_name(parameter);
  return var_in(*this, {&engine_->add_parameter(name, parameter)});
}

template <class T>
Var<T> Graph<T>::delay(const Shape& shape, const ArrayRef<T>& initial,
                       const DelayOptions& options) const {
  return var_in(*this,
                {&engine_->add_delay(options.name, shape, initial, options.steps, options.window)});
}

template <class T>
std::vector<Var<T>> Graph<T>::apply(AnyModule<T> module, const std::vector<Var<T>>& inputs) const {
  typename detail::Engine<T>::Transaction transaction(*engine_);
  std::vector<Var<T>> outputs =
      vars_in(*this, engine_->add_module(std::move(module), outputs_of(*engine_, inputs)));
  transaction.commit();
  return outputs;
}

template <class T>
Graph<T> Graph<T>::child() const {
  return Graph(GraphOptions{.seed = engine_->seed.derive(++engine_->children)});
}

template <class T>
Var<T> Graph<T>::var(const std::string& name) const {
  return var_in(*this, engine_->names.find(name));
}

template <class T>
Var<T> Graph<T>::var(const Var<T>& source) const {
  const detail::Engine<T>& owner = detail::engine_of(source);
  if (&owner == engine_.get()) return source;
  const auto& [parent, outputs] = engine_->origin;
  const auto found = outputs.find(owner.key(output_of(source)));
  if (parent.lock().get() != &owner || found == outputs.end()) {
    throw Error("this graph was not made from ", owner.names.place(output_of(source)));
  }
  return detail::GraphAccess<T>::var(engine_, found->second);
}

template <class T>
Parameter<T> Graph<T>::parameter(const std::string& name) const {
  if (const auto* use = engine_->weights.find(name)) return Parameter<T>(use->weight());
  constexpr std::size_t most_shown = 12;
  const auto uses = engine_->weights_in_order();
  const std::span shown(uses.data(), std::min(uses.size(), most_shown));
  throw Error("the graph has no parameter '", name, "'; ", uses.empty() ? "it has none" : "it has ",
              detail::listed(shown, [](const auto& use) { return use->name; }),
              uses.size() > most_shown ? " and more" : "");
}

template <class T>
std::vector<Parameter<T>> Graph<T>::parameters() const {
  std::vector<Parameter<T>> list;
  std::unordered_set<const void*> seen;
  for (const auto* use : engine_->weights_in_order()) {
    if (use->state().is_parameter && seen.insert(&use->state()).second) {
      list.emplace_back(use->weight());
    }
  }
  return list;
}

template <class T>
std::vector<NamedWeight<T>> Graph<T>::weights() const {
  std::vector<NamedWeight<T>> list;
  for (const auto* use : engine_->weights_in_order()) list.push_back({use->name, use->weight()});
  return list;
}

template <class T>
void Graph<T>::update() const {
  engine_->evaluator.update_all();
}

template <class T>
void Graph<T>::update(const std::vector<Var<T>>& vars) const {
  auto& targets = engine_->evaluator.begin_targets();
  for (const Var<T>& var : vars) targets.push_back(output_of(*engine_, var).node);
  engine_->evaluator.update(targets);
}

template <class T>
void Graph<T>::update_each(std::initializer_list<const Var<T>*> vars) const {
  auto& targets = engine_->evaluator.begin_targets();
  for (const Var<T>* var : vars) targets.push_back(output_of(*engine_, *var).node);
  engine_->evaluator.update(targets);
}

template <class T>
std::uint64_t Graph<T>::evaluations() const {
  return engine_->evaluator.evaluations;
}

template <class T>
std::uint64_t Graph<T>::rows_evaluated() const {
  return engine_->evaluator.rows_evaluated;
}

template <class T>
Graph<T>::Trial::Trial(std::shared_ptr<detail::Engine<T>> engine) : engine_(std::move(engine)) {
  engine_->evaluator.begin_trial();
}

template <class T>
void Graph<T>::Trial::keep() {
  if (engine_) engine_->evaluator.keep_trial();
  engine_.reset();
}

template <class T>
void Graph<T>::Trial::undo() noexcept {
  if (engine_) engine_->evaluator.undo_trial();
  engine_.reset();
}

template <class T>
void Graph<T>::set_training(bool training) const {
  engine_->set_training(training);
}

template <class T>
bool Graph<T>::training() const {
  return engine_->evaluator.environment.training;
}

template <class T>
void Graph<T>::tick() const {
  engine_->clock.tick();
}

template <class T>
State<T> Graph<T>::state() const {
  return engine_->clock.state();
}

template <class T>
void Graph<T>::restore(const State<T>& state) const {
  engine_->clock.restore(state);
}

template <class T>
void Graph<T>::reset() const {
  engine_->clock.reset(std::nullopt);
}

template <class T>
void Graph<T>::reset(Size batch) const {
  engine_->clock.reset(batch);
}

template <class T>
void Graph<T>::backward(const Var<T>& loss, const BackwardOptions& options) const {
  backward_from(loss, nullptr, options);
}

template <class T>
void Graph<T>::backward_from(const Var<T>& output, const ArrayRef<T>* seed,
                             const BackwardOptions& options) const {
  engine_->differentiator.backward(output_of(*engine_, output), seed, options.accumulate);
}

template <class T>
Flat<T> Graph<T>::flatten() const {
  return tickgraph::flatten(*this);
}

template <class T>
Graph<T> Graph<T>::clone(const CloneOptions& options) const {
  return detail::clone(*this, detail::describe(*engine_), options);
}

template class Graph<float>;
template class Graph<double>;

}  // namespace tickgraph
