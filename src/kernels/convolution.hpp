#pragma once

#include <cstddef>

#include "kernels/common.hpp"
#include "kernels/function.hpp"
#include "kernels/window.hpp"

namespace tickgraph::kernels {

/// The sizes of a convolution from x of [batch, rows, columns, inputs] to y of
/// [batch, rows, columns, outputs], with weights w of [rows, columns, inputs / groups, outputs].
/// Only the batch, and the rows and columns of x and y, may be zero.
struct Convolution {
  Window window{};
  std::size_t inputs = 1;
  std::size_t outputs = 1;
  std::size_t groups = 1;
  std::size_t threads = 1;  ///< The most that a call may use: each needs scratch of its own.

  [[nodiscard]] std::size_t weight_count() const {
    return window.taps() * (inputs / groups) * outputs;
  }
  [[nodiscard]] double multiply_adds() const {
    return static_cast<double>(window.output_pixels()) * static_cast<double>(weight_count());
  }
};

/// What becomes of a sum: activation(sum + bias), with the destination's old value inside the
/// parentheses if `write` adds. The bias has a value for each channel, or is null.
template <class T>
struct Store {
  Write write = Write::store;
  const T* bias = nullptr;
  Function activation{};
};

/// The bytes of scratch, aligned to 64, that are enough for each of the functions below.
/// They are never more for a smaller batch or image, whatever its padding.
template <class T>
std::size_t convolution_scratch(const Convolution& convolution);

/// Whether weights serve `convolve` or `convolve_transposed`.
enum class Direction : std::uint8_t { forward, transposed };

/// A call first rearranges its weights, which is most of the work for a small image. Weights that
/// serve many calls can be prepared just once.
struct Preparation {
  std::size_t size =
      0;  ///< In values. Never more for a smaller window, and 0 if nothing is gained.
  std::size_t form = 0;  ///< Prepared weights serve while this and the instruction set stay.
};

template <class T>
Preparation preparation_of(const Convolution& convolution, Direction direction);

template <class T>
void prepare_weights(const Convolution& convolution, Direction direction, const T* w, T* prepared,
                     std::byte* scratch);

/// y[n, o, k] = the sum of x[n, position(o, t), c] w[t, c, k] over the taps t and the channels c
/// of k's group.
template <class T>
void convolve(const Convolution& convolution, const T* x, const T* w, T* y, const Store<T>& store,
              std::byte* scratch, const Given<T>* prepared = nullptr);

/// The adjoint of `convolve`, from y to x: its input's gradient, and the transposed convolution.
template <class T>
void convolve_transposed(const Convolution& convolution, const T* y, const T* w, T* x,
                         const Store<T>& store, std::byte* scratch,
                         const Given<T>* prepared = nullptr);

/// The gradient `dw` of the weights of `convolve`.
template <class T>
void convolution_weight_gradient(const Convolution& convolution, const T* x, const T* dy, T* dw,
                                 Write write, std::byte* scratch);

}  // namespace tickgraph::kernels
