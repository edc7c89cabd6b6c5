#pragma once

#include "kernels/common.hpp"

namespace tickgraph::kernels {

/// The sizes of y = softmax(q k^T / sqrt(head_size)) v, for each head of each sequence.
///
/// q and y are [batch, queries, heads, head_size]; k and v are [batch, keys, heads, head_size].
/// A query that sees no key gives zeros.
struct Attention {
  std::size_t batch = 0;
  std::size_t queries = 0;
  std::size_t keys = 0;
  std::size_t heads = 1;
  std::size_t head_size = 1;
  bool causal = false;      ///< Query i sees only the keys up to i.
  std::size_t workers = 1;  ///< The most threads that backward may use, each with its scratch.

  [[nodiscard]] std::size_t width() const { return heads * head_size; }
};

/// Queries, keys and values, or their gradients.
template <class T>
struct Projections {
  T* q = nullptr;
  T* k = nullptr;
  T* v = nullptr;
};

/// The keys that a query may see: those whose value here is not 0. Without data, all.
template <class T>
struct KeyMask {
  const T* data = nullptr;
  bool by_query = false;  ///< It is [batch, queries, keys], and not [batch, keys].
};

/// `saved` receives [batch, heads, queries, keys] values for backward, in an order of its own.
template <class T>
void attend(const Attention& sizes, Projections<const T> x, T* saved, T* y, KeyMask<T> mask = {});

/// How many values of scratch backward needs.
std::size_t attention_scratch(const Attention& sizes);

/// Stores all three gradients.
template <class T>
void attend_backward(const Attention& sizes, Projections<const T> x, const T* saved, const T* dy,
                     Projections<T> dx, T* scratch);

}  // namespace tickgraph::kernels
