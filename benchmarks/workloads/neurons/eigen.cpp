// A compressed row-major matrix times a vector, then the sigmoid.

#include <Eigen/SparseCore>
#include <string>
#include <vector>

#include "harness/side.hpp"

int main(int argc, char** argv) {
  const harness::Side side(argc, argv);
  side.describe("Eigen", std::to_string(EIGEN_WORLD_VERSION) + '.' +
                             std::to_string(EIGEN_MAJOR_VERSION) + '.' +
                             std::to_string(EIGEN_MINOR_VERSION));
  const auto parents = side.array<double>("parents");
  const auto weights = side.array<double>("weights");
  const auto size = static_cast<Eigen::Index>(parents.shape[0]);
  const Eigen::VectorXd biases =
      Eigen::VectorXd::Map(side.array<double>("biases").values.data(), size);
  std::vector<Eigen::Triplet<double>> entries;
  for (std::size_t i = 0; i < parents.values.size(); ++i) {
    entries.emplace_back(i / parents.shape[1], static_cast<int>(parents.values[i]),
                         weights.values[i]);
  }
  Eigen::SparseMatrix<double, Eigen::RowMajor> matrix(size, size);
  matrix.setFromTriplets(entries.begin(), entries.end());

  Eigen::VectorXd values = Eigen::VectorXd::Zero(size);
  Eigen::VectorXd sums(size);
  const auto tick = [&](std::size_t /*index*/) {
    sums = biases;
    sums.noalias() += matrix * values;
    values = sums.array().logistic();
  };
  for (std::size_t index = 0; index < 3; ++index) tick(index);
  side.result("values after 3 ticks", values);
  side.serve(tick);
}
