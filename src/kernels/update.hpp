#pragma once

#include "kernels/common.hpp"

/// Optimizers' updates by PyTorch's formulas, each in one pass with denormals flushed to zero.
/// Every array of state has `size` values and starts as zeros.
namespace tickgraph::kernels {

/// What every rule takes. The gradient that a rule sees is
/// `gradient_scale * gradients + weight_decay * values`.
template <class T>
struct Update {
  T* values = nullptr;
  const T* gradients = nullptr;
  std::size_t size = 0;
  double learning_rate = 0;
  double weight_decay = 0;
  double gradient_scale = 1;  ///< for clipping, or averaging over batches
};

struct SgdRule {
  double momentum = 0;
  bool nesterov = false;
};

/// `velocity` is unused, and may be null, without momentum.
template <class T>
void sgd(const Update<T>& update, const SgdRule& rule, Given<T>* velocity);

struct AdamRule {
  std::size_t step = 1;  ///< counts from 1
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  bool decoupled = false;  ///< weight decay shrinks the values and stays out of the gradient: AdamW
};

template <class T>
void adam(const Update<T>& update, const AdamRule& rule, T* mean, T* mean_square);

struct RmspropRule {
  double decay = 0.99;  ///< PyTorch's alpha
  double epsilon = 1e-8;
  double momentum = 0;
  bool centered = false;
};

/// `mean` is used only if centered and `velocity` only with momentum. Otherwise they may be null.
template <class T>
void rmsprop(const Update<T>& update, const RmspropRule& rule, T* mean_square, Given<T>* mean,
             Given<T>* velocity);

struct AdagradRule {
  double epsilon = 1e-10;
};

template <class T>
void adagrad(const Update<T>& update, const AdagradRule& rule, T* sum_of_squares);

struct AdadeltaRule {
  double decay = 0.9;  ///< PyTorch's rho
  double epsilon = 1e-6;
};

template <class T>
void adadelta(const Update<T>& update, const AdadeltaRule& rule, T* mean_square,
              T* mean_square_step);

}  // namespace tickgraph::kernels
