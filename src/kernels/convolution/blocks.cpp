#include "kernels/convolution/blocks.hpp"

#include <algorithm>

#include "kernels/common.hpp"

namespace tickgraph::kernels {

Cuts Cuts::at_most(std::size_t limit, std::size_t size, std::size_t unit) {
  const std::size_t count = divide_up(divide_up(size, unit), divide_up(limit, unit));
  return {.size = size, .count = std::max<std::size_t>(count, 1), .unit = unit};
}

std::size_t Cuts::units() const { return divide_up(size, unit); }

Range Cuts::operator[](std::size_t index) const {
  if (count == 1) return {0, size};
  return {units() * index / count * unit, std::min(size, units() * (index + 1) / count * unit)};
}

std::size_t Cuts::largest() const { return divide_up(units(), count) * unit; }

Blocks::Blocks(const Window& window, std::size_t pixels, std::size_t unit, std::size_t parts) {
  // A block also reads a border around it, which would be most of a very flat one.
  const std::size_t least_height = std::min<std::size_t>(window.rows.output, 4);
  const auto fitting = [&](std::size_t area) { return std::max<std::size_t>(pixels / area, 1); };
  columns = Cuts::at_most(fitting(least_height), window.columns.output, unit);
  rows = Cuts::at_most(fitting(columns.largest()), window.rows.output, unit);
  images = Cuts::at_most(fitting(rows.largest() * columns.largest()), window.batch);

  // Rounding a block's height up adds less than a unit of rows.
  const std::size_t width = columns.units() * unit;
  most_pixels_ = std::min(window.batch * rows.units() * unit * width,
                          pixels + (unit - 1) * std::min(width, pixels));

  // With many blocks, one more for some threads than for others matters little.
  for (Cuts* cuts : {&images, &rows, &columns}) {
    while (size() % parts != 0 && size() < 8 * parts && cuts->count < cuts->units()) ++cuts->count;
  }
}

Block Blocks::operator[](std::size_t index) const {
  const std::size_t band = index / columns.count;
  return {images[band / rows.count], rows[band % rows.count], columns[index % columns.count]};
}

std::size_t list_pixels(const Grid& grid, const Block& block, std::size_t* offsets,
                        std::size_t step) {
  const std::size_t width = divide_up(block.columns.size(), step);
  const std::size_t distance = step * grid.inner;
  std::size_t count = 0;
  for (std::size_t image = block.images.begin; image < block.images.end; ++image) {
    for (std::size_t row = block.rows.begin; row < block.rows.end; row += step) {
      const std::size_t first = grid.at(image, row, block.columns.begin);
      for (std::size_t i = 0; i < width; ++i) offsets[count++] = first + i * distance;
    }
  }
  return count;
}

void list_taps(const Grid& grid, std::size_t columns, std::size_t channels, Range entries,
               std::size_t* offsets) {
  const std::size_t distance = grid.inner;
  for (std::size_t entry = entries.begin; entry < entries.end;) {
    const std::size_t tap = entry / channels;
    const std::size_t first = grid.at(tap / columns, tap % columns, entry % channels);
    const std::size_t count = std::min(entries.end, (tap + 1) * channels) - entry;
    for (std::size_t i = 0; i < count; ++i) *offsets++ = first + i * distance;
    entry += count;
  }
}

}  // namespace tickgraph::kernels
