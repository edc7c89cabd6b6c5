#include "modules/cell_access.hpp"
#include "nn/schedule/flow.hpp"
#include "nn/schedule/layers.hpp"
#include "nn/schedule/passes.hpp"
#include "nn/schedule/purity.hpp"
#include "nn/schedule/residual.hpp"
#include "tickgraph/modules/arithmetic.hpp"
#include "tickgraph/modules/batch_norm.hpp"

namespace tickgraph::detail {
namespace {

/// Offers `join(layer, reader, input)` each module that is read just once, by that input of
/// `reader`. It gives one module for both, or none. That module takes the layer's inputs, and then
/// the reader's others.
template <class T, class Join>
void fuse(Draft<T>& draft, Join join) {
  std::vector<Step<T>>& steps = draft.blueprint.steps;
  std::vector<std::size_t> readers(steps.size());
  for (const Port output : draft.blueprint.outputs) ++readers[output.step];
  for (const Step<T>& step : steps) {
    for (const Port input : step.inputs) ++readers[input.step];
  }
  const std::vector<bool> fixed = fixed_steps(draft);
  const Flow flow = flow_of(draft);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    Step<T>& reader = steps[i];
    for (std::size_t input = 0; reader.module && !fixed[i] && input < reader.inputs.size();
         ++input) {
      const std::uint32_t read = reader.inputs[input].step;
      const Step<T>& layer = steps[read];
      if (!layer.module || readers[read] != 1 || fixed[read] || flow.pace[read] != flow.pace[i])
        continue;
      AnyModule<T> joined = join(layer, reader, input);
      if (!joined) continue;
      reader.fused = title_of(layer) + " + " + title_of(reader);
      reader.module = std::move(joined);
      reader.mode = layer.mode;
      reader.inputs.erase(reader.inputs.begin() + static_cast<std::ptrdiff_t>(input));
      reader.inputs.insert(reader.inputs.begin(), layer.inputs.begin(), layer.inputs.end());
      if (reader.module.template as<Residual<T>>()) reader.outputs.resize(2);
      break;
    }
  }
  remove_dead_steps(draft);
}

/// Whether it is a Linear or a convolution without an activation.
template <class T>
bool is_plain_layer(const AnyModule<T>& module) {
  return is_affine(module) && !has_activation(module);
}

}  // namespace

template <class T>
void fuse_batch_norms(Draft<T>& draft) {
  if (draft.backward) return;
  fuse(draft,
       [&](const Step<T>& layer, const Step<T>& reader, std::size_t /*input*/) -> AnyModule<T> {
         const AnyModule<T>& norm = reader.module;
         if (!norm.template as<nn::BatchNorm<T>>() || draft.may_train(reader) || !is_pure(norm))
           return {};
         const Shape& shape = reader.outputs[0].shape;
         const bool channels_last =
             shape.axis(read_integer(setting_of(norm, "axis"))) + 1 == shape.rank();
         if (!channels_last || !is_plain_layer(layer.module)) return {};
         return draft.folds.emplace_back(std::make_shared<FoldedNorm<T>>(layer.module, norm))
             ->module();
       });
}

template <class T>
void fuse_residuals(Draft<T>& draft) {
  if (draft.backward) return;
  fuse(draft, [&](const Step<T>& layer, const Step<T>& reader, std::size_t input) -> AnyModule<T> {
    if (!reader.module.template as<nn::Add<T>>() || !is_plain_layer(layer.module)) return {};
    const Port other = reader.inputs[1 - input];
    const Shape& shape = draft.blueprint.steps[other.step].outputs[other.output].shape;
    return shape == layer.outputs[0].shape ? Residual<T>(layer.module) : AnyModule<T>();
  });
}

template <class T>
void fuse_activations(Draft<T>& draft) {
  fuse(draft,
       [](const Step<T>& step, const Step<T>& reader, std::size_t /*input*/) -> AnyModule<T> {
         const auto* residual = step.module.template as<Residual<T>>();
         const AnyModule<T>& layer = residual != nullptr ? residual->layer() : step.module;
         if (!is_affine(layer) && !layer.template as<nn::BatchNorm<T>>()) return {};
         if (has_activation(layer) || !is_pure(reader.module)) return {};
         const auto function = activation_of(reader.module.type(), reader.module.settings());
         if (!function) return {};
         if (residual != nullptr) return Residual<T>(layer, *function);
         return layer.with({{"activation", function->to_setting()}});
       });
}

template <class T>
void fuse_recurrent_layers(Draft<T>& draft) {
  if (draft.backward) return;
  fuse(draft, [](const Step<T>& layer, const Step<T>& reader, std::size_t input) -> AnyModule<T> {
    const auto* linear = layer.module.template as<nn::Linear<T>>();
    if (linear == nullptr || input != 0 || has_activation(layer.module) ||
        read_bool(setting_of(layer.module, "transposed"))) {
      return {};
    }
    return CellAccess<T>::with_projection(reader.module, *linear);
  });
}

template void fuse_batch_norms(Draft<float>&);
template void fuse_batch_norms(Draft<double>&);
template void fuse_residuals(Draft<float>&);
template void fuse_residuals(Draft<double>&);
template void fuse_activations(Draft<float>&);
template void fuse_activations(Draft<double>&);
template void fuse_recurrent_layers(Draft<float>&);
template void fuse_recurrent_layers(Draft<double>&);

}  // namespace tickgraph::detail
