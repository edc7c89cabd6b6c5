#pragma once

#include "kernels/common.hpp"

namespace tickgraph::kernels {

/// A function of one value, such as `{Function::leaky_relu, 0.01}`. The derivatives at kinks are
/// PyTorch's.
struct Function {
  enum Kind : std::uint8_t {
    identity,
    relu,        ///< max(x, 0); the derivative at 0 is 0
    leaky_relu,  ///< x above 0, else `first` x; the derivative at 0 is `first`
    tanh,
    sigmoid,
    gelu,       ///< x (1 + erf(x / sqrt(2))) / 2
    gelu_tanh,  ///< x (1 + tanh(sqrt(2 / pi) (x + 0.044715 x^3))) / 2
    silu,       ///< x sigmoid(x)
    elu,        ///< x above 0, else `first` (exp(x) - 1); the derivative at 0 is `first`
    softplus,   ///< log(1 + exp(x))
    exp,
    log,
    sqrt,
    abs,    ///< the derivative at 0 is 0
    power,  ///< x to the power `first`
    clamp,  ///< x limited to [`first`, `second`]; the derivative at both ends is 1
  };

  Kind kind = identity;
  double first = 0;
  double second = 0;
};

/// Whether `apply_backward` takes the function's output. If not, it takes the input, which the
/// forward pass must then keep.
constexpr bool backward_reads_output(const Function& function) {
  switch (function.kind) {
    case Function::identity:
    case Function::relu:
    case Function::tanh:
    case Function::sigmoid:
    case Function::softplus:
    case Function::exp:
    case Function::sqrt:
      return true;
    case Function::leaky_relu:
    case Function::elu:
      return function.first >= 0;
    default:
      return false;
  }
}

/// y = function(x). `y` may be `x`.
template <class T>
void apply(const Function& function, const T* x, T* y, std::size_t size);

/// dx = dy function'(x), where `saved` is y or x as `backward_reads_output` says. When storing,
/// `dx` may be `dy` or `saved`.
template <class T>
void apply_backward(const Function& function, const T* saved, const T* dy, T* dx, std::size_t size,
                    Write write);

}  // namespace tickgraph::kernels
