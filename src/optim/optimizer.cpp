#include "tickgraph/optim/optimizer.hpp"

#include <algorithm>
#include <utility>

#include "optim/stepper.hpp"

namespace tickgraph::optim {
namespace {

template <class T>
void check_fits(const detail::Stepper<T>& stepper, const OptimizerState<T>& state) {
  const auto refuse = [&](const auto&... reason) {
    throw Error(stepper.rule.name, ": cannot restore a state ", reason...);
  };
  if (state.rule != stepper.rule.name) refuse("of '", state.rule, "'");
  if (state.parameter_steps.size() != stepper.members.size()) {
    refuse("of ", state.parameter_steps.size(), " parameters into ", stepper.members.size());
  }
  stepper.check().not_negative("learning_rate", state.learning_rate);
  const std::vector<std::string> names = stepper.array_names(state.momentum);
  for (const std::string& name : names) {
    if (!state.arrays.contains(name)) refuse("without the array '", name, "'");
  }
  for (const auto& [name, array] : state.arrays) {
    if (std::ranges::count(names, name) == 0) refuse("with the array '", name, "', which it lacks");
    if (array.size() != stepper.flat.size()) {
      refuse("whose '", name, "' has ", array.size(), " entries into ", stepper.flat.size());
    }
  }
}

}  // namespace

template <class T>
Optimizer<T>::Optimizer(std::shared_ptr<detail::Stepper<T>> stepper)
    : stepper_(std::move(stepper)) {}

template <class T>
void Optimizer<T>::step() const {
  stepper_->step();
}

template <class T>
std::uint64_t Optimizer<T>::steps() const {
  return stepper_->steps;
}

template <class T>
double Optimizer<T>::learning_rate() const {
  return stepper_->learning_rate;
}

template <class T>
void Optimizer<T>::set_learning_rate(double rate) const {
  stepper_->learning_rate = stepper_->check().not_negative("learning_rate", rate);
}

template <class T>
double Optimizer<T>::scheduled_rate() const {
  return stepper_->scheduled_rate();
}

template <class T>
double Optimizer<T>::momentum() const {
  return stepper_->momentum;
}

template <class T>
void Optimizer<T>::set_momentum(double momentum) const {
  stepper_->set_momentum(momentum);
}

template <class T>
double Optimizer<T>::gradient_norm() const {
  return stepper_->gradient_norm();
}

template <class T>
const Flat<T>& Optimizer<T>::flat() const {
  return stepper_->flat;
}

template <class T>
OptimizerState<T> Optimizer<T>::state() const {
  OptimizerState<T> state{stepper_->rule.name, steps(), learning_rate(), momentum(), {}, {}};
  for (const auto& member : stepper_->members) state.parameter_steps.push_back(member.steps);
  const std::vector<std::string> names = stepper_->array_names(momentum());
  for (std::size_t i = 0; i < names.size(); ++i) {
    const T* array = stepper_->arrays[i].template data<T>();
    state.arrays[names[i]].assign(array, array + flat().size());
  }
  return state;
}

template <class T>
void Optimizer<T>::restore(const OptimizerState<T>& state) const {
  detail::Stepper<T>& stepper = *stepper_;
  check_fits(stepper, state);
  const std::vector<std::string> names = stepper.array_names(state.momentum);
  stepper.set_momentum(state.momentum);
  stepper.learning_rate = state.learning_rate;
  stepper.steps = state.steps;
  for (std::size_t i = 0; i < stepper.members.size(); ++i) {
    stepper.members[i].steps = state.parameter_steps[i];
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    std::ranges::copy(state.arrays.at(names[i]), stepper.arrays[i].template data<T>());
  }
}

template class Optimizer<float>;
template class Optimizer<double>;

}  // namespace tickgraph::optim
