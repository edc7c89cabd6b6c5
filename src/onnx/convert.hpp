#pragma once

// Import and export on bytes, for the tests and the fuzzer.

#include <string>
#include <string_view>

#include "tickgraph/formats/onnx.hpp"

namespace tickgraph::formats::onnx {

/// External data is refused if the `path` of the model is empty.
template <class T>
OnnxGraph<T> graph_of(std::string_view bytes, const OnnxOptions& options = {},
                      const std::filesystem::path& path = {});

template <class T>
std::string file_of(const Graph<T>& graph, const std::vector<Var<T>>& inputs,
                    const std::vector<Var<T>>& outputs);

}  // namespace tickgraph::formats::onnx
