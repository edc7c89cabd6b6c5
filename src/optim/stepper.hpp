#pragma once

// What the copies of an `Optimizer` share, and how a rule plugs into it.

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "core/buffer.hpp"
#include "core/weight_state.hpp"
#include "kernels/update.hpp"
#include "optim/checks.hpp"
#include "tickgraph/optim/optimizer.hpp"
#include "tickgraph/optim/schedule.hpp"

namespace tickgraph::detail {

/// The most arrays that a rule keeps beside its velocity.
inline constexpr std::size_t max_rule_arrays = 2;

/// Neighbouring parameters that one call of a rule's kernel moves.
template <class T>
struct Run {
  kernels::Update<T> update;
  std::uint64_t step = 1;  ///< Of these parameters, counting from 1.
  double momentum = 0;
  std::array<T*, max_rule_arrays> arrays = {};  ///< In the rule's order.
  T* velocity = nullptr;
};

enum class Momentum : std::uint8_t {
  none,
  velocity,  ///< One more array, for as long as the momentum is not 0.
  in_mean,   ///< The decay of an array that is always there.
};

template <class T>
struct Rule {
  std::string name;
  std::vector<std::string> arrays;  ///< Without the velocity.
  Momentum momentum_kind = Momentum::none;
  double momentum = 0;
  std::function<void(const Run<T>&)> apply;
};

/// The options that all rules have.
struct StepOptions {
  double learning_rate = 0;
  double weight_decay = 0;
  double clip_norm = 0;
  optim::Schedule schedule;
  std::vector<optim::Group> groups;
};

template <class T>
struct Stepper {
  /// One parameter. While the flat vector lives it is neither tied nor moved.
  struct Member {
    const WeightState<T>* state = nullptr;
    double rate_factor = 1;
    double weight_decay = 0;
    std::uint64_t steps = 0;

    bool moves_like(const Member& other) const {
      return state->frozen == other.state->frozen && rate_factor == other.rate_factor &&
             weight_decay == other.weight_decay && steps == other.steps;
    }
  };

  Stepper(const Flat<T>& flat, Rule<T> rule, const StepOptions& options);

  Checks check() const { return {rule.name}; }

  /// Throws if the rule cannot have this momentum.
  std::vector<std::string> array_names(double with_momentum) const;

  /// Adds or drops the velocity as needed.
  void set_momentum(double new_momentum);

  double scheduled_rate() const;
  double gradient_norm() const;
  void step();

  const Flat<T> flat;
  const Rule<T> rule;
  const optim::Schedule schedule;
  const double clip_norm;

  double learning_rate;
  double momentum = 0;
  std::uint64_t steps = 0;
  std::vector<Member> members;
  std::vector<Buffer> arrays;  ///< In the order of `array_names`, each as long as the flat vector.

 private:
  void apply_group(const optim::Group& group);
  double clipping_factor() const;
};

}  // namespace tickgraph::detail
