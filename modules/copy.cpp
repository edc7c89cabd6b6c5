#include "copy.hpp"

#include "common.hpp"

namespace tickgraph::detail {
namespace {

/// Calls `visit(place, index, stride, count)` for each run of a window along its last axis. `place`
/// is where the run starts in the array, and `index` where it does in the window.
void for_each_run(const Window& window, const auto& visit) {
  const Shape& shape = window.shape;
  const std::size_t size = shape.size();
  std::size_t rank = shape.rank();
  std::size_t count = 1;
  std::size_t stride = 1;
  // Axes that continue one another make one longer run.
  for (; rank > 0 && (count == 1 || window.strides[rank - 1] == count * stride); --rank) {
    if (count == 1) stride = window.strides[rank - 1];
    count *= shape[rank - 1];
  }
  std::array<std::size_t, Shape::max_rank> position{};
  for (std::size_t index = 0, place = window.start; index < size; index += count) {
    visit(place, index, stride, count);
    for (std::size_t axis = rank; axis-- > 0;) {
      place += window.strides[axis];
      if (++position[axis] < shape[axis]) break;
      place -= shape[axis] * window.strides[axis];
      position[axis] = 0;
    }
  }
}

template <class T>
void copy_run(const T* from, std::size_t from_stride, T* to, std::size_t to_stride,
              std::size_t count, kernels::Write write) {
  if (from_stride == 1 && to_stride == 1) {
    for (std::size_t i = 0; i < count; ++i) put(to[i], from[i], write);
  } else {
    for (std::size_t i = 0; i < count; ++i) put(to[i * to_stride], from[i * from_stride], write);
  }
}

}  // namespace

Window::Window(const Shape& whole) : shape(whole) {
  for (std::size_t axis = shape.rank(), stride = 1; axis-- > 0; stride *= shape[axis]) {
    strides[axis] = stride;
  }
}

Window Window::part(std::size_t axis, std::size_t first, std::size_t count,
                    std::size_t step) const {
  Window window = *this;
  window.shape[axis] = count;
  window.start += first * strides[axis];
  window.strides[axis] *= step;
  return window;
}

template <class T>
void gather(const T* from, const Window& window, T* to, kernels::Write write) {
  for_each_run(window,
               [=](std::size_t place, std::size_t index, std::size_t stride, std::size_t count) {
                 copy_run(from + place, stride, to + index, 1, count, write);
               });
}

template <class T>
void scatter(const T* from, T* to, const Window& window, kernels::Write write) {
  for_each_run(window,
               [=](std::size_t place, std::size_t index, std::size_t stride, std::size_t count) {
                 copy_run(from + index, 1, to + place, stride, count, write);
               });
}

template void gather(const float*, const Window&, float*, kernels::Write);
template void gather(const double*, const Window&, double*, kernels::Write);
template void scatter(const float*, float*, const Window&, kernels::Write);
template void scatter(const double*, double*, const Window&, kernels::Write);

}  // namespace tickgraph::detail
