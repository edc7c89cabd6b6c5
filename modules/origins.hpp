#pragma once

// What upsampling and padding share. They differ only in the origins that they list.

#include <cstddef>
#include <vector>

#include "common.hpp"
#include "kernels/resample.hpp"

namespace tickgraph::detail {

/// Where the positions of a resampled output come from: a node's local object.
class Origins {
 public:
  /// For setup. The list waits for a forward, so that adding a node costs no memory by its size.
  void forget() { listed_ = false; }

  /// Lists `origin(axis, position)` for each position of the output, once after each setup.
  template <class OriginOf>
  void list(const Shape& output, OriginOf origin) {
    if (listed_ || output.size() == 0) return;
    const std::size_t axes = output.rank() - 2;
    rows_.assign(1, {.index = 0});
    for (std::size_t axis = 0; axis < axes; ++axis) {
      auto& origins = axis + 1 == axes ? columns_ : rows_;
      origins.resize(output[axis + 1]);
      for (std::size_t i = 0; i < origins.size(); ++i) origins[i] = origin(axis, i);
    }
    listed_ = true;
  }

  kernels::Resampling of(const Shape& input) const {
    if (input.size() == 0) return {};
    const std::size_t height = input.rank() == 4 ? input[1] : 1;
    return {input[0], height, input[input.rank() - 2], input.back(), rows_, columns_};
  }

 private:
  std::vector<kernels::Origin> rows_;
  std::vector<kernels::Origin> columns_;
  bool listed_ = false;
};

template <class T>
void resample_forward(Forward<T>& c, T outside = 0) {
  const auto x = c.input(0);
  kernels::resample(c.template local<Origins>().of(x.shape()), x.data(), outside,
                    c.output(0).data());
}

template <class T>
void resample_backward(Backward<T>& c) {
  const auto dx = c.input_grad(0);
  if (!dx) return;
  kernels::resample_backward(c.template local<Origins>().of(dx.shape()), c.output_grad(0).data(),
                             dx.data(), write_of(dx));
}

}  // namespace tickgraph::detail
