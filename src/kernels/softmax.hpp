#pragma once

#include "kernels/common.hpp"

/// Softmax and its kin over each of `rows` contiguous rows. They are stable for any finite input,
/// and an input of minus infinity has probability zero.
namespace tickgraph::kernels {

/// `y` may be `x`.
template <class T>
void softmax(const T* x, T* y, std::size_t rows, std::size_t columns);

/// `y` may be `x`.
template <class T>
void log_softmax(const T* x, T* y, std::size_t rows, std::size_t columns);

/// `y` is the output of `softmax`. When storing, `dx` may be `dy`.
template <class T>
void softmax_backward(const T* y, const T* dy, T* dx, std::size_t rows, std::size_t columns,
                      Write write);

/// `y` is the output of `log_softmax`. When storing, `dx` may be `dy`.
template <class T>
void log_softmax_backward(const T* y, const T* dy, T* dx, std::size_t rows, std::size_t columns,
                          Write write);

/// The sum over the rows of -log_softmax(logits)[label]. Each label is a whole number below
/// `columns`, which the caller has checked. `probabilities` receives the softmax unless it is null.
///
/// If there are `weights`, each row counts by its own. One of weight 0 is skipped, whatever its
/// label.
template <class T>
double cross_entropy(const T* logits, const T* labels, Given<T>* probabilities, std::size_t rows,
                     std::size_t columns, const Given<T>* weights = nullptr);

/// dlogits = factor weight (probabilities - one_hot(labels)): the gradient of `factor *
/// cross_entropy`.
template <class T>
void cross_entropy_backward(Given<T> factor, const T* probabilities, const T* labels, T* dlogits,
                            std::size_t rows, std::size_t columns, Write write,
                            const Given<T>* weights = nullptr);

}  // namespace tickgraph::kernels
