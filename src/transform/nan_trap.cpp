#include "tickgraph/transform/nan_trap.hpp"

#include <algorithm>
#include <cmath>

#include "transform/handles.hpp"

namespace tickgraph {
namespace {

template <class T>
bool has_nan(const T* values, std::size_t size) {
  return values != nullptr && std::any_of(values, values + size, [](T x) { return std::isnan(x); });
}

template <class T>
bool outputs_nan(const detail::Node<T>& node) {
  return std::ranges::any_of(node.outputs(),
                             [](const auto& slot) { return has_nan(slot.data, slot.size); });
}

template <class T>
bool has_nan_gradient(const detail::Slot<T>& slot) {
  // A gradient that is still `first` has not been written, unless this call has claimed it.
  return (!slot.first || slot.claimed) && has_nan(slot.gradient, slot.size);
}

}  // namespace

template <class T>
class NanTrap<T>::Inspector final : public detail::Probe<T> {
 public:
  explicit Inspector(const Graph<T>& graph)
      : engine_(detail::engine_of(graph)), attachment_(graph, engine_.evaluator.probes, this) {
    std::vector<detail::Node<T>*> spoiled;
    for (const auto& node : engine_.nodes) {
      if (node && node->module && node->valid && outputs_nan(*node)) spoiled.push_back(node.get());
    }
    for (detail::Node<T>* node : spoiled) engine_.evaluator.invalidate(*node);
  }

 private:
  void before() override {}

  void after(detail::Node<T>& node, bool backward) override {
    if (backward) {
      inspect_gradients(node);
    } else if (outputs_nan(node)) {
      // The evaluator puts the module's type and name in front.
      throw Error("forward gave NaN in ", engine_.names.place({&node}), "; ", cause(node));
    }
  }

  std::string cause(detail::Node<T>& node) const {
    for (const detail::Output<T> input : read_by(engine_, node)) {
      if (has_nan(input.slot().data, input.slot().size)) {
        return "it came with " + engine_.names.place(input);
      }
    }
    for (const auto* use : node.weight_uses()) {
      if (has_nan(use->state().data, use->state().size)) return "it came with '" + use->name + "'";
    }
    return "none of its inputs or weights has one";
  }

  void inspect_gradients(detail::Node<T>& node) const {
    const auto report = [&](const auto&... target) {
      throw Error(title_of(engine_, node), ": backward gave NaN in the gradient of ", target...);
    };
    for (const detail::Output<T> input : read_by(engine_, node)) {
      if (has_nan_gradient(input.slot())) report(engine_.names.place(input));
    }
    for (const auto* use : node.weight_uses()) {
      if (has_nan_gradient<T>(use->state())) report("'", use->name, "'");
    }
  }

  detail::Engine<T>& engine_;
  detail::Attachment<T, detail::Probe<T>> attachment_;
};

template <class T>
NanTrap<T>::NanTrap(const Graph<T>& graph) : inspector_(std::make_unique<Inspector>(graph)) {}

template <class T>
NanTrap<T>::~NanTrap() = default;

template class NanTrap<float>;
template class NanTrap<double>;

}  // namespace tickgraph
