// Random causal graphs, cut into random blocks, against the whole sequence.

#include <array>

#include "tickgraph/modules/conv.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/modules/pad.hpp"
#include "tickgraph/modules/pool.hpp"
#include "tickgraph/modules/upsample.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/nn/recurrent.hpp"
#include "tickgraph/nn/scan.hpp"
#include "transform/streams.hpp"

namespace tickgraph::testing {
namespace {

class RandomModel {
 public:
  explicit RandomModel(Random& random) : random_(random) {}

  /// Keeps the number of steps.
  Signal same_length(const Signal& x) {
    const nn::Padding padding = pick(2) == 0 ? "causal" : "same";
    switch (pick(8)) {
      case 0:
        return nn::tanh(nn::Linear<double>(2, {.bias_initializer = "ones"})(x));
      case 1:
        return recurrent(x);
      case 2:
        return nn::MaxPool1d<double>(1 + pick(4), {.stride = 1, .padding = padding})(x);
      case 3:
        return nn::AveragePool1d<double>(
            1 + pick(4), {.stride = 1, .padding = padding, .count_padding = pick(2) == 0})(x);
      case 4: {
        const std::size_t count = 1 + pick(3);
        return nn::Slice<double>(1, 0, -static_cast<std::ptrdiff_t>(count))(padded(x, count, 0));
      }
      case 5:
        return same_length(x) * same_length(x) + x;
      default:
        return nn::Conv1d<double>(2, 1 + pick(4),
                                  {.padding = padding,
                                   .dilation = 1 + pick(4),
                                   .groups = 1 + pick(2),
                                   .bias_initializer = "ones"})(x);
    }
  }

  Signal any_layer(const Signal& x) {
    const std::array<nn::Padding, 4> paddings{"causal", "same", "valid", {pick(3), pick(3)}};
    const nn::ConvOptions options{.stride = 1 + pick(3),
                                  .padding = paddings.at(pick(4)),
                                  .dilation = 1 + pick(2),
                                  .bias_initializer = "ones"};
    switch (pick(12)) {
      case 0:
      case 1:
        return nn::Conv1d<double>(2, 1 + pick(5), options)(x);
      case 2:
        return nn::ConvTranspose1d<double>(2, 1 + pick(5), options)(x);
      case 3:
        return padded(x, pick(4), pick(3));
      case 4:
        return nn::Slice<double>(1, static_cast<std::ptrdiff_t>(pick(3)),
                                 pick(2) == 0 ? -1 : nn::to_end, 1 + pick(2))(x);
      case 5:
        return nn::Upsample1d<double>(1 + pick(3),
                                      {.mode = pick(2) == 0 ? "nearest" : "linear"})(x);
      case 6:
        return nn::MaxPool1d<double>(2)(x);
      case 7:
        return nn::CumSum<double>(1)(x);
      default:
        return same_length(x);
    }
  }

 private:
  std::size_t pick(std::size_t count) { return random_.below(count); }

  Signal padded(const Signal& x, std::size_t before, std::size_t after) {
    constexpr std::array modes{"constant", "constant", "replicate", "reflect"};
    return nn::Pad1d<double>({before, after},
                             {.mode = modes.at(pick(4)), .value = pick(2) == 0 ? 0 : 0.5})(x);
  }

  Signal recurrent(const Signal& x) {
    const Graph<double> body = x.graph().child();
    const Signal u = body.input("u", {any, 2});
    const Signal past = body.delay({any, 2}, 0.25, {.steps = 1 + pick(3)});
    const Signal out = nn::GRU<double>(2)(u + past) + 0.1;
    past.feed(out);
    return nn::Scan<double>(u, out)(x);
  }

  Random& random_;
};

TEST_CASE("random causal graphs in random blocks equal the whole sequence") {
  for (int seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Graph<double> g({.seed = seed});
    const Signal x = g.input("x", {any, any, 2});
    RandomModel model(random);
    Signal y = x;
    for (std::size_t depth = 1 + random.below(4); depth > 0; --depth) y = model.any_layer(y);
    check_stream(x, y, {1 + random.below(2), 48, 2}, random);
  }
}

TEST_CASE("images stream along either of their axes") {
  for (int seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const std::size_t axis = 1 + random.below(2);
    Shape shape{any, 7, 7, 2};
    shape[axis] = any;
    const Graph<double> g;
    const Signal x = g.input("x", shape);
    const auto extent = [&](std::size_t most) {
      return nn::Extent(1 + random.below(most), 1 + random.below(most));
    };
    Signal y =
        nn::Pad2d<double>({1, 0, 2, 1}, {.mode = seed % 2 == 0 ? "constant" : "replicate"})(x);
    y = nn::Conv2d<double>(2, extent(3), {.stride = extent(2), .dilation = extent(2)})(y);
    y = nn::ConvTranspose2d<double>(2, {2 + random.below(2), 3}, {.stride = extent(2)})(y);
    y = nn::AveragePool2d<double>(extent(3), {.stride = extent(2), .padding = "same"})(y);
    shape[0] = 2;
    shape[axis] = 20;
    check_stream(x, y, shape, random, axis, axis);
  }
}

}  // namespace
}  // namespace tickgraph::testing
