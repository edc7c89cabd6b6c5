#pragma once

#include <functional>
#include <optional>
#include <string>

#include "tickgraph/train/history.hpp"

namespace tickgraph::train {

/// A rule that ends a run. It is asked before each epoch, and should depend on the history alone,
/// so that a resumed run stops where it would have.
///
///     train::after_epochs(100) || train::no_improvement({"validation.loss"}, 5)
class Stop {
 public:
  /// Never holds, and leaves the other rule as it is in `||` and `&&`.
  Stop() = default;

  /// A user's own rule, and the words that report it.
  Stop(std::string reason, std::function<bool(const History&)> holds);

  explicit operator bool() const { return static_cast<bool>(rule_); }

  /// The reason to stop, if there is one.
  std::optional<std::string> operator()(const History& history) const;

  friend Stop operator||(const Stop& a, const Stop& b);
  friend Stop operator&&(const Stop& a, const Stop& b);

 private:
  std::function<std::optional<std::string>(const History&)> rule_;
};

Stop after_epochs(Size epochs);

/// Counts the time of a resumed run's earlier parts too.
Stop after_seconds(double seconds);

/// Holds while the channel's last value is `value` or better.
Stop on_reaching(const std::string& channel, double value, Goal goal = Goal::by_name);

/// Holds when the last `epochs` epochs have brought no improvement.
Stop no_improvement(const Criterion& criterion, Size epochs);

}  // namespace tickgraph::train
