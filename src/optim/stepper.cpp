#include "optim/stepper.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/reduce.hpp"
#include "optim/pattern.hpp"

namespace tickgraph::detail {

template <class T>
Stepper<T>::Stepper(const Flat<T>& flat, Rule<T> rule, const StepOptions& options)
    : flat(flat),
      rule(std::move(rule)),
      schedule(options.schedule),
      clip_norm(check().not_negative("clip_norm", options.clip_norm)),
      learning_rate(check().not_negative("learning_rate", options.learning_rate)) {
  check().not_negative("weight_decay", options.weight_decay);
  for (const auto& entry : flat.layout()) {
    members.push_back({.state = &state_of(entry.parameter), .weight_decay = options.weight_decay});
  }
  for (const optim::Group& group : options.groups) apply_group(group);
  set_momentum(this->rule.momentum);
}

template <class T>
void Stepper<T>::apply_group(const optim::Group& group) {
  const std::string place = join(rule.name, ": group '", group.name, "'");
  Checks{place}.not_negative("rate_factor", group.rate_factor.value_or(0));
  Checks{place}.not_negative("weight_decay", group.weight_decay.value_or(0));
  bool matched = false;
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (!selects(group.name, flat.layout()[i].name)) continue;
    members[i].rate_factor = group.rate_factor.value_or(members[i].rate_factor);
    members[i].weight_decay = group.weight_decay.value_or(members[i].weight_decay);
    matched = true;
  }
  if (!matched) throw Error(place, " matches no name in the flat vector's layout");
}

template <class T>
std::vector<std::string> Stepper<T>::array_names(double with_momentum) const {
  std::vector<std::string> names = rule.arrays;
  if (check().fraction("momentum", with_momentum) == 0) return names;
  if (rule.momentum_kind == Momentum::none) check().refuse("momentum", "0", with_momentum);
  if (rule.momentum_kind == Momentum::velocity) names.emplace_back("velocity");
  return names;
}

template <class T>
void Stepper<T>::set_momentum(double new_momentum) {
  const std::size_t count = array_names(new_momentum).size();
  while (arrays.size() < count) {
    Buffer zeros;
    std::fill_n(zeros.reserve<T>(flat.size()), flat.size(), T{0});
    arrays.push_back(std::move(zeros));
  }
  arrays.resize(count);
  momentum = new_momentum;
}

template <class T>
double Stepper<T>::scheduled_rate() const {
  if (!schedule) return learning_rate;
  return learning_rate * check().not_negative("the schedule's factor", schedule(steps));
}

template <class T>
double Stepper<T>::gradient_norm() const {
  double squares = 0;
  for (const Member& member : members) {
    const WeightState<T>& state = *member.state;
    if (!state.frozen) squares += kernels::squared_norm(state.gradient, state.size);
  }
  return std::sqrt(squares);
}

template <class T>
double Stepper<T>::clipping_factor() const {
  if (clip_norm == 0) return 1;
  const double norm = gradient_norm();
  if (!std::isfinite(norm)) check().refuse("the norm of gradients to clip", "finite", norm);
  return std::min(clip_norm / (norm + 1e-6), 1.0);  // PyTorch's formula, with its constant.
}

template <class T>
void Stepper<T>::step() {
  const double rate = scheduled_rate();
  const double gradient_scale = clipping_factor();
  for (auto first = members.begin(), last = first; first != members.end(); first = last) {
    std::size_t size = 0;
    for (; last != members.end() && last->moves_like(*first); ++last) size += last->state->size;
    if (first->state->frozen) continue;

    Run<T> run{{.values = first->state->data,
                .gradients = first->state->gradient,
                .size = size,
                .learning_rate = rate * first->rate_factor,
                .weight_decay = first->weight_decay,
                .gradient_scale = gradient_scale},
               first->steps + 1,
               momentum};
    const std::size_t offset = first->state->data - flat.data();
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      (i < rule.arrays.size() ? run.arrays[i] : run.velocity) =
          arrays[i].template data<T>() + offset;
    }
    rule.apply(run);
    for (auto member = first; member != last; ++member) {
      ++member->steps;
      member->state->notify(WeightEvent::written);
    }
  }
  ++steps;
}

template struct Stepper<float>;
template struct Stepper<double>;

}  // namespace tickgraph::detail
