#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace tickgraph::kernels {

/// One of the library's functions of one value, with its arguments. By default the identity.
struct Function {
  /// Only some of the functions have a name here. `named` finds them all.
  enum Kind : std::uint8_t { identity, relu, leaky_relu, tanh, sigmoid, softplus, abs, clamp };

  Kind kind = identity;
  double first = 0;
  double second = 0;

  /// Takes what `nn::Activation` does, such as "gelu" or "clamp(0, 6)". Throws if the name is
  /// unknown or the arguments do not suit it.
  static Function named(std::string_view text);
  static Function named(std::string_view name, std::span<const double> arguments);
};

}  // namespace tickgraph::kernels
