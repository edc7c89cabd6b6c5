#include "kernels/broadcast.hpp"

#include <algorithm>
#include <type_traits>

#include <array>
#include "kernels/broadcast_plan.hpp"
#include "kernels/dispatch.hpp"
#include "kernels/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/broadcast.cpp"
#include <hwy/foreach_target.h>

#include "kernels/function_table-inl.hpp"
#include "kernels/reduce-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {
namespace {

/// One operand's values over a plane.
template <class T>
struct Source {
  const T* data;
  std::size_t row_stride;
  std::size_t column_stride;

  template <class Count>
  HWY_INLINE Vector<T> at(std::size_t row, std::size_t column, Count count) const {
    const T* start = data + row * row_stride;
    return column_stride == 0 ? splat(*start) : load(start + column, count);
  }
};

template <class T, class Body>
HWY_INLINE void with_operator(Operator op, Body body) {
  table::Operators<Vector<T>>::with(static_cast<std::size_t>(op), body);
}

template <class T>
void combine_arrays(Operator op, const T* a, const T* b, T* y, std::size_t size) {
  with_operator<T>(op, [=](auto rule) TICKGRAPH_LAMBDA {
    for_each_vector<T>(size, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
      store(rule.forward(load(a + i, count), load(b + i, count)), y + i, count);
    });
  });
}

template <class T>
void combine_plane(Operator op, const BroadcastPlan& plan, const T* a, const T* b, T* y) {
  const BroadcastPlan::Loop rows = plan.rows();
  const BroadcastPlan::Loop columns = plan.columns();
  const Source<T> left{a, rows.stride.a, columns.stride.a};
  const Source<T> right{b, rows.stride.b, columns.stride.b};
  with_operator<T>(op, [=](auto rule) TICKGRAPH_LAMBDA {
    for (std::size_t row = 0; row < rows.size; ++row) {
      for_each_vector<T>(columns.size, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
        store(rule.forward(left.at(row, i, count), right.at(row, i, count)),
              y + row * columns.size + i, count);
      });
    }
  });
}

/// Sends each `term(row, column, count)` of a plane to the value of `dx` that it came from.
template <class T, class Term>
HWY_NOINLINE void gather(const BroadcastPlan& plan, Side side, T* dx, Write write, Term term) {
  const std::size_t rows = plan.rows().size;
  const std::size_t columns = plan.columns().size;
  const std::size_t row_stride = side == Side::left ? plan.rows().stride.a : plan.rows().stride.b;
  const bool keeps_columns =
      (side == Side::left ? plan.columns().stride.a : plan.columns().stride.b) != 0;
  if (keeps_columns && row_stride == 0 && rows > 1) return sum_rows(rows, columns, dx, write, term);
  double total = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    T* to = dx + row * row_stride;
    if (keeps_columns) {
      for_each_vector<T>(columns, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
        put(write, term(row, i, count), to + i, count);
      });
      continue;
    }
    total += sum_terms<T>(
        columns, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA { return term(row, i, count); });
    if (row_stride == 0 && row + 1 < rows) continue;
    *to = static_cast<T>(write == Write::add ? *to + total : total);
    total = 0;
  }
}

template <class T>
void plane_backward(Operator op, Side side, const BroadcastPlan& plan, Offsets start, const T* a,
                    const T* b, const T* dy, T* dx, Write write) {
  const auto source = [&](const T* data, std::size_t Offsets::*which) {
    return Source<T>{data + start.*which, plan.rows().stride.*which, plan.columns().stride.*which};
  };
  const std::size_t columns = plan.columns().size;
  const auto seed = [from = dy + start.y, columns](std::size_t row, std::size_t i, auto count)
                        TICKGRAPH_LAMBDA { return load(from + row * columns + i, count); };
  const Source<T> left = source(a, &Offsets::a);
  const Source<T> right = source(b, &Offsets::b);
  with_operator<T>(op, [&](auto rule) TICKGRAPH_LAMBDA {
    gather(plan, side, dx, write, [=](auto... where) TICKGRAPH_LAMBDA {
      return rule.backward(side == Side::left, left.at(where...), right.at(where...),
                           seed(where...));
    });
  });
}

