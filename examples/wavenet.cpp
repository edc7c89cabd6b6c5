// Trains a small WaveNet to imitate a distortion with memory, then plays a signal through it in
// blocks.

#include <chrono>
#include <cmath>
#include <iostream>
#include <span>
#include <tickgraph/modules/conv.hpp>
#include <tickgraph/nn/functions.hpp>
#include <tickgraph/nn/operators.hpp>
#include <tickgraph/optim/rules.hpp>
#include <tickgraph/transform/compile.hpp>
#include <tickgraph/transform/streaming.hpp>
#include <vector>

namespace tg = tickgraph;
namespace nn = tickgraph::nn;

namespace {

constexpr double sample_rate = 48'000;

struct Recording {
  std::vector<float> dry;
  std::vector<float> wet;
};

/// Adds a take: a gliding, swelling tone in noise, through an overdrive whose bias follows the
/// signal's level, and then a low-pass filter.
void record(Recording& recording, std::size_t length, tg::Random& random) {
  double pitch = random.uniform(0.02, 0.3);
  double phase = random.uniform(0, 6);
  double swell = random.uniform(0, 6);
  double level = 0;
  double filtered = 0;
  for (std::size_t i = 0; i < length; ++i) {
    pitch += 0.002 * random.normal() + 0.0005 * (0.15 - pitch);
    const double dry =
        0.8 * std::sin(swell += 0.003) * std::sin(phase += pitch) + 0.05 * random.normal();
    level += 0.1 * (std::abs(dry) - level);
    filtered += 0.3 * (std::tanh(4 * dry - 2 * level) - filtered);
    recording.dry.push_back(static_cast<float>(dry));
    recording.wet.push_back(static_cast<float>(filtered));
  }
}

tg::Var<> wavenet(const tg::Var<>& x) {
  constexpr int channels = 16;
  tg::Var<> h = nn::Conv1d(channels, 1)(x);
  tg::Var<> skips;
  for (const int dilation : {1, 2, 4, 8}) {
    const auto z = nn::Conv1d(channels, 3,
                              {.activation = "tanh", .padding = "causal", .dilation = dilation})(h);
    skips = skips ? skips + z : z;
    if (dilation < 8) h = h + nn::Conv1d(channels, 1)(z);
  }
  return nn::Conv1d(1, 1)(skips);
}

}  // namespace

int main() {
  const tg::Graph g;
  const auto x = g.input("x", {tg::any, tg::any, 1});
  const auto target = g.input("target", {tg::any, tg::any, 1});
  const auto y = wavenet(x);
  const auto loss = nn::mse(y, target);

  tg::Random random(1);
  for (const double rate : {0.01, 0.001}) {
    tg::optim::Adam adam(g.flatten(), {.learning_rate = rate});
    for (int step = 0; step < 600; ++step) {
      Recording batch;
      for (int take = 0; take < 8; ++take) record(batch, 256, random);
      x.set(batch.dry, {8, 256, 1});
      target.set(batch.wet, {8, 256, 1});
      g.backward(loss);
      adam.step();
    }
  }

  const auto s = tg::streaming(g, {x}, {y});
  const auto f = tg::compile(s, s.inputs, s.outputs);
  constexpr std::size_t block = 64;
  Recording live;
  record(live, 3000 * block, random);
  std::vector<float> played(live.dry.size());
  const auto start = std::chrono::steady_clock::now();
  for (std::size_t i = 0; i < played.size(); i += block) {
    f({std::span(live.dry).subspan(i, block), {1, block, 1}})
        .write_to(std::span(played).subspan(i, block));
    f.tick();
  }
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

  double error = 0;
  double power = 0;
  for (std::size_t i = 0; i < played.size(); ++i) {
    error += std::pow(played[i] - live.wet[i], 2);
    power += std::pow(live.wet[i], 2);
  }
  std::cout << "the error has " << 100 * error / power << "% of the signal's power\n"
            << "playing took "
            << 100 * time.count() * sample_rate / static_cast<double>(played.size())
            << "% of real time at 48 kHz, with a latency of " << s.latency() << " samples\n";
  return error < 0.005 * power ? 0 : 1;
}
