#include "harness/tickgraph_side.hpp"
#include "stream.hpp"
#include "tickgraph/nn/recurrent.hpp"
#include "tickgraph/transform/compile.hpp"

namespace nn = tickgraph::nn;

int main(int argc, char** argv) {
  const harness::TickgraphSide side(argc, argv);
  const stream::Model model(side);
  const tg::Graph g;
  const auto x = g.input("x", {1, 1});
  const auto h = model.gru ? nn::GRU(model.units, {.name = model.cell})(x)
                           : nn::LSTM(model.units, {.name = model.cell})(x);
  const auto y = nn::Linear(1, {.name = model.head})(h);
  side.load_parameters(g);

  if (side.setting("compiled") == 0) {
    stream::serve(side, [&](float sample) {
      x.set(sample);
      const float output = y.item();
      g.tick();
      return output;
    });
    return 0;
  }
  const auto f = tg::compile(g, {x}, {y});
  stream::serve(side, [&](float sample) {
    const float output = f(sample).view(0)[0];
    f.tick();
    return output;
  });
}
