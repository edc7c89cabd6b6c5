#include "kernels/batched_product.hpp"

#include <algorithm>

#include "kernels/dispatch.hpp"
#include "kernels/parallel.hpp"
#include "kernels/product.hpp"

namespace tickgraph::kernels {
namespace {

/// The position in `own` of the matrix that broadcasts to position `index` of `whole`.
std::size_t source_of(std::size_t index, const Shape& own, const Shape& whole) {
  if (own == whole) return index;
  std::size_t position = 0;
  std::size_t stride = 1;
  for (std::size_t back = 1; back <= own.rank(); ++back) {
    const std::size_t own_size = own[own.rank() - back];
    const std::size_t size = whole[whole.rank() - back];
    if (own_size != 1) position += index % size * stride;
    stride *= own_size;
    index /= size;
  }
  return position;
}

/// Where b is one matrix, the stack of a is just more rows of one product.
template <class T>
BatchedProduct<T> merged(BatchedProduct<T> product) {
  if (product.b_stack.size() != 1) return product;
  product.rows *= product.a_stack.size();
  product.a_stack = product.b_stack = {};
  return product;
}

/// Calls `body(a, b, y)` with the offsets of the three matrices of each product. Threads share
/// the products out if they are `independent`; otherwise each product finds its own threads.
template <class T, class Body>
void for_each_product(const BatchedProduct<T>& p, bool independent, const Body& body) {
  const Shape stack = broadcast(p.a_stack, p.b_stack);
  const std::size_t work = std::max<std::size_t>(p.rows * p.columns * p.depth, 1);
  const auto run = [&](Part part) {
    for (std::size_t i = part.begin; i < part.end; ++i) {
      body(source_of(i, p.a_stack, stack) * p.rows * p.depth,
           source_of(i, p.b_stack, stack) * p.depth * p.columns, i * p.rows * p.columns);
    }
  };
  if (!independent) return run({.end = stack.size()});
  parallel_for(stack.size(), divide_up(multiply_adds_per_thread, work), run);
}

/// Calls `body(a, b, y, write)` for the gradient of an operand with this stack and matrix size.
template <class T, class Body>
void for_each_gradient(const BatchedProduct<T>& p, const Shape& stack, std::size_t matrix,
                       Wanted<T> gradient, const Body& body) {
  if (!gradient) return;
  const bool once_each = stack.size() == broadcast(p.a_stack, p.b_stack).size();
  if (!once_each && gradient.write == Write::store) {
    std::fill_n(gradient.data, stack.size() * matrix, T{0});
    gradient.write = Write::add;
  }
  for_each_product(p, once_each, [&](auto a, auto b, auto y) { body(a, b, y, gradient.write); });
}

}  // namespace

template <class T>
void multiply_batches(const BatchedProduct<T>& product, T* y) {
  const BatchedProduct<T> p = merged(product);
  for_each_product(p, true, [&](std::size_t a, std::size_t b, std::size_t at) {
    multiply<T>(
        {p.rows, p.columns, p.depth, {p.a + a, p.depth}, {p.b + b, p.columns}, y + at, p.columns});
  });
}
TICKGRAPH_INSTANTIATE(multiply_batches);

template <class T>
void multiply_batches_backward(const BatchedProduct<T>& product, const T* dy, Wanted<T> da,
                               Wanted<T> db) {
  const BatchedProduct<T> p = merged(product);
  for_each_gradient(p, p.a_stack, p.rows * p.depth, da, [&](auto a, auto b, auto y, Write write) {
    const Factor<T> b_transposed{p.b + b, p.columns, true};
    multiply<T>({p.rows,
                 p.depth,
                 p.columns,
                 {dy + y, p.columns},
                 b_transposed,
                 da.data + a,
                 p.depth,
                 write});
  });
  for_each_gradient(p, p.b_stack, p.depth * p.columns, db,
                    [&](auto a, auto b, auto y, Write write) {
                      const Factor<T> a_transposed{p.a + a, p.depth, true};
                      multiply<T>({p.depth,
                                   p.columns,
                                   p.rows,
                                   a_transposed,
                                   {dy + y, p.columns},
                                   db.data + b,
                                   p.columns,
                                   write});
                    });
}
TICKGRAPH_INSTANTIATE(multiply_batches_backward);

}  // namespace tickgraph::kernels
