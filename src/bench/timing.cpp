#include "bench/timing.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <ctime>
#include <numeric>
#include <utility>

#include "kernels/parallel.hpp"
#include "tickgraph/kernels/machine.hpp"

namespace tickgraph::bench {
namespace {

/// More than the caches that one core of today's processors can use.
constexpr std::size_t ballast_bytes = std::size_t{192} << 20;

double wall_seconds() {
  static const auto start = std::chrono::steady_clock::now();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double processor_seconds() {
  timespec time{};
  ::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

/// What one reading of the clock adds to the time between two.
double cost_of_reading() {
  std::array<double, 64> readings{};
  for (double& reading : readings) reading = wall_seconds();
  std::adjacent_difference(readings.begin(), readings.end(), readings.begin());
  std::sort(readings.begin() + 1, readings.end());
  return std::reduce(readings.begin() + 1, readings.begin() + 49) / 48;
}

}  // namespace

Timer::Timer(const Options& options, double (*spin)(std::size_t))
    : options_(options),
      spin_(spin),
      ballast_(options.cold ? ballast_bytes / sizeof(std::size_t) : 0, 1) {}

double Timer::seconds_of(const Repeat& repeat, std::size_t calls) const {
  const auto now = options_.processor_time ? processor_seconds : wall_seconds;
  const double start = now();
  repeat(calls);
  return now() - start;
}

void Timer::empty_caches() {
  constexpr std::size_t step = 64 / sizeof(std::size_t);
  kernels::parallel_for(ballast_.size() / step, 1, [&](kernels::Part part) {
    const volatile std::size_t* values = ballast_.data();
    for (std::size_t line = part.begin; line < part.end; ++line)
      static_cast<void>(+values[line * step]);
  });
}

/// The seconds a call in each round, in rising order. Finding a round's length is the warm-up.
Timer::Rounds Timer::rounds(const Repeat& repeat, double seconds, bool cold) {
  const double round_seconds = seconds / (round_count + 2);
  repeat(1);
  std::size_t calls = 1;
  if (!cold) {
    double taken = seconds_of(repeat, calls);
    while (taken <= round_seconds / 2) taken = seconds_of(repeat, calls *= 2);
    calls = std::max<std::size_t>(1, static_cast<double>(calls) * round_seconds / taken);
  }
  Rounds times{};
  for (double& time : times) {
    if (cold) empty_caches();
    time = seconds_of(repeat, calls) / static_cast<double>(calls);
  }
  std::ranges::sort(times);
  return times;
}

double Timer::peak_gflops() {
  constexpr std::size_t spins = 10'000;  // Tens of microseconds, which dwarf starting the threads.
  double operations = 0;
  const auto spin = [&](std::size_t calls) {
    for (std::size_t call = 0; call < calls; ++call) {
      operations = kernels::parallel_sum(
          threads(), 1, [&](kernels::Part part) { return spin_(spins * part.size()); });
    }
  };
  const double best = rounds(spin, 0.1 * options_.seconds, false).front();
  return operations / best / 1e9;
}

double Timer::peak_bytes_per_second(double bytes) {
  // Below a page a copy is all overhead, and beyond every cache its speed no longer changes. Cold,
  // every size comes from memory.
  const double wanted = options_.cold ? 0x1p22 : std::clamp(bytes / 2, 4096.0, 0x1p27);
  const auto half = static_cast<std::size_t>(wanted);
  const auto known = copy_speeds_.lower_bound(half * 3 / 4);
  if (known != copy_speeds_.end() && known->first <= half * 4 / 3) return known->second;
  std::vector<char> memory(2 * half, 1);
  const auto copy = [&](std::size_t calls) {
    for (std::size_t call = 0; call < calls; ++call) {
      kernels::parallel_for(half, 4 * kernels::values_per_thread, [&](kernels::Part part) {
        char* volatile from = &memory[part.begin];
        std::memcpy(from + half, from, part.size());
      });
    }
  };
  return copy_speeds_[half] = static_cast<double>(memory.size()) /
                              rounds(copy, 0.1 * options_.seconds, options_.cold).front();
}

void Timer::measure(const Pass& pass, Result& row) {
  const Rounds times = rounds(pass.repeat, 0.8 * options_.seconds, options_.cold);
  row.lower_quartile = times[round_count / 4];
  row.seconds = times[round_count / 2];
  row.upper_quartile = times[3 * round_count / 4];
  row.peak_gflops = peak_gflops();
  row.peak_bytes_per_second = peak_bytes_per_second(row.bytes);
}

// The stages are timed where they stand, so each finds the caches as the one before has left them.
// Reading the clock between them slows the whole, so only their shares are taken from this.
std::vector<Result> Timer::divide(const Pass& pass, const Result& whole) {
  const double reading = cost_of_reading();
  const double each_call = whole.seconds + reading * static_cast<double>(pass.stages.size());
  const std::size_t calls =
      options_.cold ? 1 : std::max<std::size_t>(1, options_.seconds / round_count / each_call);
  std::vector<Rounds> times(pass.stages.size());
  for (std::size_t round = 0; round < round_count; ++round) {
    empty_caches();
    double last = wall_seconds();
    for (std::size_t call = 0; call < calls; ++call) {
      for (std::size_t i = 0; i < times.size(); ++i) {
        pass.stages[i].run();
        const double now = wall_seconds();
        times[i][round] += now - std::exchange(last, now) - reading;
      }
    }
  }
  double total = 0;
  for (Rounds& own : times) {
    // No call takes less than a nanosecond, whatever the clock's noise says.
    for (double& time : own) time = std::max(time / static_cast<double>(calls), 1e-9);
    std::ranges::sort(own);
    total += own[round_count / 2];
  }
  std::vector<Result> rows(times.size(), whole);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Stage& stage = pass.stages[i];
    Result& row = rows[i];
    row.step = stage.name;
    row.shapes = stage.shapes;
    row.operations = stage.operations;
    row.bytes = stage.bytes;
    row.share_of_time = times[i][round_count / 2] / total;
    row.seconds = whole.seconds * row.share_of_time;
    row.lower_quartile = whole.seconds * times[i][round_count / 4] / total;
    row.upper_quartile = whole.seconds * times[i][3 * round_count / 4] / total;
    row.peak_bytes_per_second = peak_bytes_per_second(stage.bytes);
  }
  return rows;
}

}  // namespace tickgraph::bench
