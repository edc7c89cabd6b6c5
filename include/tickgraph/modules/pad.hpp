#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include "tickgraph/core/module.hpp"
#include "tickgraph/modules/window.hpp"

namespace tickgraph::nn {

struct PadOptions {
  std::string name = {};

  /// What comes before and after `a b c`. A pattern repeats as often as it must.
  ///
  ///     "constant"    v v | a b c | v v, where v is `value`
  ///     "reflect"     c b | a b c | b a
  ///     "replicate"   a a | a b c | c c
  ///     "circular"    b c | a b c | a b
  std::string mode = "constant";
  double value = 0;
};

}  // namespace tickgraph::nn

namespace tickgraph::detail {

template <class Derived, class T, std::size_t Axes>
class Pad : public Module<Derived, T> {
 public:
  static constexpr std::size_t input_count = 1;
  static constexpr bool stores_gradients = true;

  void settings(auto&& visit) {
    visit("padding", padding_);
    visit("mode", options_.mode);
    visit("value", options_.value);
  }

  bool row_wise(std::size_t rank) const { return rank >= 3; }
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;

 protected:
  Pad(nn::Padding padding, const nn::PadOptions& options)
      : Module<Derived, T>(options.name), padding_(std::move(padding)), options_(options) {}

 private:
  nn::Padding padding_;
  nn::PadOptions options_;
};

}  // namespace tickgraph::detail

namespace tickgraph::nn {

/// Adds rows and columns around [batch, height, width, channels]. `padding` must be numbers.
template <class T = float>
class Pad2d : public detail::Pad<Pad2d<T>, T, 2> {
 public:
  static constexpr auto type = "Pad2d";

  Pad2d() : Pad2d(1) {}
  explicit Pad2d(const Padding& padding, const PadOptions& options = {})
      : Pad2d::Pad(padding, options) {}
};

/// Adds steps before and after [batch, time, channels]. `padding` must be numbers.
template <class T = float>
class Pad1d : public detail::Pad<Pad1d<T>, T, 1> {
 public:
  static constexpr auto type = "Pad1d";

  Pad1d() : Pad1d(1) {}
  explicit Pad1d(const Padding& padding, const PadOptions& options = {})
      : Pad1d::Pad(padding, options) {}
};

}  // namespace tickgraph::nn
