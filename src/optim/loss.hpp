#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "optim/bounds.hpp"
#include "tickgraph/optim/objective.hpp"

namespace tickgraph::detail {

/// A graph's loss as a function of a point, whatever the graph's type. `Objective` has the
/// contract, and adds the best point.
class Loss {
 public:
  using Rows = std::span<const std::size_t>;

  Loss() = default;
  Loss(const Loss&) = delete;
  Loss& operator=(const Loss&) = delete;
  virtual ~Loss() = default;

  virtual std::unique_ptr<Loss> clone() const = 0;

  virtual std::size_t size() const = 0;
  virtual const std::vector<Objective::Entry>& layout() const = 0;
  virtual std::size_t sample_count() const = 0;
  virtual double epsilon() const = 0;
  virtual const Box& bounds() const = 0;
  virtual const Box& constraint_bounds() const = 0;

  /// A number that grows whenever this may have become another function.
  virtual std::uint64_t version() = 0;

  virtual void read(double* point) const = 0;
  virtual void write(const double* point) = 0;

  /// The mean over `rows`, or with none the whole.
  virtual double evaluate(Rows rows, const double* point, double* gradient) = 0;

  virtual std::size_t residual_count() = 0;
  virtual double residuals(const double* point, std::span<double> residuals, double* jacobian) = 0;
  virtual void constraints(const double* point, double* values, double* jacobian) = 0;

  /// The Hessian of `factor` times the loss, plus the constraints times their multipliers unless
  /// those are null. It is multiplied by `v`, or if that is null it is dense.
  virtual void curvature(const double* point, double factor, const double* multipliers,
                         const double* v, double* out) = 0;
};

template <class T>
struct LossDefinition {
  Graph<T> graph;
  Var<T> output;
  bool squares = false;  ///< The output holds residuals.
  std::optional<Samples<T>> samples;
  ObjectiveOptions options;
};

template <class T>
std::unique_ptr<Loss> make_loss(const LossDefinition<T>& definition);

/// The mean, or the sum, of `part` over the ranks. Making it is collective.
std::unique_ptr<Loss> shard_loss(std::unique_ptr<Loss> part, std::shared_ptr<Communicator> ranks,
                                 bool summed);

}  // namespace tickgraph::detail
