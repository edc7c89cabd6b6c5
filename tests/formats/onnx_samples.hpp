#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "modules/table/array.hpp"
#include "tickgraph/graph/graph.hpp"

namespace tickgraph::testing {

/// The modules whose export is refused.
inline constexpr std::array<std::string_view, 9> unexported_types{
    "ArgSort", "PutAt", "SizeFormula", "Atan2", "Cbrt", "Erfc", "Expm1", "Hypot", "Log1p"};

/// A graph to export. Its inputs are set, and it has ticked if it has delays.
struct ExportSample {
  /// What the exported model takes and gives now, states included, in its order. The second ticks.
  Arrays given() const;
  Arrays results() const;

  std::string name;
  Graph<> graph;
  std::vector<Var<>> inputs;
  std::vector<Var<>> outputs;
};

/// Each row of the table of modules that holds no function, then windows, delays and Scans of every
/// kind.
std::vector<ExportSample> export_samples();

}  // namespace tickgraph::testing
