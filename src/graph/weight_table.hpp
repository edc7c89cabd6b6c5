#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/weight_state.hpp"
#include "graph/evaluator.hpp"
#include "graph/first_free.hpp"
#include "tickgraph/graph/flat.hpp"

namespace tickgraph::detail {

template <class T>
class WeightTable;

/// A weight under one name in one graph. It makes its readers stale when the weight changes.
template <class T>
class WeightUse final : public Watcher<T> {
 public:
  WeightUse(Evaluator<T>& evaluator, const NamedWeight<T>& named);
  WeightUse(const WeightUse&) = delete;
  WeightUse& operator=(const WeightUse&) = delete;
  ~WeightUse() override;

  WeightState<T>& state() const { return state_of(this->weight()); }

  const std::string name;
  std::list<Node<T>*> readers;

 private:
  friend class WeightTable<T>;
  using ByOrigin = std::multimap<const void*, WeightUse*>;

  void notify(WeightEvent event) override;

  Evaluator<T>& evaluator_;

  // Where its table lists it.
  std::size_t place_ = 0;
  std::pair<const std::string, std::size_t>* prefix_ = nullptr;
  std::optional<typename ByOrigin::iterator> origin_;
};

/// Calls `visit(use)` for each use of the weight, in any graph. None can end meanwhile.
template <class T, class Visit>
void for_each_use(WeightState<T>& state, Visit visit) {
  const std::lock_guard lock(state.watchers_mutex);
  for (const Watcher<T>* watcher = state.watchers; watcher != nullptr; watcher = watcher->next()) {
    if (const auto* use = dynamic_cast<const WeightUse<T>*>(watcher)) visit(*use);
  }
}

template <class T>
using FlatLayout = std::vector<typename Flat<T>::Entry>;

/// Lives as long as a flat vector of a graph does, and says which buffer that is.
struct FlatLock {
  const WeightStorage* storage = nullptr;
};

/// The weights of one graph, by name.
template <class T>
class WeightTable {
 public:
  explicit WeightTable(Evaluator<T>& evaluator) : evaluator_(evaluator) {}

  /// The name for an unnamed module with these weights: the one it already has here, or a new one.
  std::string module_name(const std::vector<NamedWeight<T>>& weights);

  /// The name under which a parameter that comes without a module is known here.
  std::string parameter_name(const Parameter<T>& parameter);

  /// The first of "0", "1", ... with which no weight's name starts.
  std::string fresh_name();

  /// Whether a weight's name is `prefix`, or starts with that and a dot. It must hold no dot.
  bool has_prefix(const std::string& prefix) const { return prefix_counts_.contains(prefix); }

  /// Throws if the name belongs to another weight, or if a flat vector would miss this one.
  void check(const NamedWeight<T>& named) const;

  void add(Node<T>& reader, const NamedWeight<T>& named);
  void forget(Node<T>& reader);

  /// Frees the name of a weight whose readers are about to leave, or gives it back.
  using Withdrawn = typename std::unordered_map<std::string_view, WeightUse<T>*>::node_type;
  Withdrawn withdraw(WeightUse<T>& use) { return by_name_.extract(use.name); }
  void reinstate(Withdrawn name) { by_name_.insert(std::move(name)); }

  /// Whether `test` holds for any use of the weight, under whatever name and through ties.
  bool any_use_of(const WeightState<T>& state,
                  const std::function<bool(const WeightUse<T>&)>& test) const;

  /// Null if there is none.
  WeightUse<T>* find(const std::string& name) const;

  /// In the order of first use only until an edit. `Engine::weights_in_order` always has that.
  const std::vector<std::unique_ptr<WeightUse<T>>>& uses() const { return uses_; }

  std::weak_ptr<FlatLock> flat_lock;
  /// Of the last flat vector, so that a loop over `g.flatten().layout()` reads no freed memory.
  std::shared_ptr<const FlatLayout<T>> flat_layout;

 private:
  bool holds(const std::string& name, const Weight<T>& weight) const;
  WeightUse<T>* first_use(const Weight<T>& weight) const;

  Evaluator<T>& evaluator_;
  std::vector<std::unique_ptr<WeightUse<T>>> uses_;
  std::unordered_map<std::string_view, WeightUse<T>*> by_name_;
  typename WeightUse<T>::ByOrigin by_origin_;  ///< Of one origin, the oldest comes first.
  std::unordered_map<std::string, std::size_t> prefix_counts_;
  FirstFree numbers_;
};

}  // namespace tickgraph::detail
