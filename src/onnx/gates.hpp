#pragma once

#include <string_view>

#include "onnx/tensor.hpp"

namespace tickgraph::formats::onnx {

/// For each gate of our cell, its position in the weights of the operator LSTM, GRU or RNN.
inline Order gate_order(std::string_view type) {
  if (type == "LSTM") return {0, 2, 3, 1};  // The file has input, output, forget, candidate.
  if (type == "GRU") return {1, 0, 2};      // The file has update, reset, candidate.
  return {0};
}

}  // namespace tickgraph::formats::onnx
