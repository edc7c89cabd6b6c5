#include "tickgraph/transform/nan_trap.hpp"

#include <algorithm>
#include <cmath>

#include "nn/schedule/order.hpp"
#include "transform/handles.hpp"

namespace tickgraph {
namespace {

template <class T>
bool has_nan(const T* values, std::size_t size) {
  return values != nullptr && std::any_of(values, values + size, [](T x) { return std::isnan(x); });
}

template <class T>
bool outputs_nan(const detail::Call<T>& call) {
  return std::any_of(call.outputs, call.outputs + call.output_count,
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
      if (node && node->module && node->valid && outputs_nan(node->call))
        spoiled.push_back(node.get());
    }
    for (detail::Node<T>* node : spoiled) engine_.evaluator.invalidate(*node);
  }

 private:
  void before(const detail::Site<T>& /*site*/) override {}

  // A Scan puts its own type and name in front of an error from inside it.
  void after(const detail::Site<T>& site) override {
    const bool inside = site.outer != nullptr;
    if (site.backward) {
      const std::string target = find(site, has_nan_gradient<T>);
      if (target.empty()) return;
      throw Error(inside ? title_of(site.body->steps[site.step]) : title_of(engine_, site.node),
                  ": backward gave NaN in the gradient of ", target);
    }
    if (!outputs_nan(site.call)) return;
    const std::string cause =
        find(site, [](const auto& slot) { return has_nan(slot.data, slot.size); });
    throw Error(
        detail::place_of(site.module), ": forward gave NaN in ",
        inside ? detail::place_of(*site.body, {site.step}) : engine_.names.place({&site.node}),
        "; ", cause.empty() ? "none of its inputs or weights has one" : "it came with " + cause);
  }

  /// Names the first input or weight of the call that is `spoiled`, if there is one.
  template <class Spoiled>
  std::string find(const detail::Site<T>& site, Spoiled spoiled) const {
    for (std::size_t i = 0; i < site.call.input_count; ++i) {
      if (!spoiled(*site.call.inputs[i])) continue;
      return site.outer == nullptr
                 ? engine_.names.place(site.node.input(i))
                 : detail::place_of(*site.body, site.body->steps[site.step].inputs[i]);
    }
    for (const auto& [name, weight] : site.module.weights()) {
      if (spoiled(detail::state_of(weight)))
        return detail::join("'", site.module.name(), '.', name, "'");
    }
    return {};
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
