#pragma once

// What the modules for images and sequences share. To the kernels, a sequence is an image of one
// row. Here `axis` counts from 0 among the module's `axes`, which are 1 or 2.

#include <cstddef>
#include <string_view>

#include "kernels/window.hpp"
#include "tickgraph/modules/window.hpp"

namespace tickgraph::detail {

/// The limit of sizes along an axis, and of the settings that are multiplied with them.
inline constexpr std::size_t max_extent = std::size_t{1} << 30;

/// Throws unless the shape is [batch, its axes..., channels], with axes within the limit.
void require_spatial(const Shape& shape, std::size_t axes);

/// One axis's value of a setting, which is checked.
std::size_t extent_along(std::string_view setting, const nn::Extent& extent, std::size_t axis,
                         std::size_t axes);

struct Sides {
  std::size_t before = 0;
  std::size_t after = 0;
};

/// One axis's part of a padding that is given in numbers, which are checked.
Sides sides_along(const nn::Padding& padding, std::size_t axis, std::size_t axes);

/// How a window slides along one axis. Every size that it takes or gives may be `any`.
class Slide {
 public:
  struct Settings {
    std::string_view kernel_name;
    const nn::Extent& kernel;
    const nn::Extent& stride;
    const nn::Extent& dilation;
    const nn::Padding& padding;
  };

  /// Throws if a setting is out of range.
  Slide(const Settings& settings, std::size_t axis, std::size_t axes);

  /// The positions from the first tap to the last.
  std::size_t span() const { return (kernel_ - 1) * dilation_ + 1; }

  /// The window over an input of this size. Its output is 0 if it does not fit, or if the input is
  /// empty.
  kernels::Axis over(std::size_t input) const;

  /// Whether the window fits into the padding alone.
  bool fits_padding() const { return sides_.before + sides_.after >= span(); }

  /// The usual size of an input that gives this output, or 0 if the padding leaves nothing.
  std::size_t input_for(std::size_t output) const;

  /// The padding that is given in numbers, or causal.
  Sides sides() const { return sides_; }

 private:
  std::size_t kernel_;
  std::size_t stride_;
  std::size_t dilation_;
  std::string_view rule_;
  Sides sides_;
};

inline kernels::Axis& axis_of(kernels::Window& window, std::size_t axis, std::size_t axes) {
  return axis + 1 == axes ? window.columns : window.rows;
}

/// The window over an input. Throws if it does not fit, or if the padded input would overflow.
/// The "input" of a transposed convolution is its output.
kernels::Window window_over(const Slide::Settings& settings, const Shape& input,
                            bool transposed = false);

/// `input` with the sizes of a window's output.
Shape shape_after(const kernels::Window& window, Shape input);

}  // namespace tickgraph::detail
