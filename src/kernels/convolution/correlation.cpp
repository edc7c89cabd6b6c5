#include "kernels/convolution/correlation.hpp"

namespace tickgraph::kernels {
namespace {

bool is_limit(const Function& function) {
  return function.kind == Function::relu ||
         (function.kind == Function::clamp && function.first <= function.second);
}

}  // namespace

template <class T>
Finish<T> Filtering<T>::finish(std::size_t channel) const {
  Finish<T> finish{.write = store.write, .limits = is_limit(store.activation)};
  if (store.bias != nullptr) finish.bias = store.bias + channel;
  if (store.activation.kind == Function::relu) {
    finish.low = 0;
  } else if (finish.limits) {
    finish.low = static_cast<T>(store.activation.first);
    finish.high = static_cast<T>(store.activation.second);
  }
  return finish;
}

template <class T>
void Filtering<T>::activate(const Correlation& correlation, const Block& block,
                            Range channels) const {
  if (store.activation.kind == Function::identity || is_limit(store.activation)) return;
  const std::size_t run = correlation.target.inner == channels.size() ? block.columns.size() : 1;
  for (std::size_t image = block.images.begin; image < block.images.end; ++image) {
    for (std::size_t row = block.rows.begin; row < block.rows.end; ++row) {
      for (std::size_t column = block.columns.begin; column < block.columns.end; column += run) {
        T* values = target + correlation.target.at(image, row, column) + channels.begin;
        apply(store.activation, values, values, run * channels.size());
      }
    }
  }
}

template struct Filtering<float>;
template struct Filtering<double>;

}  // namespace tickgraph::kernels
