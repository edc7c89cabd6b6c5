#pragma once

#include <concepts>
#include <functional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "tickgraph/graph/var.hpp"

namespace tickgraph::detail {

template <class Layer>
concept InDouble = std::same_as<typename Layer::value_type, double>;

template <class... Layers>
inline constexpr bool any_in_double = (InDouble<Layers> || ...);

template <class... Layers>
using LayerValue = std::conditional_t<any_in_double<Layers...>, double, float>;

}  // namespace tickgraph::detail

namespace tickgraph::nn {

struct SequentialOptions {
  std::string name = {};
};

/// Layers applied one after another, as ordinary nodes.
///
///     nn::Sequential encoder({.name = "encoder"}, nn::Linear(64), nn::ReLU(), nn::Linear(8));
///     auto code = encoder(x);
///
/// A layer is a module, a composite such as another Sequential, or a function from a Var to a Var.
/// Under a name, the layers are "encoder.0", "encoder.1" and so on; one with a name of its own has
/// that in place of its number. Copies share the weights, and applying it again ties them.
template <class T = float>
class Sequential {
 public:
  using value_type = T;

  Sequential() = default;

  template <class... Layers>
  explicit Sequential(const SequentialOptions& options, Layers... layers) : name_(options.name) {
    (add(std::move(layers)), ...);
  }

  template <class First, class... Rest>
    requires(!std::same_as<First, SequentialOptions>)
  explicit Sequential(First first, Rest... rest)
      : Sequential(SequentialOptions{}, std::move(first), std::move(rest)...) {}

  /// Appends a layer. Nodes that exist already do not change.
  Sequential& add(const AnyModule<T>& module);

  /// A composite is a function of a Var that also has `name()`, `named(name)` and `weights()`.
  template <class Function>
    requires(!std::convertible_to<Function, AnyModule<T>>)
  Sequential& add(Function function) {
    static_assert(std::is_invocable_r_v<Var<T>, const Function&, const Var<T>&>,
                  "a layer must take one Var of the Sequential's type and give one");
    if constexpr (requires { function.named(function.name()).weights(); }) {
      layers_.push_back({function.name(), function.weights(),
                         [function](const Var<T>& x, const std::string& name) {
                           return function.named(name)(x);
                         }});
    } else {
      layers_.push_back({{}, {}, [function](const Var<T>& x, const std::string& /*name*/) {
                           return function(x);
                         }});
    }
    return *this;
  }

  std::size_t size() const { return layers_.size(); }
  const std::string& name() const { return name_; }

  /// A copy under another name. It shares the weights.
  [[nodiscard]] Sequential named(const std::string& name) const;

  /// The layers' weights in order, as "0.weight", "0.bias"... Those that a plain function uses are
  /// not among them.
  std::vector<NamedWeight<T>> weights() const;

  /// Adds the layers' nodes. If one throws, none is added.
  Var<T> operator()(const Var<T>& x) const;
  template <class Other>
  Var<Other> operator()(const Var<Other>& x) const {
    detail::require_one_type<T, Other>();
    return x;
  }

 private:
  struct Layer {
    std::string name;
    std::vector<NamedWeight<T>> weights;
    std::function<Var<T>(const Var<T>& x, const std::string& name)> apply;
  };

  std::string key_of(std::size_t index) const;

  std::string name_;
  std::vector<Layer> layers_;
};

template <class... Layers>
Sequential(const SequentialOptions&, Layers...) -> Sequential<detail::LayerValue<Layers...>>;

template <class First, class... Rest>
  requires(!std::same_as<First, SequentialOptions>)
Sequential(First, Rest...) -> Sequential<detail::LayerValue<First, Rest...>>;

}  // namespace tickgraph::nn
