#include "kernels/update.hpp"

#include <cmath>

#include "kernels/dispatch.hpp"
#include "kernels/float_mode.hpp"
#include "kernels/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/update.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {
namespace {

template <class T>
HWY_INLINE Vector<T> splat_as(double value) {
  return splat(static_cast<T>(value));
}

/// values = shrink values - rate direction(gradient, offset, count), over one part.
template <class T, class Direction>
HWY_INLINE void descend(Update<T> update, Part part, double shrink, Direction direction) {
  const auto rate = splat_as<T>(update.learning_rate);
  const auto scale = splat_as<T>(update.gradient_scale);
  const auto decay = splat_as<T>(update.weight_decay);
  const auto kept = splat_as<T>(shrink);
  const bool decays = update.weight_decay != 0;
  for_each_vector<T>(part.size(), [&](std::size_t offset, auto count) TICKGRAPH_LAMBDA {
    const std::size_t i = part.begin + offset;
    const auto value = load(update.values + i, count);
    auto gradient = hn::Mul(load(update.gradients + i, count), scale);
    if (decays) gradient = hn::MulAdd(value, decay, gradient);
    const auto step = direction(gradient, i, count);
    store(hn::NegMulAdd(rate, step, hn::Mul(value, kept)), update.values + i, count);
  });
}

/// state = decay state + weight term. Returns the new state.
template <class T, class Count>
HWY_INLINE Vector<T> blend(T* state, Count count, double decay, double weight, Vector<T> term) {
  const auto next =
      hn::MulAdd(load(state, count), splat_as<T>(decay), hn::Mul(term, splat_as<T>(weight)));
  store(next, state, count);
  return next;
}

template <class T, class Count>
HWY_INLINE Vector<T> average(T* state, Count count, double decay, Vector<T> term) {
  return blend(state, count, decay, 1 - decay, term);
}

template <class T>
void sgd_part(const Update<T>& update, Part part, SgdRule rule, T* velocity) {
  descend(update, part, 1, [&](auto gradient, std::size_t i, auto count) TICKGRAPH_LAMBDA {
    if (rule.momentum == 0) return gradient;
    const auto speed = blend(velocity + i, count, rule.momentum, 1, gradient);
    return rule.nesterov ? hn::MulAdd(speed, splat_as<T>(rule.momentum), gradient) : speed;
  });
}

template <class T>
void adam_part(Update<T> update, Part part, AdamRule rule, T* mean, T* mean_square) {
  const double shrink = rule.decoupled ? 1 - update.learning_rate * update.weight_decay : 1;
  if (rule.decoupled) update.weight_decay = 0;
  // Both corrections for starting at zero fold into the rate and epsilon.
  const double root = std::sqrt(1 - std::pow(rule.beta2, rule.step));
  update.learning_rate *= root / (1 - std::pow(rule.beta1, rule.step));
  const auto epsilon = splat_as<T>(rule.epsilon * root);
  descend(update, part, shrink, [&](auto gradient, std::size_t i, auto count) TICKGRAPH_LAMBDA {
    const auto first = average(mean + i, count, rule.beta1, gradient);
    const auto second = average(mean_square + i, count, rule.beta2, hn::Mul(gradient, gradient));
    return hn::Div(first, hn::Add(hn::Sqrt(second), epsilon));
  });
}

template <class T>
void rmsprop_part(const Update<T>& update, Part part, RmspropRule rule, T* mean_square, T* mean,
                  T* velocity) {
  descend(update, part, 1, [&](auto gradient, std::size_t i, auto count) TICKGRAPH_LAMBDA {
    auto spread = average(mean_square + i, count, rule.decay, hn::Mul(gradient, gradient));
    if (rule.centered) {
      const auto centre = average(mean + i, count, rule.decay, gradient);
      // Under a steady gradient, rounding can take the variance below zero.
      spread = at_least(hn::NegMulAdd(centre, centre, spread), zeros<T>());
    }
    const auto step = hn::Div(gradient, hn::Add(hn::Sqrt(spread), splat_as<T>(rule.epsilon)));
    return rule.momentum == 0 ? step : blend(velocity + i, count, rule.momentum, 1, step);
  });
}

template <class T>
void adagrad_part(const Update<T>& update, Part part, AdagradRule rule, T* sum_of_squares) {
  descend(update, part, 1, [&](auto gradient, std::size_t i, auto count) TICKGRAPH_LAMBDA {
    const auto total = blend(sum_of_squares + i, count, 1, 1, hn::Mul(gradient, gradient));
    return hn::Div(gradient, hn::Add(hn::Sqrt(total), splat_as<T>(rule.epsilon)));
  });
}

template <class T>
void adadelta_part(const Update<T>& update, Part part, AdadeltaRule rule, T* mean_square,
                   T* mean_square_step) {
  const auto epsilon = splat_as<T>(rule.epsilon);
  descend(update, part, 1, [&](auto gradient, std::size_t i, auto count) TICKGRAPH_LAMBDA {
    const auto spread = average(mean_square + i, count, rule.decay, hn::Mul(gradient, gradient));
    const auto ratio =
        hn::Div(hn::Add(load(mean_square_step + i, count), epsilon), hn::Add(spread, epsilon));
    const auto step = hn::Mul(hn::Sqrt(ratio), gradient);
    average(mean_square_step + i, count, rule.decay, hn::Mul(step, step));
    return step;
  });
}

}  // namespace
}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tickgraph::kernels {
namespace {

template <class T, class Body>
void for_each_part(const Update<T>& update, const Body& body) {
  const FlushDenormals flush;
  parallel_for(update.size, values_per_thread, body);
}

}  // namespace

template <class T>
void sgd(const Update<T>& update, const SgdRule& rule, Given<T>* velocity) {
  for_each_part(update,
                [&](Part part) { TICKGRAPH_DISPATCH(sgd_part(update, part, rule, velocity)); });
}
TICKGRAPH_INSTANTIATE(sgd);

template <class T>
void adam(const Update<T>& update, const AdamRule& rule, T* mean, T* mean_square) {
  for_each_part(update, [&](Part part) {
    TICKGRAPH_DISPATCH(adam_part(update, part, rule, mean, mean_square));
  });
}
TICKGRAPH_INSTANTIATE(adam);

template <class T>
void rmsprop(const Update<T>& update, const RmspropRule& rule, T* mean_square, Given<T>* mean,
             Given<T>* velocity) {
  for_each_part(update, [&](Part part) {
    TICKGRAPH_DISPATCH(rmsprop_part(update, part, rule, mean_square, mean, velocity));
  });
}
TICKGRAPH_INSTANTIATE(rmsprop);

template <class T>
void adagrad(const Update<T>& update, const AdagradRule& rule, T* sum_of_squares) {
  for_each_part(update, [&](Part part) {
    TICKGRAPH_DISPATCH(adagrad_part(update, part, rule, sum_of_squares));
  });
}
TICKGRAPH_INSTANTIATE(adagrad);

template <class T>
void adadelta(const Update<T>& update, const AdadeltaRule& rule, T* mean_square,
              T* mean_square_step) {
  for_each_part(update, [&](Part part) {
    TICKGRAPH_DISPATCH(adadelta_part(update, part, rule, mean_square, mean_square_step));
  });
}
TICKGRAPH_INSTANTIATE(adadelta);

}  // namespace tickgraph::kernels
#endif
