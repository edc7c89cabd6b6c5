#pragma once

#include "kernels/common.hpp"

/// A whole step of a recurrent layer for one row, products and gates together. "kernels/gates.hpp"
/// has the steps for many rows.
namespace tickgraph::kernels {

/// The weights of `gates` gates side by side, in rows of `gates * units` values.
template <class T>
struct CellWeights {
  std::size_t gates;
  std::size_t units;
  std::size_t in = 0;  ///< The rows of `input`. With none, a step is given z = x W + b, and not x.
  const T* input = nullptr;
  const T* bias = nullptr;  ///< may be null
  const T* recurrent = nullptr;
  const T* recurrent_bias = nullptr;  ///< a GRU's `units` values, or null
};

/// A packed copy holds the units in blocks of a cache line, in the order of use, whatever the
/// instruction set. The last block is padded with zeros.
template <class T>
inline constexpr std::size_t packed_units = 64 / sizeof(T);

/// The values of one block: four lines of biases, then a line for each row and gate.
template <class T>
constexpr std::size_t packed_block(std::size_t gates, std::size_t rows) {
  return (4 + rows * gates) * packed_units<T>;
}

template <class T>
std::size_t packed_size(const CellWeights<T>& weights) {
  return divide_up(weights.units, packed_units<T>) *
         packed_block<T>(weights.gates, weights.in + weights.units);
}

template <class T>
void pack_cell(const CellWeights<T>& weights, T* packed);

template <class T>
struct CellRow {
  std::size_t units = 0;
  std::size_t in = 0;
  const T* packed =
      nullptr;  ///< If it is null, `in` is 0, and the next two are read where they lie.
  const T* recurrent = nullptr;
  const T* recurrent_bias = nullptr;
  const T* x = nullptr;  ///< or z, if `in` is 0
  const T* h = nullptr;
  const T* c = nullptr;
  T* next_h = nullptr;
  T* next_c = nullptr;

  /// Room for the arrays of that name in "kernels/gates.hpp". If `saves`, they get what a step
  /// there leaves for backward.
  T* gates = nullptr;
  T* inner = nullptr;
  bool saves = false;

  /// Takes the blocks from the last to the first, for the same result. Weights that overflow the
  /// first cache are partly found there if every other step does.
  bool backwards = false;
};

template <class T>
void lstm_row(const CellRow<T>& row);

/// With the reset gate after the product. It has no c.
template <class T>
void gru_row(const CellRow<T>& row);

}  // namespace tickgraph::kernels
