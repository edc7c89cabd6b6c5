#pragma once

// Weights without the structure around them. A `model` here is a graph, a module or a composite:
// anything whose `weights()` lists them by name.

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "tickgraph/core/parameter.hpp"
#include "tickgraph/formats/read_limits.hpp"

namespace tickgraph {

/// Whose names, axes and gate orders a file has. Converting needs to know each weight's module, so
/// for any but our own the model must be part of a graph.
enum class WeightLayout : std::uint8_t {
  tickgraph,  ///< What `weights()` lists.
  pytorch,    ///< A `state_dict`.
  keras,      ///< The list from `get_weights()`, which always goes by order.
};

/// Names that start with `model` in the model start with `file` in the file. Both are whole names
/// or end before a dot, and either may be empty. Of several that fit, the longest `model` counts.
struct Rename {
  std::string file = {};
  std::string model = {};
};

struct SaveWeightsOptions {
  WeightLayout layout = WeightLayout::tickgraph;
  bool by_order = false;  ///< Names the arrays "arr_0", "arr_1"..., as `numpy.savez` does.
  std::vector<Rename> rename = {};
};

struct LoadWeightsOptions {
  WeightLayout layout = WeightLayout::tickgraph;
  /// Goes by the numbers in "arr_0", "arr_1"..., or else by the order of the file's arrays.
  bool by_order = false;
  std::vector<Rename> rename = {};
  bool partial = false;  ///< Loads what fits, and reports the rest instead of throwing.
  ReadLimits limits = {};
};

/// What a partial load left out, under the names in the file.
struct WeightReport {
  std::vector<std::string> missing = {};
  std::vector<std::string> unused = {};
  std::vector<std::string> misshapen = {};
};

namespace detail {

template <class T>
void save_weight_list(const std::vector<NamedWeight<T>>& weights, const std::filesystem::path& path,
                      const SaveWeightsOptions& options);

template <class T>
WeightReport load_weight_list(const std::vector<NamedWeight<T>>& weights,
                              const std::filesystem::path& path, const LoadWeightsOptions& options);

}  // namespace detail

/// Writes the parameters and statistics, as .npz if the path ends so and otherwise as safetensors.
/// If writing fails, an earlier file at `path` stays whole.
template <class Model>
void save_weights(const Model& model, const std::filesystem::path& path,
                  const SaveWeightsOptions& options = {}) {
  detail::save_weight_list(model.weights(), path, options);
}

/// Copies the arrays of a safetensors, .npz or model file into the weights, in place, which makes
/// stale what depends on them. A tied weight needs just one of its names.
///
/// Throws, and changes nothing, if the file gives two tied names different values, or unless the
/// load is partial if any array is missing, unused or of another shape. The error lists them all.
template <class Model>
WeightReport load_weights(const Model& model, const std::filesystem::path& path,
                          const LoadWeightsOptions& options = {}) {
  return detail::load_weight_list(model.weights(), path, options);
}

}  // namespace tickgraph
