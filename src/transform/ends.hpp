#pragma once

#include <set>
#include <vector>

#include "graph/access.hpp"
#include "graph/blueprint.hpp"

namespace tickgraph::detail {

template <class T>
struct GraphEnds {
  std::vector<Var<T>> inputs;
  std::vector<Var<T>> outputs;
};

/// For a graph that comes without such lists: all its inputs, and the results of modules that have
/// a name, or that nothing reads.
template <class T>
GraphEnds<T> ends_of(const Graph<T>& graph) {
  const Blueprint<T> blueprint = describe(engine_of(graph));
  std::set<std::size_t> read;
  std::set<Port> fed;
  for (const Step<T>& step : blueprint.steps) {
    for (const Port port : step.inputs) {
      if (step.module) read.insert(port.step);
      if (!step.module) fed.insert(port);
    }
  }
  GraphEnds<T> ends;
  for (std::uint32_t i = 0; i < blueprint.steps.size(); ++i) {
    const Step<T>& step = blueprint.steps[i];
    const std::vector<Var<T>> vars = vars_in(graph, *step.origin.node);
    if (step.kind == NodeKind::input) ends.inputs.push_back(vars[0]);
    for (std::uint32_t k = 0; k < vars.size() && step.module; ++k) {
      if (!vars[k].name().empty() || !(read.contains(i) || fed.contains({i, k})))
        ends.outputs.push_back(vars[k]);
    }
  }
  return ends;
}

}  // namespace tickgraph::detail
