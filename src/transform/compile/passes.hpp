#pragma once

// The compiler's rewrites. Each keeps the results, but for rounding, and may run in any order.

#include <array>

#include "transform/compile/draft.hpp"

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

/// Takes an activation into the Linear, convolution or batch norm that it alone reads.
template <class T>
void fuse_activations(Draft<T>& draft);

/// Drops the steps that no output needs. Inputs stay.
template <class T>
void remove_dead_steps(Draft<T>& draft);

template <class T>
inline constexpr std::array passes{&fold_constants<T>, &merge_common_steps<T>, &fuse_batch_norms<T>,
                                   &fuse_activations<T>, &remove_dead_steps<T>};

}  // namespace tickgraph::detail
