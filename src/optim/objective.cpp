#include "tickgraph/optim/objective.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "optim/bounds.hpp"
#include "optim/loss.hpp"
#include "optim/ranks.hpp"

namespace tickgraph {

struct Objective::Shared {
  Shared(std::unique_ptr<detail::Loss> function, double constraint_tolerance)
      : loss(std::move(function)),
        tolerance(constraint_tolerance),
        best_point(loss->size()),
        before(loss->size()),
        constrained(loss->constraint_bounds().lower.size()) {}

  template <class T>
  static std::shared_ptr<Shared> make(detail::LossDefinition<T> definition) {
    ObjectiveOptions& options = definition.options;
    const std::shared_ptr<Communicator> ranks = options.communicator;
    // Each rank counts its rows from 0, and must not get the same noise for them.
    if (ranks && ranks->rank() != 0)
      options.seed = options.seed.derive("rank").derive(ranks->rank());
    return detail::as_one_of(ranks.get(), [&] {
      std::unique_ptr<detail::Loss> loss = detail::make_loss(definition);
      if (ranks) loss = shard_loss(std::move(loss), ranks, definition.squares || options.summed);
      return std::make_shared<Shared>(std::move(loss), options.constraint_tolerance);
    });
  }

  double best() {
    const std::uint64_t now = loss->version();
    if (std::exchange(version, now) != now) best_value = none;
    return best_value;
  }

  bool is_feasible(const double* point) {
    if (!loss->bounds().contains(point)) return false;
    if (constrained.empty()) return true;
    try {
      loss->constraints(point, constrained.data(), nullptr);
    } catch (...) {
      loss->write(before.data());
      throw;
    }
    return loss->constraint_bounds().contains(constrained.data(), tolerance);
  }

  /// Rounding makes the two halves differ, and solvers rely on their being equal.
  void dense_hessian(const double* point, double factor, const double* multipliers,
                     double* out) const {
    loss->curvature(point, factor, multipliers, nullptr, given(out, "the Hessian"));
    const std::size_t size = loss->size();
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = 0; j < i; ++j)
        out[i * size + j] = out[j * size + i] = (out[i * size + j] + out[j * size + i]) / 2;
    }
  }

  template <class Number>
  static Number* given(Number* array, const char* what) {
    if (array == nullptr) throw Error("Objective: the array for ", what, " is null");
    return array;
  }

  template <class Evaluate>
  double consider(const double* point, const Evaluate& evaluate) {
    if (!constrained.empty()) loss->read(before.data());
    const double value = evaluate();
    if (std::isfinite(value) && value <= best() && is_feasible(point)) {
      std::copy_n(point, best_point.size(), best_point.begin());
      best_value = value;
    }
    return value;
  }

  static constexpr double none = std::numeric_limits<double>::infinity();

  const std::unique_ptr<detail::Loss> loss;
  const double tolerance;
  std::vector<double> best_point;
  std::vector<double> before;  ///< Where the model goes back to if a constraint throws.
  std::vector<double> constrained;
  double best_value = none;
  std::uint64_t version = 0;  ///< Of the loss that gave the best value.
};

Objective::Objective(std::shared_ptr<Shared> shared) : shared_(std::move(shared)) {}

template <class T>
Objective::Objective(const Graph<T>& graph, const Var<T>& loss, const ObjectiveOptions& options)
    : shared_(Shared::make<T>({graph, loss, false, std::nullopt, options})) {}

template <class T>
Objective::Objective(const Graph<T>& graph, const Var<T>& loss,
                     const std::type_identity_t<Samples<T>>& samples,
                     const ObjectiveOptions& options)
    : shared_(Shared::make<T>({graph, loss, false, samples, options})) {}

template <class T>
Objective Objective::least_squares(const Graph<T>& graph, const Var<T>& residuals,
                                   const ObjectiveOptions& options) {
  return Objective(Shared::make<T>({graph, residuals, true, std::nullopt, options}));
}

template <class T>
Objective Objective::least_squares(const Graph<T>& graph, const Var<T>& residuals,
                                   const std::type_identity_t<Samples<T>>& samples,
                                   const ObjectiveOptions& options) {
  return Objective(Shared::make<T>({graph, residuals, true, samples, options}));
}

Objective Objective::clone() const {
  return Objective(std::make_shared<Shared>(shared_->loss->clone(), shared_->tolerance));
}

std::size_t Objective::size() const { return shared_->loss->size(); }

const std::vector<Objective::Entry>& Objective::layout() const { return shared_->loss->layout(); }

