#include "tickgraph/transform/derivatives.hpp"

#include <numeric>

#include "nn/derivative/helpers.hpp"
#include "tickgraph/modules/transpose.hpp"
#include "transform/derivative/directions.hpp"
#include "transform/derivative/sweep.hpp"
#include "transform/derivative/transpose.hpp"

namespace tickgraph::detail {
namespace {

/// Returns what `make(session)` gives, as nodes of the graph of `anchor`. It adds none if it
/// throws.
template <class T, class Make>
Vars<T> derive(const char* place, const Var<T>& anchor, const Make& make) {
  try {
    Session<T> session(anchor.graph());
    return session.finish(make(session));
  } catch (const MissingRule& missing) {
    throw Error(place, ": ", missing.what());
  } catch (...) {
    rethrow_at(place);
  }
}

template <class T>
Var<T> or_zeros(Session<T>& session, const Var<T>& var, const Var<T>& model) {
  return var ? var : session.zeros_like(model);
}

template <class T>
std::string described(const Var<T>& var) {
  return engine_of(var).names.place(output_of(var));
}

/// The gradients of the sum of `s`, which is one number, or by rows one for each row.
template <class T>
Vars<T> gradients(Session<T>& session, const Var<T>& s, const Vars<T>& xs, Manner manner) {
  const Shape shape = s.shape();
  const std::size_t first = manner.by_rows ? 1 : 0;
  if (shape.rank() < first || !std::all_of(shape.begin() + first, shape.end(),
                                           [](std::size_t size) { return matches(size, 1); })) {
    throw Error(described(s), " must be one number", manner.by_rows ? " a row" : "", ", got shape ",
                shape, "; reduce it, or take a jacobian");
  }
  const Lengths<T> lengths = session.lengths_of(s);
  Sweep<T> sweep(session, manner);
  const Vars<T> placeholders = sweep.seed_placeholders(xs);
  Var<T> ones = session.filled(1, part(lengths, 0, first));
  if (shape.rank() > first) ones = session.reshaped(ones, lengths);
  return transposed(session, placeholders, sweep.run({s}), {ones});
}

template <class T>
void check_batches(const Var<T>& y, const Var<T>& x) {
  const Shape a = y.shape();
  const Shape b = x.shape();
  if (a.rank() > 0 && b.rank() > 0 && matches(a[0], b[0])) return;
  throw Error("by rows, ", described(y), " and ", described(x),
              " must have the same first axis, got shapes ", a, " and ", b);
}

/// The unit directions of `var`, for a placeholder of its shape.
template <class T>
Directions<T> unit_directions(Session<T>& session, const Var<T>& placeholder, std::size_t axis) {
  Directions<T> directions(session, axis, output_of(placeholder).node->id);
  directions.seed(placeholder, Basis<T>(axis)(session.outline(session.lengths_of(placeholder))));
  return directions;
}

/// Takes the directions of x forward, or those of y backward if they are fewer. A symmetric result
/// needs no transposition.
template <class T>
Var<T> jacobian_of(Session<T>& session, const Var<T>& y, const Var<T>& x, Manner manner,
                   bool symmetric) {
  const std::size_t axis = manner.by_rows ? 1 : 0;
  const Lengths<T> lengths = joined(session.lengths_of(y), part(session.lengths_of(x), axis));
  const auto size_of = [&](const Var<T>& var) {
    return var.shape().axes(axis, var.shape().rank()).size();
  };
  Sweep<T> sweep(session, manner);
  const Var<T> v = sweep.seed_placeholders({x})[0];
  const Var<T> dy = sweep.run({y})[0];
  Var<T> all;
  if (!symmetric && size_of(y) < size_of(x)) {
    const Var<T> u = session.placeholder(session.lengths_of(y));
    all = unit_directions(session, u, axis).all(transposed<T>(session, {v}, {dy}, {u}))[0];
  } else {
    all = unit_directions(session, v, axis).all({dy})[0];
    if (all && !symmetric && size_of(y) != 1 && size_of(x) != 1) {
      std::vector<int> order(all.shape().rank());
      std::iota(order.begin(), order.end(), 0);
      std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end());
      all = nn::Transpose<T>(order)(all);
    }
  }
  if (!all) return session.filled(0, lengths);
  const bool has_its_shape = x.shape().rank() == axis + 1 && y.shape().rank() == axis + 1 &&
                             size_of(x) != 1 && size_of(y) != 1;
  return has_its_shape ? all : session.reshaped(all, lengths);
}

}  // namespace

