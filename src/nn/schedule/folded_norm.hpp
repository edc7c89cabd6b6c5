#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "core/derived.hpp"
#include "tickgraph/core/any_module.hpp"

namespace tickgraph::detail {

/// A Linear or convolution and the batch norm of its channels, as one layer whose weights are
/// derived from theirs.
template <class T>
class FoldedNorm {
 public:
  /// `layer` has no activation, and that of `norm` is not a user's function.
  FoldedNorm(const AnyModule<T>& layer, const AnyModule<T>& norm);

  const AnyModule<T>& module() const { return module_; }

  /// The weights of the layer and of the batch norm.
  const std::vector<NamedWeight<T>>& sources() const { return sources_; }

  /// Derives the module's weights anew if those of the layer or the norm have changed. It allocates
  /// nothing.
  void refresh();

 private:
  void scale_weight();

  std::vector<NamedWeight<T>> sources_;
  AnyModule<T> norm_;
  AnyModule<T> module_;
  Parameter<T> weight_;
  std::optional<Parameter<T>> bias_;
  Parameter<T> folded_weight_;
  Parameter<T> folded_bias_;
  double epsilon_;
  bool transposed_ = false;  ///< The weight ends in [outputs / groups, inputs].
  std::size_t groups_ = 1;
  DerivedFrom<T> derived_;   ///< Holds `gains_`.
  std::span<double> gains_;  ///< By channel.
};

}  // namespace tickgraph::detail
