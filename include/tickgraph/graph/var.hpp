#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <concepts>
#include <initializer_list>
#include "tickgraph/core/any_module.hpp"
#include "tickgraph/core/array_ref.hpp"
#include "tickgraph/core/mode.hpp"

namespace tickgraph {

template <class T = float>
class Graph;

namespace detail {
template <class T>
class Engine;
template <class T>
struct GraphAccess;

/// The rows from `first` on or, if there is `at`, those of a list.
struct RowNumbers {
  std::size_t first = 0;
  const void* list = nullptr;
  std::size_t count = 0;
  std::size_t (*at)(const void* list, std::size_t index) = nullptr;
};
}  // namespace detail

/// A shared handle to one value of a graph: an input, a constant, a parameter, a delay, or an
/// output of a module. It keeps the graph alive.
///
/// A Var is valid if it holds what a fresh evaluation would give now, and stale otherwise.
template <class T>
class Var {
 public:
  using value_type = T;

  /// Belongs to no graph. It tests false, and any other use but assignment throws.
  Var() = default;
  explicit operator bool() const { return engine_ != nullptr; }

  Graph<T> graph() const;

  /// The shape as declared, with `any` for sizes that may change. `view().shape()` has them all.
  Shape shape() const;

  /// Empty unless it was given one.
  const std::string& name() const;

  /// Gives it a name by which `Graph::var` finds it, and returns it. Throws if the name is taken.
  Var named(const std::string& name) const;

  /// Copies values into an input, a delay or a parameter, and makes everything downstream stale.
  /// They may be views of this graph. Throws, and changes nothing, if their shape does not fit.
  void set(const ArrayRef<T>& values) const;
  void set(std::span<const T> values, const Shape& shape) const { set({values, shape}); }

  /// Changes some rows (indices of the first axis) of an input or a delay, and makes stale only the
  /// rows downstream that depend on them. The rows are those from `first` on, as many as `values`
  /// has, or those of a list. A number fills one row, or each of the list.
  ///
  /// Throws, and changes nothing, if it has no value, a row does not exist, or the values are not
  /// whole rows.
  void set_rows(Size first, const ArrayRef<T>& values) const { change_rows({first}, values); }
  void set_rows(std::initializer_list<Size> rows, const ArrayRef<T>& values) const {
    change_rows(numbers_of(std::span(rows)), values);
  }
  template <detail::List L>
    requires std::integral<typename L::value_type>
  void set_rows(const L& rows, const ArrayRef<T>& values) const {
    change_rows(numbers_of(rows), values);
  }

  /// As `set`, but it compares, and only the rows that differ count as changed.
  void assign(const ArrayRef<T>& values) const;

  /// Leaves an input without a value.
  void unset() const;

  /// Computes nothing.
  bool valid() const;

  /// Makes its node run again: for a module that reads something outside the graph.
  void invalidate() const;

  /// Updates it, then gives its values as a plain or an xtensor view. Either is good for as long as
  /// the Var stays valid and unchanged. Throws if an input that it needs has no value.
  View<const T> view() const;
  template <class Bridge = detail::XtensorBridge<T>>
  auto value() const {
    return Bridge::adapt(view());  // needs <tickgraph/xtensor.hpp>
  }

  /// Updates it, then gives its only number. Throws if it has more or none.
  T item() const;

  /// Connects a delay to the Var whose value it takes at each tick, in place of any earlier one.
  void feed(const Var& source) const;

  /// Has `backward` keep the gradient with respect to this Var.
  void track_gradient(bool track = true) const;

  /// The gradient from the last `backward`, for a tracked Var or a parameter.
  View<const T> grad_view() const;
  template <class Bridge = detail::XtensorBridge<T>>
  auto grad() const {
    return Bridge::adapt(grad_view());  // needs <tickgraph/xtensor.hpp>
  }

  /// Holds its node in one mode, whatever the graph's, or lets it follow again. Returns the Var.
  Var pin(Mode mode) const;

  /// Whether both are handles to one value. It does not compare numbers.
  friend bool operator==(const Var&, const Var&) = default;

 private:
  friend struct detail::GraphAccess<T>;

  template <class L>
  static detail::RowNumbers numbers_of(const L& rows) {
    return {
        0, rows.data(), rows.size(), [](const void* list, std::size_t index) {
          return static_cast<std::size_t>(static_cast<const typename L::value_type*>(list)[index]);
        }};
  }
  void change_rows(const detail::RowNumbers& rows, const ArrayRef<T>& values) const;

  std::shared_ptr<detail::Engine<T>> engine_;
  std::uint32_t node_ = 0;
  std::uint32_t output_ = 0;
};

namespace detail {

/// An input of a new node: a Var, or values that become a constant.
template <class T>
struct Operand {
  Operand(const Var<T>& var) : var(&var) {}

  template <class Values>
    requires std::constructible_from<ArrayRef<T>, const Values&>
  Operand(const Values& values) : values(std::in_place, values) {}

  const Var<T>* var = nullptr;
  std::optional<ArrayRef<T>> values;
};

/// Adds a node to the graph of the operands, of which at least one is a Var.
template <class T>
std::vector<Var<T>> add_node(AnyModule<T> module, std::span<const Operand<T>> operands);

template <class T>
struct Wiring {
  template <class M, class... Inputs>
  static auto apply(const M& module, const Inputs&... inputs) {
    static_assert(matches(M::input_count, sizeof...(Inputs)),
                  "the module takes another number of inputs");
    static_assert((std::is_constructible_v<Operand<T>, const Inputs&> && ...),
                  "each input must be a Var of the graph's type, a number or an array");
    const std::array<Operand<T>, sizeof...(Inputs)> operands{Operand<T>(inputs)...};
    return unpack<M::output_count>(add_node<T>(module, operands));
  }

  template <class M>
  static auto apply_to_list(const M& module, const std::vector<Var<T>>& inputs) {
    const std::vector<Operand<T>> operands(inputs.begin(), inputs.end());
    return unpack<M::output_count>(add_node<T>(module, operands));
  }

  template <std::size_t Count>
  static auto unpack(std::vector<Var<T>> outputs) {
    if constexpr (Count == any) {
      return outputs;
    } else if constexpr (Count == 1) {
      return std::move(outputs.front());
    } else {
      std::array<Var<T>, Count> array;
      for (std::size_t i = 0; i < Count; ++i) array[i] = std::move(outputs[i]);
      return array;
    }
  }
};

}  // namespace detail
}  // namespace tickgraph
