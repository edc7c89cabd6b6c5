#include "kernels/gates.hpp"

#include "kernels/dispatch.hpp"
#include "kernels/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/gates.cpp"
#include <hwy/foreach_target.h>

#include "kernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {
namespace {

/// Calls `body(i, gate, count)` for each vector of these rows, where `i` is its offset in an array
/// of `units` columns, and `gate` its first gate's in an array of `Gates` times as many.
template <class T, std::size_t Gates, class Body>
HWY_INLINE void for_each_unit(Part rows, std::size_t units, Body body) {
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    for_each_vector<T>(units, [=](std::size_t unit, auto count) TICKGRAPH_LAMBDA {
      body(row * units + unit, row * Gates * units + unit, count);
    });
  }
}

/// gates = sigmoid(gates + z). A loop this short lets the processor overlap many divisions.
template <class T>
HWY_INLINE void open_gates(T* gates, const T* z, std::size_t size) {
  for_each_vector<T>(size, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
    store(sigmoid(hn::Add(load(gates + i, count), load(z + i, count))), gates + i, count);
  });
}

/// The gradient of a function's input, from that of its output `y`.
template <class V>
HWY_INLINE V through_sigmoid(V dy, V y) {
  return hn::Mul(dy, hn::NegMulAdd(y, y, y));
}

template <class V>
HWY_INLINE V through_tanh(V dy, V y) {
  return hn::Mul(dy, hn::NegMulAdd(y, y, constant<V>(1)));
}

template <class T>
void lstm_rows(Part rows, const LstmStep<T>& step, const T* z, T* next_h, T* next_c) {
  const std::size_t units = step.units;
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    T* gates = step.gates + 4 * row * units;
    const T* terms = z + 4 * row * units;
    const T* memory = step.memory + row * units;
    T* squashed = step.squashed + row * units;
    T* c = next_c + row * units;
    T* h = next_h + row * units;
    const auto sum = [=](std::size_t at, auto count) TICKGRAPH_LAMBDA {
      return hn::Add(load(gates + at, count), load(terms + at, count));
    };
    for_each_vector<T>(units, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
      const auto input = sigmoid(sum(i, count));
      const auto forget = sigmoid(sum(units + i, count));
      const auto candidate = tanh(sum(2 * units + i, count));
      store(hn::MulAdd(input, candidate, hn::Mul(forget, load(memory + i, count))), c + i, count);
      store(input, gates + i, count);
      store(forget, gates + units + i, count);
      store(candidate, gates + 2 * units + i, count);
    });
    for_each_vector<T>(units, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
      const auto output = sigmoid(sum(3 * units + i, count));
      const auto value = tanh(load(c + i, count));
      store(hn::Mul(output, value), h + i, count);
      store(output, gates + 3 * units + i, count);
      store(value, squashed + i, count);
    });
  }
}

template <class T>
void lstm_backward_rows(Part rows, LstmStep<T> step, const T* next_dh, const T* next_dc, T* dz,
                        T* dc, Write write_dc) {
  const std::size_t units = step.units;
  for_each_unit<T, 4>(rows, units, [=](auto i, auto gate, auto count) TICKGRAPH_LAMBDA {
    const auto input = load(step.gates + gate, count);
    const auto forget = load(step.gates + gate + units, count);
    const auto candidate = load(step.gates + gate + 2 * units, count);
    const auto output = load(step.gates + gate + 3 * units, count);
    const auto squashed = load(step.squashed + i, count);
    const auto memory = load(step.memory + i, count);
    const auto dh = load(next_dh + i, count);
    const auto total =
        hn::Add(load(next_dc + i, count), through_tanh(hn::Mul(dh, output), squashed));
    store(through_sigmoid(hn::Mul(total, candidate), input), dz + gate, count);
    store(through_sigmoid(hn::Mul(total, memory), forget), dz + gate + units, count);
    store(through_tanh(hn::Mul(total, input), candidate), dz + gate + 2 * units, count);
    store(through_sigmoid(hn::Mul(dh, squashed), output), dz + gate + 3 * units, count);
    if (dc != nullptr) put(write_dc, hn::Mul(total, forget), dc + i, count);
  });
}

template <class T>
void gru_reset_rows(Part rows, GruStep<T> step, const T* z, const T* bias) {
  const std::size_t units = step.units;
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    T* gates = step.gates + 3 * row * units;
    T* inner = step.inner + row * units;
    const T* h = step.h + row * units;
    open_gates(gates, z + 3 * row * units, 2 * units);
    for_each_vector<T>(units, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
      const auto reset = load(gates + i, count);
      if (!step.reset_after) return store(hn::Mul(reset, load(h + i, count)), inner + i, count);
      auto term = load(gates + 2 * units + i, count);
      if (bias != nullptr) term = hn::Add(term, load(bias + i, count));
      store(term, inner + i, count);
      store(hn::Mul(reset, term), gates + 2 * units + i, count);
    });
  }
}

