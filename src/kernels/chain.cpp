#include "kernels/chain.hpp"

#include <algorithm>
#include <array>

#include "kernels/broadcast.hpp"
#include "kernels/dispatch.hpp"
#include "kernels/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/chain.cpp"
#include <hwy/foreach_target.h>

#include "kernels/function_table-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {
namespace {

/// It is apart so that a chain of plain arithmetic pays nothing for the functions' registers.
template <class V>
HWY_NOINLINE void apply_to_vector(const Function& function, const V& x, V& y) {
  table::Functions<V>::with(
      function.kind, [&](auto row) TICKGRAPH_LAMBDA { y = row.forward(x); }, &function);
}

template <class T>
HWY_NOINLINE T apply_to_number(const Function& function, T x) {
  Vector<T> y;
  apply_to_vector(function, splat(x), y);
  return hn::GetLane(y);
}

/// The operators need only one lane for one number, which makes division and the stack quicker.
template <class T>
void run_on_numbers(std::span<const Link> links, std::span<detail::Slot<T>* const> inputs, T* y) {
  const hn::CappedTag<T, 1> one;
  std::array<T, 2 * max_links + 1> values;
  T* next = &values[links.size()];
  for (const detail::Slot<T>* input : inputs) *next++ = *input->data;
  next = values.data();
  T last = 0;
  for (const Link& link : links) {
    if (link.op) {
      table::Operators<hn::Vec<decltype(one)>>::with(
          static_cast<std::size_t>(*link.op), [&](auto row) TICKGRAPH_LAMBDA {
            last = hn::GetLane(
                row.forward(hn::Set(one, values[link.a]), hn::Set(one, values[link.b])));
          });
    } else {
      last = apply_to_number(link.function, values[link.a]);
    }
    *next++ = last;
  }
  *y = last;
}

/// Runs the chain if y fits one vector, and each input is one number or has y's size.
template <class T>
bool run_in_vector(std::span<const Link> links, std::span<detail::Slot<T>* const> inputs,
                   const detail::Slot<T>& y) {
  using V = Vector<T>;
  if (y.size > lanes<T>) return false;
  std::array<V, 2 * max_links + 1> values;
  V* next = &values[links.size()];
  for (const detail::Slot<T>* input : inputs) {
    if (input->size != 1 && input->size != y.size) return false;
    *next++ = input->size == 1 ? splat(*input->data) : load(input->data, y.size);
  }
  next = values.data();
  for (const Link& link : links) {
    if (link.op) {
      table::Operators<V>::with(static_cast<std::size_t>(*link.op), [&](auto row) TICKGRAPH_LAMBDA {
        *next = row.forward(values[link.a], values[link.b]);
      });
    } else {
      apply_to_vector(link.function, values[link.a], *next);
    }
    ++next;
  }
  store(next[-1], y.data, y.size);
  return true;
}

}  // namespace
}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tickgraph::kernels {
namespace {

template <class T>
bool try_in_vector(std::span<const Link> links, std::span<detail::Slot<T>* const> inputs,
                   const detail::Slot<T>& y) {
  TICKGRAPH_DISPATCH(run_in_vector(links, inputs, y));
}

/// Runs every link over one block of y after another.
template <class T>
[[gnu::noinline]] void run_in_blocks(std::span<const Link> links,
                                     std::span<detail::Slot<T>* const> inputs,
                                     const detail::Slot<T>& y, Part part) {
  constexpr std::size_t line = 64 / sizeof(T);
  constexpr std::size_t lines = 320;  // 20 KiB
  alignas(64) std::array<T, lines * line> memory;
  const std::size_t block = lines / (links.size() + inputs.size()) * line;
  std::array<const T*, 2 * max_links + 1> values{};
  for (std::size_t begin = part.begin; begin < part.end; begin += block) {
    const std::size_t size = std::min(block, part.end - begin);
    for (std::size_t i = links.size(); const detail::Slot<T>* input : inputs) {
      T* own = &memory[i * block];
      values[i++] = input->size == y.size ? input->data + begin : own;
      if (input->size == y.size || (input->size == 1 && begin != part.begin)) continue;
      repeat<T>({input->data, input->shape}, y.shape, begin, size, own);
    }
    for (std::size_t i = 0; i < links.size(); ++i) {
      const Link& link = links[i];
      T* result = i + 1 == links.size() ? y.data + begin : &memory[i * block];
      values[i] = result;
      link.op ? combine(*link.op, values[link.a], values[link.b], result, size)
              : apply(link.function, values[link.a], result, size);
    }
  }
}

template <class T>
[[gnu::noinline]] void run_on_arrays(std::span<const Link> links,
                                     std::span<detail::Slot<T>* const> inputs,
                                     const detail::Slot<T>& y) {
  if (try_in_vector(links, inputs, y)) return;
  parallel_for(y.size, values_per_thread,
               [&](Part part) { run_in_blocks(links, inputs, y, part); });
}

}  // namespace

template <class T>
void run_chain(std::span<const Link> links, std::span<detail::Slot<T>* const> inputs,
               const detail::Slot<T>& y) {
  if (y.size != 1) return run_on_arrays(links, inputs, y);
  TICKGRAPH_DISPATCH(run_on_numbers(links, inputs, y.data));
}
TICKGRAPH_INSTANTIATE(run_chain);

}  // namespace tickgraph::kernels
#endif
