#pragma once

#include <functional>
#include <type_traits>

#include "tickgraph/core/module.hpp"

namespace tickgraph::detail {
template <class Context>
using Callback = std::type_identity_t<std::function<void(Context&)>>;
}

namespace tickgraph::nn {

/// A module with one output, made from functions that do what a module's members would.
///
///     nn::Lambda cube([](auto& c) { c.output(0)[0] = std::pow(c.input(0)[0], 3); });
///
/// Without `backward`, asking for its gradient is an error. Without `setup`, the output has the
/// first input's shape. It has no weights (pass a parameter as an input), and cannot be saved.
template <class T = float>
class Lambda : public Module<Lambda<T>, T> {
 public:
  static constexpr auto type = "Lambda";

  /// Throws if `forward` is empty.
  explicit Lambda(detail::Callback<Forward<T>> forward, detail::Callback<Backward<T>> backward = {},
                  detail::Callback<Setup<T>> setup = {});

  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;

 private:
  detail::Callback<Forward<T>> forward_;
  detail::Callback<Backward<T>> backward_;
  detail::Callback<Setup<T>> setup_;
};

}  // namespace tickgraph::nn
