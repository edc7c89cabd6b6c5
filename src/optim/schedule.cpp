#include "tickgraph/optim/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "optim/checks.hpp"

namespace tickgraph::optim {
namespace {

double ratio(std::uint64_t step, std::uint64_t steps) {
  return static_cast<double>(step) / static_cast<double>(steps);
}

}  // namespace

Schedule constant() {
  return [](std::uint64_t /*step*/) { return 1.0; };
}

Schedule step_decay(Size every, double factor) {
  const detail::Checks check{"step_decay"};
  check.count("every", every);
  check.not_negative("factor", factor);
  return [every, factor](std::uint64_t step) {
    const std::uint64_t decays = step / every;
    return std::pow(factor, static_cast<double>(decays));
  };
}

Schedule cosine(Size steps, double floor) {
  const detail::Checks check{"cosine"};
  check.count("steps", steps);
  check.not_negative("floor", floor);
  return [steps, floor](std::uint64_t step) {
    const double angle = std::numbers::pi * std::min(ratio(step, steps), 1.0);
    return std::lerp(floor, 1.0, (1 + std::cos(angle)) / 2);
  };
}

Schedule warm_up(Size steps, Schedule after) {
  detail::Checks{"warm_up"}.count("steps", steps, 0);
  return [steps, after = after ? std::move(after) : constant()](std::uint64_t step) {
    return step < steps ? ratio(step + 1, steps) : after(step - steps);
  };
}

}  // namespace tickgraph::optim
