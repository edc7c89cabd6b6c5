#include "transform/compile/seen_shapes.hpp"

#include <algorithm>

#include "nn/schedule/purity.hpp"

namespace tickgraph::detail {

template <class T>
void SeenShapes<T>::survey() {
  open_.clear();
  locals_.clear();
  opaque_.clear();
  const std::vector<Step<T>>& steps = schedule_.draft.blueprint.steps;
  for (std::uint32_t i = 0; i < steps.size(); ++i) {
    if (!steps[i].module && !steps[i].outputs[0].shape.known())
      open_.push_back(&schedule_.slot({i}));
  }
  sources_ = open_.size();
  std::size_t bytes = 0;
  for (auto& task : schedule_.tasks) {
    const Step<T>& step = schedule_.step_of(task);
    const auto is_open = [&](Port port) {
      return !steps[port.step].outputs[port.output].shape.known();
    };
    if (sources_ == 0 || std::ranges::none_of(step.inputs, is_open)) continue;
    for (std::size_t i = 0; i < step.outputs.size(); ++i) open_.push_back(task.call.outputs + i);
    const auto local = task.call.local ? task.call.local->bytes() : std::span<std::byte>();
    if ((step.fused.empty() && !is_pure(step.module)) || (task.call.local && local.empty())) {
      opaque_.push_back(&task);
    } else if (!local.empty()) {
      bytes += locals_.emplace_back(local).size();
    }
  }
  for (Entry& entry : entries_)
    entry = {std::vector<Slot<T>>(open_.size()), std::vector<std::byte>(bytes)};
  surveyed_ = true;
}

template <class T>
void SeenShapes<T>::remember() {
  if (!surveyed_) survey();
  Entry& entry = entries_[count_++ % entries_.size()];
  std::ranges::transform(open_, entry.slots.begin(), [](const Slot<T>* slot) { return *slot; });
  std::byte* next = entry.locals.data();
  for (const std::span<std::byte> local : locals_) next = std::ranges::copy(local, next).out;
}

template <class T>
bool SeenShapes<T>::recall() {
  const std::span known(entries_.data(), std::min(count_, entries_.size()));
  const auto entry = std::ranges::find_if(known, [&](const Entry& seen) {
    return std::equal(open_.data(), open_.data() + sources_, seen.slots.begin(),
                      [](const Slot<T>* a, const Slot<T>& b) { return a->shape == b.shape; });
  });
  if (entry == known.end()) return false;
  for (std::size_t i = sources_; i < open_.size(); ++i) *open_[i] = entry->slots[i];
  const std::byte* next = entry->locals.data();
  for (const std::span<std::byte> local : locals_) {
    std::copy_n(next, local.size(), local.data());
    next += local.size();
  }
  return std::ranges::all_of(opaque_, [&](auto* task) { return schedule_.confirm(*task); });
}

template class SeenShapes<float>;
template class SeenShapes<double>;

}  // namespace tickgraph::detail
