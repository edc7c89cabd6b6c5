#pragma once

// Modules that run another in a new way. They give every module, the users' too, what derivatives
// need of it, from nothing but its forward and its backward.

#include <string>
#include <utility>

#include "core/invoke.hpp"
#include "core/weight_state.hpp"
#include "nn/derivative/axes.hpp"

namespace tickgraph::detail {

/// It has the name and the weights of the module inside.
template <class Derived, class T>
struct Wrapper : Module<Derived, T> {
  static constexpr std::size_t output_count = any;

  explicit Wrapper(AnyModule<T> module)
      : Module<Derived, T>(module.name()), inner(std::move(module)) {}

  void parameters(auto&& visit) {
    erased(inner).visit_weights([&](std::string_view name, Weight<T>& weight) {
      if (state_of(weight).is_parameter) visit(name, weight);
    });
  }
  void statistics(auto&& visit) {
    erased(inner).visit_weights([&](std::string_view name, Weight<T>& weight) {
      if (!state_of(weight).is_parameter) visit(name, weight);
    });
  }

  AnyModule<T> inner;
};

/// Takes an output of some node, and then the module's inputs. Runs the module in that node's mode,
/// and with the noise that the node drew last.
template <class T>
struct Again : Wrapper<Again<T>, T> {
  static constexpr auto type = "Again";
  using Wrapper<Again, T>::Wrapper;

  bool passes_gradient(std::size_t input) const {
    return input != 0 && erased(this->inner).passes_gradient(input - 1);
  }
  void describe_rows(RowUse& use) const;
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;
};

/// Takes the module's inputs, and then an array to use for each of its parameters.
template <class T>
struct Unbound : Wrapper<Unbound<T>, T> {
  static constexpr auto type = "Unbound";
  using Wrapper<Unbound, T>::Wrapper;

  void settings(auto&& visit) { visit("inputs", inputs); }
  bool draws_noise() const { return erased(this->inner).draws_noise(); }
  bool passes_gradient(std::size_t input) const {
    return input >= inputs || erased(this->inner).passes_gradient(input);
  }
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;

  std::size_t inputs = 1;  ///< The module's own.
};

/// Takes outlines of the module's inputs, and gives those of its outputs.
template <class T>
struct Outlined : Wrapper<Outlined<T>, T> {
  static constexpr auto type = "Outlined";
  using Wrapper<Outlined, T>::Wrapper;

  bool passes_gradient(std::size_t /*input*/) const { return false; }
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& /*c*/) const {}
};

/// Takes (x, t) of one shape, and gives the entries of t where a max pool finds those of x.
template <class T>
struct AtMaximum : Wrapper<AtMaximum<T>, T> {
  static constexpr auto type = "AtMaximum";
  static constexpr std::size_t input_count = 2;
  using Wrapper<AtMaximum, T>::Wrapper;

  bool passes_gradient(std::size_t input) const { return input == 1; }
  void describe_rows(RowUse& use) const;
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;
};

/// The transpose of a module that is linear in the chosen inputs. Takes the module's inputs, the
/// chosen ones as outlines, and then a gradient for each output. Gives the chosen ones' gradients.
///
/// It has a backward because <t, Adjoint(u)> = <module(t), u>: that runs the module on the gradient
/// t, and then the module's own backward.
template <class T>
struct Adjoint : Wrapper<Adjoint<T>, T> {
  static constexpr auto type = "Adjoint";
  using Wrapper<Adjoint, T>::Wrapper;

  void settings(auto&& visit) {
    visit("chosen", chosen);
    visit("refusal", refusal);
  }
  bool is_linear() const { return refusal.empty(); }
  bool passes_gradient(std::size_t input) const {
    if (input >= chosen.size()) return true;
    return chosen[input] != 0 ? !is_linear() : erased(this->inner).passes_gradient(input);
  }
  void describe_rows(RowUse& use) const;
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;

  Flags chosen;

  /// With this, the module need not be linear, and the chosen inputs come as values. It is the
  /// error for any further derivative.
  std::string refusal;
};

/// Runs the module once for each direction. The directed inputs and the outputs have the directions
/// on a further axis: at `axis`, or last if they have too few.
template <class T>
struct Each : Wrapper<Each<T>, T> {
  static constexpr auto type = "Each";
  using Wrapper<Each, T>::Wrapper;

  void settings(auto&& visit) {
    visit("directed", directed);
    visit("axis", axis);
  }
  bool passes_gradient(std::size_t input) const {
    return erased(this->inner).passes_gradient(input);
  }
  void describe_rows(RowUse& use) const;
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;

  Flags directed;
  std::size_t axis = 0;
};

}  // namespace tickgraph::detail
