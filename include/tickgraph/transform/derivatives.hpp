#pragma once

// Derivatives as Vars. Each function adds ordinary nodes to the graph, so its result is lazy, and
// can be differentiated again, trained through, compiled, cloned and saved.
//
//     auto force = -tg::grad(energy, positions);
//     g.backward(nn::mse(force, measured));
//
// `x` is any Var of the graph. For a parameter's Var, every use of that parameter counts. What does
// not depend on `x` has a derivative of zeros. Derivatives stop where gradients do: at a delay, at
// `stop_gradient` and at labels. They use the noise that the graph drew, and move no statistic.
//
// Each throws, and adds nothing, if a module on the way has no rule; see "tangents.hpp". Afterwards
// the graph refuses edits that would leave the derivative untrue.

#include <initializer_list>
#include <type_traits>
#include <vector>

#include "tickgraph/core/is_var.hpp"
#include "tickgraph/graph/graph.hpp"
#include "tickgraph/transform/tangents.hpp"

namespace tickgraph {

struct DerivativeOptions {
  /// Promises that row i of the result depends only on row i of x, and gives one derivative for
  /// each row. A built-in module that mixes rows is refused, also after a change of mode.
  bool batched = false;
};

namespace detail {

template <class T>
struct Derivatives {
  using Vars = std::vector<Var<T>>;

  static Vars grad(const Var<T>& s, const Vars& xs);
  static Vars jvp(const Vars& ys, const Vars& xs, const Vars& vs);
  static Var<T> jacobian(const Var<T>& y, const Var<T>& x, const DerivativeOptions& options);
  static Var<T> hessian(const Var<T>& s, const Var<T>& x, const DerivativeOptions& options);
  static Var<T> laplacian(const Var<T>& u, const Var<T>& x);
};

template <IsVar V>
using DerivativesOf = Derivatives<typename V::value_type>;

}  // namespace detail

/// The gradient of `s`, which is one number. It has the shape of `x`. It needs only the modules'
/// `backward`, though a further derivative, or training through it, needs their rules.
template <IsVar V>
V grad(const V& s, const V& x) {
  return detail::DerivativesOf<V>::grad(s, {x}).front();
}
template <IsVar V>
std::vector<V> grad(const V& s, const std::type_identity_t<std::vector<V>>& xs) {
  return detail::DerivativesOf<V>::grad(s, xs);
}
template <IsVar V>
std::vector<V> grad(const V& s, std::initializer_list<V> xs) {
  return detail::DerivativesOf<V>::grad(s, xs);
}

/// The change of `y` as `x` moves along `v`, which has the shape of `x`. It has the shape of `y`.
/// With lists, all of `xs` move at once.
template <IsVar V>
V jvp(const V& y, const V& x, const V& v) {
  return detail::DerivativesOf<V>::jvp({y}, {x}, {v}).front();
}
template <IsVar V>
V jvp(const V& y, const std::type_identity_t<std::vector<V>>& xs,
      const std::type_identity_t<std::vector<V>>& vs) {
  return detail::DerivativesOf<V>::jvp({y}, xs, vs).front();
}
template <IsVar V>
std::vector<V> jvp(const std::vector<V>& ys, const std::type_identity_t<std::vector<V>>& xs,
                   const std::type_identity_t<std::vector<V>>& vs) {
  return detail::DerivativesOf<V>::jvp(ys, xs, vs);
}
template <IsVar V>
std::vector<V> jvp(std::initializer_list<V> ys, const std::type_identity_t<std::vector<V>>& xs,
                   const std::type_identity_t<std::vector<V>>& vs) {
  return detail::DerivativesOf<V>::jvp(ys, xs, vs);
}

/// The derivative of each entry of `y` by each of `x`. It has the axes of `y`, then those of `x`.
/// If it is batched, [batch, out] by [batch, in] gives [batch, out, in].
template <IsVar V>
V jacobian(const V& y, const V& x, const DerivativeOptions& options = {}) {
  return detail::DerivativesOf<V>::jacobian(y, x, options);
}

/// The second derivatives of `s`, which is one number. It has the axes of `x` twice. If it is
/// batched, `s` is [batch] or [batch, 1], and [batch, in] gives [batch, in, in].
template <IsVar V>
V hessian(const V& s, const V& x, const DerivativeOptions& options = {}) {
  return detail::DerivativesOf<V>::hessian(s, x, options);
}

/// For each entry of `u`, the sum of its unmixed second derivatives by the entries of its row of
/// `x`. It is always batched, and has the shape of `u`.
template <IsVar V>
V laplacian(const V& u, const V& x) {
  return detail::DerivativesOf<V>::laplacian(u, x);
}

}  // namespace tickgraph
