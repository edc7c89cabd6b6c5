#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <vector>

#include "harness/side.hpp"

namespace harness {

/// Times so many steps one by one, and reports their 99.9th percentile as "tail seconds".
template <class Step>
void report_tail(const Side& side, const Step& step, std::size_t count) {
  if (count == 0) return;
  using Clock = std::chrono::steady_clock;
  std::vector<Clock::duration> times(count);
  Clock::time_point before = Clock::now();
  for (std::size_t index = 0; index < count; ++index) {
    step(index);
    const Clock::time_point now = Clock::now();
    times[index] = now - before;
    before = now;
  }
  const auto tail = times.end() - 1 - static_cast<std::ptrdiff_t>(count / 1000);
  std::ranges::nth_element(times, tail);
  side.figure("tail seconds", std::chrono::duration<double>(*tail).count());
}

}  // namespace harness