template <class T>
void scale_array(T factor, const T* x, T* y, std::size_t size, Write write) {
  for_each_vector<T>(size, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
    put(write, hn::Mul(load(x + i, count), splat(factor)), y + i, count);
  });
}

template <class T>
void fill_array(T value, T* y, std::size_t size, Write write) {
  for_each_vector<T>(size, [=](std::size_t i, auto count)
                               TICKGRAPH_LAMBDA { put(write, splat(value), y + i, count); });
}

}  // namespace
}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tickgraph::kernels {

template <class T>
void combine(Operator op, const T* a, const T* b, T* y, std::size_t size) {
  parallel_for(size, values_per_thread, [=](Part part) {
    const std::size_t i = part.begin;
    TICKGRAPH_DISPATCH(combine_arrays(op, a + i, b + i, y + i, part.size()));
  });
}
TICKGRAPH_INSTANTIATE(combine);

namespace {

/// Repeats the operands into blocks first, so that the operator has whole vectors.
template <class T>
[[gnu::noinline]] void broadcast_narrow(Operator op, const Operand<T>& a, const Operand<T>& b,
                                        std::size_t width, T* y) {
  constexpr std::size_t room = 8192 / sizeof(T);
  alignas(64) std::array<std::array<T, room>, 2> blocks;
  const Shape shape = tickgraph::broadcast(a.shape, b.shape);
  const std::size_t size = shape.size();
  const std::size_t block = room / (16 * width) * 16 * width;
  for (std::size_t begin = 0; begin < size; begin += block) {
    const std::size_t count = std::min(block, size - begin);
    const auto values = [&](const Operand<T>& x, T* own) -> const T* {
      if (x.shape.size() == size) return x.data + begin;
      const bool is_one_row =
          x.shape.size() == width && x.shape.back() == shape.back() && x.shape.back() == width;
      if (begin == 0 || !is_one_row) repeat(x, shape, begin, count, own);
      return own;
    };
    combine(op, values(a, blocks[0].data()), values(b, blocks[1].data()), y + begin, count);
  }
}

}  // namespace

template <class T>
void broadcast(Operator op, const Operand<T>& a, const Operand<T>& b, T* y) {
  if (a.shape == b.shape) return combine(op, a.data, b.data, y, a.shape.size());
  const BroadcastPlan plan(a.shape, b.shape);
  const std::size_t width = plan.columns().size;
  if (width < 2 * narrow_width && plan.rows().size * plan.planes() >= 64)
    return broadcast_narrow(op, a, b, width, y);
  const auto run = [&](Offsets start) {
    TICKGRAPH_DISPATCH(combine_plane(op, plan, a.data + start.a, b.data + start.b, y + start.y));
  };
  for (std::size_t i = 0; i < plan.planes(); ++i) run(plan.plane(i));
}
TICKGRAPH_INSTANTIATE(broadcast);

template <class T>
void broadcast_backward(Operator op, Side side, const Operand<T>& a, const Operand<T>& b,
                        const T* dy, T* dx, Write write) {
  const BroadcastPlan plan(a.shape, b.shape);
  if (plan.planes() != 1 && write == Write::store) {
    // Several planes may reach one value of dx, or none may.
    fill(0, dx, (side == Side::left ? a : b).shape.size(), Write::store);
    write = Write::add;
  }
  const auto run = [&](Offsets start) {
    T* to = dx + (side == Side::left ? start.a : start.b);
    TICKGRAPH_DISPATCH(plane_backward(op, side, plan, start, a.data, b.data, dy, to, write));
  };
  for (std::size_t i = 0; i < plan.planes(); ++i) run(plan.plane(i));
}
TICKGRAPH_INSTANTIATE(broadcast_backward);

template <class T>
void scale(Given<T> factor, const T* x, T* y, std::size_t size, Write write) {
  parallel_for(size, values_per_thread, [=](Part part) {
    TICKGRAPH_DISPATCH(scale_array(factor, x + part.begin, y + part.begin, part.size(), write));
  });
}
TICKGRAPH_INSTANTIATE(scale);

template <class T>
void fill(Given<T> value, T* y, std::size_t size, Write write) {
  TICKGRAPH_DISPATCH(fill_array(value, y, size, write));
}
TICKGRAPH_INSTANTIATE(fill);

}  // namespace tickgraph::kernels
#endif
