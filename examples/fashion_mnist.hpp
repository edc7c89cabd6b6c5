#pragma once

// What the examples on Fashion-MNIST share: loading, batches and accuracy.

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <iostream>
#include <numeric>
#include <span>
#include <tickgraph/tickgraph.hpp>
#include <vector>

namespace fashion_mnist {

namespace tg = tickgraph;

inline constexpr std::size_t pixels = std::size_t{28} * 28;
inline constexpr std::size_t classes = 10;
inline constexpr auto debian_folder = "/usr/share/datasets/fashion-mnist";

struct Samples {
  xt::xarray<float> images;  ///< [count, 28, 28], from 0 to 1.
  xt::xarray<float> labels;  ///< [count]

  std::size_t size() const { return labels.size(); }
};

struct Data {
  Samples train;
  Samples test;
};

inline Samples read(const std::filesystem::path& folder, const std::string& part) {
  Samples samples{tg::read_array(folder / (part + "-images-idx3-ubyte.gz")),
                  tg::read_array(folder / (part + "-labels-idx1-ubyte.gz"))};
  if (samples.size() == 0 || samples.images.size() != samples.size() * pixels) {
    throw tg::Error(folder.string(), ": expected a 28x28 image for each of ", samples.size(),
                    " labels, got shape ", tg::Shape(samples.images.shape()));
  }
  for (float& pixel : samples.images.storage()) pixel /= 255;
  return samples;
}

/// Noise over faint stripes, whose spacing is the class.
inline Samples generate(std::size_t count, tg::Seed seed) {
  tg::Random random(seed);
  Samples samples{xt::xarray<float>::from_shape({count, 28, 28}),
                  xt::xarray<float>::from_shape({count})};
  float* pixel = samples.images.data();
  for (float& label : samples.labels) {
    const std::size_t kind = random.below(classes);
    label = static_cast<float>(kind);
    for (std::size_t i = 0; i < pixels; ++i) {
      const bool on_stripe = i % 28 % (kind + 2) == 1;
      *pixel++ = static_cast<float>(random.uniform(0, 0.85) + (on_stripe ? 0.15 : 0));
    }
  }
  return samples;
}

/// From the folder that the program's argument names, or else Debian's, or else generated.
inline Data load(int argc, char** argv) {
  if (argc < 2 && !std::filesystem::exists(debian_folder)) {
    std::cout << "Fashion-MNIST is not installed (Debian's dataset-fashion-mnist), so this trains\n"
                 "on generated images. The accuracy says nothing about the real data set.\n";
    return {generate(20'000, 1), generate(2'000, 2)};
  }
  const char* folder = argc < 2 ? debian_folder : argv[1];
  std::cout << "Fashion-MNIST from " << folder << '\n';
  return {read(folder, "train"), read(folder, "t10k")};
}

/// Calls `visit(images, labels)` with each batch of the samples in `order`, a last short one too.
/// Both are plain lists, which `Var::set` lays out in the shape of its input.
template <class Visit>
void for_each_batch(const Samples& samples, std::span<const std::size_t> order,
                    std::size_t batch_size, Visit&& visit) {
  std::vector<float> images;
  std::vector<float> labels;
  for (std::size_t start = 0; start < order.size(); start += batch_size) {
    images.clear();
    labels.clear();
    for (const std::size_t row : order.subspan(start, std::min(batch_size, order.size() - start))) {
      const float* image = samples.images.data() + row * pixels;
      images.insert(images.end(), image, image + pixels);
      labels.push_back(samples.labels(row));
    }
    visit(images, labels);
  }
}

inline std::vector<std::size_t> in_order(const Samples& samples) {
  std::vector<std::size_t> order(samples.size());
  std::iota(order.begin(), order.end(), 0);
  return order;
}

/// Unlike `std::shuffle`, the same under every standard library.
inline std::vector<std::size_t> shuffled(const Samples& samples, tg::Random& random) {
  std::vector<std::size_t> order = in_order(samples);
  for (std::size_t i = order.size(); i > 1; --i) std::swap(order[i - 1], order[random.below(i)]);
  return order;
}

/// The share of the samples whose label has the highest of `scores`, which is [batch, classes].
inline double accuracy(const Samples& samples, const tg::Var<>& input, const tg::Var<>& scores) {
  std::size_t right = 0;
  for_each_batch(samples, in_order(samples), 128, [&](const auto& images, const auto& labels) {
    input.set(images);
    const float* row = scores.view().data();
    for (const float label : labels) {
      if (static_cast<float>(std::max_element(row, row + classes) - row) == label) ++right;
      row += classes;
    }
  });
  return static_cast<double>(right) / static_cast<double>(samples.size());
}

}  // namespace fashion_mnist
