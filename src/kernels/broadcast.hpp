#pragma once

#include "kernels/function.hpp"
#include "tickgraph/core/shape.hpp"

namespace tickgraph::kernels {

/// A contiguous row-major array.
template <class T>
struct Operand {
  const T* data;
  const Shape& shape;
};

/// y = a op b on arrays of one size. `y` may be `a` or `b`.
template <class T>
void combine(Operator op, const T* a, const T* b, T* y, std::size_t size);

/// y = a op b, for shapes that broadcast as in NumPy. `y` may be an operand of its own size.
template <class T>
void broadcast(Operator op, const Operand<T>& a, const Operand<T>& b, T* y);

/// Writes `count` values, from `begin` on, of what `x` becomes when it is broadcast to `shape`.
template <class T>
void repeat(const Operand<T>& x, const Shape& shape, std::size_t begin, std::size_t count, T* y);

enum class Side : std::uint8_t { left, right };

/// The gradient `dx` of a (the left side) or b, summed over the axes along which it was repeated.
template <class T>
void broadcast_backward(Operator op, Side side, const Operand<T>& a, const Operand<T>& b,
                        const T* dy, T* dx, Write write);

/// y = factor x, or y += factor x. `y` may be `x`.
template <class T>
void scale(Given<T> factor, const T* x, T* y, std::size_t size, Write write);

/// y = value, or y += value.
template <class T>
void fill(Given<T> value, T* y, std::size_t size, Write write);

}  // namespace tickgraph::kernels
