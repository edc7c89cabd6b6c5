#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tickgraph/bench/run.hpp"

namespace tickgraph::bench {

/// Runs the thing to be timed this many times.
using Repeat = std::function<void(std::size_t calls)>;

/// One node or fused step of a pass.
struct Stage {
  std::string name;
  std::string shapes;
  double operations = 0;
  double bytes = 0;
  std::function<void()> run = {};
};

/// Running the stages in order does the work of one call.
struct Pass {
  std::string name;
  Repeat repeat;
  std::vector<Stage> stages;
};

/// Times passes in one configuration of the machine.
class Timer {
 public:
  /// `spin` is `kernels::spin` in the type of the passes.
  Timer(const Options& options, double (*spin)(std::size_t));

  /// Spends about the options' seconds, and fills in the row's times and the machine's peaks.
  void measure(const Pass& pass, Result& row);

  /// A row for each stage of the pass that `whole` is the row of.
  std::vector<Result> divide(const Pass& pass, const Result& whole);

 private:
  static constexpr std::size_t round_count = 13;  // The median and the quartiles are single rounds.
  using Rounds = std::array<double, round_count>;

  double seconds_of(const Repeat& repeat, std::size_t calls) const;
  Rounds rounds(const Repeat& repeat, double seconds, bool cold);
  void empty_caches();
  double peak_gflops();
  double peak_bytes_per_second(double bytes);

  const Options& options_;
  double (*spin_)(std::size_t);
  std::vector<std::size_t> ballast_;
  std::map<std::size_t, double> copy_speeds_;  ///< By size.
};

}  // namespace tickgraph::bench
