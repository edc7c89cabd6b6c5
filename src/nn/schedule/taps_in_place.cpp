#include <algorithm>
#include <utility>

#include "kernels/taps.hpp"
#include "modules/fused_activation.hpp"
#include "nn/schedule/layers.hpp"
#include "nn/schedule/passes.hpp"
#include "nn/stream/taps.hpp"

namespace tickgraph::detail {
namespace {

/// `Taps` and the Conv1d that slides over them, without the copy in between. It has no backward.
template <class T>
class StreamedConv : public Module<StreamedConv<T>, T> {
 public:
  static constexpr auto type = "streamed Conv1d";

  StreamedConv(const Taps<T>& taps, const AnyModule<T>& layer)
      : Module<StreamedConv, T>(layer.name()),
        taps_(taps),
        activation_(nn::Activation::from_setting(setting_of(layer, "activation"))) {
    for (const auto& [name, weight] : layer.weights())
      (name == "bias" ? bias_ : weight_) = Parameter<T>(weight);
    has_bias_ = bias_.ready();
  }

  void parameters(auto&& visit) {
    visit("weight", weight_);
    if (has_bias_) visit("bias", bias_);
  }

  void setup(Setup<T>& s) const {
    taps_.setup(s);
    const Shape& x = s.input(0);
    ContextAccess<T>::needs(s).outputs[0] = {x[0], x[1] == any ? any : x[1] / taps_.stride,
                                             weight_.shape().back()};
  }

  void forward(Forward<T>& c) const {
    const auto x = c.input(0);
    const auto y = c.output(0);
    const std::size_t* sizes = y.shape().begin();
    const std::size_t depth = x.shape().begin()[2];
    kernels::TapProduct<T> product{.rows = sizes[1],
                                   .columns = sizes[2],
                                   .depth = depth,
                                   .block = x.data(),
                                   .w = c.value(weight_).data(),
                                   .bias = has_bias_ ? c.value(bias_).data() : nullptr,
                                   .y = y.data(),
                                   .taps = taps_.kernel,
                                   .first = taps_.first(),
                                   .stride = static_cast<std::ptrdiff_t>(taps_.stride),
                                   .dilation = static_cast<std::ptrdiff_t>(taps_.dilation),
                                   .past = c.input(1).end(),
                                   .past_stride = static_cast<std::ptrdiff_t>(sizes[0] * depth)};
    for (std::size_t row = 0; row < sizes[0]; ++row) {
      if (row > 0) {
        product.block += x.shape()[1] * depth;
        product.y += sizes[1] * sizes[2];
        product.past += depth;
      }
      kernels::multiply_taps(product);
    }
    if (const FusedActivation activation(activation_); !activation.is_identity())
      activation.apply(y.data(), y.data(), y.size());
  }

  double operations(const Forward<T>& c) const {
    return 2.0 * c.output(0).shape()[0] * c.output(0).shape()[1] * c.value(weight_).size();
  }

 private:
  Taps<T> taps_;
  nn::Activation activation_;
  Parameter<T> weight_;
  Parameter<T> bias_;
  bool has_bias_ = false;
};

/// Whether the layer is small, and slides over the taps just as they were gathered.
template <class T>
bool reads_in_place(const Taps<T>& taps, const AnyModule<T>& layer, const Shape& block) {
  const auto* conv = layer.template as<nn::Conv1d<T>>();
  if (conv == nullptr || std::holds_alternative<Opaque>(setting_of(layer, "activation")))
    return false;
  const auto is = [&](std::string_view name, std::size_t value) {
    return std::ranges::all_of(read_integers(setting_of(layer, name)),
                               [&](std::int64_t own) { return std::cmp_equal(own, value); });
  };
  const Shape shape = conv->weight().shape();
  return shape.size() * sizeof(T) <= kernels::most_tap_bytes && shape[0] == taps.kernel &&
         shape[1] == block[2] &&
         !std::holds_alternative<std::string>(setting_of(layer, "padding")) && is("padding", 0) &&
         is("dilation", 1) && is("stride", taps.dilation == 1 ? taps.stride : taps.kernel);
}

}  // namespace

template <class T>
void read_taps_in_place(Draft<T>& draft) {
  if (draft.backward) return;
  std::vector<Step<T>>& steps = draft.blueprint.steps;
  const std::vector<bool> fixed = fixed_steps(draft);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    Step<T>& reader = steps[i];
    if (!reader.module || fixed[i] || reader.inputs.size() != 1) continue;
    const Step<T>& source = steps[reader.inputs[0].step];
    const auto* taps = source.module.template as<Taps<T>>();
    if (taps == nullptr || !reads_in_place(*taps, reader.module, source.outputs[0].shape)) continue;
    reader.fused = "Taps + " + title_of(reader);
    reader.module = StreamedConv<T>(*taps, reader.module);
    reader.inputs = source.inputs;
  }
  remove_dead_steps(draft);
}

template void read_taps_in_place(Draft<float>&);
template void read_taps_in_place(Draft<double>&);

}  // namespace tickgraph::detail
