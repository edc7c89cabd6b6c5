// The same model as a plain loop, with every size fixed at compile time.

#include <algorithm>
#include <cmath>
#include <string>

#include "cart_pole.hpp"

namespace {

constexpr std::size_t units = 16;

template <std::size_t Size>
std::array<double, Size> load(const harness::Side& side, const std::string& name) {
  std::array<double, Size> values{};
  std::ranges::copy(side.array<double>(name).values, values.begin());
  return values;
}

}  // namespace

int main(int argc, char** argv) {
  const harness::Side side(argc, argv);
  const auto start = load<4>(side, "start");
  const auto weight = load<4 * units>(side, "layer0.weight");
  const auto bias = load<units>(side, "layer0.bias");
  const auto head = load<units>(side, "layer1.weight");
  const double head_bias = load<1>(side, "layer1.bias")[0];

  cart_pole::serve(side, [&](std::vector<double>& angles) {
    std::array<double, 4> state = start;
    for (double& angle : angles) {
      std::array<double, units> sums = bias;
      for (std::size_t i = 0; i < state.size(); ++i) {
        for (std::size_t j = 0; j < units; ++j) sums[j] += state[i] * weight[i * units + j];
      }
      double force = head_bias;
      for (std::size_t j = 0; j < units; ++j) force += head[j] * std::tanh(sums[j]);
      state = cart_pole::advance(state, force, std::sin(state[2]), std::cos(state[2]));
      angle = state[2];
    }
  });
}
