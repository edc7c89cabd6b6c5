#include "kernels/cell_row.hpp"

#include <algorithm>

#include "kernels/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cell_row.cpp"
#include <hwy/foreach_target.h>

#include "kernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {
namespace {

/// The sums of every gate for some neighbouring units: `Width` vectors of the tag `D`, of which the
/// last has `Count` units.
template <class D, std::size_t Gates, std::size_t Width, class Count>
class GateSums {
  using T = hn::TFromD<D>;
  using Sums = std::array<std::array<hn::Vec<D>, Gates>, Width>;
  static constexpr std::size_t line = packed_units<T>;
  static constexpr bool is_half = hn::MaxLanes(D()) < lanes<T>;

 public:
  /// Sets the sums to z, or to x W + b.
  HWY_INLINE GateSums(const CellRow<T>& row, std::size_t unit, Count last)
      : unit_(unit), last_(last) {
    if (row.packed != nullptr) {
      biases_ = row.packed + unit / line * packed_block<T>(Gates, row.in + row.units) + unit % line;
      weights_ = biases_ + 4 * line;
      stride_ = line;
    } else {
      weights_ = row.recurrent + unit;
      stride_ = row.units;
    }
    const T* terms = row.in == 0 ? row.x + unit : biases_;
    const std::size_t stride = row.in == 0 ? row.units : line;
    for_each([&](auto j, auto gate)
                 TICKGRAPH_LAMBDA { of[j][gate] = read(terms + gate * stride, j); });
    for (std::size_t k = 0; k < row.in; ++k) add_row(of, row.x[k]);
  }

  HWY_INLINE hn::Vec<D> recurrent_bias(const CellRow<T>& row, std::size_t j) const {
    if (row.packed != nullptr) return read(biases_ + 3 * line, j);
    return row.recurrent_bias == nullptr ? hn::Zero(D()) : read(row.recurrent_bias + unit_, j);
  }

  /// Adds h U. One vector alone has too few sums to keep the multipliers busy, so it takes the odd
  /// rows apart from the even ones.
  HWY_INLINE void add_recurrent(const CellRow<T>& row) {
    const T* h = row.h;
    Sums odd;
    for_each([&](auto j, auto gate) TICKGRAPH_LAMBDA { odd[j][gate] = hn::Zero(D()); });
    for (const T* end = h + row.units / 2 * 2; h != end; h += 2) {
      add_row(of, h[0]);
      add_row(Width == 1 ? odd : of, h[1]);
    }
    if (row.units % 2 != 0) add_row(of, *h);
    if constexpr (Width == 1) {
      for_each([&](auto j, auto gate)
                   TICKGRAPH_LAMBDA { of[j][gate] = hn::Add(of[j][gate], odd[j][gate]); });
    }
  }

  /// Calls `body(j, offset, count)` for each of the vectors.
  template <class Body>
  HWY_INLINE void for_vectors(Body body) const {
    unroll<Width - 1>([&](auto j) TICKGRAPH_LAMBDA { body(j, unit_ + j * lanes<T>, Whole{}); });
    body(Width - 1, unit_ + (Width - 1) * lanes<T>, last_);
  }

  static HWY_INLINE Vector<T> widened(hn::Vec<D> values) {
    if constexpr (is_half) {
      return ZeroExtendVector(Tag<T>(), values);
    } else {
      return values;
    }
  }

  Sums of;

 private:
  HWY_INLINE hn::Vec<D> read(const T* from, std::size_t j) const {
    if constexpr (is_half) {
      return hn::MaskedLoad(hn::FirstN(D(), last_), D(), from);
    } else {
      return j + 1 < Width ? load(from + j * lanes<T>) : load(from + j * lanes<T>, last_);
    }
  }

  template <class Body>
  static HWY_INLINE void for_each(Body body) {
    unroll<Width * Gates>(
        [&](auto i) TICKGRAPH_LAMBDA { body(Constant<i / Gates>{}, Constant<i % Gates>{}); });
  }

  HWY_INLINE void add_row(Sums& sums, T value) {
    const auto factor = hn::Set(D(), value);
    for_each([&](auto j, auto gate) TICKGRAPH_LAMBDA {
      sums[j][gate] = hn::MulAdd(factor, read(weights_ + gate * stride_, j), sums[j][gate]);
    });
    weights_ += Gates * stride_;
  }

  std::size_t unit_;
  Count last_;
  const T* biases_ = nullptr;
  const T* weights_ = nullptr;
  std::size_t stride_ = 0;  ///< from one gate's weights to the next one's
};

// A step has two passes. `open` takes the products and what follows directly from them, and `close`
// the last tanh. One pass would stall on that tanh before the next units' products could begin.

struct LstmUnits {
  template <class D, std::size_t Width, class T, class Count>
  static HWY_INLINE void open(const CellRow<T>& row, std::size_t unit, Count last) {
    GateSums<D, 4, Width, Count> sums(row, unit, last);
    sums.add_recurrent(row);
    sums.for_vectors([&](std::size_t j, std::size_t i, auto count) TICKGRAPH_LAMBDA {
      const auto input = sigmoid(sums.widened(sums.of[j][0]));
      const auto candidate = tanh(sums.widened(sums.of[j][2]));
      const auto forget = sigmoid(sums.widened(sums.of[j][1]));
      store(hn::MulAdd(forget, load(row.c + i, count), hn::Mul(input, candidate)), row.next_c + i,
            count);
      store(sigmoid(sums.widened(sums.of[j][3])), row.gates + 3 * row.units + i, count);
      if (!row.saves) return;
      store(input, row.gates + i, count);
      store(forget, row.gates + row.units + i, count);
      store(candidate, row.gates + 2 * row.units + i, count);
    });
  }

