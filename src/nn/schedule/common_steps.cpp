#include <string>
#include <unordered_map>

#include "nn/schedule/passes.hpp"
#include "nn/schedule/purity.hpp"

namespace tickgraph::detail {
namespace {

/// Text that two steps have in common only if they give the same values.
template <class T>
std::string key_of(const Step<T>& step) {
  if (step.parameter)
    return join('@', reinterpret_cast<std::uintptr_t>(&state_of(step.parameter->weight)));
  if (step.kind == NodeKind::constant) {
    // By their bits: 0 and -0 compare equal, but do not behave alike.
    const auto* bytes = reinterpret_cast<const char*>(step.values.data());
    return to_string(step.outputs[0].shape) +
           std::string(bytes, bytes + step.values.size() * sizeof(T));
  }
  std::string text = join(signature_of(step.module), ' ', static_cast<int>(step.mode));
  for (const Port input : step.inputs) text += join(' ', input.step, '.', input.output);
  return text;
}

}  // namespace

template <class T>
void merge_common_steps(Draft<T>& draft) {
  const auto can_merge = [&](const Step<T>& step) {
    if (!step.module) return step.kind == NodeKind::constant || step.kind == NodeKind::parameter;
    // In training, each of two nodes moves its statistics.
    const bool may_move = draft.may_train(step) && !step.module.weights().empty();
    return !may_move && is_pure(step.module);
  };
  const std::vector<bool> fixed = fixed_steps(draft);
  std::unordered_map<std::string, std::vector<Port>> seen;
  rewrite_steps(draft, [&](std::size_t index, Step<T>&& step, std::vector<Step<T>>& steps) {
    if (fixed[index] || !can_merge(step)) return add_step(steps, std::move(step));
    std::vector<Port>& ports = seen[key_of(step)];
    if (ports.empty()) ports = add_step(steps, std::move(step));
    return ports;
  });
}

template void merge_common_steps(Draft<float>&);
template void merge_common_steps(Draft<double>&);

}  // namespace tickgraph::detail
