#include "tickgraph/optim/rules.hpp"

#include "optim/stepper.hpp"

namespace tickgraph::optim {
namespace {

using detail::Checks;
using detail::Momentum;
using detail::Rule;
using detail::Run;

template <class T>
Rule<T> rule_of(const SGDOptions& options) {
  if (options.nesterov) Checks{"SGD"}.positive("with nesterov, momentum", options.momentum);
  const auto apply = [nesterov = options.nesterov](const Run<T>& run) {
    kernels::sgd(run.update, {run.momentum, nesterov}, run.velocity);
  };
  return {"SGD", {}, Momentum::velocity, options.momentum, apply};
}

template <class T, class Options>
Rule<T> adam_rule(const char* name, const Options& options, bool decoupled) {
  const Checks check{name};
  const auto apply = [beta2 = check.fraction("beta2", options.beta2),
                      epsilon = check.positive("epsilon", options.epsilon),
                      decoupled](const Run<T>& run) {
    kernels::adam(run.update, {run.step, run.momentum, beta2, epsilon, decoupled}, run.arrays[0],
                  run.arrays[1]);
  };
  const double beta1 = check.fraction("beta1", options.beta1);
  return {name, {"mean", "mean_square"}, Momentum::in_mean, beta1, apply};
}

template <class T>
Rule<T> rule_of(const AdamOptions& options) {
  return adam_rule<T>("Adam", options, false);
}

template <class T>
Rule<T> rule_of(const AdamWOptions& options) {
  return adam_rule<T>("AdamW", options, true);
}

template <class T>
Rule<T> rule_of(const RMSpropOptions& options) {
  const Checks check{"RMSprop"};
  const auto apply = [decay = check.fraction("decay", options.decay),
                      epsilon = check.positive("epsilon", options.epsilon),
                      centered = options.centered](const Run<T>& run) {
    kernels::rmsprop(run.update, {decay, epsilon, run.momentum, centered}, run.arrays[0],
                     run.arrays[1], run.velocity);
  };
  Rule<T> rule{"RMSprop", {"mean_square"}, Momentum::velocity, options.momentum, apply};
  if (options.centered) rule.arrays.emplace_back("mean");
  return rule;
}

template <class T>
Rule<T> rule_of(const AdagradOptions& options) {
  const kernels::AdagradRule rule{Checks{"Adagrad"}.positive("epsilon", options.epsilon)};
  const auto apply = [rule](const Run<T>& run) {
    kernels::adagrad(run.update, rule, run.arrays[0]);
  };
  return {"Adagrad", {"sum_of_squares"}, Momentum::none, 0, apply};
}

template <class T>
Rule<T> rule_of(const AdaDeltaOptions& options) {
  const Checks check{"AdaDelta"};
  const kernels::AdadeltaRule rule{check.fraction("decay", options.decay),
                                   check.positive("epsilon", options.epsilon)};
  const auto apply = [rule](const Run<T>& run) {
    kernels::adadelta(run.update, rule, run.arrays[0], run.arrays[1]);
  };
  return {"AdaDelta", {"mean_square", "mean_square_step"}, Momentum::none, 0, apply};
}

template <class T, class Options>
auto start(const Flat<T>& flat, const Options& options) {
  const detail::StepOptions common{options.learning_rate, options.weight_decay, options.clip_norm,
                                   options.schedule, options.groups};
  return std::make_shared<detail::Stepper<T>>(flat, rule_of<T>(options), common);
}

}  // namespace

template <class T>
SGD<T>::SGD(const Flat<T>& flat, const SGDOptions& options) : Optimizer<T>(start(flat, options)) {}

template <class T>
Adam<T>::Adam(const Flat<T>& flat, const AdamOptions& options)
    : Optimizer<T>(start(flat, options)) {}

template <class T>
AdamW<T>::AdamW(const Flat<T>& flat, const AdamWOptions& options)
    : Optimizer<T>(start(flat, options)) {}

template <class T>
RMSprop<T>::RMSprop(const Flat<T>& flat, const RMSpropOptions& options)
    : Optimizer<T>(start(flat, options)) {}

template <class T>
Adagrad<T>::Adagrad(const Flat<T>& flat, const AdagradOptions& options)
    : Optimizer<T>(start(flat, options)) {}

template <class T>
AdaDelta<T>::AdaDelta(const Flat<T>& flat, const AdaDeltaOptions& options)
    : Optimizer<T>(start(flat, options)) {}

template class SGD<float>;
template class SGD<double>;
template class Adam<float>;
template class Adam<double>;
template class AdamW<float>;
template class AdamW<double>;
template class RMSprop<float>;
template class RMSprop<double>;
template class Adagrad<float>;
template class Adagrad<double>;
template class AdaDelta<float>;
template class AdaDelta<double>;

}  // namespace tickgraph::optim
