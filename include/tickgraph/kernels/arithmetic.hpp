#pragma once

// The kernels that the library's layers are made of, for modules of your own.
//
// Each runs in the chosen instruction set, on up to `threads()` threads, and allocates nothing. It
// throws, and writes nothing, if the sizes do not fit. An output must not overlap an input, except
// that it may be the very same array where a comment says so.
//
// An array counts as a matrix: its last axis gives the columns, and all the others the rows.

#include <type_traits>

#include "tickgraph/core/view.hpp"
#include "tickgraph/kernels/function.hpp"
#include "tickgraph/kernels/write.hpp"

namespace tickgraph::kernels {

/// An array that a kernel only reads. Any view converts to it.
template <class T>
using Input = std::type_identity_t<View<const T>>;

template <class T>
struct ProductOptions {
  bool transpose_a = false;
  bool transpose_b = false;
  Write write = Write::store;
  View<const T> bias = {};   ///< A value for each column of c, or null.
  Function activation = {};  ///< Comes last, after the bias and any old value have been added.
};

/// c = activation(a b + bias). A dense layer with a weight w of [in, out] has three products:
///
///     multiply(x, w, y, {.bias = b});
///     multiply(dy, w, dx, {.transpose_b = true, .write = write_of(dx)});
///     multiply(x, dy, dw, {.transpose_a = true, .write = write_of(dw)});
template <class T>
void multiply(const Input<T>& a, const Input<T>& b, const View<T>& c,
              const ProductOptions<T>& options = {});

/// y = function(x), for each value. `y` may be `x`.
template <class T>
void apply(const Function& function, const Input<T>& x, const View<T>& y);

/// dx = dy function'(x), where y = function(x). When storing, `dx` may be any of the others.
///
/// For relu, tanh, sigmoid and exp the derivative follows from y, so `x` may be null.
template <class T>
void apply_backward(const Function& function, const Input<T>& x, const Input<T>& y,
                    const Input<T>& dy, const View<T>& dx, Write write = Write::store);

/// A sum for each column of x, as the gradient of a bias is, or for each row. Millions of terms
/// lose no more to rounding than a few dozen do.
template <class T>
void column_sums(const Input<T>& x, const View<T>& sums, Write write = Write::store);
template <class T>
void row_sums(const Input<T>& x, const View<T>& sums, Write write = Write::store);

}  // namespace tickgraph::kernels
