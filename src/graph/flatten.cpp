#include <algorithm>
#include <unordered_set>

#include "graph/access.hpp"
#include "graph/flat_state.hpp"

namespace tickgraph {
namespace {

using detail::state_of;

/// Gathers parameters, each once, and brings them into one run of memory.
template <class T>
class Flattener {
 public:
  void add(const std::string& name, const Parameter<T>& parameter) {
    if (!seen_.insert(&state_of(parameter)).second) return;
    entries_.push_back({.name = name, .shape = parameter.shape(), .parameter = parameter});
  }

  std::shared_ptr<detail::FlatState<T>> finish() && {
    const auto in_use = std::ranges::find_if(
        entries_, [](const Entry& entry) { return state_of(entry.parameter).flat_handles > 0; });
    if (in_use != entries_.end()) {
      adopt_order_of_buffer(std::string(in_use->name));  // a copy, since the entries move
    } else if (first_gap() != entries_.end()) {
      lay_out();
    }
    if (!entries_.empty()) state_of(entries_.front().parameter).ensure_gradient();
    return std::make_shared<detail::FlatState<T>>(std::move(entries_));
  }

 private:
  using Entry = typename Flat<T>::Entry;

  /// The first parameter that the next does not follow in memory, or the end.
  auto first_gap() const {
    return std::ranges::adjacent_find(entries_, [](const Entry& left, const Entry& right) {
      const auto& a = state_of(left.parameter);
      const auto& b = state_of(right.parameter);
      return a.storage != b.storage || a.data + a.size != b.data;
    });
  }

  void adopt_order_of_buffer(const std::string& name) {
    std::ranges::stable_sort(entries_, {}, [](const Entry& entry) {
      const auto& state = state_of(entry.parameter);
      return std::pair(reinterpret_cast<std::uintptr_t>(state.data), state.size);
    });
    const auto gap = first_gap();
    if (gap == entries_.end()) return;
    throw Error("flatten: parameter '", name,
                "' cannot move, since it is in a flat vector that is still in use, and '",
                gap[0].name, "' and '", gap[1].name,
                "' are not one run of that vector; drop its handles and optimizers first, or "
                "flatten the whole once and freeze or group its parts; for graphs that share "
                "parameters the whole is tg::flatten(g1, g2)");
  }

  void lay_out() {
    std::size_t size = 0;
    for (const Entry& entry : entries_) size += entry.shape.size();
    const auto storage = std::make_shared<detail::WeightStorage>();
    T* values = storage->values.reserve<T>(size);
    T* gradients = storage->gradients.reserve<T>(size);
    std::fill_n(gradients, size, T{0});
    for (const Entry& entry : entries_) {
      auto& state = state_of(entry.parameter);
      std::copy_n(state.data, state.size, values);
      if (state.gradient != nullptr) std::copy_n(state.gradient, state.size, gradients);
      state.storage = storage;
      state.data = std::exchange(values, values + state.size);
      state.gradient = std::exchange(gradients, gradients + state.size);
      state.notify(detail::WeightEvent::relocated);
    }
  }

  std::vector<Entry> entries_;
  std::unordered_set<const void*> seen_;
};

}  // namespace

template <class T>
Flat<T> flatten(const std::vector<Parameter<T>>& parameters) {
  Flattener<T> flattener;
  for (const Parameter<T>& parameter : parameters) flattener.add(parameter.name(), parameter);
  return detail::FlatAccess<T>::make(std::move(flattener).finish());
}

template <class T>
Flat<T> flatten(const std::vector<Graph<T>>& graphs) {
  Flattener<T> flattener;
  for (const Graph<T>& graph : graphs) {
    detail::engine_of(graph).evaluator.check_idle();
    for (const auto* use : detail::engine_of(graph).weights_in_order()) {
      if (use->state().is_parameter) flattener.add(use->name, Parameter<T>(use->weight()));
    }
  }
  const auto state = std::move(flattener).finish();
  const auto is_same = [](const auto& a, const auto& b) {
    return a.name == b.name && &state_of(a.parameter) == &state_of(b.parameter);
  };
  for (const Graph<T>& graph : graphs) {
    auto& kept = detail::engine_of(graph).weights.flat_layout;
    if (kept && std::ranges::equal(*kept, *state->layout, is_same)) state->layout = kept;
    kept = state->layout;
    auto& weak_lock = detail::engine_of(graph).weights.flat_lock;
    auto lock = weak_lock.lock();
    if (!lock) weak_lock = lock = std::make_shared<detail::FlatLock>();
    if (!kept->empty()) lock->storage = state_of(kept->front().parameter).storage.get();
    state->locks.push_back(std::move(lock));
  }
  return detail::FlatAccess<T>::make(state);
}

template Flat<float> flatten(const std::vector<Parameter<float>>&);
template Flat<double> flatten(const std::vector<Parameter<double>>&);
template Flat<float> flatten(const std::vector<Graph<float>>&);
template Flat<double> flatten(const std::vector<Graph<double>>&);

}  // namespace tickgraph
