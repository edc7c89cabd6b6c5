#include "nn/stream/taps.hpp"

#include <algorithm>
#include <functional>

#include "modules/common.hpp"
#include "modules/spatial.hpp"

namespace tickgraph::detail {
namespace {

/// Calls `body(step, position, count)` for each run of the output's steps that lie side by side at
/// that position, which is negative in the window.
template <class T, class Body>
void for_each_run_of(const Taps<T>& taps, std::size_t steps, const Body& body) {
  if (taps.dilation == 1) {
    const std::size_t early = std::min(steps, taps.first() < 0 ? taps.history() : 0);
    if (early > 0) body(0, taps.first(), early);
    if (early < steps)
      body(early, taps.first() + static_cast<std::ptrdiff_t>(early), steps - early);
    return;
  }
  for (std::size_t step = 0, start = 0; step < steps; start += taps.stride) {
    for (std::size_t tap = 0; tap < taps.kernel; ++tap)
      body(step++, taps.first() + static_cast<std::ptrdiff_t>(start + tap * taps.dilation), 1);
  }
}

}  // namespace

template <class T>
void Taps<T>::setup(Setup<T>& s) const {
  if (std::min({kernel, stride, dilation}) == 0 ||
      std::max({kernel, stride, dilation, back}) > max_extent)
    throw Error("its settings must be at most ", max_extent, ", and only `back` may be 0");
  Shape shape = s.input(0);
  const std::size_t steps = shape[1];
  Shape window = shape;
  window[0] = history();
  window[1] = shape[0];
  if (!window.matches(s.input(1))) {
    throw Error("a block of shape ", shape, " needs a window of shape ", window, ", got ",
                s.input(1), "; reset(batch) changes the batch size of a stream");
  }
  if (steps != any && steps % stride != 0) {
    throw Error("a block must be a multiple of block_multiple(), but this one has ", steps,
                " steps where the stride is ", stride);
  }
  if (steps != any && steps != 0)
    shape[1] = dilation == 1 ? steps - stride + kernel : Shape{steps / stride, kernel}.size();
  s.output(shape);
}

template <class T>
void Taps<T>::forward(Forward<T>& c) const {
  const auto x = c.input(0);
  const auto y = c.output(0);
  const std::size_t batch = x.shape()[0];
  const std::size_t steps = y.shape()[1];
  const std::size_t width = size_of_axes(x.shape(), 2, x.shape().rank());
  for (std::size_t row = 0; row < batch; ++row) {
    const T* block = x.data() + row * x.shape()[1] * width;
    const T* past = c.input(1).data() + row * width;
    for_each_run_of(*this, steps,
                    [&](std::size_t step, std::ptrdiff_t position, std::size_t count) {
                      T* to = y.data() + (row * steps + step) * width;
                      if (position >= 0) {
                        std::copy_n(block + position * width, count * width, to);
                        return;
                      }
                      const std::size_t together = batch == 1 ? count : 1;
                      for (std::size_t i = 0; i < count; i += together)
                        std::copy_n(past + (history() + position + i) * batch * width,
                                    together * width, to + i * width);
                    });
  }
}

template <class T>
void Taps<T>::backward(Backward<T>& c) const {
  const auto dx = c.input_grad(0);
  if (!dx) return;
  const auto dy = c.output_grad(0);
  const std::size_t steps = dy.shape()[1];
  const std::size_t width = size_of_axes(dx.shape(), 2, dx.shape().rank());
  for (std::size_t row = 0; row < dx.shape()[0]; ++row) {
    for_each_run_of(*this, steps,
                    [&](std::size_t step, std::ptrdiff_t position, std::size_t count) {
                      if (position < 0) return;
                      const T* from = dy.data() + (row * steps + step) * width;
                      T* to = dx.data() + (row * dx.shape()[1] + position) * width;
                      std::transform(from, from + count * width, to, to, std::plus());
                    });
  }
}

template struct Taps<float>;
template struct Taps<double>;

}  // namespace tickgraph::detail
