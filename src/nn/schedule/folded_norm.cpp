#include "nn/schedule/folded_norm.hpp"

#include <cmath>
#include <utility>

#include "core/invoke.hpp"
#include "core/weight_state.hpp"
#include "nn/schedule/layers.hpp"
#include "tickgraph/modules/batch_norm.hpp"

namespace tickgraph::detail {

template <class T>
FoldedNorm<T>::FoldedNorm(const AnyModule<T>& layer, const AnyModule<T>& norm)
    : sources_(layer.weights()),
      norm_(norm),
      module_(layer.with({{"bias", true}, {"activation", setting_of(norm, "activation")}})),
      epsilon_(read_real(setting_of(norm, "epsilon"))) {
  for (const auto& [name, weight] : layer.weights()) {
    if (name == "weight") weight_ = Parameter<T>(weight);
    if (name == "bias") bias_.emplace(weight);
  }
  if (layer.template as<nn::Linear<T>>() != nullptr) {
    transposed_ = read_bool(setting_of(layer, "transposed"));
  } else if (is_transposed_convolution(layer)) {
    transposed_ = true;
    groups_ = static_cast<std::size_t>(read_integer(setting_of(layer, "groups")));
  }
  // For the shapes alone.
  folded_weight_.set(weight_.view());
  folded_bias_.set(norm.template as<nn::BatchNorm<T>>()->offset().view());
  for (const NamedWeight<T>& own : norm.weights()) sources_.push_back(own);
  derived_.follow(sources_);
  derived_.reserve(folded_bias_.view().size() * sizeof(double));
  gains_ = {reinterpret_cast<double*>(derived_.memory), folded_bias_.view().size()};
  erased(module_).visit_weights([&](std::string_view name, Weight<T>& weight) {
    weight = name == "weight" ? folded_weight_ : folded_bias_;
  });
}

template <class T>
void FoldedNorm<T>::refresh() {
  if (std::exchange(derived_.fresh, true)) return;
  const auto& norm = *norm_.template as<nn::BatchNorm<T>>();
  const View<const T> scale = norm.scale().view();
  const View<const T> offset = norm.offset().view();
  const View<const T> mean = norm.running_mean().view();
  const View<const T> variance = norm.running_variance().view();
  const View<const T> bias = bias_ ? bias_->view() : View<const T>();
  const View<T> folded = state_of(folded_bias_).view();
  for (std::size_t i = 0; i < gains_.size(); ++i) {
    gains_[i] = scale[i] / std::sqrt(variance[i] + epsilon_);
    folded[i] = static_cast<T>(((bias ? bias[i] : 0.0) - mean[i]) * gains_[i] + offset[i]);
  }
  scale_weight();
  state_of(folded_weight_).notify(WeightEvent::written);
  state_of(folded_bias_).notify(WeightEvent::written);
}

template <class T>
void FoldedNorm<T>::scale_weight() {
  const View<const T> weight = weight_.view();
  const View<T> folded = state_of(folded_weight_).view();
  const std::size_t columns = weight.shape().back();
  for (std::size_t row = 0; row < weight.size() / columns; ++row) {
    const T* from = weight.data() + row * columns;
    T* to = folded.data() + row * columns;
    if (!transposed_) {
      for (std::size_t i = 0; i < columns; ++i) to[i] = static_cast<T>(from[i] * gains_[i]);
      continue;
    }
    const std::size_t outputs = gains_.size() / groups_;
    const std::size_t inputs = columns / groups_;
    for (std::size_t i = 0; i < columns; ++i) {
      to[i] = static_cast<T>(from[i] * gains_[i / inputs * outputs + row % outputs]);
    }
  }
}

template class FoldedNorm<float>;
template class FoldedNorm<double>;

}  // namespace tickgraph::detail
