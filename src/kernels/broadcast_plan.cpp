#include "kernels/broadcast_plan.hpp"

#include <algorithm>

namespace tickgraph::kernels {
namespace {

std::size_t size_from_end(const Shape& shape, std::size_t i) {
  return i < shape.rank() ? shape[shape.rank() - 1 - i] : 1;
}

bool repeat_alike(Offsets first, Offsets second) {
  return (first.a == 0) == (second.a == 0) && (first.b == 0) == (second.b == 0);
}

}  // namespace

BroadcastPlan::BroadcastPlan(const Shape& a, const Shape& b) {
  loops_[0].stride = {1, 1, 1};
  Offsets inner{1, 1, 1};
  std::size_t count = 0;
  for (std::size_t i = 0; i < std::max(a.rank(), b.rank()); ++i) {
    const std::size_t a_size = size_from_end(a, i);
    const std::size_t b_size = size_from_end(b, i);
    const std::size_t size = a_size == 1 ? b_size : a_size;
    if (size == 1) continue;
    const Offsets stride{a_size == 1 ? 0 : inner.a, b_size == 1 ? 0 : inner.b, inner.y};
    if (count > 0 && repeat_alike(stride, loops_[count - 1].stride)) {
      loops_[count - 1].size *= size;
    } else {
      loops_[count++] = {size, stride};
    }
    inner = {inner.a * a_size, inner.b * b_size, inner.y * size};
  }
  for (std::size_t i = 2; i < count; ++i) planes_ *= loops_[i].size;
  if (inner.y == 0) planes_ = 0;
}

Offsets BroadcastPlan::plane(std::size_t index) const {
  Offsets start;
  for (std::size_t i = 2; index != 0; ++i) {
    const auto& [size, stride] = loops_[i];
    const std::size_t step = index % size;
    start = {start.a + step * stride.a, start.b + step * stride.b, start.y + step * stride.y};
    index /= size;
  }
  return start;
}

}  // namespace tickgraph::kernels
