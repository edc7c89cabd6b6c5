#pragma once

#include <string>

#include "tickgraph/bench/results.hpp"

namespace tickgraph::bench {

inline constexpr int results_version = 1;

/// Calls `visit(key, member)` for what every saved Result holds.
template <class Row, class Visit>
void for_each_field(Row& row, Visit&& visit) {
  visit("name", row.name);
  visit("shapes", row.shapes);
  visit("type", row.type);
  visit("pass", row.pass);
  visit("instruction_set", row.instruction_set);
  visit("threads", row.threads);
  visit("seconds", row.seconds);
  visit("lower_quartile", row.lower_quartile);
  visit("upper_quartile", row.upper_quartile);
  visit("operations", row.operations);
  visit("bytes", row.bytes);
  visit("peak_gflops", row.peak_gflops);
  visit("peak_bytes_per_second", row.peak_bytes_per_second);
}

/// The same for the fields that a file may lack.
template <class Row, class Visit>
void for_each_optional_field(Row& row, Visit&& visit) {
  visit("step", row.step);
  visit("share_of_time", row.share_of_time);
  visit("size", row.size);
  visit("clock", row.clock);
  visit("caches", row.caches);
}

/// "forward", or "forward, cold".
inline std::string pass_and_conditions(const Result& row) {
  return row.pass + (row.caches == "warm" ? "" : ", " + row.caches) +
         (row.clock == "wall" ? "" : ", " + row.clock);
}

}  // namespace tickgraph::bench
