// The same model with every size fixed at compile time.

#include <Eigen/Core>
#include <string>

#include "stream.hpp"

namespace {

constexpr int units = 32;

template <int Rows, int Columns = 1>
using Matrix = Eigen::Matrix<float, Rows, Columns>;

/// Eigen's columns are contiguous, so this gives the transpose of our [in, out].
template <int Rows, int Columns = 1>
Matrix<Rows, Columns> load(const harness::Side& side, const std::string& name) {
  return Eigen::Map<const Matrix<Rows, Columns>>(side.array(name).values.data());
}

}  // namespace

int main(int argc, char** argv) {
  const harness::Side side(argc, argv);
  side.describe("Eigen", std::to_string(EIGEN_WORLD_VERSION) + '.' +
                             std::to_string(EIGEN_MAJOR_VERSION) + '.' +
                             std::to_string(EIGEN_MINOR_VERSION));
  const auto weight = load<4 * units>(side, "lstm.weight");
  const auto bias = load<4 * units>(side, "lstm.bias");
  const auto recurrent = load<4 * units, units>(side, "lstm.recurrent_weight");
  const auto head = load<units>(side, "layer0.weight");
  const float head_bias = load<1>(side, "layer0.bias")[0];

  Matrix<units> h = Matrix<units>::Zero();
  Matrix<units> c = h;
  stream::serve(side, [&](float sample) {
    Matrix<4 * units> z = bias + sample * weight;
    z.noalias() += recurrent * h;
    const auto gate = [&](int index) { return z.segment<units>(index * units).array(); };
    c = gate(1).logistic() * c.array() + gate(0).logistic() * gate(2).tanh();
    h = gate(3).logistic() * c.array().tanh();
    return head.dot(h) + head_bias;
  });
}
