#pragma once

#include <array>
#include <span>
#include <vector>

#include "harness/tail.hpp"

namespace wavenet {

/// Checks, then times, `play`, which takes a block of samples and returns the model's output for
/// it.
template <class Play>
void serve(const harness::Side& side, Play&& play) {
  const std::vector<float> signal = side.array("x").values;
  const std::array sizes{side.setting("even"), side.setting("odd")};
  std::size_t next = 0;
  const auto step = [&](std::size_t index) {
    const std::size_t size = sizes.at(index % 2);
    if (next + size > signal.size()) next = 0;
    next += size;
    return play(std::span(signal).subspan(next - size, size));
  };
  std::vector<float> outputs;
  for (std::size_t index = 0; outputs.size() < 5000; ++index) {
    const std::span<const float> block = step(index);
    outputs.insert(outputs.end(), block.begin(), block.end());
  }
  outputs.resize(5000);
  side.result("y", outputs);
  harness::report_tail(side, step, 10'000);
  side.serve(step);
}

}  // namespace wavenet
