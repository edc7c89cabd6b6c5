#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "tickgraph/core/settings.hpp"
#include "tickgraph/kernels/function.hpp"

namespace tickgraph::detail {
class FusedActivation;
template <class Derived, class T>
class Elementwise;
}  // namespace tickgraph::detail

namespace tickgraph::nn {

/// A function of one value that a layer applies to its result: a name, or your own function.
///
///     .activation = "relu"
///     .activation = {"leaky_relu", 0.2}      also as text: "leaky_relu(0.2)"
///     .activation = {[](double x) { return x * x; }, [](double x) { return 2 * x; }}
///
/// The names are identity (the default), relu, leaky_relu(slope = 0.01), tanh, sigmoid, gelu,
/// gelu_tanh, silu, elu(alpha = 1), softplus, exp, log, sqrt, abs, sin, cos, tan, asin, acos, atan,
/// sinh, cosh, asinh, acosh, atanh, erf, erfc, log1p, expm1, log2, log10, exp2, cbrt, square, sign,
/// trunc, floor, ceil, round, power(exponent) and clamp(low, high). "elementwise.hpp" gives their
/// formulas.
class Activation {
 public:
  using Function = std::function<double(double)>;

  Activation() = default;

  /// Each throws if the name is unknown or the arguments do not suit it.
  template <std::convertible_to<std::string_view> Text>
  Activation(const Text& text) {
    choose(kernels::Function::named(text));
  }
  Activation(std::string_view name, double argument);
  Activation(std::string_view name, double first, double second);

  /// `derivative` takes the input, as `function` does. Without it the layer still runs, and asking
  /// for its gradient is an error. Both must depend on their argument alone.
  template <std::invocable<double> Callable>
  Activation(Callable function, const Function& derivative = {}) {
    adopt(std::move(function), derivative);
  }

  /// The name without its arguments, or "custom" for a function.
  std::string_view name() const;

  /// Text such as "leaky_relu(0.2)". A function gives `Opaque`, which cannot be read back.
  Setting to_setting() const;
  static Activation from_setting(const Setting& setting);

 private:
  friend class detail::FusedActivation;
  template <class, class>
  friend class detail::Elementwise;

  struct Custom {
    Function function;
    Function derivative;
  };

  void choose(const kernels::Function& function);
  void adopt(Function function, Function derivative);
  void check_arguments() const;

  std::uint8_t kind_ = 0;
  std::array<double, 2> arguments_{};
  std::shared_ptr<const Custom> custom_;
};

}  // namespace tickgraph::nn
