#pragma once

#include <cstddef>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "tickgraph/graph/graph.hpp"
#include "tickgraph/optim/communicator.hpp"
#include "tickgraph/optim/samples.hpp"

namespace tickgraph {

/// Limits on the entries of a part of the point, or as a constraint on those of a Var. Where bounds
/// overlap, all of them hold.
struct Bound {
  /// Any name of a parameter, such as "hidden.weight", or a module's, such as "hidden". `*` stands
  /// for any text. It must match a parameter, or an input in `over`. For a constraint, it is a
  /// Var's name.
  std::string name = {};
  double lower = -std::numeric_limits<double>::infinity();
  double upper = std::numeric_limits<double>::infinity();
  std::vector<Size> entries = {};  ///< The flat positions that it limits. With none, it limits all.
};

struct ObjectiveOptions {
  std::vector<Bound> bounds = {};
  Size chunk = 256;         ///< The most samples that are in the graph at once.
  bool summed = false;      ///< The loss is a sum over the samples in the graph, not their mean.
  bool hold_state = false;  ///< The loss may read delays, which then count as constants.
  Seed seed = 0;            ///< Chooses the noise that is held still.

  /// Makes it the loss over the samples of all ranks, of which each holds a part. Without `Samples`
  /// the ranks count alike. Every rank constructs it, which puts all at rank 0's point, and makes
  /// the same calls. `batch`, `residuals` and `clone` then throw.
  std::shared_ptr<Communicator> communicator = {};

  /// Makes the point just these inputs and unfrozen parameters, in this order. They are named as
  /// bounds are. An input must have a value, and must not come from the samples.
  std::vector<std::string> over = {};

  /// Limits on named Vars, which must not depend on the samples. Each entry is one constraint.
  std::vector<Bound> constraints = {};
  double constraint_tolerance = 1e-6;  ///< By how much the best point may break a constraint.
};

/// A loss as a solver wants it: a function from a vector of `double` to a value and a gradient.
///
///     tg::Objective f(g, loss);
///     std::vector<double> p = f.point(), gradient(f.size());
///     double value = f(p.data(), gradient.data());
///     f.restore_best();
///
/// The same point always gives the same value, since noise and running statistics are held still.
/// A call recomputes only what depends on a parameter that differs, and leaves the model at its
/// point, unless it throws. A gradient overwrites those of the graph. Once each kind of call has
/// run, none allocates.
///
/// Copies share one state, and belong to the graph's thread. After an edit, or a change to what is
/// frozen or tied, calls throw.
class Objective {
 public:
  /// Where a parameter or an input lies in a point.
  struct Entry {
    std::string name;
    std::size_t offset = 0;
    Shape shape;
  };

  /// Throws unless the loss is one number, reads no delay, and the point has an entry.
  template <class T>
  Objective(const Graph<T>& graph, const Var<T>& loss, const ObjectiveOptions& options = {});

  /// The loss over all the samples, computed a chunk at a time. Each chunk has noise of its own.
  /// With several chunks, calls throw if they find that the loss does not add up over its samples.
  template <class T>
  Objective(const Graph<T>& graph, const Var<T>& loss,
            const std::type_identity_t<Samples<T>>& samples, const ObjectiveOptions& options = {});

  /// Half the sum of the squares of `residuals`, which may have any shape, over all the samples.
  /// With several chunks, calls throw unless each residual belongs to one sample.
  template <class T>
  static Objective least_squares(const Graph<T>& graph, const Var<T>& residuals,
                                 const ObjectiveOptions& options = {});
  template <class T>
  static Objective least_squares(const Graph<T>& graph, const Var<T>& residuals,
                                 const std::type_identity_t<Samples<T>>& samples,
                                 const ObjectiveOptions& options = {});

  // Copied, never moved, so that a handle is never empty.
  Objective(const Objective&) = default;
  Objective& operator=(const Objective&) = default;
  ~Objective() = default;

  /// The same function on a clone of the graph, for another thread. It has no best point yet.
  [[nodiscard]] Objective clone() const;

  // Points: what `over` names, or else the unfrozen parameters, tied ones once, in the order of the
  // graph's flat vector.

  std::size_t size() const;
  const std::vector<Entry>& layout() const;

  /// Where the model is now.
  std::vector<double> point() const;

  /// Puts the model at a point, and evaluates nothing.
  void assign(std::span<const double> point) const;

  /// The relative rounding error of the graph's type, for choosing tolerances.
  double epsilon() const;

  // Evaluating.

  /// The value at `point`, finite or not. A null `gradient` skips the backward pass. Both have
  /// `size()` entries, and may be the flat vector's own buffers, with no need to `touch`.
  double operator()(const double* point, double* gradient = nullptr) const;

  /// 0 if it was made without samples.
  std::size_t sample_count() const;

  /// The same for the mean over some of the samples: a mini-batch. Its noise depends on the rows
  /// and their order, and its value never counts as the best.
  double batch(std::span<const std::size_t> rows, const double* point,
               double* gradient = nullptr) const;

  /// How many residuals a `least_squares` objective has. It evaluates them to find out.
  std::size_t residual_count() const;

  /// Returns the value of a `least_squares` objective, and writes its residuals. Unless null,
  /// `jacobian` gets a row of `size()` derivatives for each. That costs about one pass if each
  /// sample has residuals of its own, and at most one for each residual.
  double residuals(const double* point, std::span<double> residuals,
                   double* jacobian = nullptr) const;

  // Second derivatives, which are exact. They need every module's rule; see "tangents.hpp".

  /// Writes the Hessian times `v`, for a few times the cost of a gradient.
  void hessian_product(const double* point, const double* v, double* out) const;

  /// Writes the Hessian, `size()` by `size()`.
  void hessian(const double* point, double* out) const;

  /// Writes the Hessian of `cost_factor` times the value, plus each constraint times its
  /// multiplier.
  void lagrangian_hessian(const double* point, double cost_factor, const double* multipliers,
                          double* out) const;

  // Constraints, in the order of the options and then of their entries.

  std::size_t constraint_count() const;
  const std::vector<double>& constraint_lower_bounds() const;
  const std::vector<double>& constraint_upper_bounds() const;
  double constraint_tolerance() const;

  /// Writes their values. Unless null, `jacobian` gets a row of `size()` derivatives for each.
  void constraints(const double* point, double* values, double* jacobian = nullptr) const;

  // Bounds are for solvers to keep: a point outside them is evaluated like any other.

  /// Whether any bound is finite.
  bool bounded() const;
  const std::vector<double>& lower_bounds() const;
  const std::vector<double>& upper_bounds() const;

  /// The point nearest to `point()` within the bounds.
  std::vector<double> feasible_point() const;

  // The best point is the finite one within the bounds and constraints that gave the lowest
  // finite value. A change to an input, a delay, the mode, or a weight outside the point forgets
  // it.

  /// Infinity if there is no best point.
  double best_value() const;

  /// Puts the model at the best point, and returns its value. Throws if there is none.
  double restore_best() const;

 private:
  struct Shared;
  explicit Objective(std::shared_ptr<Shared> shared);

  std::shared_ptr<Shared> shared_;
};

}  // namespace tickgraph
