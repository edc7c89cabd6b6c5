#pragma once

#include <cstddef>

namespace tickgraph::kernels {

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

/// The indices from `begin` up to, but without, `end`.
struct Range {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] std::size_t size() const { return end - begin; }
};

}  // namespace tickgraph::kernels
