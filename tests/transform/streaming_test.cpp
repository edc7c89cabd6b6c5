#include <sstream>

#include "support/allocations.hpp"
#include "support/errors.hpp"
#include "tickgraph/modules/attention.hpp"
#include "tickgraph/modules/conv.hpp"
#include "tickgraph/modules/embedding.hpp"
#include "tickgraph/modules/lambda.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/modules/pad.hpp"
#include "tickgraph/modules/pool.hpp"
#include "tickgraph/modules/take.hpp"
#include "tickgraph/modules/upsample.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/nn/recurrent.hpp"
#include "tickgraph/nn/scan.hpp"
#include "tickgraph/transform/derivatives.hpp"
#include "transform/streams.hpp"

namespace tickgraph::testing {
namespace {

struct Sequence {
  Graph<double> g;
  Signal x = g.input("x", {any, any, 2});
  Random random{1};

  Stream<double> checked(const Signal& y) { return check_stream(x, y, {2, 30, 2}, random); }
};

Signal convolved(const Signal& x, std::size_t kernel,
                 const nn::ConvOptions& options = {.padding = "causal"}) {
  return nn::Conv1d<double>(2, kernel, options)(x);
}

nn::Scan<double> lstm_over(const Graph<double>& g, const nn::ScanOptions& options) {
  const Graph<double> body = g.child();
  const Signal u = body.input("u", {any, 2});
  return {u, nn::LSTM<double>(2)(u), options};
}

/// y[t] = x[t + 1] - x[t - 1], with zeros beyond the ends.
struct Difference : Module<Difference, double> {
  static constexpr auto type = "Difference";

