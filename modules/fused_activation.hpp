#pragma once

#include <cstddef>
#include <optional>

#include "kernels/function.hpp"
#include "tickgraph/modules/activation.hpp"

namespace tickgraph::detail {

/// The named function that a built-in module of this type and these settings is, if it is one.
std::optional<nn::Activation> activation_of(std::string_view type, const Settings& settings);

/// How a layer applies its `Activation` to its result z, of `size` values. linear.cpp shows it.
///
/// Most derivatives follow from the output, and a compiled function needs none. The layer's kernel
/// then applies the function as it stores, and z never exists. Otherwise z goes to saved memory,
/// and a second pass gives y.
class FusedActivation {
 public:
  explicit FusedActivation(const nn::Activation& activation, bool backward_follows = true)
      : activation_(activation), backward_follows_(backward_follows) {}

  /// For setup: how many values to `save`, and how many of `scratch` backward needs.
  std::size_t saved_size(std::size_t size) const { return keeps_input() ? size : 0; }
  std::size_t scratch_size(std::size_t size) const {
    return is_identity() || !backward_follows_ ? 0 : size;
  }

  /// For forward: the kernel applies `in_store()` and writes to `target`. Then call `finish`.
  kernels::Function in_store() const { return keeps_input() ? kernels::Function{} : named(); }
  template <class T>
  T* target(T* saved, T* y) const {
    return keeps_input() ? saved : y;
  }
  template <class T>
  void finish(const T* saved, T* y, std::size_t size) const {
    if (keeps_input() || activation_.custom_) apply(keeps_input() ? saved : y, y, size);
  }

  /// For backward: the gradient of z, which is `dy` itself or lies in `scratch`.
  template <class T>
  const T* backward(const T* saved, const T* y, const T* dy, T* scratch, std::size_t size) const {
    if (is_identity()) return dy;
    apply_backward(saved, y, dy, scratch, size, kernels::Write::store);
    return scratch;
  }

  /// The function as a pass of its own. `y` may be `z`.
  template <class T>
  void apply(const T* z, T* y, std::size_t size) const {
    if (!activation_.custom_) return kernels::apply(named(), z, y, size);
    const auto& function = activation_.custom_->function;
    for (std::size_t i = 0; i < size; ++i) y[i] = static_cast<T>(function(z[i]));
  }

  /// Its gradient, from just one of `z` and `y`. Throws if a user's function has no derivative.
  template <class T>
  void apply_backward(const T* z, const T* y, const T* dy, T* dz, std::size_t size,
                      kernels::Write write) const {
    if (!activation_.custom_) {
      return kernels::apply_backward(named(), keeps_input() ? z : y, dy, dz, size, write);
    }
    const auto& derivative = activation_.custom_->derivative;
    if (!derivative) {
      throw Error("a gradient needs the activation's derivative; give {function, derivative}");
    }
    for (std::size_t i = 0; i < size; ++i) {
      const auto gradient = static_cast<T>(dy[i] * derivative(z[i]));
      dz[i] = write == kernels::Write::store ? gradient : dz[i] + gradient;
    }
  }

  /// Throws unless the arguments suit the function.
  void check() const { activation_.check_arguments(); }

  /// A user's function is the same only as copies of its `Activation`.
  bool is(const nn::Activation& other) const {
    return activation_.custom_ == other.custom_ && activation_.kind_ == other.kind_ &&
           activation_.arguments_ == other.arguments_;
  }

  bool has_derivative() const { return !activation_.custom_ || activation_.custom_->derivative; }

  bool is_custom() const { return activation_.custom_ != nullptr; }

  /// The derivative of a user's function, as a function without one. Throws if there is none.
  nn::Activation derivative() const {
    if (has_derivative()) return activation_.custom_->derivative;
    throw Error("this needs a derivative that the activation was not given; {function, ",
                "derivative} gives the first, and a module with `tangents` gives them all");
  }

  bool is_identity() const {
    return !activation_.custom_ && named().kind == kernels::Function::identity;
  }

  /// The identity for a user's function.
  kernels::Function named() const {
    return {static_cast<kernels::Function::Kind>(activation_.kind_), activation_.arguments_[0],
            activation_.arguments_[1]};
  }

 private:
  bool keeps_input() const {
    return backward_follows_ && (activation_.custom_ || !kernels::backward_reads_output(named()));
  }

  const nn::Activation& activation_;
  bool backward_follows_;
};

}  // namespace tickgraph::detail
