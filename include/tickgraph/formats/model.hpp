#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

#include "tickgraph/formats/read_limits.hpp"
#include "tickgraph/graph/graph.hpp"
#include "tickgraph/nn/registry.hpp"

namespace tickgraph {

/// Writes the whole graph as one safetensors file: nodes, settings, names, weights, ties, frozen
/// flags, pinned modes, seeds and what the delays hold. Inputs' values and gradients stay out.
///
/// Equal models give equal bytes. Throws, before anything is written, an Error that names a module
/// which `registry` could not make again. If writing fails, an earlier file at `path` stays whole.
template <class T>
void save(const Graph<T>& graph, const std::filesystem::path& path,
          const nn::Registry<T>& registry = {});

/// The graph that `save` wrote, with training off. In the type that it was saved in, it gives the
/// same results bit for bit; in the other, its numbers are converted.
///
/// Throws an Error that names the file if that is damaged, of a newer version, past a limit, or
/// has a module that `registry` lacks. The delays' memory counts as `decompressed_bytes`.
template <class T = float>
Graph<T> load(const std::filesystem::path& path, const nn::Registry<T>& registry = {},
              const ReadLimits& limits = {});

/// The same from a file's bytes, which the graph does not keep.
template <class T = float>
Graph<T> load(std::span<const std::byte> bytes, const nn::Registry<T>& registry = {},
              const ReadLimits& limits = {});

}  // namespace tickgraph
