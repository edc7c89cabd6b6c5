// Models are built, and usually trained, in C++. This writes those of the three examples beside it
// into a folder, and the first also as a list of bytes that a C program can include.

#include <filesystem>
#include <fstream>
#include <tickgraph/formats/model.hpp>
#include <tickgraph/modules/conv.hpp>
#include <tickgraph/modules/linear.hpp>
#include <tickgraph/nn/functions.hpp>
#include <tickgraph/nn/operators.hpp>

namespace tg = tickgraph;
namespace nn = tickgraph::nn;

namespace {

/// Dilated convolutions over whole sequences of sound, which look a little ahead.
tg::Graph<> effect() {
  const tg::Graph g;
  auto signal = g.input("dry", {tg::any, tg::any, 1});
  for (const int dilation : {1, 2, 4, 8}) {
    const nn::Conv1d layer(8, 3, {.activation = "tanh", .padding = "causal", .dilation = dilation});
    signal = layer(signal);
  }
  nn::Conv1d(1, 5)(signal).named("wet");
  return g;
}

/// A point circles the origin, at a speed that a network gives for each place.
tg::Graph<double> orbit() {
  const tg::Graph<double> g;
  const auto position = g.input("position", {2});
  const auto hidden = nn::Linear<double>(16, {.activation = "tanh"})(position);
  const auto speed = 2 + nn::Linear<double>(1, {.activation = "tanh"})(hidden);
  const auto x = nn::slice(position, 0, 0, 1);
  const auto y = nn::slice(position, 0, 1, 2);
  (speed * nn::concatenate({-y, x})).named("velocity");
  return g;
}

/// An exponential decay, and how far it is from measurements.
tg::Graph<double> decay() {
  const tg::Graph<double> g;
  const auto time = g.input("time", {tg::any});
  const auto measured = g.input("measured", {tg::any});
  const auto amplitude = g.parameter("amplitude", 1);
  const auto rate = g.parameter("rate", 1);
  const auto floor = g.parameter("floor", 0);
  const auto curve = (amplitude * nn::exp(-rate * time) + floor).named("curve");
  nn::mse(curve, measured).named("loss");
  return g;
}

}  // namespace

int main(int count, char** words) {
  const std::filesystem::path folder = count > 1 ? words[1] : ".";
  tg::save(orbit(), folder / "orbit.safetensors");
  tg::save(decay(), folder / "decay.safetensors");
  tg::save(effect(), folder / "effect.safetensors");

  std::ifstream file(folder / "effect.safetensors", std::ios::binary);
  std::ofstream list(folder / "effect_bytes.h");
  for (int byte = file.get(); file; byte = file.get()) list << byte << ",\n";
  return list.flush() ? 0 : 1;
}
