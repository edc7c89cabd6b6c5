#pragma once

#include <concepts>
#include <functional>
#include <string_view>
#include <utility>

#include "tickgraph/core/random.hpp"
#include "tickgraph/core/settings.hpp"
#include "tickgraph/core/view.hpp"

namespace tickgraph {

/// What gives a weight its first values: a name, or a function `(View<double>, Random&)`.
///
/// The names have Keras's definitions and defaults. For a shape [..., in, out], both fans are
/// multiplied by the leading sizes. A normal that is "cut" is drawn again beyond two deviations.
///
///     glorot_uniform    uniform within sqrt(6 / (fan_in + fan_out)); the default
///     glorot_normal     cut normal, of variance 2 / (fan_in + fan_out) after the cut
///     he_uniform        uniform within sqrt(6 / fan_in)
///     he_normal         cut normal, of variance 2 / fan_in after the cut
///     truncated_normal  cut normal, of deviation 0.05 before the cut
///     random_uniform    uniform within 0.05
///     orthogonal        orthonormal rows or columns of the matrix [everything else, out]
///     zeros, ones
///
/// Values are drawn in `double`, so a `float` model starts as its `double` twin does.
class Initializer {
 public:
  using Function = std::function<void(View<double> values, Random& random)>;

  Initializer() : Initializer("glorot_uniform") {}

  /// Throws if the name is unknown.
  template <std::convertible_to<std::string_view> Name>
  Initializer(const Name& name) {
    choose(name);
  }

  template <std::invocable<View<double>, Random&> Fill>
  Initializer(Fill fill) : fill_(std::move(fill)) {}

  /// The name, or "custom" for a function.
  std::string_view name() const { return name_; }

  void operator()(View<double> values, Random& random) const { fill_(values, random); }

  /// A function is stored as "custom", and comes back as an initializer that throws when it runs.
  Setting to_setting() const;
  static Initializer from_setting(const Setting& setting);

 private:
  void choose(std::string_view name);

  std::string_view name_ = "custom";
  Function fill_;
};

}  // namespace tickgraph
