// Passes over an array of channels. A body is called as `body(offset, count, of)` for each vector,
// where `of(values)` gives each lane its channel's entry of an array with one for each channel.

#if defined(TICKGRAPH_KERNELS_CHANNELS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TICKGRAPH_KERNELS_CHANNELS_INL
#undef TICKGRAPH_KERNELS_CHANNELS_INL
#else
#define TICKGRAPH_KERNELS_CHANNELS_INL
#endif

#include <algorithm>
#include <array>

#include "kernels/batch_norm.hpp"
#include "kernels/reduce-inl.hpp"
#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {

/// The `of` of a vector that lies across the channels from `first` on.
template <class T, class Count>
struct AcrossChannels {
  std::size_t first;
  Count count;
  HWY_INLINE Vector<T> operator()(const T* values) const { return load(values + first, count); }
};

/// The `of` of a vector that lies within one channel.
template <class T>
struct WithinChannel {
  std::size_t channel;
  HWY_INLINE Vector<T> operator()(const T* values) const { return splat(values[channel]); }
};

/// A lone channel is one line, which fills the vectors that its rows would not.
HWY_INLINE Channels straightened(Channels channels) {
  return channels.count == 1 ? Channels{1, 1, channels.samples()} : channels;
}

template <class T, class Body>
HWY_INLINE void for_each_in_channels(Channels layout, Body body) {
  const Channels channels = straightened(layout);
  for (std::size_t row = 0; row < channels.outer; ++row) {
    if (channels.inner == 1) {
      for_each_vector<T>(channels.count, [&](std::size_t i, auto count) TICKGRAPH_LAMBDA {
        body(row * channels.count + i, count, AcrossChannels<T, decltype(count)>{i, count});
      });
      continue;
    }
    for (std::size_t channel = 0; channel < channels.count; ++channel) {
      const std::size_t start = (row * channels.count + channel) * channels.inner;
      for_each_vector<T>(channels.inner, [&](std::size_t i, auto count) TICKGRAPH_LAMBDA {
        body(start + i, count, WithinChannel<T>{channel});
      });
    }
  }
}

/// What the body of `add_channel_sums` returns.
template <class T>
struct Factors {
  Vector<T> a;
  Vector<T> b;
};

template <class T>
HWY_INLINE void add_lanes(Vector<T> values, double* totals, std::size_t count) {
  std::array<T, lanes<T>> stored;
  store(values, stored.data());
  for (std::size_t i = 0; i < count; ++i) totals[i] += stored[i];
}

/// `add_channel_sums` for some rows, and `Width` vectors from `column` on.
template <std::size_t Width, class T, class Count, class Body>
HWY_INLINE void add_strip_sums(std::size_t begin, std::size_t end, std::size_t columns,
                               std::size_t column, Count count, double* sums, Body body) {
  std::array<Vector<T>, Width> plain;
  std::array<Vector<T>, Width> products;
  unroll<Width>([&](auto j) TICKGRAPH_LAMBDA { plain[j] = products[j] = zeros<T>(); });
  for (std::size_t row = begin; row < end; ++row) {
    unroll<Width>([&](auto j) TICKGRAPH_LAMBDA {
      const std::size_t i = column + j * lanes<T>;
      const Factors<T> term = body(row * columns + i, count, AcrossChannels<T, Count>{i, count});
      plain[j] = hn::Add(plain[j], term.a);
      products[j] = hn::MulAdd(term.a, term.b, products[j]);
    });
  }
  const std::size_t used = Width > 1 ? lanes<T> : std::min(lanes<T>, columns - column);
  unroll<Width>([&](auto j) TICKGRAPH_LAMBDA {
    add_lanes<T>(plain[j], sums + column + j * lanes<T>, used);
    add_lanes<T>(products[j], sums + columns + column + j * lanes<T>, used);
  });
}

/// Adds each channel's sum of a to `sums[channel]`, and its sum of a b to `sums[count + channel]`.
template <class T, class Body>
HWY_INLINE void add_channel_sums(Channels layout, double* sums, Body body) {
  const Channels channels = straightened(layout);
  const std::size_t columns = channels.count;
  if (channels.inner == 1) {
    for (std::size_t row = 0; row < channels.outer; row += run_length) {
      const std::size_t end = std::min(channels.outer, row + run_length);
      std::size_t i = 0;
      for (; i + chains * lanes<T> <= columns; i += chains * lanes<T>) {
        add_strip_sums<chains, T>(row, end, columns, i, Whole{}, sums, body);
      }
      for (; i < columns; i += lanes<T>) {
        add_strip_sums<1, T>(row, end, columns, i, std::min(lanes<T>, columns - i), sums, body);
      }
    }
    return;
  }
  for (std::size_t line = 0; line < channels.outer * columns; ++line) {
    const WithinChannel<T> of{line % columns};
    const std::size_t start = line * channels.inner;
    sums[of.channel] +=
        sum_terms<T>(channels.inner, [&](std::size_t i, auto count)
                                         TICKGRAPH_LAMBDA { return body(start + i, count, of).a; });
    sums[columns + of.channel] +=
        sum_terms<T>(channels.inner, [&](std::size_t i, auto count) TICKGRAPH_LAMBDA {
          const Factors<T> term = body(start + i, count, of);
          return hn::Mul(term.a, term.b);
        });
  }
}

}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
