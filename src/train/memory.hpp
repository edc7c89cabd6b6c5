#pragma once

// Variables as the bytes of a safetensors file with a checksum. One function lists them for both
// directions, so that saving and restoring cannot drift apart.

#include <functional>
#include <string>
#include <string_view>

#include "formats/archive.hpp"
#include "tickgraph/graph/graph.hpp"
#include "tickgraph/optim/optimizer.hpp"
#include "tickgraph/train/extension.hpp"

namespace tickgraph::detail {

using Variables = std::function<void(train::Memory&)>;

std::string capture(const Variables& variables);

/// Throws, and leaves the variables as they were, unless the bytes are whole and hold just these.
void recall(std::string_view bytes, const Variables& variables);

/// The bytes of a safetensors file.
std::string safetensors_bytes(const formats::Archive& archive);

/// Keeps something that must not change: restoring throws if it has.
void expect(train::Memory& memory, std::string_view name, const std::string& text);

template <class T>
void keep_weights(train::Memory& memory, const std::vector<NamedWeight<T>>& weights);

/// All of a graph that changes as it trains: weights, the counts of noise drawn, and delays.
template <class T>
void keep_model(train::Memory& memory, const Graph<T>& graph);

template <class T>
void keep_optimizer(train::Memory& memory, const optim::Optimizer<T>& optimizer);

/// The first output of each node that draws noise.
template <class T>
std::vector<Var<T>> noise_of(const Graph<T>& graph);

/// The graph's weights, tied ones once.
template <class T>
std::vector<NamedWeight<T>> distinct_weights(const Graph<T>& graph);

}  // namespace tickgraph::detail
