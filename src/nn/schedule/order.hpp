#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "nn/schedule/flow.hpp"

namespace tickgraph::detail {

/// One step in the order of running.
struct Turn {
  std::uint32_t step = 0;
  std::size_t stage = 0;  ///< It never falls, and only the steps of one loop share it.
  bool loops = false;

  /// The value whose memory its first output takes, whenever the two turn out to have one size.
  /// Every other reader of that value has an earlier turn.
  std::optional<Port> overwrites = {};
  bool demanded = false;
};

/// Orders the modules so that the draft's demands are met, and that many others run in place too.
/// Throws if a demand cannot be met. In a Scan the order is that of the stages, with the delays.
template <class T>
std::vector<Turn> order(const Draft<T>& draft, const Flow& flow);

/// "Var 'y'", "the output of Add", or for a value without a name or a module, "an input".
template <class T>
std::string place_of(const Blueprint<T>& blueprint, Port port) {
  const Step<T>& step = blueprint.steps[port.step];
  const std::string& name = step.outputs[port.output].name;
  if (!name.empty()) return join("Var '", name, "'");
  if (step.module) return "the output of " + title_of(step);
  if (step.parameter) return join("'", step.parameter->name, "'");
  return step.kind == NodeKind::input   ? "an input"
         : step.kind == NodeKind::delay ? "a delay"
                                        : "a constant";
}

}  // namespace tickgraph::detail
