#include "tickgraph/train/stop.hpp"

#include <cmath>
#include <utility>

#include "optim/checks.hpp"

namespace tickgraph::train {
namespace {

std::string epochs_text(std::size_t count) {
  return detail::join(count, count == 1 ? " epoch" : " epochs");
}

}  // namespace

Stop::Stop(std::string reason, std::function<bool(const History&)> holds) {
  if (!holds) throw Error("Stop: the rule '", reason, "' has no function");
  rule_ = [reason = std::move(reason), holds = std::move(holds)](const History& history) {
    return holds(history) ? std::optional(reason) : std::nullopt;
  };
}

std::optional<std::string> Stop::operator()(const History& history) const {
  return rule_ ? rule_(history) : std::nullopt;
}

// Both rules are always asked, so that one with an unknown channel throws before any training.

Stop operator||(const Stop& a, const Stop& b) {
  if (!a || !b) return a ? a : b;
  Stop either;
  either.rule_ = [a, b](const History& history) {
    const auto first = a(history);
    const auto second = b(history);
    return first ? first : second;
  };
  return either;
}

Stop operator&&(const Stop& a, const Stop& b) {
  if (!a || !b) return a ? a : b;
  Stop both;
  both.rule_ = [a, b](const History& history) {
    const auto first = a(history);
    const auto second = b(history);
    return first && second ? std::optional(*first + ", and " + *second) : std::nullopt;
  };
  return both;
}

Stop after_epochs(Size epochs) {
  const std::size_t count = detail::Checks{"after_epochs"}.count("epochs", epochs, 0);
  return {"reached " + epochs_text(count),
          [count](const History& history) { return history.size() > count; }};
}

Stop after_seconds(double seconds) {
  detail::Checks{"after_seconds"}.not_negative("seconds", seconds);
  return {detail::join("reached ", seconds, " seconds"),
          [seconds](const History& history) { return history.last("seconds") >= seconds; }};
}

Stop on_reaching(const std::string& channel, double value, Goal goal) {
  if (std::isnan(value)) detail::Checks{"on_reaching"}.refuse("value", "a number", value);
  const bool highest = Criterion{channel, goal}.wants_highest();
  return {detail::join(channel, " reached ", value), [=](const History& history) {
            return highest ? history.last(channel) >= value : history.last(channel) <= value;
          }};
}

Stop no_improvement(const Criterion& criterion, Size epochs) {
  const std::size_t count = detail::Checks{"no_improvement"}.count("epochs", epochs);
  return {criterion.channel + " did not improve for " + epochs_text(count),
          [criterion, count](const History& history) {
            const std::size_t since = history.best_epoch(criterion).value_or(criterion.from_epoch);
            return history.size() > since && history.size() - since > count;
          }};
}

}  // namespace tickgraph::train
