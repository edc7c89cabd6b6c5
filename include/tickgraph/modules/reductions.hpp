#pragma once

#include <cstdint>
#include <string>

#include "tickgraph/core/module.hpp"
#include "tickgraph/modules/axes.hpp"

namespace tickgraph::nn {

struct ReduceOptions {
  std::string name = {};
  bool keep_dims = false;  ///< The reduced axes stay, with size 1.

  /// For `Max` and `Min`: an empty axis gives minus or plus infinity, instead of an error.
  bool allow_empty = false;
};

}  // namespace tickgraph::nn

namespace tickgraph::detail {

enum class Reduce : std::uint8_t { sum, mean, max, min };

template <class Derived, class T, Reduce Kind>
class Reduction : public Module<Derived, T> {
 public:
  static constexpr std::size_t input_count = 1;
  static constexpr bool stores_gradients = true;

  void settings(auto&& visit) {
    visit("axes", axes_);
    visit("keep_dims", keep_dims_);
    if constexpr (Kind == Reduce::max || Kind == Reduce::min) visit("allow_empty", allow_empty_);
  }
  bool row_wise(std::size_t rank) const { return !axes_.empty() && !axes_.has_first(rank); }
  void describe_rows(RowUse& use) const;
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;
  double operations(const Forward<T>& c) const { return c.input(0).size(); }

 protected:
  Reduction(nn::Axes axes, const nn::ReduceOptions& options)
      : Module<Derived, T>(options.name),
        axes_(std::move(axes)),
        keep_dims_(options.keep_dims),
        allow_empty_(options.allow_empty) {}

 private:
  nn::Axes axes_;
  bool keep_dims_;
  bool allow_empty_;
};

}  // namespace tickgraph::detail

namespace tickgraph::nn {

// Each reduces over the given axes, or over all if none is given, and drops them from the shape.

/// The sum of no values is 0.
template <class T = float>
struct Sum : detail::Reduction<Sum<T>, T, detail::Reduce::sum> {
  static constexpr auto type = "Sum";
  explicit Sum(const Axes& axes = {}, const ReduceOptions& options = {})
      : Sum::Reduction(axes, options) {}
};

/// The mean of no values is NaN.
template <class T = float>
struct Mean : detail::Reduction<Mean<T>, T, detail::Reduce::mean> {
  static constexpr auto type = "Mean";
  explicit Mean(const Axes& axes = {}, const ReduceOptions& options = {})
      : Mean::Reduction(axes, options) {}
};

/// A NaN wins, equal values share the gradient evenly, and by default an empty axis is an error.
template <class T = float>
struct Max : detail::Reduction<Max<T>, T, detail::Reduce::max> {
  static constexpr auto type = "Max";
  explicit Max(const Axes& axes = {}, const ReduceOptions& options = {})
      : Max::Reduction(axes, options) {}
};

/// As `Max`.
template <class T = float>
struct Min : detail::Reduction<Min<T>, T, detail::Reduce::min> {
  static constexpr auto type = "Min";
  explicit Min(const Axes& axes = {}, const ReduceOptions& options = {})
      : Min::Reduction(axes, options) {}
};

}  // namespace tickgraph::nn
