#pragma once

#include <cstddef>

#include "kernels/convolution/arena.hpp"
#include "kernels/convolution/blocks.hpp"

namespace tickgraph::kernels {

/// The input that one block reads, padding included, laid out so that the value under any tap of
/// any pixel lies at the pixel's offset plus the tap's.
///
/// It is the input itself where that needs no padding, and otherwise a copy.
template <class T>
class Patch {
 public:
  struct Options {
    bool copy = false;    ///< Always copy, so that a whole vector can be read at any value.
    bool spread = false;  ///< Keep one channel of many pixels out of the same few cache sets.
  };

  Patch(const Window& window, std::size_t channels, const Blocks& blocks, Options options,
        Arena& arena);

  /// Makes a block's input ready, and returns what the offsets count from.
  const T* load(const T* images, const Block& block) const;

  /// The offsets of the first tap of a loaded block's pixels, by image, row and column.
  [[nodiscard]] Grid pixels(const Block& block) const;

  /// The offsets from there, by the tap's row, its column and the channel.
  [[nodiscard]] Grid taps() const;

 private:
  /// One axis of the copy: `count` runs of `length` positions, which lie `jump` apart in the
  /// input. The gaps between them, left by a large stride or dilation, are not copied.
  struct Runs {
    Runs(const Axis& axis, std::size_t outputs, bool close_gaps);

    std::size_t count = 1;
    std::size_t length;
    std::size_t jump = 0;
    std::size_t stride;
    std::size_t dilation;
  };

  void copy_row(const T* row, std::ptrdiff_t first, T* to) const;

  Window window_;
  std::size_t channels_;
  bool copies_;
  Runs rows_;
  Runs columns_;
  std::size_t pixel_step_;
  std::size_t row_step_;
  std::size_t image_step_;
  T* copy_ = nullptr;
};

}  // namespace tickgraph::kernels
