#include "c/handles.hpp"

using namespace tickgraph;
using namespace tickgraph::c;

namespace {

template <class Action>
tg_status with_objective(const char* function, const tg_objective* objective,
                         const Action& action) {
  return guarded(function, [&] { action(at(objective, "objective").content); });
}

/// An array of the point's size.
template <class Number>
Number* like_point(const Objective& f, Number* values, size_t size, const char* name = "point") {
  return array_at(values, size, f.size(), name).data();
}

double* hessian_at(const Objective& f, double* hessian, size_t count) {
  return array_at(hessian, count, f.size() * f.size(), "hessian").data();
}

void copy_limits(const std::vector<double>& from_lower, const std::vector<double>& from_upper,
                 double* lower, double* upper, size_t count) {
  array_at(upper, count, "upper");
  copy_out(from_lower, lower, count, "lower");
  copy_out(from_upper, upper, count, "upper");
}

}  // namespace

tg_status tg_objective_create(tg_model* model, tg_var loss, const tg_options* options_or_null,
                              tg_objective** objective) {
  return with(__func__, model, [&](auto& m) {
    give(objective, "objective", [&] {
      return Objective(m.graph, m.var(loss, "loss"), or_defaults(options_or_null).objective);
    });
  });
}

tg_status tg_least_squares(tg_model* model, tg_var residuals, const tg_options* options_or_null,
                           tg_objective** objective) {
  return with(__func__, model, [&](auto& m) {
    give(objective, "objective", [&] {
      return Objective::least_squares(m.graph, m.var(residuals, "residuals"),
                                      or_defaults(options_or_null).objective);
    });
  });
}

tg_status tg_objective_free(tg_objective* objective) { return take_back(objective); }

tg_status tg_objective_size(const tg_objective* objective, size_t* size) {
  return with_objective(__func__, objective,
                        [&](const Objective& f) { at(size, "size") = f.size(); });
}

tg_status tg_objective_entry_count(const tg_objective* objective, size_t* count) {
  return with_objective(__func__, objective,
                        [&](const Objective& f) { at(count, "count") = f.layout().size(); });
}

tg_status tg_objective_entry(const tg_objective* objective, size_t index, tg_entry* entry) {
  return with_objective(__func__, objective, [&](const Objective& f) {
    at(entry, "entry") = entry_for_c(f.layout(), index);
  });
}

tg_status tg_objective_point(const tg_objective* objective, double* point, size_t size) {
  return with_objective(__func__, objective,
                        [&](const Objective& f) { copy_out(f.point(), point, size, "point"); });
}

tg_status tg_objective_assign(tg_objective* objective, const double* point, size_t size) {
  return with_objective(__func__, objective, [&](const Objective& f) {
    f.assign({like_point(f, point, size), size});
  });
}

tg_status tg_objective_bounds(const tg_objective* objective, double* lower, double* upper,
                              size_t size) {
  return with_objective(__func__, objective, [&](const Objective& f) {
    copy_limits(f.lower_bounds(), f.upper_bounds(), lower, upper, size);
  });
}

tg_status tg_objective_value(tg_objective* objective, const double* point, size_t size,
                             double* value, double* gradient_or_null) {
  return with_objective(__func__, objective, [&](const Objective& f) {
    double& result = at(value, "value");
    result = f(like_point(f, point, size), gradient_or_null);
  });
}

tg_status tg_objective_hessian_product(tg_objective* objective, const double* point, size_t size,
                                       const double* direction, double* product) {
  return with_objective(__func__, objective, [&](const Objective& f) {
    like_point(f, point, size);
    f.hessian_product(point, like_point(f, direction, size, "direction"),
                      like_point(f, product, size, "product"));
  });
}

tg_status tg_objective_hessian(tg_objective* objective, const double* point, size_t size,
                               double* hessian, size_t count) {
  return with_objective(__func__, objective, [&](const Objective& f) {
    f.hessian(like_point(f, point, size), hessian_at(f, hessian, count));
  });
}

tg_status tg_objective_residual_count(tg_objective* objective, size_t* count) {
  return with_objective(__func__, objective,
                        [&](const Objective& f) { at(count, "count") = f.residual_count(); });
}

tg_status tg_objective_residuals(tg_objective* objective, const double* point, size_t size,
                                 double* residuals, size_t count, double* jacobian_or_null) {
  return with_objective(__func__, objective, [&](const Objective& f) {
    f.residuals(like_point(f, point, size),
                array_at(residuals, count, f.residual_count(), "residuals"), jacobian_or_null);
  });
}

tg_status tg_objective_constraint_count(const tg_objective* objective, size_t* count) {
  return with_objective(__func__, objective,
                        [&](const Objective& f) { at(count, "count") = f.constraint_count(); });
}

tg_status tg_objective_constraint_bounds(const tg_objective* objective, double* lower,
                                         double* upper, size_t count) {
  return with_objective(__func__, objective, [&](const Objective& f) {
    copy_limits(f.constraint_lower_bounds(), f.constraint_upper_bounds(), lower, upper, count);
  });
}

tg_status tg_objective_constraints(tg_objective* objective, const double* point, size_t size,
                                   double* values, size_t count, double* jacobian_or_null) {
  return with_objective(__func__, objective, [&](const Objective& f) {
    f.constraints(like_point(f, point, size),
                  array_at(values, count, f.constraint_count(), "values").data(), jacobian_or_null);
  });
}

tg_status tg_objective_lagrangian_hessian(tg_objective* objective, const double* point, size_t size,
                                          double cost_factor, const double* multipliers,
                                          size_t multiplier_count, double* hessian, size_t count) {
  return with_objective(__func__, objective, [&](const Objective& f) {
    array_at(multipliers, multiplier_count, f.constraint_count(), "multipliers");
    f.lagrangian_hessian(like_point(f, point, size), cost_factor, multipliers,
                         hessian_at(f, hessian, count));
  });
}

tg_status tg_objective_restore_best(tg_objective* objective, double* value) {
  return with_objective(__func__, objective, [&](const Objective& f) {
    double& result = at(value, "value");
    result = f.restore_best();
  });
}
