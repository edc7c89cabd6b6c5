#pragma once

// The library's modules, one line each, in one file for each family.

#include "tickgraph/nn/registry.hpp"

namespace tickgraph::nn::families {

inline SampleInput reals(const Shape& shape) { return SampleInput::reals(shape); }
inline constexpr auto positive = SampleInput::positive;
inline constexpr auto labels = SampleInput::labels;

template <class T>
void add_basic(Registry<T>& registry);
template <class T>
void add_elementwise(Registry<T>& registry);
template <class T>
void add_loss(Registry<T>& registry);
template <class T>
void add_image(Registry<T>& registry);
template <class T>
void add_normalization(Registry<T>& registry);
template <class T>
void add_attention(Registry<T>& registry);
template <class T>
void add_recurrent(Registry<T>& registry);

}  // namespace tickgraph::nn::families
