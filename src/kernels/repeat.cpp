// Broadcasting one array, which also serves operators whose last axis is narrow.

#include <algorithm>

#include <utility>
#include "kernels/broadcast.hpp"
#include "kernels/broadcast_plan.hpp"
#include "kernels/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/repeat.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {
namespace {

/// Calls `body(source, rows)` for each run of rows within one plane, from row number `first` on.
template <class T, class Body>
HWY_INLINE void for_each_plane(const BroadcastPlan& plan, const T* x, std::size_t first,
                               std::size_t count, Body body) {
  const BroadcastPlan::Loop rows = plan.rows();
  const BroadcastPlan::Loop stack = plan.stack();
  std::size_t plane = first / rows.size;
  std::size_t row = first % rows.size;
  while (count > 0) {
    const T* start = x + plan.plane(plane).a;
    for (std::size_t i = plane % stack.size; i < stack.size && count > 0; ++i, ++plane, row = 0) {
      const std::size_t run = std::min(count, rows.size - row);
      body(start + row * rows.stride.a, run);
      start += stack.stride.a;
      count -= run;
    }
  }
}

template <class T>
void repeat(const BroadcastPlan& plan, const T* x, const T* x_end, std::size_t begin,
            std::size_t size, T* y) {
  const std::size_t width = plan.columns().size;
  const std::size_t step = plan.rows().stride.a;
  const bool splats = plan.columns().stride.a == 0;
  T* const end = y + size;
  std::size_t column = begin % width;
  const auto exactly = [&](const T* from, std::size_t rows) TICKGRAPH_LAMBDA {
    for (; rows > 0; --rows, from += step, column = 0) {
      const std::size_t run = std::min<std::size_t>(width - column, end - y);
      for_each_vector<T>(run, [&](std::size_t i, auto count) TICKGRAPH_LAMBDA {
        store(splats ? splat(*from) : load(from + column + i, count), y + i, count);
      });
      y += run;
    }
  };
  const hn::CappedTag<T, narrow_width> tag;
  constexpr auto room = static_cast<std::ptrdiff_t>(hn::MaxLanes(tag));
  std::size_t row = begin / width;
  std::size_t rows = divide_up(column + size, width);
  const std::size_t last_rows = divide_up(room, width) + 1;
  if (std::cmp_less_equal(width, room) && rows > last_rows + 1) {
    for_each_plane(plan, x, row++, 1, exactly);
    // A narrow row is stored as a whole vector, and the next row overwrites what is too much.
    for_each_plane(plan, x, row, rows - 1 - last_rows,
                   [&](const T* from, std::size_t count) TICKGRAPH_LAMBDA {
                     if (splats) {
                       for (; count > 0; --count, from += step, y += width)
                         hn::StoreU(hn::Set(tag, *from), tag, y);
                     }
                     for (; count > 0 && x_end - from >= room; --count, from += step, y += width)
                       hn::StoreU(hn::LoadU(tag, from), tag, y);
                     exactly(from, count);
                   });
    row += rows - 1 - last_rows;
    rows = last_rows;
  }
  for_each_plane(plan, x, row, rows, exactly);
}

}  // namespace
}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tickgraph::kernels {

template <class T>
void repeat(const Operand<T>& x, const Shape& shape, std::size_t begin, std::size_t count, T* y) {
  if (count == 0) return;
  const BroadcastPlan plan(x.shape, shape);
  TICKGRAPH_DISPATCH(repeat(plan, x.data, x.data + x.shape.size(), begin, count, y));
}
TICKGRAPH_INSTANTIATE(repeat);

}  // namespace tickgraph::kernels
#endif
