#include "tickgraph/nn/scan.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "graph/access.hpp"
#include "nn/body.hpp"
#include "nn/scan/access.hpp"
#include "nn/scan/plan.hpp"
#include "nn/schedule/passes.hpp"

namespace tickgraph::detail {

template <class T>
Draft<T> ScanAccess<T>::draft(const nn::Scan<T>& scan, bool backward, bool training) {
  const nn::ScanOptions& options = scan.options_;
  const std::size_t inputs = scan.body_->inputs.size();
  if (options.truncate == any) throw Error("truncate must be a number of steps, or 0, got any");
  if (options.fixed_inputs > inputs) {
    throw Error("fixed_inputs must be at most the body's ", inputs, " inputs, got ",
                options.fixed_inputs);
  }
  if (options.steps == any || (options.steps == 0 && options.fixed_inputs == inputs)) {
    throw Error("without a sequence, `steps` must say how many to run, got ", options.steps);
  }
  Draft<T> draft{.blueprint = *scan.body_,
                 .backward = backward,
                 .training = training,
                 .scanned = true,
                 .sequences = inputs - options.fixed_inputs};
  // A step's noise goes by its place before any rewrite, so compiling does not change it.
  // In a derivative, the steps bring the places that they had in the first Scan.
  if (scan.tangent_states_ == any) {
    for (std::uint64_t i = 0; Step<T> & step : draft.blueprint.steps) step.noise_draws = i++;
  }
  return rewritten(std::move(draft));
}

template struct ScanAccess<float>;
template struct ScanAccess<double>;

}  // namespace tickgraph::detail

namespace tickgraph::nn {

using detail::Blueprint;
using detail::NodeKind;

/// It is made whole or not at all.
template <class T>
using LocalPlan = std::optional<detail::ScanPlan<T>>;

template <class T>
Scan<T>::Scan(const detail::VarList<T>& inputs, const detail::VarList<T>& outputs,
              const ScanOptions& options)
    : Scan(options, std::make_unique<Blueprint<T>>(detail::cut_out(
                        detail::place_of(type, options.name), inputs.vars, outputs.vars))) {}

template <class T>
Scan<T>::Scan(const ScanOptions& options, std::unique_ptr<Blueprint<T>> body)
    : Module<Scan, T>(options.name), options_(options), body_(std::move(body)) {
  options_.name.clear();
  for (const detail::Step<T>& step : body_->steps) {
    if (step.window)
      throw Error(detail::place_of(type, this->name()), ": its body must not hold a window");
    if (step.kind != NodeKind::delay || !step.inputs.empty()) continue;
    const auto& delay = step.outputs[0];
    throw Error(detail::place_of(type, this->name()), ": nothing feeds ",
                detail::place_of("the delay", delay.name), " of shape ", delay.shape);
  }
}

template <class T>
Scan<T>::Scan(const Scan& other)
    : Module<Scan, T>(other),
      options_(other.options_),
      body_(std::make_unique<Blueprint<T>>(*other.body_)),
      tangent_states_(other.tangent_states_) {}

template <class T>
Scan<T>& Scan<T>::operator=(const Scan& other) {
  if (this == &other) return *this;
  body_ = std::make_unique<Blueprint<T>>(*other.body_);
  options_ = other.options_;
  tangent_states_ = other.tangent_states_;
  Module<Scan, T>::operator=(other);
  return *this;
}

template <class T>
Scan<T>::~Scan() = default;

template <class T>
std::vector<Var<T>> Scan<T>::operator()(const std::vector<Var<T>>& inputs) const {
  return Module<Scan, T>::operator()(inputs);
}

template <class T>
ScanBody<T> Scan<T>::body() const {
  ScanBody<T> graph;
  const auto built = detail::build(detail::engine_of<Graph>(graph), *body_, {.keep_noise = true});
  for (const detail::Port port : body_->inputs)
    graph.inputs.push_back(detail::var_in<Graph>(graph, built[port]));
  for (const detail::Port port : body_->outputs)
    graph.outputs.push_back(detail::var_in<Graph>(graph, built[port]));
  return graph;
}

template <class T>
Var<T> Scan<T>::only_output(const std::vector<Var<T>>& inputs) const {
  const std::size_t delays =
      std::ranges::count(body_->steps, NodeKind::delay, &detail::Step<T>::kind);
  detail::require_one_output(detail::place_of(type, this->name()),
                             body_->outputs.size() + (options_.final_state ? delays : 0));
  return (*this)(inputs).front();
}

template <class T>
void Scan<T>::visit_weights(bool parameters, const Visitor& visit) {
  detail::visit_weights(*body_, [&](std::string_view name, Weight<T>& weight) {
    if (detail::state_of(weight).is_parameter == parameters) visit(name, weight);
  });
}

template <class T>
bool Scan<T>::draws_noise() const {
  return std::ranges::any_of(body_->steps, [](const detail::Step<T>& step) {
    return step.module && detail::erased(step.module).draws_noise();
  });
}

template <class T>
bool Scan<T>::passes_gradient(std::size_t input) const {
  return !options_.lengths || input != body_->inputs.size();
}

template <class T>
void Scan<T>::setup(Setup<T>& s) const {
  auto& plan = s.template local<LocalPlan<T>>();
  // The mode can change only in a graph, where a backward can follow.
  const bool training = s.training() || s.backward_follows();
  if (!plan)
    plan.emplace(detail::ScanAccess<T>::draft(*this, s.backward_follows(), training), options_);
  plan->tangent_states = tangent_states_ == any ? 0 : std::size_t{tangent_states_};
  plan->setup(s);
}

template <class T>
void Scan<T>::forward(Forward<T>& c) const {
  c.template local<LocalPlan<T>>()->forward(detail::ContextAccess<T>::call(c),
                                            draws_noise() ? c.random()() : 0);
}

template <class T>
void Scan<T>::backward(Backward<T>& c) const {
  c.template local<LocalPlan<T>>()->backward(detail::ContextAccess<T>::call(c));
}

template <class T>
double Scan<T>::operations(const Forward<T>& c) const {
  auto& schedule = c.template local<LocalPlan<T>>()->schedule;
  double total = 0;
  for (auto& task : schedule.tasks) {
    if (task.code == nullptr) continue;
    total += task.code->operations(task.call).value_or(0) *
             static_cast<double>(task.stepwise ? schedule.time : 1);
  }
  return total;
}

template class Scan<float>;
template class Scan<double>;

}  // namespace tickgraph::nn
