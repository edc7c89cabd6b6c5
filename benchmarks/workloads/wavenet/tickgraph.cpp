#include "blocks.hpp"
#include "harness/tickgraph_side.hpp"
#include "tickgraph/modules/conv.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/transform/compile.hpp"
#include "tickgraph/transform/streaming.hpp"

namespace nn = tickgraph::nn;
using tg::detail::join;

int main(int argc, char** argv) {
  const harness::TickgraphSide side(argc, argv);
  const tg::Graph g;
  const auto x = g.input("x", {1, tg::any, 1});
  tg::Var<> h = x;
  tg::Var<> skips;
  for (const int stack : {0, 1}) {
    const int channels = 16 >> stack;
    h = nn::Conv1d(channels, 1, {.name = join("in", stack), .bias = false})(h);
    for (int dilation = 1; dilation <= 512; dilation *= 2) {
      const std::string layer = join(stack, '_', dilation);
      const nn::Conv1d conv(channels, 3,
                            {.name = "conv" + layer, .padding = "causal", .dilation = dilation});
      const auto z =
          nn::tanh(conv(h) + nn::Conv1d(channels, 1, {.name = "dry" + layer, .bias = false})(x));
      skips = skips ? skips + z : z;
      h = h + nn::Conv1d(channels, 1, {.name = "mix" + layer})(z);
    }
    skips =
        nn::Conv1d(stack == 0 ? 8 : 1, 1, {.name = join("head", stack), .bias = stack == 1})(skips);
  }
  side.load_parameters(g);

  const auto s = tg::streaming(g, {x}, {skips});
  const auto f = tg::compile(s, s.inputs, s.outputs);
  wavenet::serve(side, [&](std::span<const float> block) {
    const auto y = f(block).view(0);
    f.tick();
    return std::span(y.data(), y.size());
  });
}
