#pragma once

#include <algorithm>
#include <chrono>
#include <string>
#include <vector>

#include "harness/side.hpp"

namespace stream {

/// The model that the side's settings ask for, and the names of its layers.
struct Model {
  explicit Model(const harness::Side& side)
      : gru(side.setting("gru") != 0), units(side.setting("units")) {}

  bool gru;
  std::size_t units;
  std::string cell = (gru ? "gru" : "lstm") + std::to_string(units);
  std::string head = cell + "_head";
};

/// Checks, then times, `tick`, which takes a sample and returns the model's output.
template <class Tick>
void serve(const harness::Side& side, Tick&& tick, std::size_t tail_ticks = 1'000'000) {
  const std::vector<float> samples = side.array("x").values;
  std::vector<float> outputs;
  for (const float sample : samples) outputs.push_back(tick(sample));
  side.result(Model(side).cell + "_y", outputs);

  std::size_t next = 0;
  [[maybe_unused]] volatile float output = 0;  // so that no side can skip its last layer
  const auto step = [&](std::size_t /*index*/) {
    output = tick(samples[next]);
    next = next + 1 == samples.size() ? 0 : next + 1;
  };

  using Clock = std::chrono::steady_clock;
  std::vector<Clock::duration> times(tail_ticks);
  Clock::time_point before = Clock::now();
  for (Clock::duration& time : times) {
    step(0);
    const Clock::time_point now = Clock::now();
    time = now - before;
    before = now;
  }
  if (!times.empty()) {
    const auto tail = times.end() - 1 - static_cast<std::ptrdiff_t>(tail_ticks / 1000);
    std::ranges::nth_element(times, tail);
    side.figure("tail seconds", std::chrono::duration<double>(*tail).count());
  }
  side.serve(step);
}

}  // namespace stream
