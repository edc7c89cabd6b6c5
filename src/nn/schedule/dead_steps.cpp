#include "nn/schedule/passes.hpp"

namespace tickgraph::detail {

template <class T>
void remove_dead_steps(Draft<T>& draft) {
  const Blueprint<T>& blueprint = draft.blueprint;
  std::vector<bool> needed(blueprint.steps.size());
  std::vector<Port> pending = blueprint.outputs;
  pending.insert(pending.end(), blueprint.inputs.begin(), blueprint.inputs.end());
  while (!pending.empty()) {
    const std::uint32_t index = pending.back().step;
    pending.pop_back();
    if (needed[index]) continue;
    needed[index] = true;
    const std::vector<Port>& inputs = blueprint.steps[index].inputs;
    pending.insert(pending.end(), inputs.begin(), inputs.end());
  }
  rewrite_steps(draft, [&](std::size_t index, Step<T>&& step, std::vector<Step<T>>& steps) {
    // Only dead steps read a dead one, so any ports will do for it.
    if (!needed[index]) return std::vector<Port>(step.outputs.size());
    return add_step(steps, std::move(step));
  });
}

template void remove_dead_steps(Draft<float>&);
template void remove_dead_steps(Draft<double>&);

}  // namespace tickgraph::detail
