#include <string>
#include <unordered_map>

#include "transform/compile/passes.hpp"
#include "transform/compile/purity.hpp"

namespace tickgraph::detail {
namespace {

/// Ties only ever join weights, so two that are one object now will stay so.
template <class T>
std::string identity_of(const Weight<T>& weight) {
  return join(" @", reinterpret_cast<std::uintptr_t>(&state_of(weight)));
}

/// Text that two steps have in common only if they give the same values.
template <class T>
std::string signature_of(const Step<T>& step) {
  if (step.parameter) return identity_of(step.parameter->weight);
  if (step.kind == NodeKind::constant) {
    // By their bits: 0 and -0 compare equal, but do not behave alike.
    const auto* bytes = reinterpret_cast<const char*>(step.values.data());
    return to_string(step.outputs[0].shape) +
           std::string(bytes, bytes + step.values.size() * sizeof(T));
  }
  std::string text = join(step.module.type(), step.mode == Mode::training ? " training" : "");
  for (const auto& [name, setting] : step.module.settings()) {
    text += join(' ', name, '=', tickgraph::to_string(setting));
  }
  for (const NamedWeight<T>& own : step.module.weights()) text += identity_of(own.weight);
  for (const Port input : step.inputs) text += join(' ', input.step, '.', input.output);
  return text;
}

}  // namespace

template <class T>
void merge_common_steps(Draft<T>& draft) {
  Purity<T> purity;
  const auto can_merge = [&](const Step<T>& step) {
    if (!step.module) return step.kind == NodeKind::constant || step.kind == NodeKind::parameter;
    // In training, each of two nodes moves its statistics.
    const bool may_move = step.mode == Mode::training && !step.module.weights().empty();
    return !may_move && purity.is_pure(step.module);
  };
  const std::vector<bool> fixed = fixed_steps(draft);
  std::unordered_map<std::string, std::vector<Port>> seen;
  rewrite_steps(draft, [&](std::size_t index, Step<T>&& step, std::vector<Step<T>>& steps) {
    if (fixed[index] || !can_merge(step)) return add_step(steps, std::move(step));
    std::vector<Port>& ports = seen[signature_of(step)];
    if (ports.empty()) ports = add_step(steps, std::move(step));
    return ports;
  });
}

template void merge_common_steps(Draft<float>&);
template void merge_common_steps(Draft<double>&);

}  // namespace tickgraph::detail
