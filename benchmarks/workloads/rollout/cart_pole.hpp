#pragma once

#include <array>
#include <vector>

#include "harness/side.hpp"

namespace cart_pole {

/// One Euler step of position, velocity, angle and angular velocity. N is `double` or a Var.
template <class N>
std::array<N, 4> advance(const std::array<N, 4>& state, N force, N sine, N cosine) {
  constexpr double gravity = 9.8;
  constexpr double pole_mass = 0.1;
  constexpr double mass = 1 + pole_mass;
  constexpr double length = 0.5;
  constexpr double step = 0.02;
  const auto& [position, velocity, angle, spin] = state;
  const N push = (force + pole_mass * length * spin * spin * sine) / mass;
  const N turning =
      (gravity * sine - cosine * push) / (length * (4.0 / 3 - pole_mass * cosine * cosine / mass));
  const N speeding = push - pole_mass * length * turning * cosine / mass;
  return {position + step * velocity, velocity + step * speeding, angle + step * spin,
          spin + step * turning};
}

/// Checks, then times, `rollout`, which starts afresh and writes the angle after each tick.
template <class Rollout>
void serve(const harness::Side& side, Rollout&& rollout) {
  std::vector<double> angles(side.setting("ticks"));
  rollout(angles);
  side.result("angles", angles);
  [[maybe_unused]] volatile double last = 0;
  side.serve([&](std::size_t /*index*/) {
    rollout(angles);
    last = angles.back();
  });
}

}  // namespace cart_pole
