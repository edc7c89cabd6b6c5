// Trains a 784-256-128-10 perceptron on Fashion-MNIST: mlp [FOLDER]

#include <chrono>
#include <cstdio>
#include <exception>
#include <tickgraph/tickgraph.hpp>

#include "fashion_mnist.hpp"

namespace tg = tickgraph;
namespace nn = tickgraph::nn;

namespace {

constexpr int epochs = 10;
constexpr int first_fine_epoch = 9;
constexpr std::size_t batch_size = 128;

void train(const fashion_mnist::Data& data) {
  tg::Graph g;
  auto x = g.input("x", {tg::any, fashion_mnist::pixels});
  auto label = g.input("label", {tg::any});
  auto first = nn::Linear(256, {.name = "first", .activation = "relu"})(x);
  auto second = nn::Linear(128, {.name = "second", .activation = "relu"})(first);
  auto logits = nn::Linear(fashion_mnist::classes, {.name = "output"})(second);
  auto loss = nn::cross_entropy(logits, label);

  auto flat = g.flatten();
  tg::optim::Adam adam(flat, {.learning_rate = 1e-3});
  std::printf("%zu parameters, %zu training images, instruction set %s, one thread\n\n",
              flat.size(), data.train.size(), tg::instruction_set().c_str());
  std::printf("epoch    loss  test accuracy  samples/s\n");

  tg::Random random;
  const auto count = static_cast<double>(data.train.size());
  for (int epoch = 1; epoch <= epochs; ++epoch) {
    if (epoch == first_fine_epoch) adam.set_learning_rate(1e-4);
    double total_loss = 0;
    const auto step = [&](const std::vector<float>& images, const std::vector<float>& labels) {
      x.set(images);
      label.set(labels);
      g.backward(loss);
      total_loss += loss.item() * static_cast<double>(labels.size());
      adam.step();
    };
    const auto start = std::chrono::steady_clock::now();
    for_each_batch(data.train, shuffled(data.train, random), batch_size, step);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

    std::printf("%2d/%d  %6.4f  %13.4f  %9.0f\n", epoch, epochs, total_loss / count,
                accuracy(data.test, x, logits), count / time.count());
    std::fflush(stdout);
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    train(fashion_mnist::load(argc, argv));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
