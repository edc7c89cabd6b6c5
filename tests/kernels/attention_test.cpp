#include "kernels/attention.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "kernels/batched_product.hpp"
#include "kernels/support.hpp"

namespace tickgraph::testing {
namespace {

using kernels::Attention;
using kernels::Write;
using Exact = std::vector<long double>;

/// Attention and its gradients by the definition, one query at a time.
template <class T>
struct NaiveAttention {
  explicit NaiveAttention(const Attention& s)
      : q(random_values<T>(s.batch * s.queries * s.width(), 1)),
        k(random_values<T>(s.batch * s.keys * s.width(), 2)),
        v(random_values<T>(k.size(), 3)),
        dy(random_values<T>(q.size(), 4)),
        y(q.size()),
        dq(q.size()),
        dk(k.size()),
        dv(k.size()) {
    for (std::size_t query = 0; query < q.size(); query += s.head_size) {
      const std::size_t row = query / s.width();
      const std::size_t seen = s.causal ? std::min(s.keys, row % s.queries + 1) : s.keys;
      std::vector<std::size_t> keys(seen);
      for (std::size_t j = 0; j < seen; ++j) {
        keys[j] = (row / s.queries * s.keys + j) * s.width() + query % s.width();
      }
      add_query(query, keys, s.head_size);
    }
  }

  void add_query(std::size_t query, const std::vector<std::size_t>& keys, std::size_t size) {
    const long double scale = 1 / std::sqrt(static_cast<long double>(size));
    const auto dot = [&](const auto& a, const auto& b, std::size_t at) {
      long double sum = 0;
      for (std::size_t i = 0; i < size; ++i)
        sum += static_cast<long double>(a[query + i]) * b[at + i];
      return sum;
    };
    Exact weights(keys.size());
    long double total = 0;
    for (std::size_t j = 0; j < keys.size(); ++j) {
      total += weights[j] = std::exp(scale * dot(q, k, keys[j]));
    }
    for (std::size_t j = 0; j < keys.size(); ++j) {
      weights[j] /= total;
      for (std::size_t i = 0; i < size; ++i) y[query + i] += weights[j] * v[keys[j] + i];
    }
    for (std::size_t j = 0; j < keys.size(); ++j) {
      const long double dscore = scale * weights[j] * (dot(dy, v, keys[j]) - dot(dy, y, query));
      for (std::size_t i = 0; i < size; ++i) {
        dq[query + i] += dscore * k[keys[j] + i];
        dk[keys[j] + i] += dscore * q[query + i];
        dv[keys[j] + i] += weights[j] * dy[query + i];
      }
    }
  }

