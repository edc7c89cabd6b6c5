#pragma once

#include "kernels/common.hpp"

/// What recurrent cells do between their products. A row of `z` or `gates` holds `units` values for
/// each gate in turn, and a row of any other array holds `units` values.
namespace tickgraph::kernels {

/// The gates are input, forget, candidate and output.
template <class T>
struct LstmStep {
  std::size_t rows;
  std::size_t units;
  T* gates;         ///< Holds h U before forward, and the gates' values after it.
  T* squashed;      ///< Forward writes tanh(the next c).
  const T* memory;  ///< c
};

template <class T>
void lstm(const LstmStep<T>& step, const T* z, T* next_h, T* next_c);

/// Stores `dz`, which is also the gradient of h U. `dc` may be null.
template <class T>
void lstm_backward(const LstmStep<T>& step, const T* next_dh, const T* next_dc, T* dz, T* dc,
                   Write write_dc);

/// The gates are reset, update and candidate. A step is `gru_reset`, then `gru_blend`.
template <class T>
struct GruStep {
  std::size_t rows;
  std::size_t units;
  bool reset_after;
  T* gates;  ///< Holds h U before forward, and the gates' values after it.
  T* inner;  ///< Forward writes h Un + bias if `reset_after`, and otherwise reset * h.
  const T* h;
};

/// Computes the first two gates and `inner`. If `reset_after`, it leaves reset * inner in the
/// candidate's place; otherwise the caller puts inner Un there. `bias` may be null.
template <class T>
void gru_reset(const GruStep<T>& step, const T* z, const T* bias);

template <class T>
void gru_blend(const GruStep<T>& step, const T* z, T* next_h);

/// Stores the update gate's and the candidate's part of `dz`. `dh` may be null.
template <class T>
void gru_blend_backward(const GruStep<T>& step, const T* next_dh, T* dz, T* dh, Write write_dh);

/// Stores the reset gate's part of `dz`. If `reset_after`, it also stores `d_inner`; otherwise it
/// reads that, and adds to `dh`, which may be null.
template <class T>
void gru_reset_backward(const GruStep<T>& step, T* dz, T* d_inner, T* dh);

}  // namespace tickgraph::kernels
