// The same model with every size fixed at compile time.

#define EIGEN_STACK_ALLOCATION_LIMIT 0  // The weights of 96 units are larger than its default.
#include <Eigen/Core>
#include <string>

#include "stream.hpp"

namespace {

template <int Rows, int Columns = 1>
using Matrix = Eigen::Matrix<float, Rows, Columns>;

/// Eigen's columns are contiguous, so this gives the transpose of our [in, out].
template <int Rows, int Columns = 1>
Matrix<Rows, Columns> load(const harness::Side& side, const std::string& name) {
  return Eigen::Map<const Matrix<Rows, Columns>>(side.array(name).values.data());
}

template <int Units, bool Gru>
void serve(const harness::Side& side, const stream::Model& model) {
  constexpr int width = (Gru ? 3 : 4) * Units;
  const auto weight = load<width>(side, model.cell + ".weight");
  const auto bias = load<width>(side, model.cell + ".bias");
  const auto recurrent = load<width, Units>(side, model.cell + ".recurrent_weight");
  const auto inner_bias = load<Units>(side, model.cell + (Gru ? ".recurrent_bias" : ".bias"));
  const auto head = load<Units>(side, model.head + ".weight");
  const float head_bias = load<1>(side, model.head + ".bias")[0];

  Matrix<Units> h = Matrix<Units>::Zero();
  Matrix<Units> c = h;
  const auto gate = [](const Matrix<width>& sums, int index) {
    return sums.template segment<Units>(index * Units).array();
  };
  stream::serve(side, [&](float sample) {
    Matrix<width> z = bias + sample * weight;
    if constexpr (Gru) {
      Matrix<width> r;
      r.noalias() = recurrent * h;
      c = (gate(z, 2) + (gate(z, 0) + gate(r, 0)).logistic() * (gate(r, 2) + inner_bias.array()))
              .tanh();
      h = c.array() + (gate(z, 1) + gate(r, 1)).logistic() * (h - c).array();
    } else {
      z.noalias() += recurrent * h;
      c = gate(z, 1).logistic() * c.array() + gate(z, 0).logistic() * gate(z, 2).tanh();
      h = gate(z, 3).logistic() * c.array().tanh();
    }
    return head.dot(h) + head_bias;
  });
}

template <int... Units>
bool serve_one_of(const harness::Side& side, const stream::Model& model) {
  return ((model.units == Units &&
           ((model.gru ? serve<Units, true> : serve<Units, false>)(side, model), true)) ||
          ...);
}

}  // namespace

int main(int argc, char** argv) {
  const harness::Side side(argc, argv);
  side.describe("Eigen", std::to_string(EIGEN_WORLD_VERSION) + '.' +
                             std::to_string(EIGEN_MAJOR_VERSION) + '.' +
                             std::to_string(EIGEN_MINOR_VERSION));
  return serve_one_of<16, 24, 32, 48, 64, 96>(side, stream::Model(side)) ? 0 : 1;
}
