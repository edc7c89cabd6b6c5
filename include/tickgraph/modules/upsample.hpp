#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include "tickgraph/core/module.hpp"
#include "tickgraph/modules/window.hpp"

namespace tickgraph::nn {

struct UpsampleOptions {
  std::string name = {};

  /// "nearest" repeats each pixel. "linear", or "bilinear", interpolates between pixels' centres.
  std::string mode = "nearest";

  /// For interpolation: whether the first and last centres of input and output coincide. If not,
  /// their outer edges do.
  bool align_corners = false;
};

}  // namespace tickgraph::nn

namespace tickgraph::detail {

template <class Derived, class T, std::size_t Axes>
class Upsample : public Module<Derived, T> {
 public:
  static constexpr std::size_t input_count = 1;
  static constexpr bool stores_gradients = true;

  void settings(auto&& visit) {
    visit("factor", factor_);
    visit("mode", options_.mode);
    visit("align_corners", options_.align_corners);
  }

  bool row_wise(std::size_t rank) const { return rank >= 3; }
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;

 protected:
  Upsample(nn::Extent factor, const nn::UpsampleOptions& options)
      : Module<Derived, T>(options.name), factor_(std::move(factor)), options_(options) {}

 private:
  nn::Extent factor_;
  nn::UpsampleOptions options_;
};

}  // namespace tickgraph::detail

namespace tickgraph::nn {

/// Multiplies the height and width of [batch, height, width, channels] by whole factors.
template <class T = float>
class Upsample2d : public detail::Upsample<Upsample2d<T>, T, 2> {
 public:
  static constexpr auto type = "Upsample2d";

  Upsample2d() : Upsample2d(2) {}
  explicit Upsample2d(const Extent& factor, const UpsampleOptions& options = {})
      : Upsample2d::Upsample(factor, options) {}
};

/// Multiplies the time of [batch, time, channels] by a whole factor.
template <class T = float>
class Upsample1d : public detail::Upsample<Upsample1d<T>, T, 1> {
 public:
  static constexpr auto type = "Upsample1d";

  Upsample1d() : Upsample1d(2) {}
  explicit Upsample1d(Size factor, const UpsampleOptions& options = {})
      : Upsample1d::Upsample(factor, options) {}
};

}  // namespace tickgraph::nn