  std::vector<T> q, k, v, dy;
  Exact y, dq, dk, dv;
};

template <class T>
void check_attention(const Attention& s) {
  INFO(s.queries, " queries, ", s.keys, " keys, heads of ", s.head_size, ", causal ", s.causal);
  const NaiveAttention<T> naive(s);
  const kernels::Projections<const T> x{naive.q.data(), naive.k.data(), naive.v.data()};
  for_each_instruction_set([&] {
    Guarded<T> saved(s.batch * s.heads * s.queries * s.keys);
    Guarded<T> y(naive.q.size());
    kernels::attend(s, x, saved.data(), y.data());
    check_close(y.values(), naive.y, 8);

    Guarded<T> scratch(kernels::attention_scratch(s));
    Guarded<T> dq(naive.q.size());
    Guarded<T> dk(naive.k.size());
    Guarded<T> dv(naive.v.size());
    kernels::attend_backward<T>(s, x, saved.data(), naive.dy.data(),
                                {dq.data(), dk.data(), dv.data()}, scratch.data());
    check_close(dq.values(), naive.dq, 16);
    check_close(dk.values(), naive.dk, 16);
    check_close(dv.values(), naive.dv, 32);
  });
}

/// A product of stacks with two axes each, against plain loops.
template <class T>
void check_batches(const Shape& a_stack, const Shape& b_stack, std::size_t rows,
                   std::size_t columns, std::size_t depth) {
  INFO(to_string(a_stack), " by ", to_string(b_stack), ", depth ", depth);
  const Shape stack = broadcast(a_stack, b_stack);
  const std::vector<T> a = random_values<T>(a_stack.size() * rows * depth, 1);
  const std::vector<T> b = random_values<T>(b_stack.size() * depth * columns, 2);
  const std::vector<T> dy = random_values<T>(stack.size() * rows * columns, 3);
  Exact y(dy.size());
  Exact da(a.size());
  Exact db(b.size());
  for (std::size_t at = 0; at < y.size(); ++at) {
    const std::size_t matrix = at / (rows * columns);
    const auto source = [&](const Shape& own) {
      return matrix / stack[1] % own[0] * own[1] + matrix % stack[1] % own[1];
    };
    const std::size_t row = (source(a_stack) * rows + at / columns % rows) * depth;
    const std::size_t column = source(b_stack) * depth * columns + at % columns;
    for (std::size_t i = 0; i < depth; ++i) {
      y[at] += static_cast<long double>(a[row + i]) * b[column + i * columns];
      da[row + i] += static_cast<long double>(dy[at]) * b[column + i * columns];
      db[column + i * columns] += static_cast<long double>(dy[at]) * a[row + i];
    }
  }

  const kernels::BatchedProduct<T> product{rows,     columns, depth,  a.data(),
                                           b.data(), a_stack, b_stack};
  const auto longest_sum =
      static_cast<double>((stack.size() + 1) * std::max({rows, columns, depth}));
  for_each_instruction_set([&] {
    Guarded<T> result(y.size());
    kernels::multiply_batches(product, result.data());
    check_close(result.values(), y, static_cast<double>(depth) + 1);
  });
  check_writes<T>(da, longest_sum, [&](T* to, Write write) {
    kernels::multiply_batches_backward<T>(product, dy.data(), {to, write}, {});
  });
  check_writes<T>(db, longest_sum, [&](T* to, Write write) {
    kernels::multiply_batches_backward<T>(product, dy.data(), {}, {to, write});
  });
}

}  // namespace

TEST_CASE_TEMPLATE("attention follows its definition across blocks of queries", T, float, double) {
  std::size_t head_size = 0;
  for (const std::size_t queries : {0, 1, 7, 48, 49, 101}) {
    for (const std::size_t keys : {0, 1, 17, 50, 101}) {
      head_size = head_size % 19 + 1;
      for (const bool causal : {false, true}) {
        check_attention<T>({queries < 10 ? 2U : 1U, queries, keys, 2, head_size, causal});
      }
    }
  }
}

TEST_CASE_TEMPLATE("attention keeps to the workers that it has scratch for", T, float, double) {
  const Threads threads(3);
  for (const std::size_t workers : {1, 2, 3}) check_attention<T>({3, 60, 60, 3, 16, true, workers});
}

TEST_CASE_TEMPLATE("a batched product broadcasts either stack along any axis", T, float, double) {
  const std::array<Shape, 4> stacks{Shape{1, 1}, Shape{2, 1}, Shape{1, 3}, Shape{2, 3}};
  for (const Shape& a : stacks) {
    for (const Shape& b : stacks) {
      check_batches<T>(a, b, 3, 5, 4);
      check_batches<T>(a, b, 2, 3, 0);
    }
  }
  check_batches<T>({0, 3}, {1, 3}, 2, 3, 4);
  check_batches<T>({1, 1}, {2, 0}, 2, 3, 4);
  check_batches<T>({0, 3}, {1, 1}, 2, 3, 4);
  const Threads threads(3);
  check_batches<T>({4, 5}, {1, 5}, 31, 33, 35);
}

}  // namespace tickgraph::testing
