#pragma once

// A schedule's rewrites. Each keeps the results, but for rounding. A draft that needs a
// backward gets only merged steps and fused activations.

#include <array>

#include "nn/schedule/draft.hpp"

namespace tickgraph::detail {

/// Turns pure steps without weights that read only constants into constants.
template <class T>
void fold_constants(Draft<T>& draft);

/// Keeps one of each set of equal constants, parameters and pure steps.
template <class T>
void merge_common_steps(Draft<T>& draft);

/// Takes a batch norm in inference into the Linear or convolution that it alone reads.
template <class T>
void fuse_batch_norms(Draft<T>& draft);

/// Has a stream's small convolutions read their history where it lies.
template <class T>
void read_taps_in_place(Draft<T>& draft);

/// Takes a sum into the Linear or convolution that it alone reads.
template <class T>
void fuse_residuals(Draft<T>& draft);

/// Takes an activation into the Linear, convolution or batch norm that it alone reads.
template <class T>
void fuse_activations(Draft<T>& draft);

/// Takes a Linear into the recurrent cell that alone reads it.
template <class T>
void fuse_recurrent_layers(Draft<T>& draft);

/// Makes one pass of elementwise steps that only each other read.
template <class T>
void fuse_chains(Draft<T>& draft);

/// Drops the steps that no output needs. Inputs stay.
template <class T>
void remove_dead_steps(Draft<T>& draft);

template <class T>
inline constexpr std::array passes{
    &fold_constants<T>,   &merge_common_steps<T>,    &remove_dead_steps<T>,
    &fuse_batch_norms<T>, &read_taps_in_place<T>,    &fuse_residuals<T>,
    &fuse_activations<T>, &fuse_recurrent_layers<T>, &fuse_chains<T>};

template <class T>
Draft<T> rewritten(Draft<T> draft) {
  for (const auto pass : passes<T>) pass(draft);
  return draft;
}

}  // namespace tickgraph::detail
