#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tickgraph/graph/flat.hpp"

namespace tickgraph {
namespace detail {
template <class T>
struct Stepper;
}  // namespace detail

namespace optim {

/// Settings for some of the parameters. Where groups overlap, the last that gives a setting wins.
struct Group {
  /// A name in the flat vector's layout, such as "hidden.weight", or a module's, such as "hidden".
  /// `*` stands for any text, as in "*.bias". It must match a parameter.
  std::string name = {};
  std::optional<double> rate_factor = {};   ///< Multiplies the optimizer's learning rate.
  std::optional<double> weight_decay = {};  ///< Replaces the optimizer's.
};

/// All that changes in an optimizer as it runs.
template <class T = float>
struct OptimizerState {
  std::string rule;  ///< Such as "Adam".
  std::uint64_t steps = 0;
  double learning_rate = 0;
  double momentum = 0;
  std::vector<std::uint64_t> parameter_steps;    ///< How many steps moved each one in the layout.
  std::map<std::string, std::vector<T>> arrays;  ///< Such as "mean", laid out as the flat vector.
  friend bool operator==(const OptimizerState&, const OptimizerState&) = default;
};

/// A shared handle to an update rule at work on a flat vector.
///
/// The rules in "tickgraph/optim/rules.hpp" add only a constructor, so this holds any by value:
///
///     tg::optim::Optimizer<> optimizer = tg::optim::Adam(flat);
template <class T = float>
class Optimizer {
 public:
  // Copied, never moved, so that a handle is never empty.
  Optimizer(const Optimizer&) = default;
  Optimizer& operator=(const Optimizer&) = default;
  virtual ~Optimizer() = default;

  /// Moves the unfrozen parameters against their gradients, and makes stale what depends on them.
  /// It leaves the gradients as they are, and allocates nothing. Throws, and changes nothing, if
  /// the schedule's factor is negative or not finite, or if a norm to be clipped is not finite.
  void step() const;

  /// Calls of `step` so far.
  std::uint64_t steps() const;

  /// The rate before the schedule's and the groups' factors.
  double learning_rate() const;
  void set_learning_rate(double rate) const;

  /// The rate of the next step, with the schedule's factor.
  double scheduled_rate() const;

  /// For Adam and AdamW this is `beta1`. Adagrad and AdaDelta have 0, and refuse any other.
  double momentum() const;
  void set_momentum(double momentum) const;

  /// The Euclidean norm of the unfrozen parameters' gradients, before clipping.
  double gradient_norm() const;

  const Flat<T>& flat() const;

  /// With the same options and parameter values, a restored optimizer goes on bit for bit.
  /// `restore` throws, and changes nothing, if the state is of another rule or size.
  OptimizerState<T> state() const;
  void restore(const OptimizerState<T>& state) const;

 protected:
  explicit Optimizer(std::shared_ptr<detail::Stepper<T>> stepper);

 private:
  std::shared_ptr<detail::Stepper<T>> stepper_;
};

}  // namespace optim
}  // namespace tickgraph
