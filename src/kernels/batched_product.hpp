#pragma once

#include "kernels/common.hpp"
#include "kernels/wanted.hpp"
#include "tickgraph/core/shape.hpp"

namespace tickgraph::kernels {

/// y = a b for stacks of contiguous matrices: a is [a_stack..., rows, depth] and b is
/// [b_stack..., depth, columns]. The stacks' shapes broadcast as in NumPy.
template <class T>
struct BatchedProduct {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t depth = 0;
  const T* a = nullptr;
  const T* b = nullptr;
  Shape a_stack{};
  Shape b_stack{};
};

template <class T>
void multiply_batches(const BatchedProduct<T>& product, T* y);

/// A matrix that was repeated gets the sum of its gradients. When adding, `da` may be `db`.
template <class T>
void multiply_batches_backward(const BatchedProduct<T>& product, const T* dy, Wanted<T> da,
                               Wanted<T> db);

}  // namespace tickgraph::kernels
