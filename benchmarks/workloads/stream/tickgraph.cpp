#include "harness/tickgraph_side.hpp"
#include "stream.hpp"
#include "tickgraph/nn/recurrent.hpp"

namespace nn = tickgraph::nn;

int main(int argc, char** argv) {
  const harness::TickgraphSide side(argc, argv);
  const tg::Graph g;
  const auto x = g.input("x", {1, 1});
  const auto y = nn::Linear(1, {.name = "layer0"})(nn::LSTM(32, {.name = "lstm"})(x));
  side.load_parameters(g);

  stream::serve(side, [&](float sample) {
    x.set(sample);
    const float output = y.item();
    g.tick();
    return output;
  });
}
