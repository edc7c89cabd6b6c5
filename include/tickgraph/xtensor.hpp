#pragma once

// The one header that includes xtensor. With it, values go in as expressions and come out as views.

#if __has_include(<xtensor/containers/xarray.hpp>)
#include <xtensor/containers/xadapt.hpp>
#include <xtensor/containers/xarray.hpp>
#include <xtensor/io/xio.hpp>
#else
#include <xtensor/xadapt.hpp>
#include <xtensor/xarray.hpp>
#include <xtensor/xio.hpp>
#endif

#include <algorithm>
#include <concepts>
#include <cstddef>

#include "tickgraph/core/array_ref.hpp"

template <class T>
struct tickgraph::detail::XtensorBridge {
  /// The expression's elements, if they already lie in memory in row-major order; otherwise null.
  template <class E>
  static const T* contiguous(const E& expression) {
    if constexpr (xt::has_data_interface<E>::value && xt::has_strides<E>::value) {
      if constexpr (std::convertible_to<decltype(expression.data()), const T*>) {
        std::size_t stride = 1;
        for (std::size_t axis = expression.dimension(); axis-- > 0;) {
          const auto size = static_cast<std::size_t>(expression.shape()[axis]);
          if (size != 1 && static_cast<std::size_t>(expression.strides()[axis]) != stride) {
            return nullptr;
          }
          stride *= size;
        }
        return expression.data() + expression.data_offset();
      }
    }
    return nullptr;
  }

  template <class E>
  static void evaluate(const E& expression, T* out, std::size_t size) {
    auto element = expression.template cbegin<xt::layout_type::row_major>();
    for (std::size_t i = 0; i < size; ++i, ++element) out[i] = static_cast<T>(*element);
  }

  static auto adapt(View<const T> view) {
    const xt::svector<std::size_t, Shape::max_rank> shape(view.shape().begin(), view.shape().end());
    return xt::adapt<xt::layout_type::row_major>(view.data(), view.size(), xt::no_ownership(),
                                                 shape);
  }

  static xt::xarray<T> copy(View<const T> view) {
    auto array = xt::xarray<T>::from_shape(adapt(view).shape());
    std::copy(view.begin(), view.end(), array.data());
    return array;
  }
};