  void reach(Reach& r) const { r.past = r.future = 1; }
  void setup(Setup<double>& s) const { s.output(s.input(0)); }
  void forward(Forward<double>& c) const {
    const auto x = c.input(0);
    for (std::size_t i = 0; i < x.size(); ++i) {
      const std::size_t t = i / 2 % x.shape()[1];
      c.output(0)[i] = (t + 1 < x.shape()[1] ? x[i + 2] : 0) - (t > 0 ? x[i - 2] : 0);
    }
  }
};

TEST_CASE("a stream's latency is as small as the model allows") {
  Sequence m;
  CHECK(m.checked(convolved(m.x, 1)).latency() == 0);
  CHECK(m.checked(convolved(m.x, 3, {.padding = "causal", .dilation = 8})).latency() == 0);
  CHECK(m.checked(convolved(nn::Pad1d<double>({4, 0})(m.x), 5, {.padding = "valid"})).latency() ==
        0);
  CHECK(m.checked(convolved(m.x, 5, {}) + convolved(m.x, 3, {})).latency() == 2);
  CHECK(m.checked(Difference()(Difference()(m.x))).latency() == 2);
  CHECK(m.checked(nn::ConvTranspose1d<double>(2, 4, {.stride = 2, .padding = "causal"})(m.x))
            .latency() == 3);
  const auto strided = m.checked(nn::MaxPool1d<double>(2)(convolved(m.x, 3, {.stride = 3})));
  CHECK(strided.latency() == 0);
  CHECK(strided.block_multiple() == 6);
  strided.inputs[0].set(std::vector<double>(12), {2, 3, 2});
  check_error([&] { strided.update(); }, {"block_multiple()"});
  check_error([&] { strided.latency(1); }, {"less than 1"});
}

TEST_CASE("time is followed through transposes and reshapes") {
  Sequence m;
  const Signal turned = nn::Transpose<double>({0, 2, 1})(convolved(m.x, 3, {}));
  check_stream(m.x, nn::Pad1d<double>({1, 0})(turned), {2, 30, 2}, m.random, 1, 2);
  const Signal framed = nn::Reshape<double>({any, any, 6})(convolved(m.x, 3, {}));
  CHECK(m.checked(convolved(framed, 2)).block_multiple() == 3);
  m.checked(convolved(nn::Reshape<double>({any, any, 1})(m.x), 4));

  const Graph<double> g;
  const Signal samples = g.input("samples", {any});
  const Signal y = convolved(nn::Reshape<double>({1, any, 1})(samples), 3);
  check_stream(samples, y, {30}, m.random, 0, 1);
  const Signal fixed = g.input("fixed", {2, 30, 2});
  const Signal rows = nn::Linear<double>(2)(nn::Reshape<double>({60, 2})(fixed));
  check_stream(fixed, convolved(nn::Reshape<double>({2, 30, 2})(rows), 3), {2, 30, 2}, m.random);
}

TEST_CASE("time is followed through products and reductions, and joined constants are padding") {
  Sequence m;
  const Signal matrix = m.g.constant({{1, 2}, {-3, 0.5}});
  const Signal turned = nn::transpose(m.x, {0, 2, 1});
  m.checked(convolved(nn::matmul(m.x, matrix), 3));
  m.checked(convolved(nn::transpose(nn::matmul(matrix, turned), {0, 2, 1}), 3));
  m.checked(nn::matmul(m.x, m.g.constant({1, -2})));
  m.checked(nn::sum(turned, 1));
  check_error([&] { m.checked(nn::matmul(turned, m.x)); }, {"MatMul", "whole sequence"});

  const Signal fixed = m.g.input("fixed", {2, any, 2});
  const auto padded = [&](const std::vector<double>& start) {
    const Signal joined = nn::concatenate({m.g.constant({start, {2, 2, 2}}), fixed}, 1);
    return check_stream(fixed, convolved(joined, 3, {.padding = "valid"}), {2, 30, 2}, m.random);
  };
  CHECK(padded(std::vector(8, 0.5)).latency() == 0);
  check_error([&] { padded({1, 2, 3, 4, 5, 6, 7, 8}); }, {"a constant of one value"});
}

TEST_CASE("a Scan starts from its initial state, however late its first step comes") {
  Sequence m;
  const Signal start = m.g.constant({{0.5, -1}});
  for (const std::size_t kernel : {1, 7})
    m.checked(lstm_over(m.g, {.initial_state = true})(convolved(m.x, kernel, {}), start, start));
}

TEST_CASE("what reads the last step is as if the signal ended now") {
  Sequence m;
  const auto states =
      lstm_over(m.g, {.final_state = true})({convolved(m.x, 2, {.padding = "valid"})});
  const std::vector outputs{nn::tanh(nn::Take<double>(1)(states[0], -1)), states[2],
                            nn::Slice<double>(1, -3, -1)(m.x)};
  const auto s = streaming(m.g, {m.x}, outputs);
  std::vector<double> signal;
  for (const std::size_t count : {4, 1, 0, 5}) {
    std::vector<double> block(2 * count);
    for (double& value : block) signal.push_back(value = m.random.normal());
    s.inputs[0].set(block, {1, count, 2});
    m.x.set(signal, {1, signal.size() / 2, 2});
    for (std::size_t i = 0; i < outputs.size(); ++i)
      check_block(s.outputs[i].view(), outputs[i].view(), 0, 0, 0);
    s.tick();
  }
  check_error([&] { streaming(m.g, {m.x}, {nn::Take<double>(1)(convolved(m.x, 3, {}), -1)}); },
              {"Take", "end of the sequence"});
}

TEST_CASE("all that needs the whole sequence is refused in one error") {
  Sequence m;
  const Signal reversed = lstm_over(m.g, {.name = "back", .reverse = true})(m.x);
  const Signal attended = nn::MultiHeadAttention<double>(1, {.name = "look"})(reversed);
  const Signal own = nn::Lambda<double>([](auto& /*c*/) {})(attended);
  check_error([&] { streaming(m.g, {m.x}, {nn::mean(own, 1)}); },
              {"streaming", "Scan 'back': it runs backwards", "'look'", "Lambda", "reach", "Mean"});
  check_error([&] { streaming(m.g, {m.x}, {m.x * m.g.constant({{1}, {2}})}); }, {"for each step"});
  check_error([&] { streaming(m.g, {m.x}, {m.x}, {.axis = 3}); }, {"axis 3"});
}

TEST_CASE("after its largest block, a stream allocates nothing") {
  Sequence m;
  const Signal deep =
      convolved(nn::tanh(convolved(m.x, 3, {.dilation = 50})), 2, {.dilation = 3, .groups = 2});
  const auto s = streaming(m.g, {m.x}, {lstm_over(m.g, {})(deep + m.x)});
  const auto f = compile<double>(s, s.inputs, s.outputs);
  const std::vector<double> values(128, 0.5);
  const auto play = [&](std::size_t count) {
    const ArrayRef<double> block(std::span(values.data(), 2 * count), {1, count, 2});
    s.inputs[0].set(block);
    s.update();
    s.tick();
    f(block);
    f.tick();
  };
  play(64);
  CHECK(allocations_in([&] {
          for (const std::size_t count : {1, 0, 37, 64, 2, 3, 4, 5, 6, 7, 8}) play(count);
          s.reset();
          f.reset();
          play(64);
        }) == 0);
  std::ostringstream text;
  text << f;
  CHECK(text.str().find("Taps + Conv1d") != std::string::npos);
}

TEST_CASE("a stream's state can be saved, restored, cloned and reset, and its weights are shared") {
  Sequence m;
  const nn::Conv1d<double> layer(2, 3, {.dilation = 2});
  const auto s = streaming(m.g, {m.x}, {layer(m.x).named("y")});
  const auto next = [](const Graph<double>& graph) {
    graph.var("x").set(std::vector<double>{1, 2, 3, 4, 5, 6}, {1, 3, 2});
    const auto view = graph.var("y").view();
    std::vector<double> values(view.begin(), view.end());
    graph.tick();
    return values;
  };
  const auto first = next(s);
  const State<double> state = s.state();
  const Graph<double> copy = s.clone();
  const auto second = next(s);
  CHECK(second != first);
  CHECK(next(copy) == second);
  s.restore(state);
  CHECK(next(s) == second);
  s.reset();
  CHECK(next(s) == first);
  layer.weight().set(0);
  CHECK(next(s) == std::vector<double>(6, 0));
}

TEST_CASE("padding that is sliced away leaves no trace") {
  Sequence m;
  for (const char* mode : {"constant", "replicate"}) {
    const Signal same = nn::slice(nn::Pad1d<double>({1, 0}, {.mode = mode, .value = 5})(m.x), 1, 1);
    m.checked(nn::ConvTranspose1d<double>(1, 2, {.padding = "valid"})(same));
    m.checked(Difference()(same));
  }
}

TEST_CASE("the last step is refused where the end was cropped and then padded") {
  Sequence m;
  const Signal cropped = nn::slice(m.x, 1, 0, -1);
  const auto last_of = [&](const Signal& y) {
    return streaming(m.g, {m.x}, {nn::slice(y, 1, -1)});
  };
  check_error([&] { last_of(convolved(cropped, 3, {.padding = "same"})); }, {"only the end"});
  check_error([&] { last_of(Difference()(cropped)); }, {"only the end"});

  const auto s = last_of(nn::slice(m.x, 1, 1) - cropped);
  s.inputs[0].set(std::vector<double>{1, 1, 2, 3, 40, 50}, {1, 3, 2});
  CHECK(s.outputs[0].view()[0] == 38);
  CHECK(s.outputs[0].view()[1] == 47);
}

TEST_CASE("indices are not read before their first real step") {
  const Graph<double> g;
  const Signal ids = g.input("ids", {any, any});
  const Signal j = ids + 1;
  const Signal y =
      nn::Embedding<double>(25, 2)(5 * nn::slice(j, 1, 0, -1) + nn::slice(j, 1, 1) - 6);
  const auto s = streaming(g, {ids}, {y});
  ids.set(std::vector<double>{0, 4, 2}, {1, 3});
  s.inputs[0].set(std::vector<double>{0, 4, 2}, {1, 3});
  check_block(s.outputs[0].view(), y.view(), 1, 0, s.latency());
}

TEST_CASE("a running sum streams with time as the first axis") {
  const Graph<double> g;
  const Signal x = g.input("x", {any, any, 2});
  Random random(1);
  check_stream(x, nn::cumsum(x, 0), {20, 3, 2}, random, 0, 0);
}

TEST_CASE("at a fixed length, an input of another size holds for the whole signal") {
  const Graph<double> g;
  const Signal speaker = g.input("speaker", {1, 2});
  const Signal x = g.input("x", {1, 9, 2});
  const auto s = streaming(g, {speaker, x}, {convolved(x, 2) + speaker});
  CHECK(s.inputs[0].shape() == Shape{1, 2});
  CHECK(s.inputs[1].shape() == Shape{1, any, 2});
}

TEST_CASE("a derivative is refused with what to do instead") {
  Sequence m;
  const Signal slope = jvp(nn::tanh(m.x), m.x, m.x);
  check_error([&] { streaming(m.g, {m.x}, {slope}); }, {"of the stream's Vars"});
}

TEST_CASE("gradients reach a block's own steps") {
  Sequence m;
  const Signal y = convolved(convolved(m.x, 2), 3, {.padding = "causal", .dilation = 2});
  const auto s = streaming(m.g, {m.x}, {y});
  const std::vector<double> values{1, 2, 3, 4, 5, 6, 7, 8};
  m.x.set(values, {1, 4, 2});
  s.inputs[0].set(values, {1, 4, 2});
  s.inputs[0].track_gradient();
  s.backward(s.outputs[0], 1);
  check_block(s.inputs[0].grad_view(), grad(nn::sum(y), m.x).view(), 1, 0, 0);
  check_block(jvp(s.outputs[0], s.inputs[0], s.inputs[0]).view(), jvp(y, m.x, m.x).view(), 1, 0, 0);
}

}  // namespace
}  // namespace tickgraph::testing
