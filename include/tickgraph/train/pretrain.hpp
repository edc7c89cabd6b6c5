#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "tickgraph/modules/linear.hpp"
#include "tickgraph/train/data.hpp"

namespace tickgraph::train {

enum class Noise : std::uint8_t {
  masking,   ///< Zeroes each value with the probability `level`, and leaves the rest as they are.
  gaussian,  ///< Adds normal noise of the deviation `level`.
};

/// One autoencoder of a stack. It learns with Adam to give its input back from a noisy copy, by
/// the mean squared error.
struct DenoisingLayer {
  std::string name = {};  ///< Of its encoder. By default "encoder0", "encoder1" and so on.
  Size units = 0;
  Noise noise = Noise::masking;
  double level = 0.3;
  bool tied = true;  ///< The decoder's weight is the encoder's, transposed.
  nn::Activation activation = "sigmoid";
  nn::Activation decoder_activation = {};
  Size epochs = 10;
  Size batch_size = 32;
  double learning_rate = 1e-3;
};

struct PretrainOptions {
  /// A folder for finished layers. One is read from there as long as the data, the seed, its own
  /// settings and those of the layers before it are the same. Empty keeps nothing.
  std::filesystem::path cache = {};
  Seed seed = 0;
};

template <class T = float>
struct PretrainedLayer {
  nn::Linear<T> encoder;  ///< Apply it in any graph, for fine-tuning.
  nn::Linear<T> decoder;
  double loss = 0;  ///< The mean over the last epoch's batches, with noise.
  bool cached = false;
};

/// Trains denoising autoencoders one after another, each on the clean codes of the one before.
///
/// `data` is [rows, features]. Throws before any training if a setting is out of range, and later
/// if a layer diverges. A damaged file in the cache is made anew.
template <class T>
std::vector<PretrainedLayer<T>> pretrain(const Array<T>& data,
                                         const std::vector<DenoisingLayer>& layers,
                                         const PretrainOptions& options = {});

}  // namespace tickgraph::train
