#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "transform/compile/draft.hpp"

namespace tickgraph::detail {

/// One module's step in the order of running.
struct Turn {
  std::uint32_t step = 0;

  /// The value whose memory its first output takes, whenever the two turn out to have one size.
  /// Every other reader of that value has an earlier turn.
  std::optional<Port> overwrites = {};
  bool demanded = false;
};

/// Orders the modules so that the draft's demands are met, and that many others run in place too.
/// Throws if a demand cannot be met.
template <class T>
std::vector<Turn> schedule(const Draft<T>& draft);

/// "Var 'y'" or "the output of Add", for a value that a module gives.
template <class T>
std::string place_of(const Blueprint<T>& blueprint, Port port) {
  const Step<T>& step = blueprint.steps[port.step];
  const std::string& name = step.outputs[port.output].name;
  return name.empty() ? "the output of " + place_of(step.module) : join("Var '", name, "'");
}

}  // namespace tickgraph::detail
