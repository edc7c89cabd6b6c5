#pragma once

#include <memory>
#include <string>

#include "tickgraph/core/array_ref.hpp"
#include "tickgraph/core/detail/call.hpp"
#include "tickgraph/core/initializer.hpp"

namespace tickgraph {
namespace detail {

template <class T>
struct WeightCell : Slot<T> {
  std::shared_ptr<WeightCell> tied_to;  ///< Never a cell that is tied itself.
  bool frozen = false;
};

template <class T>
struct WeightAccess;

}  // namespace detail

/// A shared handle to an array that a model stores: a `Parameter` or a `Statistic`.
///
/// It exists from its construction, and gets its shape from its module's first application or from
/// `set`, whichever comes first. The shape never changes. Every write makes stale what depends on
/// it, in every graph, and needs those graphs to be idle.
template <class T = float>
class Weight {
 public:
  // Copied, never moved, so that a handle is never empty.
  Weight(const Weight&) = default;
  Weight& operator=(const Weight&) = default;
  ~Weight() = default;

  /// The name from its first use, such as "hidden.weight". Another graph may use another.
  const std::string& name() const;

  /// Whether it has a shape and values yet. Without them `shape`, `view` and `value` throw.
  bool ready() const;
  const Shape& shape() const;

  /// Whether it is a parameter that is not frozen.
  bool trainable() const;

  /// The values, as a plain or an xtensor view. Either is good until a `flatten` or a tie.
  View<const T> view() const;
  template <class Bridge = detail::XtensorBridge<T>>
  auto value() const {
    return Bridge::adapt(view());  // needs <tickgraph/xtensor.hpp>
  }

  /// Copies values into place. Throws, and changes nothing, if their shape is another.
  void set(const ArrayRef<T>& values) const;

  /// Draws the values again, in place, from the seed of the first time unless one is given.
  void initialize() const;
  void initialize(const Initializer& initializer) const;
  void initialize(const Initializer& initializer, Seed seed) const;

  /// Makes this and `other` one object, for every handle to either, with the values and frozen flag
  /// of `other` if it is ready. Throws if the shapes differ, if only one is a parameter, or while
  /// a flat vector holds either.
  void tie(const Weight& other) const;

  /// Whether both are handles to one object.
  friend bool operator==(const Weight& a, const Weight& b) { return &a.cell() == &b.cell(); }

 protected:
  explicit Weight(bool is_parameter);
  detail::WeightCell<T>& cell() const { return cell_->tied_to ? *cell_->tied_to : *cell_; }

 private:
  friend struct detail::WeightAccess<T>;
  template <class>
  friend class Backward;
  template <class>
  friend class Context;

  std::shared_ptr<detail::WeightCell<T>> cell_;
};

/// A weight that is learned: it has a gradient, and a place in the flat vector.
template <class T = float>
class Parameter : public Weight<T> {
 public:
  Parameter() : Weight<T>(true) {}

  /// The same object as `weight`. Throws if that is a statistic.
  explicit Parameter(const Weight<T>& weight);

  /// The gradient from the last `backward`, or zeros, as a plain or an xtensor view.
  View<const T> grad_view() const;
  template <class Bridge = detail::XtensorBridge<T>>
  auto grad() const {
    return Bridge::adapt(grad_view());  // needs <tickgraph/xtensor.hpp>
  }

  /// A frozen parameter keeps its place, has a zero gradient, and no built-in optimizer moves it.
  void freeze() const;
  void unfreeze() const { this->cell().frozen = false; }
  bool frozen() const { return this->cell().frozen; }
};

/// A weight that a module moves by itself in training, such as a running mean.
template <class T = float>
class Statistic : public Weight<T> {
 public:
  Statistic() : Weight<T>(false) {}
};

/// A weight under the name by which a module or a graph knows it.
template <class T = float>
struct NamedWeight {
  std::string name;
  Weight<T> weight;
};

}  // namespace tickgraph
