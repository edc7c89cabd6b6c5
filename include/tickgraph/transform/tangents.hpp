#pragma once

#include <cstddef>
#include <vector>

#include "tickgraph/graph/var.hpp"

namespace tickgraph {
namespace detail {
template <class T>
struct TangentRule;
}

/// What a module's `tangents` sees. That member says, with ordinary nodes, how the outputs change
/// when the inputs and parameters change a little. Such a change is called a tangent.
///
///     void tangents(tg::Tangents<T>& t) const {    // of y = x^3
///       t.give(0, 3 * t.input(0) * t.input(0) * t.of(0));
///     }
///
/// Every derivative of every order follows from this one rule. What it gives must be linear in the
/// tangents. An output that is given nothing does not change. Nodes that turn out not to be needed
/// are removed, so keep no Var from here.
template <class T>
class Tangents {
 public:
  explicit Tangents(detail::TangentRule<T>& rule) : rule_(rule) {}

  std::size_t input_count() const;

  /// The node's inputs and outputs, and the module's weights. Each throws if there is none such.
  Var<T> input(std::size_t index) const;
  Var<T> output(std::size_t index) const;
  Var<T> value(const Weight<T>& weight) const;

  /// The tangent of an input or a parameter, in its shape. It is zeros unless that `varies`, and
  /// leaving out such terms saves time.
  Var<T> of(std::size_t input) const;
  Var<T> of(const Weight<T>& parameter) const;
  bool varies(std::size_t input) const;
  bool varies(const Weight<T>& parameter) const;

  /// Adds a term to the tangent of an output. Throws unless it broadcasts to that one's shape.
  void give(std::size_t output, const Var<T>& term) const;

  /// In place of `give`: says that the outputs equal these Vars, which other modules make from
  /// `input` and `value`. Their rules then serve.
  void same_as(const std::vector<Var<T>>& outputs) const;

  /// Applies a module in this node's mode and with this node's draw of noise. It moves no
  /// statistic.
  std::vector<Var<T>> again(const AnyModule<T>& module, const std::vector<Var<T>>& inputs) const;

 private:
  detail::TangentRule<T>& rule_;
};

}  // namespace tickgraph
