#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "tickgraph/core/module.hpp"
#include "tickgraph/modules/window.hpp"

namespace tickgraph::nn {

struct PoolOptions {
  std::string name = {};
  Extent stride = {};  ///< The window's size unless it is given.
  Padding padding = "valid";
  Extent dilation = 1;
  bool count_padding = false;  ///< Whether an average counts padding, as zeros.
};

}  // namespace tickgraph::nn

namespace tickgraph::detail {

enum class Pooling : std::uint8_t { max, average, global_max, global_average };

/// What all pooling modules share.
template <class Derived, class T, std::size_t Axes, Pooling Kind>
class Pool : public Module<Derived, T> {
 public:
  static constexpr std::size_t input_count = 1;
  static constexpr bool stores_gradients = true;

  void settings([[maybe_unused]] auto&& visit) {
    if constexpr (!is_global) {
      visit("size", size_);
      visit("stride", options_.stride);
      visit("padding", options_.padding);
      visit("dilation", options_.dilation);
    }
    if constexpr (Kind == Pooling::average) visit("count_padding", options_.count_padding);
  }

  bool row_wise(std::size_t rank) const { return rank >= 3; }
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;
  double operations(const Forward<T>& c) const;

 protected:
  Pool() = default;
  Pool(nn::Extent size, const nn::PoolOptions& options)
      : Module<Derived, T>(options.name), size_(std::move(size)), options_(options) {}

 private:
  static constexpr bool is_global = Kind == Pooling::global_max || Kind == Pooling::global_average;
  static constexpr bool is_max = Kind == Pooling::max || Kind == Pooling::global_max;

  nn::Extent size_ = 2;
  nn::PoolOptions options_;
};

}  // namespace tickgraph::detail

namespace tickgraph::nn {

/// The largest value of each channel in each window, or NaN if there is one. Padding never wins.
///
/// Takes [batch, height, width, channels] and gives [batch, height', width', channels]. The
/// gradient goes to the first of equal values.
template <class T = float>
class MaxPool2d : public detail::Pool<MaxPool2d<T>, T, 2, detail::Pooling::max> {
 public:
  static constexpr auto type = "MaxPool2d";

  MaxPool2d() = default;
  explicit MaxPool2d(const Extent& size, const PoolOptions& options = {})
      : MaxPool2d::Pool(size, options) {}
};

/// The mean of each channel in each window. Its shapes are those of `MaxPool2d`.
template <class T = float>
class AveragePool2d : public detail::Pool<AveragePool2d<T>, T, 2, detail::Pooling::average> {
 public:
  static constexpr auto type = "AveragePool2d";

  AveragePool2d() = default;
  explicit AveragePool2d(const Extent& size, const PoolOptions& options = {})
      : AveragePool2d::Pool(size, options) {}
};

/// The largest value of each channel: from [batch, height, width, channels] to [batch, channels].
template <class T = float>
class GlobalMaxPool2d : public detail::Pool<GlobalMaxPool2d<T>, T, 2, detail::Pooling::global_max> {
 public:
  static constexpr auto type = "GlobalMaxPool2d";
};

/// The mean of each channel: from [batch, height, width, channels] to [batch, channels].
template <class T = float>
class GlobalAveragePool2d
    : public detail::Pool<GlobalAveragePool2d<T>, T, 2, detail::Pooling::global_average> {
 public:
  static constexpr auto type = "GlobalAveragePool2d";
};

// The same four for sequences of [batch, time, channels].

template <class T = float>
class MaxPool1d : public detail::Pool<MaxPool1d<T>, T, 1, detail::Pooling::max> {
 public:
  static constexpr auto type = "MaxPool1d";

  MaxPool1d() = default;
  explicit MaxPool1d(Size size, const PoolOptions& options = {}) : MaxPool1d::Pool(size, options) {}
};

template <class T = float>
class AveragePool1d : public detail::Pool<AveragePool1d<T>, T, 1, detail::Pooling::average> {
 public:
  static constexpr auto type = "AveragePool1d";

  AveragePool1d() = default;
  explicit AveragePool1d(Size size, const PoolOptions& options = {})
      : AveragePool1d::Pool(size, options) {}
};

template <class T = float>
class GlobalMaxPool1d : public detail::Pool<GlobalMaxPool1d<T>, T, 1, detail::Pooling::global_max> {
 public:
  static constexpr auto type = "GlobalMaxPool1d";
};

template <class T = float>
class GlobalAveragePool1d
    : public detail::Pool<GlobalAveragePool1d<T>, T, 1, detail::Pooling::global_average> {
 public:
  static constexpr auto type = "GlobalAveragePool1d";
};

}  // namespace tickgraph::nn
