#include <cstddef>
#include <vector>

#include "support/allocations.hpp"
#include "support/errors.hpp"
#include "tickgraph/graph/graph.hpp"
#include "tickgraph/modules/attention.hpp"
#include "tickgraph/modules/conv.hpp"
#include "tickgraph/modules/embedding.hpp"
#include "tickgraph/modules/pad.hpp"
#include "tickgraph/modules/upsample.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/nn/recurrent.hpp"
#include "tickgraph/nn/scan.hpp"
#include "tickgraph/transform/compile.hpp"

namespace tickgraph::testing {

TEST_CASE("ten million ticks count exactly, and allocate nothing") {
  const Graph<double> g;
  const auto counter = g.delay({1});
  counter.feed(counter + 1);
  g.tick();
  CHECK(allocations_in([&] {
          for (int i = 1; i < 10'000'000; ++i) g.tick();
        }) == 0);
  CHECK(counter.item() == 10'000'000);
}

TEST_CASE("a size that overflows or exceeds memory is an Error, and the graph goes on") {
  const Graph g;
  const auto image = g.input("image", {any, 2, 2, 4});
  const auto row = g.input("row", {any, 4});
  const auto total = nn::sum(image) + nn::sum(row);
  image.set(1);
  row.set(0);

  const MemoryShortage cap(1 << 26);
  for (const int bits : {31, 32, 33, 58, 60, 61, 62, 63}) {
    CAPTURE(bits);
    const std::size_t huge = std::size_t{1} << bits;
    CHECK_THROWS_AS(g.input("", {huge, huge}).set(0), Error);
    CHECK_THROWS_AS(g.input("", {huge}).set(0), Error);
    CHECK_THROWS_AS(g.delay({huge}), Error);
    CHECK_THROWS_AS(g.delay({4}, 0, {.steps = huge}), Error);
    CHECK_THROWS_AS(nn::Linear<>{huge}(row), Error);
    CHECK_THROWS_AS(nn::LSTM<>{huge}(row), Error);
    CHECK_THROWS_AS(nn::Embedding(huge, 4)(row), Error);
    CHECK_THROWS_AS(nn::Conv2d(huge, 3)(image), Error);
    CHECK_THROWS_AS(nn::Conv2d(1, huge)(image), Error);
    CHECK_THROWS_AS(nn::ConvTranspose2d(1, 1, {.stride = huge})(image).view(), Error);
    CHECK_THROWS_AS(nn::Upsample2d<>({huge, huge})(image).view(), Error);
    CHECK_THROWS_AS(nn::Pad2d<>({huge, huge})(image).view(), Error);
    CHECK_THROWS_AS(nn::reshape(row, {huge, huge, 4}).view(), Error);
    CHECK_THROWS_AS(nn::split(row, huge), Error);
  }
  CHECK(total.item() == 16);
}

TEST_CASE("a batch that memory cannot hold is an Error, and a smaller one then works") {
  const Graph g;
  const auto body = g.child();
  const auto u = body.input("u", {any, 1});
  const auto h = nn::LSTM(64)(u);
  const auto x = g.input("x", {any, any, 1});
  const auto loss = nn::mean(nn::Linear(64)(nn::Scan(u, h)(x)));
  const auto function = compile(g, {x}, {loss});
  const std::vector<float> small(6, 0.5);
  const std::vector<float> large(100'000, 0.5);
  x.set(small, {2, 3, 1});
  g.backward(loss);
  const float expected = loss.item();
  const float gradient = g.parameters()[0].grad_view()[0];

  const MemoryShortage cap(1 << 20);
  x.set(large, {1000, 100, 1});
  check_error([&] { g.backward(loss); }, {"Scan", "out of memory"});
  check_error([&] { function({large, {1000, 100, 1}}); }, {"out of memory"});
  check_error([&] { body.reset(100'000); }, {"out of memory"});

  x.set(small, {2, 3, 1});
  g.backward(loss);
  CHECK(loss.item() == expected);
  CHECK(g.parameters()[0].grad_view()[0] == gradient);
  CHECK(function({small, {2, 3, 1}}).view(0)[0] == doctest::Approx(expected));
  u.set(1);
  CHECK(h.view().shape() == Shape{1, 64});
}

}  // namespace tickgraph::testing
