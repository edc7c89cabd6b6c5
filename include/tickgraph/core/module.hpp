#pragma once

#include <cstddef>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "tickgraph/core/context.hpp"
#include "tickgraph/core/reach.hpp"

namespace tickgraph {

template <class T = float>
class Var;

template <class T = float>
class Tangents;

namespace detail {

struct RowUse;

/// Defined with `Var`, so that a module compiles without the graph.
template <class T>
struct Wiring;

template <class M, class T>
class ErasedModuleOf;

/// Its return type is deduced, so that this is the compiler's first complaint.
template <class LayerType, class GraphType>
constexpr auto require_one_type() {
  static_assert(std::is_same_v<LayerType, GraphType>,
                "the layer and its graph differ in type: in a Graph<double>, write for example "
                "nn::Linear<double>");
}

}  // namespace detail

/// The base of every module, the library's and yours.
///
/// A module is a small value: settings, and handles to its weights. Copies share the weights. It
/// holds no state of a call, so one module can serve many nodes, graphs and threads. It needs:
///
///     static constexpr auto type = "Scale";
///     void setup(Setup<T>& s) const;          checks the inputs and declares the outputs
///     void forward(Forward<T>& c) const;
///
/// It may replace any member under "Optional members" below, and may add:
///
///     void backward(Backward<T>& c) const;    without it, asking for its gradient is an error
///     void tangents(Tangents<T>& t) const;    its rule for `jvp`, `hessian` and their kin
///     void reach(Reach& r) const;             how far it looks across time, for `streaming`
///     double operations(const Forward<T>& c) const;   floating-point operations of one forward
///     void settings(auto&& visit);            calls visit("name", member) for each setting
///
/// A setting is a bool, a number, an enum, a string, a `Shape`, a vector of numbers, or a type with
/// `to_setting()` and a static `from_setting()`. Settings may be loaded into a default-constructed
/// module, so check them in `setup`.
template <class Derived, class T = float>
class Module {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>,
                "a module works in float or in double");

 public:
  using value_type = T;

  Module() = default;
  explicit Module(std::string name) : name_(std::move(name)) {}

  /// The prefix of its weights' names, and with the graph's seed the source of their first values.
  /// An unnamed module with weights is called "0", "1" and so on, in the order of application.
  const std::string& name() const { return name_; }

  /// A copy under another name. It shares the weights.
  [[nodiscard]] Derived named(const std::string& name) const {
    Derived copy = derived();
    static_cast<Module&>(copy).name_ = name;
    return copy;
  }

  /// Its parameters, then its statistics, under their names within the module.
  std::vector<NamedWeight<T>> weights() const {
    std::vector<NamedWeight<T>> list;
    const auto add = [&](const auto& name, const Weight<T>& weight) {
      list.push_back({std::string(name), weight});
    };
    Derived copy = derived();
    copy.parameters(add);
    copy.statistics(add);
    return list;
  }

  /// Adds a node, which keeps a copy of the module. Inputs after the first may also be numbers or
  /// arrays, which become constants. Returns a Var, an array of `output_count` Vars, or a vector of
  /// them where that is `any`. Throws, and adds nothing, if the inputs do not fit.
  template <class U, class... Rest>
  auto operator()(const Var<U>& first, const Rest&... rest) const {
    detail::require_one_type<T, U>();
    return detail::Wiring<U>::apply(derived(), first, rest...);
  }
  template <class U>
  auto operator()(const std::vector<Var<U>>& inputs) const {
    detail::require_one_type<T, U>();
    return detail::Wiring<U>::apply_to_list(derived(), inputs);
  }

  // Optional members.

  /// How many inputs it takes and outputs it gives. With `any`, setup decides.
  static constexpr std::size_t input_count = any;
  static constexpr std::size_t output_count = 1;

  /// Call `visit("name", member)` for each `Parameter`, and for each `Statistic`.
  void parameters(auto&& /*visit*/) {}
  void statistics(auto&& /*visit*/) {}

  /// Whether forward calls `random()`. It may be a const function instead.
  static constexpr bool draws_noise = false;

  /// Whether backward heeds `Gradient::first()`, which saves clearing the gradient beforehand.
  static constexpr bool stores_gradients = false;

  /// Whether a gradient flows back to this input. None does to class labels, for example.
  bool passes_gradient(std::size_t /*input*/) const { return true; }

  /// Whether forward still works if its first output is the very memory of this input. Only a
  /// compiled function makes use of that, and only where the two have one size.
  bool overwrites(std::size_t /*input*/) const { return false; }

  /// Whether, when the inputs have `rank` axes, each row (index of the first axis) of every output
  /// is one fixed function of that row of the inputs. An input with fewer axes is the same for all
  /// rows. A `Scan` then runs it once, on the rows of all time steps, and after `set_rows` it runs
  /// on just the stale rows.
  bool row_wise(std::size_t /*rank*/) const { return false; }

 private:
  const Derived& derived() const { return static_cast<const Derived&>(*this); }

  template <class, class>
  friend class detail::ErasedModuleOf;

  std::string name_;
};

}  // namespace tickgraph
