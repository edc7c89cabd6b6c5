#include "bench/timing.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <vector>

#include "kernels/parallel.hpp"
#include "kernels/peak.hpp"
#include "tickgraph/kernels/machine.hpp"

namespace tickgraph::bench {
namespace {

constexpr std::size_t round_count = 13;  // The median and the quartiles are then single rounds.

double seconds_of(const Repeat& repeat, std::size_t calls) {
  const auto start = std::chrono::steady_clock::now();
  repeat(calls);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The seconds a call in each round, in rising order. Finding a round's length is the warm-up.
std::array<double, round_count> rounds(const Repeat& repeat, double seconds) {
  const double round_seconds = seconds / (round_count + 2);
  repeat(1);
  std::size_t calls = 1;
  double taken = seconds_of(repeat, calls);
  while (taken <= round_seconds / 2) taken = seconds_of(repeat, calls *= 2);
  calls = std::max<std::size_t>(1, static_cast<double>(calls) * round_seconds / taken);
  std::array<double, round_count> times{};
  for (double& time : times) time = seconds_of(repeat, calls) / static_cast<double>(calls);
  std::ranges::sort(times);
  return times;
}

template <class T>
double peak_gflops(double seconds) {
  constexpr std::size_t spins = 10'000;  // Tens of microseconds, which dwarf starting the threads.
  double operations = 0;
  const auto spin = [&](std::size_t calls) {
    for (std::size_t call = 0; call < calls; ++call) {
      operations = kernels::parallel_sum(threads(), 1, [](kernels::Part part) {
        return kernels::spin(T{0.5}, spins * part.size());
      });
    }
  };
  const double best = rounds(spin, seconds).front();
  return operations / best / 1e9;
}

double peak_bytes_per_second(double bytes, double seconds) {
  // Below a page a copy is all overhead, and beyond every cache its speed no longer changes.
  const auto half = static_cast<std::size_t>(std::clamp(bytes / 2, 4096.0, 0x1p27));
  std::vector<char> memory(2 * half, 1);
  const auto copy = [&](std::size_t calls) {
    for (std::size_t call = 0; call < calls; ++call) {
      kernels::parallel_for(half, 4 * kernels::values_per_thread, [&](kernels::Part part) {
        char* volatile from = &memory[part.begin];
        std::memcpy(from + half, from, part.size());
      });
    }
  };
  return static_cast<double>(memory.size()) / rounds(copy, seconds).front();
}

}  // namespace

template <class T>
void measure(const Repeat& repeat, double seconds, Result& row) {
  const std::array<double, round_count> times = rounds(repeat, 0.8 * seconds);
  row.lower_quartile = times[round_count / 4];
  row.seconds = times[round_count / 2];
  row.upper_quartile = times[3 * round_count / 4];
  row.peak_gflops = peak_gflops<T>(0.1 * seconds);
  row.peak_bytes_per_second = peak_bytes_per_second(row.bytes, 0.1 * seconds);
}

template void measure<float>(const Repeat&, double, Result&);
template void measure<double>(const Repeat&, double, Result&);

}  // namespace tickgraph::bench
