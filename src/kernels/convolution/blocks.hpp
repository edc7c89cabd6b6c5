#pragma once

#include <cstddef>

#include "kernels/window.hpp"

namespace tickgraph::kernels {

/// One axis cut into `count` nearly equal pieces, at multiples of `unit`.
struct Cuts {
  std::size_t size = 0;
  std::size_t count = 1;
  std::size_t unit = 1;

  /// The fewest pieces of at most `limit`, which is rounded up to the unit.
  static Cuts at_most(std::size_t limit, std::size_t size, std::size_t unit = 1);

  [[nodiscard]] std::size_t units() const;
  [[nodiscard]] Range operator[](std::size_t index) const;

  /// The size of the largest piece, rounded up to the unit.
  [[nodiscard]] std::size_t largest() const;
};

/// A box of output pixels.
struct Block {
  Range images;
  Range rows;
  Range columns;

  [[nodiscard]] std::size_t pixels() const { return images.size() * rows.size() * columns.size(); }
};

/// A window's output, cut into blocks whose work fits the cache.
struct Blocks {
  Cuts images;
  Cuts rows;
  Cuts columns;

  /// Blocks of about `pixels`, with sides that are multiples of `unit`, in a number that `parts`
  /// threads can share evenly. `unit` must divide `pixels`, and the output must not be empty.
  Blocks(const Window& window, std::size_t pixels, std::size_t unit, std::size_t parts);

  [[nodiscard]] std::size_t size() const { return images.count * rows.count * columns.count; }
  [[nodiscard]] Block operator[](std::size_t index) const;

  /// No block has more, with its sides rounded up to the unit: in this window or a smaller one.
  [[nodiscard]] std::size_t most_pixels() const { return most_pixels_; }

 private:
  std::size_t most_pixels_;
};

/// Where the points of a three-dimensional grid lie in an array. Offsets wrap around, so a step
/// may be the negative of a distance.
struct Grid {
  std::size_t origin = 0;
  std::size_t outer = 0;
  std::size_t middle = 0;
  std::size_t inner = 0;

  [[nodiscard]] std::size_t at(std::size_t i, std::size_t j, std::size_t k) const {
    return origin + i * outer + j * middle + k * inner;
  }
};

/// The grid of a contiguous [any, rows, columns, channels] array, down to the columns.
inline Grid dense(std::size_t rows, std::size_t columns, std::size_t channels) {
  return {0, rows * columns * channels, columns * channels, channels};
}

/// Lists the offsets of a block's pixels in row-major order, or of every `step`th in each axis
/// of an image. Returns how many there are.
std::size_t list_pixels(const Grid& grid, const Block& block, std::size_t* offsets,
                        std::size_t step = 1);

/// Lists the offsets of some `entries` of a row-major [any, columns, channels] filter.
void list_taps(const Grid& grid, std::size_t columns, std::size_t channels, Range entries,
               std::size_t* offsets);

}  // namespace tickgraph::kernels
