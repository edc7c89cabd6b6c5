#include "kernels/attention.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/dispatch.hpp"
#include "kernels/parallel.hpp"
#include "kernels/product.hpp"
#include "kernels/softmax.hpp"

namespace tickgraph::kernels {
namespace {

/// Queries go in blocks, whose scores stay in the cache from one product to the next. A causal
/// block skips the keys that none of its queries sees.
constexpr std::size_t block_rows = 48;

/// Some queries of one head of one sequence, and the keys that they need.
struct Block {
  std::size_t sequence = 0;
  std::size_t first = 0;  ///< the time of the first query
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t query = 0;   ///< the offset into q and y
  std::size_t key = 0;     ///< the offset into k and v
  std::size_t scores = 0;  ///< the offset of its [rows, columns] probabilities
};

/// Calls `body(block, worker)` for each block. One worker takes all of a head's blocks, in order.
template <class Body>
void for_each_block(const Attention& s, const Body& body) {
  const std::size_t count = s.batch * s.heads;
  const std::size_t work = std::max<std::size_t>(2 * s.queries * s.keys * s.head_size, 1);
  const std::size_t grain =
      std::max(divide_up(multiply_adds_per_thread, work), count / (s.workers + 1) + 1);
  parallel_for(count, grain, [&](Part part) {
    for (std::size_t i = part.begin; i < part.end; ++i) {
      const std::size_t sequence = i / s.heads;
      const std::size_t column = i % s.heads * s.head_size;
      for (std::size_t first = 0; first < s.queries; first += block_rows) {
        const std::size_t rows = std::min(block_rows, s.queries - first);
        body(Block{.sequence = sequence,
                   .first = first,
                   .rows = rows,
                   .columns = s.causal ? std::min(s.keys, first + rows) : s.keys,
                   .query = (sequence * s.queries + first) * s.width() + column,
                   .key = s.keys == 0 ? 0 : sequence * s.keys * s.width() + column,
                   .scores = (i * s.queries + first) * s.keys},
             part.index);
      }
    }
  });
}

/// The three kinds of product between a block's scores and one head's columns of other arrays.
template <class T>
struct BlockProducts {
  const Attention& sizes;
  const Block& block;

  /// scores = scale by_query by_key^T.
  void to_scores(const T* by_query, const T* by_key, T* scores, T scale) const {
    multiply<T>({.rows = block.rows,
                 .columns = block.columns,
                 .depth = sizes.head_size,
                 .a = {by_query + block.query, sizes.width()},
                 .b = {by_key + block.key, sizes.width(), true},
                 .c = scores,
                 .c_stride = block.columns,
                 .scale = scale});
  }

  /// by_query = scores by_key.
  void to_queries(const T* scores, const T* by_key, T* by_query) const {
    multiply<T>({block.rows, sizes.head_size, block.columns, Factor<T>{scores, block.columns},
                 Factor<T>{by_key + block.key, sizes.width()}, by_query + block.query,
                 sizes.width()});
  }

  /// by_key += scores^T by_query.
  void to_keys(const T* scores, const T* by_query, T* by_key) const {
    multiply<T>({block.columns, sizes.head_size, block.rows, Factor<T>{scores, block.columns, true},
                 Factor<T>{by_query + block.query, sizes.width()}, by_key + block.key,
                 sizes.width(), Write::add});
  }
};

template <class T>
T scale_of(const Attention& sizes) {
  return static_cast<T>(1 / std::sqrt(static_cast<double>(sizes.head_size)));
}

/// Gives the hidden keys a score of minus infinity. Returns whether any key is shown.
template <class T>
bool hide_keys(const T* shown, T* scores, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    scores[i] = shown[i] == 0 ? -std::numeric_limits<T>::infinity() : scores[i];
  }
  return std::any_of(shown, shown + count, [](T value) { return value != 0; });
}

/// Turns each query's scores into probabilities, which are zero for the keys that it does not see.
template <class T>
void softmax_of_seen(const Attention& sizes, const Block& block, KeyMask<T> mask, T* scores) {
  for (std::size_t query = block.first; query < block.first + block.rows; ++query) {
    std::size_t seen = sizes.causal ? std::min(block.columns, query + 1) : block.columns;
    if (mask.data != nullptr) {
      const std::size_t row =
          mask.by_query ? block.sequence * sizes.queries + query : block.sequence;
      if (!hide_keys(mask.data + row * sizes.keys, scores, seen)) seen = 0;
    }
    softmax(scores, scores, 1, seen);
    std::fill(scores + seen, scores + block.columns, T{0});
    scores += block.columns;
  }
}

}  // namespace

template <class T>
void attend(const Attention& sizes, Projections<const T> x, T* saved, T* y, KeyMask<T> mask) {
  for_each_block(sizes, [&](const Block& block, std::size_t /*worker*/) {
    const BlockProducts<T> products{sizes, block};
    T* scores = saved + block.scores;
    products.to_scores(x.q, x.k, scores, scale_of<T>(sizes));
    if (sizes.causal || mask.data != nullptr) {
      softmax_of_seen(sizes, block, mask, scores);
    } else {
      softmax(scores, scores, block.rows, block.columns);
    }
    products.to_queries(scores, x.v, y);
  });
}
TICKGRAPH_INSTANTIATE(attend);

std::size_t attention_scratch(const Attention& sizes) {
  return sizes.workers * std::min(block_rows, sizes.queries) * sizes.keys;
}

template <class T>
void attend_backward(const Attention& sizes, Projections<const T> x, const T* saved, const T* dy,
                     Projections<T> dx, T* scratch) {
  std::fill_n(dx.k, sizes.batch * sizes.keys * sizes.width(), T{0});
  std::fill_n(dx.v, sizes.batch * sizes.keys * sizes.width(), T{0});
  const std::size_t share = attention_scratch(sizes) / sizes.workers;
  for_each_block(sizes, [&](const Block& block, std::size_t worker) {
    const BlockProducts<T> products{sizes, block};
    const T* probabilities = saved + block.scores;
    T* dscores = scratch + worker * share;
    products.to_keys(probabilities, dy, dx.v);
    // The softmax's backward is linear, so the scale may come before it.
    products.to_scores(dy, x.v, dscores, scale_of<T>(sizes));
    softmax_backward(probabilities, dscores, dscores, block.rows, block.columns, Write::store);
    products.to_queries(dscores, x.k, dx.q);
    products.to_keys(dscores, x.q, dx.k);
  });
}
TICKGRAPH_INSTANTIATE(attend_backward);

}  // namespace tickgraph::kernels
