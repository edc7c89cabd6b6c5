#include "copy.hpp"

#include "common.hpp"
#include "kernels/transpose.hpp"

namespace tickgraph::detail {
namespace {

/// One loop of a copy, with its strides through both arrays.
struct CopyLoop {
  std::size_t size = 1;
  std::size_t from = 0;
  std::size_t to = 0;
};

/// Whether the two loops are a transposition that is large enough for vectors.
bool is_block(const CopyLoop& a, const CopyLoop& b) {
  const bool crosses = (a.from == 1 && b.to == 1) || (b.from == 1 && a.to == 1);
  return crosses && std::min({a.from, b.from}) > 0 && std::min(a.size, b.size) >= 4 &&
         a.size * b.size >= 36;
}

/// A copy between a window and a whole array, as the fewest loops. The first two form a plane.
class CopyPlan {
 public:
  CopyPlan(const Window& window, bool gathers) {
    for (std::size_t axis = window.shape.rank(), dense = 1; axis-- > 0;) {
      const std::size_t size = window.shape.begin()[axis];
      const std::size_t stride = window.strides[axis];
      const CopyLoop loop{size, gathers ? stride : dense, gathers ? dense : stride};
      dense *= size;
      empty_ = dense == 0;
      if (size == 1) continue;
      CopyLoop& last = loops_[std::max<std::size_t>(count_, 1) - 1];
      if (count_ > 0 && loop.from == last.from * last.size && loop.to == last.to * last.size) {
        last.size *= size;
      } else {
        loops_[count_++] = loop;
      }
    }
    if (count_ > 2) choose_plane();
  }

  const CopyLoop& inner() const { return loops_[0]; }
  const CopyLoop& outer() const { return loops_[1]; }

  /// How many planes follow one another in both arrays, if all do. Otherwise 0.
  std::size_t adjacent_planes() const {
    const std::size_t plane = inner().size * outer().size;
    return count_ == 3 && loops_[2].from == plane && loops_[2].to == plane ? loops_[2].size : 0;
  }

  /// Calls `visit(from, to)` with the start of each plane.
  void for_each_plane(const auto& visit) const {
    std::array<std::size_t, Shape::max_rank> position{};
    for (std::size_t from = 0, to = 0, axis = 0;
         !empty_ && axis < std::max<std::size_t>(count_, 2);) {
      visit(from, to);
      for (axis = 2; axis < count_; ++axis) {
        const CopyLoop& loop = loops_[axis];
        from += loop.from;
        to += loop.to;
        if (++position[axis] < loop.size) break;
        from -= loop.size * loop.from;
        to -= loop.size * loop.to;
        position[axis] = 0;
      }
    }
  }

 private:
  /// A transposition's plane has the loops along which each array is contiguous. But a plane must
  /// not be so small that finding it is most of the work.
  void choose_plane() {
    const auto promote = [&](const auto& is_better) {
      const auto end = loops_.begin() + static_cast<std::ptrdiff_t>(count_);
      const auto found = std::find_if(loops_.begin() + 1, end, is_better);
      if (found != end) std::rotate(loops_.begin() + 1, found, found + 1);
    };
    promote([](const CopyLoop& loop) { return loop.from == 1 || loop.to == 1; });
    if (inner().size <= kernels::narrow_width && !is_block(inner(), outer()))
      promote([](const CopyLoop& loop) { return loop.size > kernels::narrow_width; });
  }

  std::array<CopyLoop, Shape::max_rank> loops_{};
  std::size_t count_ = 0;
  bool empty_ = false;
};

/// `width` is that of the inner loop, and may be a constant.
template <kernels::Write How, class T>
void copy_rows(const T* __restrict from, T* __restrict to, CopyLoop outer, CopyLoop inner,
               auto width) {
  const auto run = [&](std::size_t from_step, std::size_t to_step) {
    for (std::size_t row = outer.size; row > 0; --row, from += outer.from, to += outer.to) {
      for (std::size_t i = 0; i < width; ++i) put(to[i * to_step], from[i * from_step], How);
    }
  };
  if (inner.to == 1 && inner.from == 1) return run(1, 1);
  if (inner.to == 1 && inner.from == 0) return run(0, 1);
  run(inner.from, inner.to);
}

template <kernels::Write How, class T>
void copy_plane(const T* from, T* to, CopyLoop outer, CopyLoop inner) {
  if (How == kernels::Write::store && is_block(inner, outer)) {
    if (inner.from != 1 || outer.to != 1) std::swap(outer, inner);
    return kernels::transpose(from, outer.from, outer.size, inner.size, to, inner.to);
  }
  const bool is_contiguous = inner.from <= 1 && inner.to == 1;
  if (!is_contiguous && outer.size < inner.size) std::swap(outer, inner);
  if (inner.size <= kernels::narrow_width) {
    return kernels::with_width(inner.size,
                               [&](auto width) { copy_rows<How>(from, to, outer, inner, width); });
  }
  copy_rows<How>(from, to, outer, inner, inner.size);
}

template <class T>
void copy(const T* from, T* to, const CopyPlan& plan, kernels::Write write) {
  const std::size_t planes = plan.adjacent_planes();
  if (write == kernels::Write::store && planes > 0 && is_block(plan.inner(), plan.outer())) {
    const auto [down, across] = std::minmax(
        plan.inner(), plan.outer(), [](const auto& a, const auto& b) { return a.to < b.to; });
    if (down.from == across.size && across.to == down.size)
      return kernels::transpose(from, down.from, down.size, across.size, to, across.to, planes);
  }
  const auto run = write == kernels::Write::store ? copy_plane<kernels::Write::store, T>
                                                  : copy_plane<kernels::Write::add, T>;
  plan.for_each_plane(
      [&](std::size_t i, std::size_t j) { run(from + i, to + j, plan.outer(), plan.inner()); });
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
  copy(from + window.start, to, CopyPlan(window, true), write);
}

template <class T>
void scatter(const T* from, T* to, const Window& window, kernels::Write write) {
  copy(from, to + window.start, CopyPlan(window, false), write);
}

template void gather(const float*, const Window&, float*, kernels::Write);
template void gather(const double*, const Window&, double*, kernels::Write);
template void scatter(const float*, float*, const Window&, kernels::Write);
template void scatter(const double*, double*, const Window&, kernels::Write);

}  // namespace tickgraph::detail