template <class T>
void gru_blend_rows(Part rows, GruStep<T> step, const T* z, T* next_h) {
  const std::size_t units = step.units;
  for_each_unit<T, 3>(rows, units, [=](auto i, auto gate, auto count) TICKGRAPH_LAMBDA {
    const std::size_t at = gate + 2 * units;
    const auto candidate = tanh(hn::Add(load(step.gates + at, count), load(z + at, count)));
    const auto update = load(step.gates + gate + units, count);
    const auto change = hn::Sub(load(step.h + i, count), candidate);
    store(hn::MulAdd(update, change, candidate), next_h + i, count);
    store(candidate, step.gates + at, count);
  });
}

template <class T>
void gru_blend_backward_rows(Part rows, GruStep<T> step, const T* next_dh, T* dz, T* dh,
                             Write write_dh) {
  const std::size_t units = step.units;
  for_each_unit<T, 3>(rows, units, [=](auto i, auto gate, auto count) TICKGRAPH_LAMBDA {
    const auto update = load(step.gates + gate + units, count);
    const auto candidate = load(step.gates + gate + 2 * units, count);
    const auto change = hn::Sub(load(step.h + i, count), candidate);
    const auto dy = load(next_dh + i, count);
    store(through_sigmoid(hn::Mul(dy, change), update), dz + gate + units, count);
    store(through_tanh(hn::NegMulAdd(dy, update, dy), candidate), dz + gate + 2 * units, count);
    if (dh != nullptr) put(write_dh, hn::Mul(dy, update), dh + i, count);
  });
}

template <class T>
void gru_reset_backward_rows(Part rows, GruStep<T> step, T* dz, T* d_inner, T* dh) {
  const std::size_t units = step.units;
  for_each_unit<T, 3>(rows, units, [=](auto i, auto gate, auto count) TICKGRAPH_LAMBDA {
    const auto reset = load(step.gates + gate, count);
    // The gate multiplies `factor`, and `dy` is the gradient of that product.
    const auto factor = load((step.reset_after ? step.inner : step.h) + i, count);
    const auto dy = load(step.reset_after ? dz + gate + 2 * units : d_inner + i, count);
    store(through_sigmoid(hn::Mul(dy, factor), reset), dz + gate, count);
    if (step.reset_after) {
      store(hn::Mul(dy, reset), d_inner + i, count);
    } else if (dh != nullptr) {
      put(Write::add, hn::Mul(dy, reset), dh + i, count);
    }
  });
}

}  // namespace
}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tickgraph::kernels {
namespace {

template <class Step, class Body>
void for_rows(const Step& step, const Body& body) {
  // A unit's gates cost about as much as this many values of a simple pass.
  constexpr std::size_t units_per_thread = values_per_thread / 8;
  if (step.rows * step.units < 2 * units_per_thread) return body(Part{.end = step.rows});
  parallel_for(step.rows, divide_up(units_per_thread, step.units), body);
}

}  // namespace

template <class T>
void lstm(const LstmStep<T>& step, const T* z, T* next_h, T* next_c) {
  for_rows(step, [&](Part rows) { TICKGRAPH_DISPATCH(lstm_rows(rows, step, z, next_h, next_c)); });
}
TICKGRAPH_INSTANTIATE(lstm);

template <class T>
void lstm_backward(const LstmStep<T>& step, const T* next_dh, const T* next_dc, T* dz, T* dc,
                   Write write_dc) {
  for_rows(step, [&](Part rows) {
    TICKGRAPH_DISPATCH(lstm_backward_rows(rows, step, next_dh, next_dc, dz, dc, write_dc));
  });
}
TICKGRAPH_INSTANTIATE(lstm_backward);

template <class T>
void gru_reset(const GruStep<T>& step, const T* z, const T* bias) {
  for_rows(step, [&](Part rows) { TICKGRAPH_DISPATCH(gru_reset_rows(rows, step, z, bias)); });
}
TICKGRAPH_INSTANTIATE(gru_reset);

template <class T>
void gru_blend(const GruStep<T>& step, const T* z, T* next_h) {
  for_rows(step, [&](Part rows) { TICKGRAPH_DISPATCH(gru_blend_rows(rows, step, z, next_h)); });
}
TICKGRAPH_INSTANTIATE(gru_blend);

template <class T>
void gru_blend_backward(const GruStep<T>& step, const T* next_dh, T* dz, T* dh, Write write_dh) {
  for_rows(step, [&](Part rows) {
    TICKGRAPH_DISPATCH(gru_blend_backward_rows(rows, step, next_dh, dz, dh, write_dh));
  });
}
TICKGRAPH_INSTANTIATE(gru_blend_backward);

template <class T>
void gru_reset_backward(const GruStep<T>& step, T* dz, T* d_inner, T* dh) {
  for_rows(step, [&](Part rows) {
    TICKGRAPH_DISPATCH(gru_reset_backward_rows(rows, step, dz, d_inner, dh));
  });
}
TICKGRAPH_INSTANTIATE(gru_reset_backward);

}  // namespace tickgraph::kernels
#endif
