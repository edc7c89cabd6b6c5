#pragma once

#include <algorithm>
#include <cstddef>

#include "kernels/common.hpp"

namespace tickgraph::kernels {

/// The indices from `begin` up to, but without, `end`.
struct Range {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] std::size_t size() const { return end - begin; }
  bool operator==(const Range&) const = default;
};

/// Calls `body(piece)` for consecutive pieces of a range, all but the last of `size`.
template <class Body>
void for_each_piece(Range range, std::size_t size, Body body) {
  for (std::size_t begin = range.begin; begin < range.end; begin += size) {
    body(Range{begin, std::min(begin + size, range.end)});
  }
}

/// How a window slides along one axis. Tap t of output o lies at the input position
/// `o * stride + t * dilation - before`, and a position outside the input is padding.
struct Axis {
  std::size_t input = 1;
  std::size_t output = 1;
  std::size_t kernel = 1;
  std::size_t stride = 1;
  std::size_t dilation = 1;
  std::ptrdiff_t before = 0;

  [[nodiscard]] std::ptrdiff_t position(std::size_t out, std::size_t tap = 0) const {
    return static_cast<std::ptrdiff_t>(out * stride + tap * dilation) - before;
  }

  /// The taps of one output that lie inside the input.
  [[nodiscard]] Range taps_inside(std::size_t out) const {
    const std::ptrdiff_t first = position(out);
    const std::ptrdiff_t room = static_cast<std::ptrdiff_t>(input) - first;
    Range taps{0, kernel};
    if (first < 0) taps.begin = divide_up(-first, dilation);
    if (room <= static_cast<std::ptrdiff_t>((kernel - 1) * dilation)) {
      taps.end = std::min(kernel, divide_up(std::max<std::ptrdiff_t>(room, 0), dilation));
    }
    return {std::min(taps.begin, taps.end), taps.end};
  }
};

/// A window that slides over images of [batch, rows, columns, channels].
struct Window {
  std::size_t batch = 1;
  Axis rows{};
  Axis columns{};

  [[nodiscard]] std::size_t taps() const { return rows.kernel * columns.kernel; }
  [[nodiscard]] std::size_t input_pixels() const { return batch * rows.input * columns.input; }
  [[nodiscard]] std::size_t output_pixels() const { return batch * rows.output * columns.output; }
};

}  // namespace tickgraph::kernels