  template <class T, class Count>
  static HWY_INLINE void close(const CellRow<T>& row, std::size_t i, Count count) {
    const auto squashed = tanh(load(row.next_c + i, count));
    store(hn::Mul(load(row.gates + 3 * row.units + i, count), squashed), row.next_h + i, count);
    if (row.saves) store(squashed, row.inner + i, count);
  }
};

struct GruUnits {
  template <class D, std::size_t Width, class T, class Count>
  static HWY_INLINE void open(const CellRow<T>& row, std::size_t unit, Count last) {
    GateSums<D, 3, Width, Count> sums(row, unit, last);
    std::array<hn::Vec<D>, Width> from_x;
    unroll<Width>([&](auto j) TICKGRAPH_LAMBDA {
      from_x[j] = sums.of[j][2];
      sums.of[j][2] = sums.recurrent_bias(row, j);
    });
    sums.add_recurrent(row);
    sums.for_vectors([&](std::size_t j, std::size_t i, auto count) TICKGRAPH_LAMBDA {
      const auto reset = sigmoid(sums.widened(sums.of[j][0]));
      const auto inner = sums.widened(sums.of[j][2]);
      store(hn::MulAdd(reset, inner, sums.widened(from_x[j])), row.gates + 2 * row.units + i,
            count);
      store(sigmoid(sums.widened(sums.of[j][1])), row.gates + row.units + i, count);
      if (!row.saves) return;
      store(reset, row.gates + i, count);
      store(inner, row.inner + i, count);
    });
  }

  template <class T, class Count>
  static HWY_INLINE void close(const CellRow<T>& row, std::size_t i, Count count) {
    const auto candidate = tanh(load(row.gates + 2 * row.units + i, count));
    const auto update = load(row.gates + row.units + i, count);
    store(hn::MulAdd(update, hn::Sub(load(row.h + i, count), candidate), candidate), row.next_h + i,
          count);
    if (row.saves) store(candidate, row.gates + 2 * row.units + i, count);
  }
};

/// The units that do not fill a piece.
template <class Units, std::size_t Width, class T>
HWY_NOINLINE void open_rest(const CellRow<T>& row, std::size_t unit) {
  const std::size_t rest = row.units - unit;
  if constexpr (Width == 2) {
    if (rest > lanes<T>) return Units::template open<Tag<T>, 2>(row, unit, rest - lanes<T>);
    if (rest == lanes<T>) return Units::template open<Tag<T>, 1>(row, unit, Whole{});
  } else if (2 * rest <= lanes<T>) {
    return Units::template open<hn::Half<Tag<T>>, 1>(row, unit, rest);
  }
  Units::template open<Tag<T>, 1>(row, unit, rest);
}

template <class Units, class T>
HWY_INLINE void run_row(const CellRow<T>& row) {
  constexpr std::size_t width = lanes<T> == packed_units<T> ? 1 : 2;
  constexpr std::size_t piece = width * lanes<T>;
  const std::size_t whole = row.units / piece * piece;
  if (whole != row.units && row.backwards) open_rest<Units, width>(row, whole);
  for (std::size_t done = 0; done < whole; done += piece) {
    Units::template open<Tag<T>, width>(row, row.backwards ? whole - piece - done : done, Whole{});
  }
  if (whole != row.units && !row.backwards) open_rest<Units, width>(row, whole);
  for_each_vector<T>(
      row.units, [&](std::size_t i, auto count) TICKGRAPH_LAMBDA { Units::close(row, i, count); });
}

// The gates are long chains, too many for the processor to overlap unless they come interleaved.
// GCC does that on x86 only when asked.
#if HWY_COMPILER_GCC_ACTUAL
#define TICKGRAPH_INTERLEAVED __attribute__((noinline, optimize("schedule-insns")))
#else
#define TICKGRAPH_INTERLEAVED HWY_NOINLINE
#endif

template <class T>
TICKGRAPH_INTERLEAVED void lstm_row(const CellRow<T>& row) {
  run_row<LstmUnits>(row);
}

template <class T>
TICKGRAPH_INTERLEAVED void gru_row(const CellRow<T>& row) {
  run_row<GruUnits>(row);
}

}  // namespace
}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tickgraph::kernels {

template <class T>
void pack_cell(const CellWeights<T>& weights, T* packed) {
  const std::size_t width = weights.gates * weights.units;
  for (std::size_t unit = 0; unit < weights.units; unit += packed_units<T>) {
    const auto add_lines = [&](const T* row, std::size_t gates) {
      const std::size_t count =
          row == nullptr ? 0 : std::min(packed_units<T>, weights.units - unit);
      for (std::size_t gate = 0; gate < gates; ++gate, packed += packed_units<T>) {
        if (count > 0) std::copy_n(row + gate * weights.units + unit, count, packed);
        std::fill(packed + count, packed + packed_units<T>, T{0});
      }
    };
    add_lines(weights.bias, weights.gates);
    add_lines(weights.recurrent_bias, 4 - weights.gates);
    for (std::size_t k = 0; k < weights.in; ++k)
      add_lines(weights.input + k * width, weights.gates);
    for (std::size_t k = 0; k < weights.units; ++k)
      add_lines(weights.recurrent + k * width, weights.gates);
  }
}
TICKGRAPH_INSTANTIATE(pack_cell);

template <class T>
void lstm_row(const CellRow<T>& row) {
  TICKGRAPH_DISPATCH(lstm_row(row));
}
TICKGRAPH_INSTANTIATE(lstm_row);

template <class T>
void gru_row(const CellRow<T>& row) {
  TICKGRAPH_DISPATCH(gru_row(row));
}
TICKGRAPH_INSTANTIATE(gru_row);

}  // namespace tickgraph::kernels
#endif
