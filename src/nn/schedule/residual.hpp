#pragma once

#include <algorithm>
#include <utility>

#include "core/invoke.hpp"
#include "kernels/broadcast.hpp"
#include "modules/fused_activation.hpp"

namespace tickgraph::detail {

/// Takes (x, r) and gives activation(layer(x) + r), where the layer is a Linear or a convolution.
/// The layer adds to r as it stores its result, in r's own memory if it may. It has no backward.
///
/// Open sizes may turn out such that the layer's result must be repeated to meet r. It then goes to
/// a second output first, which is otherwise empty.
template <class T>
class Residual : public Module<Residual<T>, T> {
 public:
  static constexpr auto type = "Residual";
  static constexpr std::size_t output_count = 2;

  /// `layer` has no activation, and `activation` is a named one.
  explicit Residual(const AnyModule<T>& layer, const nn::Activation& activation = {})
      : Module<Residual, T>(layer.name()),
        plain_(layer),
        activated_(layer.with({{"activation", activation.to_setting()}})),
        activation_(activation) {}

  const AnyModule<T>& layer() const { return activated_; }

  void parameters(auto&& visit) { erased(plain_).visit_weights(std::ref(visit)); }
  bool overwrites(std::size_t input) const { return input == 1; }
  bool row_wise(std::size_t rank) const { return erased(plain_).row_wise(rank); }

  void setup(Setup<T>& s) const {
    erased(activated_).setup(s);
    Shape& sum = ContextAccess<T>::needs(s).outputs[0];
    const Shape own = std::exchange(sum, broadcast(sum, s.input(1)));
    // Empty, but with the rows that `row_wise` promises.
    s.output(own == sum ? Shape{sum[0], 0} : own);
  }

  void forward(Forward<T>& c) const {
    Call<T>& call = ContextAccess<T>::call(c);
    const auto r = c.input(1);
    const auto y = c.output(0);
    if (y.size() == 0) return;
    if (const auto own = c.output(1); own.size() != 0) {
      Slot<T>* const outputs = std::exchange(call.outputs, &call.outputs[1]);
      call.input_count = 1;
      erased(plain_).forward(call);
      call.input_count = 2;
      call.outputs = outputs;
      kernels::broadcast<T>(kernels::Operator::add, {own.data(), own.shape()},
                            {r.data(), r.shape()}, y.data());
      return FusedActivation(activation_).apply(y.data(), y.data(), y.size());
    }
    if (r.size() != y.size()) {
      kernels::repeat<T>({r.data(), r.shape()}, y.shape(), 0, y.size(), y.data());
    } else if (r.data() != y.data()) {
      std::ranges::copy(r, y.data());
    }
    erased(activated_).forward(call);  // The second input makes it add.
  }

  double operations(const Forward<T>& c) const {
    return erased(plain_).operations(ContextAccess<T>::call(c)).value_or(0);
  }

 private:
  AnyModule<T> plain_;
  AnyModule<T> activated_;
  nn::Activation activation_;
};

}  // namespace tickgraph::detail
