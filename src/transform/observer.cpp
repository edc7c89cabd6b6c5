#include "tickgraph/transform/observer.hpp"

#include <optional>
#include <utility>

#include "transform/handles.hpp"

namespace tickgraph {

template <class T>
class Observer<T>::Link final : public detail::Listener<T> {
 public:
  Link(Observer& observer, const Graph<T>& graph)
      : observer_(observer), attachment_(graph, detail::engine_of(graph).listeners, this) {}

 private:
  void review(const detail::NodeChange<T>& change) override {
    observer_.review(reviewed_.emplace(handles(change)));
  }
  // It reuses the review's handles, since running out of memory here could not be reported.
  void changed(const detail::NodeChange<T>& /*change*/) noexcept override {
    if (const auto change = std::exchange(reviewed_, {})) observer_.changed(*change);
  }

  Change<T> handles(const detail::NodeChange<T>& change) const {
    const Graph<T>& graph = attachment_.graph();
    return {handles_in(graph, change.added), handles_in(graph, change.rewired),
            handles_in(graph, change.pruned)};
  }

  Observer& observer_;
  std::optional<Change<T>> reviewed_;
  detail::Attachment<T, detail::Listener<T>> attachment_;
};

template <class T>
Observer<T>::Observer(const Graph<T>& graph) : link_(std::make_unique<Link>(*this, graph)) {}

template <class T>
Observer<T>::~Observer() = default;

template class Observer<float>;
template class Observer<double>;

}  // namespace tickgraph
