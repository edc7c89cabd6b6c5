#pragma once

#include <cstddef>
#include <random>
#include <sstream>
#include <string>

#include "kernels/window.hpp"

namespace tickgraph::testing {

/// An axis with as many outputs as fit between the two paddings.
inline kernels::Axis axis(std::size_t input, std::size_t kernel, std::size_t stride = 1,
                          std::size_t dilation = 1, std::size_t before = 0, std::size_t after = 0) {
  const std::size_t padded = before + input + after;
  const std::size_t span = (kernel - 1) * dilation + 1;
  const std::size_t output = padded < span ? 0 : (padded - span) / stride + 1;
  return {input, output, kernel, stride, dilation, static_cast<std::ptrdiff_t>(before)};
}

/// A small window with any mix of kernels, strides, dilations and paddings.
inline kernels::Window random_window(std::minstd_rand& random) {
  const auto draw = [&] {
    return kernels::Axis{axis(1 + random() % 9, 1 + random() % 4, 1 + random() % 3,
                              1 + random() % 3, random() % 4, random() % 4)};
  };
  return {1 + random() % 2, draw(), draw()};
}

inline std::string describe(const kernels::Window& window) {
  std::ostringstream text;
  text << "batch " << window.batch;
  for (const kernels::Axis& a : {window.rows, window.columns}) {
    text << "; " << a.input << " to " << a.output << ", kernel " << a.kernel << ", stride "
         << a.stride << ", dilation " << a.dilation << ", before " << a.before;
  }
  return text.str();
}

/// Calls `body(output pixel, tap, input pixel)` for each tap that is not padding.
template <class Body>
void for_each_tap(const kernels::Window& window, Body body) {
  const auto& [batch, rows, columns] = window;
  for (std::size_t pixel = 0; pixel < window.output_pixels(); ++pixel) {
    const std::size_t line = pixel / columns.output;
    for (std::size_t tap = 0; tap < window.taps(); ++tap) {
      const std::size_t row =
          line % rows.output * rows.stride + tap / columns.kernel * rows.dilation - rows.before;
      const std::size_t column = pixel % columns.output * columns.stride +
                                 tap % columns.kernel * columns.dilation - columns.before;
      if (row >= rows.input || column >= columns.input) continue;
      body(pixel, tap, (line / rows.output * rows.input + row) * columns.input + column);
    }
  }
}

}  // namespace tickgraph::testing
