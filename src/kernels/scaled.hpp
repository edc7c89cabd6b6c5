#pragma once

#include <span>

#include "kernels/common.hpp"

namespace tickgraph::kernels {

/// An array of [rows, directions, width] if it is directed, and otherwise of [rows, width].
template <class Value>
struct Strand {
  Value* data = nullptr;
  bool directed = false;
};

inline constexpr std::size_t max_factors = 16;

/// y = polynomial(x) times the factors, element by element. It is 0 wherever the polynomial is.
/// What is not directed serves every direction, and such a y gets the sum over them.
template <class T>
struct Scaling {
  std::size_t rows = 0;
  std::size_t directions = 0;
  std::size_t width = 0;
  std::span<const T> polynomial = {};  ///< The constant term first. It must have one.
  Strand<const T> x = {};
  std::span<const Strand<const T>> factors = {};
  Strand<T> y = {};  ///< It overlaps none of the others.
  Write write = Write::store;
};

/// Runs scalings of the same sizes, block by block, so that they find what they share in the cache.
template <class T>
void scale_by_polynomials(std::span<const Scaling<T>> scalings);

}  // namespace tickgraph::kernels
