#include "tickgraph/modules/batch_norm.hpp"
#include "tickgraph/modules/elementwise.hpp"
#include "transform/compile/layers.hpp"
#include "transform/compile/passes.hpp"

namespace tickgraph::detail {
namespace {

/// By step: whether it is a module that is the only reader of another, and both may change.
template <class T>
std::vector<bool> sole_readers(const Draft<T>& draft) {
  const std::vector<Step<T>>& steps = draft.blueprint.steps;
  std::vector<std::size_t> readers(steps.size());
  for (const Port output : draft.blueprint.outputs) ++readers[output.step];
  for (const Step<T>& step : steps) {
    for (const Port input : step.inputs) ++readers[input.step];
  }
  const std::vector<bool> fixed = fixed_steps(draft);
  std::vector<bool> sole(steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (!steps[i].module || steps[i].inputs.size() != 1 || fixed[i]) continue;
    const std::uint32_t read = steps[i].inputs[0].step;
    sole[i] = steps[read].module && readers[read] == 1 && !fixed[read];
  }
  return sole;
}

/// Offers each sole reader to `join(layer, reader)`, which gives one module for both, or none.
template <class T, class Join>
void fuse(Draft<T>& draft, Join join) {
  const std::vector<bool> sole = sole_readers(draft);
  rewrite_steps(draft, [&](std::size_t index, Step<T>&& step, std::vector<Step<T>>& steps) {
    AnyModule<T> joined;
    if (sole[index]) joined = join(steps[step.inputs[0].step].module, step);
    if (!joined) return add_step(steps, std::move(step));
    Step<T>& layer = steps[step.inputs[0].step];
    layer.module = std::move(joined);
    layer.outputs = step.outputs;
    return step.inputs;
  });
}

/// The function of a module that is one of these, or else null.
template <template <class> class... Modules, class T>
const nn::Activation* function_among(const AnyModule<T>& module) {
  const nn::Activation* found = nullptr;
  const auto take = [&](const auto* elementwise) {
    if (elementwise != nullptr) found = &elementwise->activation();
  };
  (take(module.template as<Modules<T>>()), ...);
  return found;
}

bool is_named(const Setting& activation) { return std::holds_alternative<std::string>(activation); }

}  // namespace

template <class T>
void fuse_batch_norms(Draft<T>& draft) {
  fuse(draft, [&](const AnyModule<T>& layer, const Step<T>& reader) -> AnyModule<T> {
    const AnyModule<T>& norm = reader.module;
    if (norm.template as<nn::BatchNorm<T>>() == nullptr || reader.mode == Mode::training) return {};
    const Shape& shape = reader.outputs[0].shape;
    const bool channels_last =
        shape.axis(read_integer(setting_of(norm, "axis"))) + 1 == shape.rank();
    if (!channels_last || !is_named(setting_of(norm, "activation"))) return {};
    if (!is_affine(layer) || has_activation(layer)) return {};
    return draft.folds.emplace_back(layer, norm).module();
  });
}

template <class T>
void fuse_activations(Draft<T>& draft) {
  fuse(draft, [](const AnyModule<T>& layer, const Step<T>& reader) -> AnyModule<T> {
    const nn::Activation* function =
        function_among<nn::ReLU, nn::LeakyReLU, nn::Tanh, nn::Sigmoid, nn::GELU, nn::SiLU, nn::ELU,
                       nn::Softplus, nn::Exp, nn::Log, nn::Sqrt, nn::Abs, nn::Power, nn::Clamp,
                       nn::Activate>(reader.module);
    if (function == nullptr || !is_named(function->to_setting())) return {};
    if (!is_affine(layer) && layer.template as<nn::BatchNorm<T>>() == nullptr) return {};
    if (has_activation(layer)) return {};
    return layer.with({{"activation", function->to_setting()}});
  });
}

template void fuse_batch_norms(Draft<float>&);
template void fuse_batch_norms(Draft<double>&);
template void fuse_activations(Draft<float>&);
template void fuse_activations(Draft<double>&);

}  // namespace tickgraph::detail
