#include "nn/registry/access.hpp"

#include <algorithm>
#include <array>
#include <typeinfo>

#include "core/invoke.hpp"

namespace tickgraph::detail {
namespace {

constexpr std::string_view user_prefix = "user.";

/// The types that the first release saved. Files rely on this list, so it never changes.
// clang-format off
constexpr auto first_types = std::to_array<std::string_view>({
    "Abs", "Activate", "Add", "AveragePool1d", "AveragePool2d", "BatchNorm", "BinaryCrossEntropy",
    "Clamp", "Compare", "Concatenate", "Conv1d", "Conv2d", "ConvTranspose1d", "ConvTranspose2d",
    "CrossEntropy", "Div", "Dropout", "ELU", "Embedding", "Exp", "Flatten", "GELU", "GRUCell",
    "GaussianNoise", "GlobalAveragePool1d", "GlobalAveragePool2d", "GlobalMaxPool1d",
    "GlobalMaxPool2d", "Huber", "L1", "LSTMCell", "LayerNorm", "LeakyReLU", "Linear", "Log",
    "LogSoftmax", "MSE", "MatMul", "Max", "MaxPool1d", "MaxPool2d", "Mean", "Min", "Mul",
    "MultiHeadAttention", "Pad1d", "Pad2d", "Positions", "Power", "RNNCell", "ReLU", "Reshape",
    "Scan", "SiLU", "Sigmoid", "Slice", "Softmax", "Softplus", "SparseLinear", "Split", "Sqrt",
    "StopGradient", "Sub", "Sum", "Take", "Tanh", "Transpose", "Upsample1d", "Upsample2d", "Where"});
// clang-format on

bool is_first(std::string_view type) { return std::ranges::binary_search(first_types, type); }

template <class T>
bool same_class(const AnyModule<T>& a, const AnyModule<T>& b) {
  const ErasedModule<T>& first = erased(a);
  const ErasedModule<T>& second = erased(b);
  return typeid(first) == typeid(second);
}

}  // namespace

template <class T>
bool RegistryAccess<T>::is_built_in(const nn::Registry<T>& registry, const AnyModule<T>& module) {
  const auto found = registry.built_in_.find(module.type());
  return found != registry.built_in_.end() && same_class(found->second.make(), module);
}

template <class T>
std::string RegistryAccess<T>::stored_type(const nn::Registry<T>& registry,
                                           const AnyModule<T>& module) {
  const std::string_view type = module.type();
  std::string stored = is_built_in(registry, module)
                           ? join(is_first(type) ? "" : later_prefix, type)
                           : join(is_first(type) ? user_prefix : "", type);
  if (same_class(make_stored(registry, stored), module)) return stored;
  throw Error("files call its type '", stored, "', which is the name of another in the registry");
}

template <class T>
AnyModule<T> RegistryAccess<T>::make_stored(const nn::Registry<T>& registry,
                                            std::string_view stored) {
  const auto from = [](const auto& entries, std::string_view type) {
    const auto found = entries.find(type);
    return found == entries.end() ? AnyModule<T>() : found->second.make();
  };
  if (is_first(stored)) return from(registry.built_in_, stored);
  if (AnyModule<T> own = from(registry.added_, stored)) return own;
  if (stored.starts_with(later_prefix))
    return from(registry.built_in_, stored.substr(later_prefix.size()));
  if (stored.starts_with(user_prefix))
    return from(registry.added_, stored.substr(user_prefix.size()));
  return {};
}

template struct RegistryAccess<float>;
template struct RegistryAccess<double>;

}  // namespace tickgraph::detail
