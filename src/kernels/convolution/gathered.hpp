#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>

#include "kernels/common.hpp"

/// A matrix product whose left factor is scattered through memory. Every direct convolution is
/// one, and so is its weight gradient, with the roles of pixels and taps exchanged.
namespace tickgraph::kernels {

/// The rows of a register tile of more than one vector. Products are fastest in multiples of it.
inline constexpr std::size_t gathered_tile_rows = 6;

/// The last steps of a sum: it is added to the old value if `write` says so and to its column's
/// bias if there is one, then limited to [low, high] if `limits`. NaN stays NaN.
template <class T>
struct Finish {
  Write write = Write::store;
  const T* bias = nullptr;
  bool limits = false;
  T low = -std::numeric_limits<T>::infinity();
  T high = std::numeric_limits<T>::infinity();

  /// What `row[column]` becomes.
  [[nodiscard]] T of(T sum, const T* row, std::size_t column) const {
    if (write == Write::add) sum += row[column];
    if (bias != nullptr) sum += bias[column];
    return limits ? std::clamp(sum, low, high) : sum;
  }
};

/// The matrix b[d, j] = data[rows[d] + j * column_step].
template <class T>
struct Unpacked {
  std::size_t depth = 0;
  std::size_t columns = 0;
  const T* data = nullptr;
  const std::size_t* rows = nullptr;
  std::size_t column_step = 1;
};

/// Copies a right factor into strips of a tile's width, each of [depth, width], filled up to
/// a whole vector. `packed` needs room for rows of whole cache lines.
template <class T>
void pack(const Unpacked<T>& b, T* packed);

/// Whether contiguous rows of so many columns are packed as they are.
template <class T>
bool is_one_strip(std::size_t columns);

/// c[c_rows[i] + j] = finish(the sum over d of a[a_rows[i] + a_depths[d]] b[d, j]).
template <class T>
struct GatheredProduct {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t depth = 0;
  const T* a = nullptr;
  const std::size_t* a_rows = nullptr;
  const std::size_t* a_depths = nullptr;
  const T* b = nullptr;
  T* c = nullptr;
  const std::size_t* c_rows = nullptr;
  Finish<T> finish{};
  bool more_follows = false;  ///< The memory after b is the next b, so it is worth fetching.
};

/// For a b that `pack` has made.
template <class T>
void multiply_gathered(const GatheredProduct<T>& product);

/// For b[d, j] at `b[j * depth + d]`. Few columns would leave most of a vector idle, so vectors run
/// along the depth instead. It is made of runs of `run` adjacent values of a.
template <class T>
void multiply_narrow(const GatheredProduct<T>& product, std::size_t run);

}  // namespace tickgraph::kernels
