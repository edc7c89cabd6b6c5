#include "graph/weight_table.hpp"

#include <algorithm>
#include <charconv>

namespace tickgraph::detail {
namespace {

std::string prefix_of(const std::string& name) { return name.substr(0, name.find('.')); }

}  // namespace

template <class T>
WeightUse<T>::WeightUse(Evaluator<T>& evaluator, const NamedWeight<T>& named)
    : Watcher<T>(named.weight), name(named.name), evaluator_(evaluator) {
  evaluator_.open_edits += state().open_edits;
}

template <class T>
WeightUse<T>::~WeightUse() {
  evaluator_.open_edits -= state().open_edits;
}

template <class T>
void WeightUse<T>::notify(WeightEvent event) {
  if (event == WeightEvent::edit_began) {
    ++evaluator_.open_edits;
    return;
  }
  if (event == WeightEvent::edit_ended) --evaluator_.open_edits;
  const bool written = event == WeightEvent::written || event == WeightEvent::edit_ended;
  for (Node<T>* reader : readers) {
    if (reader->kind == NodeKind::parameter) reader->outputs()[0].data = state().data;
    if (written || (event == WeightEvent::moved && reader->call.infers())) {
      evaluator_.invalidate(*reader);
    }
  }
  if (written) evaluator_.note_write();
}

template <class T>
WeightUse<T>* WeightTable<T>::find(const std::string& name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

template <class T>
WeightUse<T>* WeightTable<T>::first_use(const Weight<T>& weight) const {
  const auto [first, last] = by_origin_.equal_range(WeightAccess<T>::origin(weight));
  return first == last ? nullptr : first->second;
}

template <class T>
bool WeightTable<T>::any_use_of(const WeightState<T>& state,
                                const std::function<bool(const WeightUse<T>&)>& test) const {
  const auto any_from = [&](const WeightCell<T>* origin) {
    const auto [first, last] = by_origin_.equal_range(origin);
    return std::any_of(first, last, [&](const auto& entry) { return test(*entry.second); });
  };
  const auto any_tied = [&](const auto& follower) { return any_from(follower.lock().get()); };
  return any_from(&state) || std::ranges::any_of(state.tied_here, any_tied);
}

template <class T>
bool WeightTable<T>::holds(const std::string& name, const Weight<T>& weight) const {
  const WeightUse<T>* use = find(name);
  return use != nullptr && use->weight() == weight;
}

template <class T>
std::string WeightTable<T>::fresh_name() {
  return join(numbers_.find([&](std::size_t number) { return has_prefix(join(number)); }));
}

template <class T>
std::string WeightTable<T>::module_name(const std::vector<NamedWeight<T>>& weights) {
  const WeightUse<T>* use = first_use(weights.front().weight);
  const std::string suffix = '.' + weights.front().name;
  if (use != nullptr && use->name.ends_with(suffix)) {
    std::string name = use->name.substr(0, use->name.size() - suffix.size());
    const auto is_here = [&](const auto& own) { return holds(name + '.' + own.name, own.weight); };
    if (std::ranges::all_of(weights, is_here)) return name;
  }
  return fresh_name();
}

template <class T>
std::string WeightTable<T>::parameter_name(const Parameter<T>& parameter) {
  if (const WeightUse<T>* use = first_use(parameter)) return use->name;
  const std::string& own = parameter.name();
  return !own.empty() && (find(own) == nullptr || holds(own, parameter)) ? own : fresh_name();
}

template <class T>
void WeightTable<T>::check(const NamedWeight<T>& named) const {
  if (find(named.name) != nullptr && !holds(named.name, named.weight)) {
    throw Error("the name '", named.name,
                "' belongs to another weight; apply one module twice to share its weights");
  }
  const WeightState<T>& state = state_of(named.weight);
  const std::shared_ptr<FlatLock> lock = flat_lock.lock();
  if (!lock || !state.is_parameter) return;
  if (state.flat_handles == 0 || state.storage.get() != lock->storage) {
    throw Error("parameter '", named.name,
                "' is new, but the graph's flat vector is in use; add it before flatten, or drop "
                "the flat handles and optimizers first");
  }
}

template <class T>
void WeightTable<T>::add(Node<T>& reader, const NamedWeight<T>& named) {
  WeightUse<T>* use = find(named.name);
  if (use != nullptr && use->weight() != named.weight) {
    throw Error("two weights are both named '", named.name, "'");
  }
  // The reader lists the use from its first moment, so that `forget` undoes any failure below.
  if (!reader.weights) reader.weights = std::make_unique<std::vector<Reading<T>>>();
  if (reader.weights->size() == reader.weights->capacity()) {
    reader.weights->reserve(2 * reader.weights->size() + 2);
  }
  std::list<Node<T>*> entry{&reader};
  const bool is_new = use == nullptr;
  if (is_new) use = uses_.emplace_back(std::make_unique<WeightUse<T>>(evaluator_, named)).get();
  reader.weights->push_back({use, entry.begin()});
  use->readers.splice(use->readers.end(), entry);
  if (!is_new) return;
  use->place_ = uses_.size() - 1;
  use->prefix_ = &*prefix_counts_.try_emplace(prefix_of(named.name)).first;
  ++use->prefix_->second;
  by_name_.emplace(use->name, use);
  use->origin_ = by_origin_.emplace(WeightAccess<T>::origin(named.weight), use);
}

template <class T>
void WeightTable<T>::forget(Node<T>& reader) {
  if (!reader.weights) return;
  for (const auto& [use, place] : *reader.weights) {
    use->readers.erase(place);
    if (!use->readers.empty()) continue;
    if (find(use->name) == use) by_name_.erase(use->name);
    if (use->origin_) by_origin_.erase(*use->origin_);
    if (use->prefix_ != nullptr && --use->prefix_->second == 0) {
      const std::string& prefix = use->prefix_->first;
      std::size_t number = any;
      std::from_chars(prefix.data(), prefix.data() + prefix.size(), number);
      numbers_.release(number);
      prefix_counts_.erase(prefix_counts_.find(prefix));
    }
    erase_unordered(uses_, use->place_, std::mem_fn(&WeightUse<T>::place_));
  }
  reader.weights.reset();
}

template class WeightUse<float>;
template class WeightUse<double>;
template class WeightTable<float>;
template class WeightTable<double>;

}  // namespace tickgraph::detail
