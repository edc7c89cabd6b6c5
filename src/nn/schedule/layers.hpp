#pragma once

// What the rewrites know of the library's layers.

#include <algorithm>
#include <string>
#include <string_view>

#include "tickgraph/core/any_module.hpp"
#include "tickgraph/modules/conv.hpp"
#include "tickgraph/modules/linear.hpp"

namespace tickgraph::detail {

/// The module must have a setting of this name.
template <class T>
Setting setting_of(const AnyModule<T>& module, std::string_view name) {
  const Settings settings = module.settings();
  return std::ranges::find(settings, name, &Settings::value_type::first)->second;
}

template <class T>
bool is_transposed_convolution(const AnyModule<T>& module) {
  return module.template as<nn::ConvTranspose1d<T>>() ||
         module.template as<nn::ConvTranspose2d<T>>();
}

/// Whether it is a Linear or a convolution: activation(product of input and "weight" + "bias"),
/// with the channels last.
template <class T>
bool is_affine(const AnyModule<T>& module) {
  return module.template as<nn::Linear<T>>() || module.template as<nn::Conv1d<T>>() ||
         module.template as<nn::Conv2d<T>>() || is_transposed_convolution(module);
}

/// For a module with the setting "activation".
template <class T>
bool has_activation(const AnyModule<T>& module) {
  return setting_of(module, "activation") != nn::Activation().to_setting();
}

}  // namespace tickgraph::detail
