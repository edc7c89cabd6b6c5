#include <array>

#include "cart_pole.hpp"
#include "harness/tickgraph_side.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/transform/compile.hpp"

namespace nn = tickgraph::nn;

int main(int argc, char** argv) {
  const harness::TickgraphSide side(argc, argv);
  const tg::Graph<double> g;
  const auto start = side.array<double>("start").values;
  std::array<tg::Var<double>, 4> state;
  for (std::size_t i = 0; i < state.size(); ++i) state[i] = g.delay({1}, start[i]);

  const auto seen = nn::concatenate({state[0], state[1], state[2], state[3]});
  const auto hidden = nn::Linear<double>(16, {.name = "layer0", .activation = "tanh"})(seen);
  const auto force = nn::Linear<double>(1, {.name = "layer1"})(hidden);
  const auto next = cart_pole::advance(state, force, nn::sin(state[2]), nn::cos(state[2]));
  for (std::size_t i = 0; i < state.size(); ++i) state[i].feed(next[i]);
  side.load_parameters(g);

  const auto f = tg::compile(g, {}, {next[2]});
  cart_pole::serve(side, [&](std::vector<double>& angles) {
    f.reset();
    for (double& angle : angles) {
      angle = f().view(0)[0];
      f.tick();
    }
  });
}
