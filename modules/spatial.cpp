#include "spatial.hpp"

#include <algorithm>

#include "kernels/common.hpp"

namespace tickgraph::detail {

void require_spatial(const Shape& shape, std::size_t axes) {
  if (shape.rank() != axes + 2) {
    throw Error("the input must be [batch, ", axes == 2 ? "height, width" : "time",
                ", channels], got shape ", shape);
  }
  for (const std::size_t size : shape.axes(1, axes + 1)) {
    if (size == any || size <= max_extent) continue;
    throw Error(axes == 2 ? "height and width" : "the time", " must be at most ", max_extent,
                ", got shape ", shape);
  }
}

std::size_t extent_along(std::string_view setting, const nn::Extent& extent, std::size_t axis,
                         std::size_t axes) {
  const auto& sizes = extent.sizes();
  if (sizes.size() != 1 && sizes.size() != axes) {
    throw Error(setting, " must be ", axes == 2 ? "one or two numbers" : "one number", ", got ",
                tickgraph::to_string(extent.to_setting()));
  }
  const std::size_t size = sizes[axis % sizes.size()];
  if (size >= 1 && size <= max_extent) return size;
  throw Error(setting, " must be from 1 to ", max_extent, ", got ",
              tickgraph::to_string(extent.to_setting()));
}

Sides sides_along(const nn::Padding& padding, std::size_t axis, std::size_t axes) {
  const auto& sizes = padding.sizes();
  const auto given = [&] { return tickgraph::to_string(padding.to_setting()); };
  if (sizes.size() != 1 && sizes.size() != axes && sizes.size() != 2 * axes) {
    throw Error("padding must be ", axes == 2 ? "one, two or four" : "one or two", " numbers, got ",
                given());
  }
  if (std::ranges::max(sizes) > max_extent) {
    throw Error("padding must be from 0 to ", max_extent, ", got ", given());
  }
  if (sizes.size() == 2 * axes) return {sizes[2 * axis], sizes[2 * axis + 1]};
  return {sizes[axis % sizes.size()], sizes[axis % sizes.size()]};
}

Slide::Slide(const Settings& settings, std::size_t axis, std::size_t axes)
    : kernel_(extent_along(settings.kernel_name, settings.kernel, axis, axes)),
      stride_(extent_along("stride", settings.stride, axis, axes)),
      dilation_(extent_along("dilation", settings.dilation, axis, axes)),
      rule_(settings.padding.name()) {
  if (rule_.empty()) sides_ = sides_along(settings.padding, axis, axes);
  if (rule_ != "causal") return;
  if (axes != 1) throw Error("causal padding is for sequences, not images");
  sides_.before = span() - 1;
}

kernels::Axis Slide::over(std::size_t input) const {
  kernels::Axis axis{input, any, kernel_, stride_, dilation_};
  if (input == any) return axis;
  if (input == 0) return {0, 0, kernel_, stride_, dilation_};
  std::size_t before = sides_.before;
  if (rule_ == "same") {
    axis.output = kernels::divide_up(input, stride_);
    before = (std::max((axis.output - 1) * stride_ + span(), input) - input) / 2;
  } else {
    const std::size_t padded = sides_.before + input + sides_.after;
    axis.output = padded < span() ? 0 : (padded - span()) / stride_ + 1;
  }
  axis.before = static_cast<std::ptrdiff_t>(before);
  return axis;
}

std::size_t Slide::input_for(std::size_t output) const {
  if (output == any || output == 0) return output;
  if (rule_ == "valid") return (output - 1) * stride_ + std::max(span(), stride_);
  if (!rule_.empty()) return output * stride_;
  const std::size_t padded = (output - 1) * stride_ + span();
  return padded - std::min(padded, sides_.before + sides_.after);
}

kernels::Window window_over(const Slide::Settings& settings, const Shape& input, bool transposed) {
  const std::size_t axes = input.rank() - 2;
  kernels::Window window{.batch = input[0]};
  Shape padded = input;
  for (std::size_t axis = 0; axis < axes; ++axis) {
    const Slide slide(settings, axis, axes);
    const kernels::Axis along = axis_of(window, axis, axes) = slide.over(input[axis + 1]);
    if (along.output == 0 && along.input != 0) {
      throw Error("the window spans ", slide.span(), " positions of axis ", axis + 1,
                  ", more than there are with the padding, got shape ", input);
    }
    if (along.input == 0 && !transposed && slide.fits_padding())
      throw Error("axis ", axis + 1, " would be nothing but padding, got shape ", input);
    if (along.output != any) padded[axis + 1] = along.output * along.stride + slide.span();
  }
  // Kernels count bytes of padded copies, with a margin, and check for no overflow themselves.
  padded.push_back(1024);
  static_cast<void>(padded.size());
  return window;
}

Shape shape_after(const kernels::Window& window, Shape input) {
  input[1] = window.rows.output;
  input[input.rank() - 2] = window.columns.output;
  return input;
}

}  // namespace tickgraph::detail
