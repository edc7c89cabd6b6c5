#include "formats/weights/owner.hpp"

#include <array>
#include <mutex>
#include <optional>

#include "graph/weight_table.hpp"
#include "nn/scan/access.hpp"

namespace tickgraph::formats::weights {
namespace {

/// Tied weights may belong to modules of different types. The handle tells them apart, except in a
/// clone or a loaded graph, where the name does.
template <class T>
class Search {
 public:
  explicit Search(const NamedWeight<T>& wanted) : wanted_(wanted) {}

  void look_at(const detail::WeightUse<T>& use) {
    consider({}, use.name, use.weight());
    for (const detail::Node<T>* reader : use.readers) {
      if (!reader->module) continue;
      look_at(reader->module, {});
      return;
    }
  }

  const std::optional<Owner<T>>& best() const { return best_; }

 private:
  void look_at(const AnyModule<T>& module, const std::string& outer) {
    const std::string prefix = outer + module.name() + '.';
    if (const auto* scan = module.template as<nn::Scan<T>>()) {
      for (const detail::Step<T>& step : detail::ScanAccess<T>::body(*scan).steps) {
        if (step.module) look_at(step.module, prefix);
      }
      return;
    }
    for (const auto& [name, weight] : module.weights()) {
      if (weight == wanted_.weight && wanted_.name.ends_with(name)) {
        consider({module, name}, prefix + name, weight);
      }
    }
  }

  void consider(const Owner<T>& owner, const std::string& full_name, const Weight<T>& weight) {
    using Access = detail::WeightAccess<T>;
    const bool same_handle = Access::origin(weight) == Access::origin(wanted_.weight);
    const bool same_name = ('.' + full_name).ends_with('.' + wanted_.name);
    const std::array score{same_handle, same_name, full_name == wanted_.name, bool{owner.module}};
    if (best_ && score <= score_) return;
    best_ = owner;
    score_ = score;
  }

  const NamedWeight<T>& wanted_;
  std::optional<Owner<T>> best_;
  std::array<bool, 4> score_{};
};

}  // namespace

template <class T>
Owner<T> owner_of(const NamedWeight<T>& named) {
  detail::WeightState<T>& state = detail::state_of(named.weight);
  const std::lock_guard lock(state.watchers_mutex);
  Search<T> search(named);
  for (const auto* watcher = state.watchers; watcher != nullptr; watcher = watcher->next()) {
    if (const auto* use = dynamic_cast<const detail::WeightUse<T>*>(watcher)) search.look_at(*use);
  }
  if (const auto& best = search.best()) return *best;
  throw Error("converting '", named.name, "' needs its module to be in a graph; apply it first");
}

template Owner<float> owner_of(const NamedWeight<float>&);
template Owner<double> owner_of(const NamedWeight<double>&);

}  // namespace tickgraph::formats::weights
