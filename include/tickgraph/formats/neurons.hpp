#pragma once

// The two files of a network. Errors name the file, and a failed write leaves the old one whole.

#include <filesystem>

#include "tickgraph/formats/read_limits.hpp"
#include "tickgraph/neurons/network.hpp"

namespace tickgraph::neurons {

struct ReadOptions {
  bool loop = false;  ///< Of every input.
  Size cap = any;
  ReadLimits limits = {};  ///< Each unit counts as 512 `decompressed_bytes`, for its memory.
};

/// Reads a compact network file. Neurons are sigmoid, other units have no activation, and all
/// values are 0. The inputs have no data yet.
Network read(const std::filesystem::path& path, const ReadOptions& options = {});

/// The same, with a column of `data` for each input, as by `Network::set_data`.
template <class = void>  // A template, so that options are never taken for data.
Network read(const std::filesystem::path& path, const ArrayRef<double>& data,
             const ReadOptions& options = {}) {
  const Network network = read(path, options);
  try {
    network.set_data(data);
  } catch (const Error& error) {
    throw Error(path.string(), ": ", error.what());
  }
  return network;
}

/// Writes the kinds, connections, biases and outputs as a compact network file. Throws if a unit
/// has another activation or initial value than `read` would give it.
void write(const Network& network, const std::filesystem::path& path);

/// Writes a model file with everything: also activations, values, histories and the inputs' data.
/// Throws if an activation is a user's function. `tg::load<double>` reads the file as a graph from
/// "inputs" to "outputs".
void save(const Network& network, const std::filesystem::path& path);

/// The network that `save` wrote.
Network load(const std::filesystem::path& path, const ReadLimits& limits = {});

}  // namespace tickgraph::neurons