template <class T>
Vars<T> Derivatives<T>::grad(const Var<T>& s, const Vars& xs) {
  return derive("grad", s, [&](Session<T>& session) {
    Vars results = gradients(session, s, xs, {.leaves_gaps = true});
    for (std::size_t i = 0; i < xs.size(); ++i) results[i] = or_zeros(session, results[i], xs[i]);
    return results;
  });
}

template <class T>
Vars<T> Derivatives<T>::jvp(const Vars& ys, const Vars& xs, const Vars& vs) {
  if (ys.empty()) return {};
  return derive("jvp", ys[0], [&](Session<T>& session) {
    if (xs.size() != vs.size())
      throw Error("it needs a direction for each of ", xs.size(), " Vars, got ", vs.size());
    Sweep<T> sweep(session, {});
    for (std::size_t i = 0; i < xs.size(); ++i) {
      const Shape shape = xs[i].shape();
      output_of(session.engine, vs[i]);
      if (!vs[i].shape().matches(shape)) {
        throw Error("the direction of ", described(xs[i]), " must have shape ", shape, ", got ",
                    vs[i].shape());
      }
      // Sizes that are open now are compared when the graph runs.
      const bool is_sure = shape.known() && vs[i].shape() == shape;
      sweep.seed(xs[i], is_sure ? vs[i] : session.reshaped(vs[i], session.lengths_of(xs[i])));
    }
    Vars results = sweep.run(ys);
    for (std::size_t i = 0; i < ys.size(); ++i) results[i] = or_zeros(session, results[i], ys[i]);
    return results;
  });
}

template <class T>
Var<T> Derivatives<T>::jacobian(const Var<T>& y, const Var<T>& x,
                                const DerivativeOptions& options) {
  return derive("jacobian", y, [&](Session<T>& session) -> Vars {
    if (options.batched) check_batches(y, x);
    return {jacobian_of(session, y, x, {options.batched, options.batched}, false)};
  })[0];
}

template <class T>
Var<T> Derivatives<T>::hessian(const Var<T>& s, const Var<T>& x, const DerivativeOptions& options) {
  return derive("hessian", s, [&](Session<T>& session) -> Vars {
    if (options.batched) check_batches(s, x);
    const Var<T> slope = gradients<T>(session, s, {x}, {options.batched, options.batched})[0];
    return {
        jacobian_of(session, or_zeros(session, slope, x), x, {.by_rows = options.batched}, true)};
  })[0];
}

// Two sweeps along one direction give the second derivative along it. The sum over the directions
// is then taken as early as it can be, as in the forward Laplacian of arXiv 2307.08214.
template <class T>
Var<T> Derivatives<T>::laplacian(const Var<T>& u, const Var<T>& x) {
  return derive("laplacian", u, [&](Session<T>& session) -> Vars {
    check_batches(u, x);
    Sweep<T> sweep(session, {.by_rows = true, .checks_rows = true});
    const Var<T> v = sweep.seed_placeholders({x})[0];
    const Vars first = sweep.run({u});
    sweep.manner.checks_rows = false;
    const Var<T> second = sweep.run(first)[0];
    return {or_zeros(session, unit_directions(session, v, 1).summed(second), u)};
  })[0];
}

template struct Derivatives<float>;
template struct Derivatives<double>;

}  // namespace tickgraph::detail
