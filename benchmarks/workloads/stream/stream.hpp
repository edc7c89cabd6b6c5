#pragma once

#include <string>
#include <vector>

#include "harness/side.hpp"
#include "harness/tail.hpp"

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

  harness::report_tail(side, step, tail_ticks);
  side.serve(step);
}

}  // namespace stream
