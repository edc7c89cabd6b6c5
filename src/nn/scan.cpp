#include "tickgraph/nn/scan.hpp"

#include <algorithm>
#include <utility>

#include "nn/body.hpp"
#include "nn/scan/run.hpp"

namespace tickgraph::nn {

using detail::Blueprint;
using detail::NodeKind;
using detail::ScanPlan;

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
      body_(std::make_unique<Blueprint<T>>(*other.body_)) {}

template <class T>
Scan<T>& Scan<T>::operator=(const Scan& other) {
  if (this == &other) return *this;
  body_ = std::make_unique<Blueprint<T>>(*other.body_);
  options_ = other.options_;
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
  s.template local<ScanPlan<T>>().setup(*body_, options_, s);
}

template <class T>
void Scan<T>::forward(Forward<T>& c) const {
  detail::scan_forward(*body_, options_, c, draws_noise() ? c.random()() : 0);
}

template <class T>
void Scan<T>::backward(Backward<T>& c) const {
  detail::scan_backward(*body_, options_, c);
}

template <class T>
double Scan<T>::operations(const Forward<T>& c) const {
  auto& plan = c.template local<ScanPlan<T>>();
  double total = 0;
  for (std::size_t i = 0; i < plan.units.size(); ++i) {
    if (!body_->steps[i].module) continue;
    auto& unit = plan.units[i];
    const double once = detail::erased(body_->steps[i].module).operations(unit.call).value_or(0);
    total += once * static_cast<double>(unit.stepwise ? plan.time : 1);
  }
  return total;
}

template class Scan<float>;
template class Scan<double>;

}  // namespace tickgraph::nn
