// Trains 30 and 10 sigmoid neurons on Fashion-MNIST for one epoch: neurons [FOLDER]

#include <chrono>
#include <cstdio>
#include <exception>
#include <tickgraph/tickgraph.hpp>

#include "fashion_mnist.hpp"

namespace neurons = tickgraph::neurons;

namespace {

xt::xarray<double> one_hot(const fashion_mnist::Samples& samples) {
  xt::xarray<double> rows = xt::zeros<double>({samples.size(), fashion_mnist::classes});
  for (std::size_t row = 0; row < samples.size(); ++row) {
    rows.at(row, static_cast<std::size_t>(samples.labels(row))) = 1;
  }
  return rows;
}

void train(const fashion_mnist::Data& data) {
  const neurons::Network net = neurons::layered({30, fashion_mnist::classes}, data.train.images);
  std::printf("%zu units, %zu connections, depth %zu\n", net.size(), net.connection_count(),
              net.depth());

  const auto start = std::chrono::steady_clock::now();
  const neurons::TrainReport report = net.train(one_hot(data.train), {.batch = 10});
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  std::printf("one epoch in %.1f s, with an accuracy of %.4f on the way\n", time.count(),
              report.accuracy);

  // At a rate of 0, training only measures.
  net.set_data(data.test.images);
  std::printf("test accuracy %.4f\n",
              net.train(one_hot(data.test), {.batch = 100, .rate = 0}).accuracy);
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
