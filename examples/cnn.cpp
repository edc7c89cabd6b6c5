// Trains a small convolutional network on Fashion-MNIST: cnn [FOLDER]

#include <exception>
#include <iostream>
#include <string>
#include <tickgraph/tickgraph.hpp>

#include "fashion_mnist.hpp"

namespace tg = tickgraph;
namespace nn = tickgraph::nn;

namespace {

/// Halves the height and width. Batch norm would cancel a bias, so the convolution has none.
tg::Var<> stage(const tg::Var<>& x, int filters, const std::string& name) {
  const nn::Conv2d conv(filters, 3, {.name = name + ".conv", .bias = false});
  const nn::BatchNorm norm({.name = name + ".norm", .activation = "relu"});
  return nn::MaxPool2d(2)(norm(conv(x)));
}

void train(const fashion_mnist::Data& data) {
  tg::Graph g;
  auto x = g.input("x", {tg::any, 28, 28, 1});
  auto features = nn::flatten(stage(stage(x, 32, "first"), 64, "second"));
  auto hidden = nn::Linear(128, {.name = "hidden", .activation = "relu"})(features);
  auto logits = nn::Linear(fashion_mnist::classes, {.name = "output"})(hidden);
  auto label = g.input("label", {tg::any});
  auto loss = nn::cross_entropy(logits, label);

  tg::optim::Adam adam(g.flatten());
  tg::Random random;
  int epoch = 0;
  for (const double learning_rate : {1e-3, 1e-3, 1e-3, 1e-4}) {
    adam.set_learning_rate(learning_rate);
    g.set_training(true);
    for_each_batch(data.train, shuffled(data.train, random), 128,
                   [&](const auto& images, const auto& labels) {
                     x.set(images);
                     label.set(labels);
                     g.backward(loss);
                     adam.step();
                   });
    g.set_training(false);  // Batch norm now uses its running statistics.
    std::cout << "epoch " << ++epoch << ": test accuracy " << accuracy(data.test, x, logits)
              << std::endl;
  }
}

}  // namespace

int main(int argc, char** argv) try {
  train(fashion_mnist::load(argc, argv));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