std::vector<double> Objective::point() const {
  std::vector<double> point(size());
  shared_->loss->read(point.data());
  return point;
}

void Objective::assign(std::span<const double> point) const {
  if (point.size() != size()) {
    throw Error("Objective: a point has ", size(), " entries, got ", point.size());
  }
  shared_->loss->write(point.data());
}

double Objective::epsilon() const { return shared_->loss->epsilon(); }

double Objective::operator()(const double* point, double* gradient) const {
  if (point != nullptr && point == gradient) {
    throw Error("Objective: the point and the gradient must be two arrays, got one");
  }
  return shared_->consider(point, [&] { return shared_->loss->evaluate({}, point, gradient); });
}

std::size_t Objective::sample_count() const { return shared_->loss->sample_count(); }

double Objective::batch(std::span<const std::size_t> rows, const double* point,
                        double* gradient) const {
  if (sample_count() == 0)
    throw Error("Objective: only one that was made with Samples has batches");
  if (rows.empty()) throw Error("Objective: a batch must have at least one row");
  return shared_->loss->evaluate(rows, point, gradient);
}

std::size_t Objective::residual_count() const { return shared_->loss->residual_count(); }

double Objective::residuals(const double* point, std::span<double> residuals,
                            double* jacobian) const {
  return shared_->consider(point,
                           [&] { return shared_->loss->residuals(point, residuals, jacobian); });
}

void Objective::hessian_product(const double* point, const double* v, double* out) const {
  shared_->loss->curvature(point, 1, nullptr, Shared::given(v, "the direction"),
                           Shared::given(out, "the product"));
}

void Objective::hessian(const double* point, double* out) const {
  shared_->dense_hessian(point, 1, nullptr, out);
}

std::size_t Objective::constraint_count() const { return shared_->constrained.size(); }

const std::vector<double>& Objective::constraint_lower_bounds() const {
  return shared_->loss->constraint_bounds().lower;
}

const std::vector<double>& Objective::constraint_upper_bounds() const {
  return shared_->loss->constraint_bounds().upper;
}

double Objective::constraint_tolerance() const { return shared_->tolerance; }

void Objective::constraints(const double* point, double* values, double* jacobian) const {
  if (constraint_count() != 0) Shared::given(values, "the constraints");
  shared_->loss->constraints(point, values, jacobian);
}

void Objective::lagrangian_hessian(const double* point, double cost_factor,
                                   const double* multipliers, double* out) const {
  if (constraint_count() != 0) Shared::given(multipliers, "the multipliers");
  shared_->dense_hessian(point, cost_factor, multipliers, out);
}

bool Objective::bounded() const {
  const auto finite = [](double bound) { return std::isfinite(bound); };
  return std::ranges::any_of(lower_bounds(), finite) || std::ranges::any_of(upper_bounds(), finite);
}

const std::vector<double>& Objective::lower_bounds() const { return shared_->loss->bounds().lower; }

const std::vector<double>& Objective::upper_bounds() const { return shared_->loss->bounds().upper; }

std::vector<double> Objective::feasible_point() const {
  std::vector<double> nearest = point();
  for (std::size_t i = 0; i < nearest.size(); ++i) {
    nearest[i] = std::clamp(nearest[i], lower_bounds()[i], upper_bounds()[i]);
  }
  return nearest;
}

double Objective::best_value() const { return shared_->best(); }

double Objective::restore_best() const {
  if (best_value() == Shared::none) {
    throw Error(
        "Objective: there is no best point, since none within the bounds and constraints has given "
        "a finite value after the last change to the graph's inputs or state");
  }
  assign(shared_->best_point);
  return shared_->best_value;
}

template Objective::Objective(const Graph<float>&, const Var<float>&, const ObjectiveOptions&);
template Objective::Objective(const Graph<float>&, const Var<float>&, const Samples<float>&,
                              const ObjectiveOptions&);
template Objective Objective::least_squares(const Graph<float>&, const Var<float>&,
                                            const ObjectiveOptions&);
template Objective Objective::least_squares(const Graph<float>&, const Var<float>&,
                                            const Samples<float>&, const ObjectiveOptions&);
template Objective::Objective(const Graph<double>&, const Var<double>&, const ObjectiveOptions&);
template Objective::Objective(const Graph<double>&, const Var<double>&, const Samples<double>&,
                              const ObjectiveOptions&);
template Objective Objective::least_squares(const Graph<double>&, const Var<double>&,
                                            const ObjectiveOptions&);
template Objective Objective::least_squares(const Graph<double>&, const Var<double>&,
                                            const Samples<double>&, const ObjectiveOptions&);

}  // namespace tickgraph
