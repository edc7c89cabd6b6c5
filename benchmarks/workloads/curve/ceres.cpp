// One cost function for all rows, which spares Ceres a call for each.

#include <ceres/autodiff_cost_function.h>
#include <ceres/version.h>

#include <memory>
#include <vector>

#include "curve.hpp"
#include "harness/jacobians.hpp"

namespace {

struct Residuals {
  template <class Number>
  bool operator()(const Number* b, Number* residuals) const {
    for (std::size_t i = 0; i < x.size(); ++i) residuals[i] = curve::model(b, x[i]) - y[i];
    return true;
  }

  std::vector<double> x;
  std::vector<double> y;
};

}  // namespace

int main(int argc, char** argv) {
  const harness::Side side(argc, argv);
  side.describe("Ceres", CERES_VERSION_STRING);
  auto functor = std::make_unique<Residuals>(
      Residuals{side.array<double>("x").values, side.array<double>("y").values});
  const ceres::AutoDiffCostFunction<Residuals, 250, 8> cost(functor.release());
  harness::serve_jacobians(side, 250, [&](const double* point, auto& residuals, double* rows) {
    cost.Evaluate(&point, residuals.data(), &rows);
  });
}
