// Pre-trains two denoising autoencoders on 2,000 signals without labels, then fine-tunes them on
// 12 that have one: pretrain [CACHE_FOLDER]

#include "tickgraph/train/pretrain.hpp"

#include <cmath>
#include <iostream>
#include <vector>

#include "tickgraph/nn/functions.hpp"
#include "tickgraph/optim/rules.hpp"
#include "tickgraph/train/trainer.hpp"

namespace tg = tickgraph;
namespace nn = tickgraph::nn;
namespace train = tickgraph::train;

namespace {

constexpr std::size_t length = 64;
constexpr std::size_t classes = 4;

/// A wave of one of four frequencies, under noise that is stronger than it.
train::Data<> signals(std::size_t count, tg::Random& random) {
  std::vector<float> values;
  std::vector<float> labels;
  for (std::size_t row = 0; row < count; ++row) {
    labels.push_back(static_cast<float>(row % classes));
    for (double time = 0; time < length; ++time) {
      const double wave = std::sin(0.2 * (labels.back() + 1) * time);
      values.push_back(static_cast<float>(wave + 1.5 * random.normal()));
    }
  }
  return {{"x", train::Array(values, {count, length})}, {"label", labels}};
}

double test_accuracy(const nn::Linear<>& first, const nn::Linear<>& second,
                     const train::Data<>& labelled, const train::Data<>& test) {
  const tg::Graph g;
  const auto code = second(first(g.input("x", {tg::any, length})));
  const auto logits = nn::Linear(classes, {.name = "head"})(code);
  const auto label = g.input("label", {tg::any});
  const tg::optim::Adam adam(g.flatten(), {.learning_rate = 1e-3, .groups = {{"head", 50}}});
  train::Trainer(nn::cross_entropy(logits, label), adam, labelled,
                 {.stop = train::after_epochs(50)})
      .run();
  return train::evaluate(g, test, {train::accuracy(logits, label)})[0];
}

}  // namespace

int main(int argc, char** argv) {
  tg::Random random;
  const auto unlabelled = signals(2000, random)["x"];
  const auto labelled = signals(12, random);
  const auto test = signals(1000, random);

  const auto stack = train::pretrain(unlabelled,
                                     {{.units = 16,
                                       .noise = train::Noise::gaussian,
                                       .level = 2,
                                       .activation = "tanh",
                                       .epochs = 30},
                                      {.units = 8,
                                       .noise = train::Noise::masking,
                                       .level = 0.3,
                                       .activation = "tanh",
                                       .epochs = 30}},
                                     {.cache = argc > 1 ? argv[1] : ""});
  for (const auto& layer : stack) {
    std::cout << "reconstruction error " << layer.loss << (layer.cached ? ", cached\n" : "\n");
  }

  const double with = test_accuracy(stack[0].encoder, stack[1].encoder, labelled, test);
  const double without = test_accuracy(nn::Linear(16, {.activation = "tanh"}),
                                       nn::Linear(8, {.activation = "tanh"}), labelled, test);
  std::cout << "test accuracy " << with << " with pre-training, " << without << " without\n";
  return with > without + 0.1 ? 0 : 1;
}
