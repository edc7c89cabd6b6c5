#pragma once

#include <IpIpoptApplication.hpp>
#include <IpTNLP.hpp>
#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <memory>
#include <vector>

#include "tickgraph/adapters/callback.hpp"

namespace tickgraph::adapters {

/// An objective as IPOPT's problem, with its bounds, constraints and exact Hessian, all dense. It
/// starts from the model's point. An exception fails every evaluation from then on, stops the
/// solver, and waits for `rethrow`.
class IpoptProblem final : public Ipopt::TNLP {
  using Index = Ipopt::Index;

 public:
  explicit IpoptProblem(const Objective& objective)
      : callback_(objective),
        point_(objective.feasible_point()),
        values_(objective.constraint_count()) {
    const std::size_t size = objective.size();
    if (Shape{size, std::max(size, values_.size())}.size() > std::numeric_limits<Index>::max()) {
      throw Error("IPOPT cannot index the dense derivatives of ", size, " entries and ",
                  values_.size(), " constraints");
    }
  }

  /// IPOPT's last point, within the bounds.
  const std::vector<double>& point() const { return point_; }

  /// The time that all evaluations have taken.
  double seconds() const { return time_.count(); }

  void rethrow() { callback_.rethrow(); }

  bool get_nlp_info(Index& size, Index& constraints, Index& jacobian_entries,
                    Index& hessian_entries, IndexStyleEnum& style) override {
    size = static_cast<Index>(point_.size());
    constraints = static_cast<Index>(values_.size());
    jacobian_entries = size * constraints;
    hessian_entries = static_cast<Index>(point_.size() * (point_.size() + 1) / 2);
    style = C_STYLE;
    return true;
  }

  bool get_bounds_info(Index /*size*/, double* lower, double* upper, Index /*constraints*/,
                       double* constraint_lower, double* constraint_upper) override {
    std::ranges::copy(objective().lower_bounds(), lower);
    std::ranges::copy(objective().upper_bounds(), upper);
    std::ranges::copy(objective().constraint_lower_bounds(), constraint_lower);
    std::ranges::copy(objective().constraint_upper_bounds(), constraint_upper);
    return true;
  }

  bool get_starting_point(Index size, bool wants_point, double* point, bool wants_bound_multipliers,
                          double* lower, double* upper, Index constraints, bool wants_multipliers,
                          double* multipliers) override {
    if (wants_point) std::ranges::copy(point_, point);
    if (wants_bound_multipliers) {
      std::fill_n(lower, size, 0);
      std::fill_n(upper, size, 0);
    }
    if (wants_multipliers) std::fill_n(multipliers, constraints, 0);
    return true;
  }

  bool eval_f(Index /*size*/, const double* point, bool /*is_new*/, double& value) override {
    return gives(&value, 1, [&] { value = objective()(point); });
  }

  bool eval_grad_f(Index size, const double* point, bool /*is_new*/, double* gradient) override {
    return gives(gradient, size, [&] { objective()(point, gradient); });
  }

  bool eval_g(Index /*size*/, const double* point, bool /*is_new*/, Index constraints,
              double* values) override {
    return gives(values, constraints, [&] { objective().constraints(point, values); });
  }

  bool eval_jac_g(Index size, const double* point, bool /*is_new*/, Index /*constraints*/,
                  Index entries, Index* rows, Index* columns, double* values) override {
    if (values != nullptr)
      return gives(values, entries,
                   [&] { objective().constraints(point, values_.data(), values); });
    for (Index i = 0; i < entries; ++i) {
      rows[i] = i / size;
      columns[i] = i % size;
    }
    return true;
  }

  bool eval_h(Index size, const double* point, bool /*is_new*/, double cost_factor,
              Index /*constraints*/, const double* multipliers, bool /*are_new*/, Index entries,
              Index* rows, Index* columns, double* values) override {
    if (values == nullptr) {
      for (Index row = 0; row < size; ++row) {
        rows = std::fill_n(rows, row + 1, row);
        for (Index column = 0; column <= row; ++column) *columns++ = column;
      }
      return true;
    }
    return gives(values, entries, [&] {
      hessian_.resize(point_.size() * point_.size());
      objective().lagrangian_hessian(point, cost_factor, multipliers, hessian_.data());
      for (std::size_t row = 0; row < point_.size(); ++row)
        std::copy_n(hessian_.data() + row * point_.size(), row + 1, values + row * (row + 1) / 2);
    });
  }

  bool intermediate_callback(Ipopt::AlgorithmMode /*mode*/, Index /*iteration*/, double /*value*/,
                             double /*primal*/, double /*dual*/, double /*barrier*/,
                             double /*step*/, double /*regularization*/, double /*dual_step*/,
                             double /*primal_step*/, Index /*trials*/,
                             const Ipopt::IpoptData* /*data*/,
                             Ipopt::IpoptCalculatedQuantities* /*quantities*/) override {
    return !callback_.failed();
  }

  // IPOPT widens the bounds a little while it works.
  void finalize_solution(Ipopt::SolverReturn /*status*/, Index /*size*/, const double* point,
                         const double* /*lower*/, const double* /*upper*/, Index /*constraints*/,
                         const double* /*values*/, const double* /*multipliers*/, double /*value*/,
                         const Ipopt::IpoptData* /*data*/,
                         Ipopt::IpoptCalculatedQuantities* /*quantities*/) override {
    for (std::size_t i = 0; point != nullptr && i < point_.size(); ++i)
      point_[i] =
          std::clamp(point[i], objective().lower_bounds()[i], objective().upper_bounds()[i]);
  }

 private:
  const Objective& objective() const { return callback_.objective(); }

  /// Whether `work` ends well and leaves finite numbers. IPOPT backs off if not.
  template <class Work>
  bool gives(const double* numbers, Index count, const Work& work) {
    const auto start = std::chrono::steady_clock::now();
    callback_.guard([&](const Objective& /*objective*/) {
      work();
      return 0.0;
    });
    time_ += std::chrono::steady_clock::now() - start;
    return !callback_.failed() && std::all_of(numbers, numbers + count,
                                              [](double number) { return std::isfinite(number); });
  }

  Callback callback_;
  std::vector<double> point_;
  std::vector<double> values_;
  std::vector<double> hessian_;
  std::chrono::duration<double> time_{};
};

struct IpoptResult {
  Ipopt::ApplicationReturnStatus status = Ipopt::Internal_Error;
  double value = 0;               ///< Of the point where the model is left.
  double evaluation_seconds = 0;  ///< The objective's share of the solve's time.
};

/// Runs IPOPT, with the application's options, from the model's point.
///
///     Ipopt::SmartPtr<Ipopt::IpoptApplication> application = IpoptApplicationFactory();
///     application->Initialize();
///     tg::adapters::minimize(*application, f);
///
/// The model is left at IPOPT's answer. If IPOPT has not solved the problem, it is left at the best
/// point within the constraints, or if there was none at IPOPT's last. Throws what the model threw.
inline IpoptResult minimize(Ipopt::IpoptApplication& application, const Objective& objective) {
  IpoptProblem* problem = std::make_unique<IpoptProblem>(objective).release();
  const Ipopt::SmartPtr<Ipopt::TNLP> owner = problem;
  const Ipopt::ApplicationReturnStatus status = application.OptimizeTNLP(owner);
  detail::restore_best_on_error(objective, [&] { problem->rethrow(); });
  const bool solved =
      status == Ipopt::Solve_Succeeded || status == Ipopt::Solved_To_Acceptable_Level;
  return {status, detail::adopt_answer(objective, problem->point(), solved), problem->seconds()};
}

}  // namespace tickgraph::adapters
