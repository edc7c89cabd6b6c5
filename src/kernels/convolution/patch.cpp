#include "kernels/convolution/patch.hpp"

#include <algorithm>

namespace tickgraph::kernels {
namespace {

bool is_padded(const Axis& axis) {
  return axis.before > 0 ||
         axis.position(axis.output - 1, axis.kernel - 1) >= static_cast<std::ptrdiff_t>(axis.input);
}

template <class T>
bool is_crowded(std::size_t channels) {
  return channels % (4 * line<T>) == 0;
}

/// Along one axis, the copy for n outputs has at most `step` n + `border` positions.
struct Reach {
  Reach(const Axis& axis, const Cuts& cuts, std::size_t pixels)
      : outputs(std::min(cuts.units() * cuts.unit, pixels)),
        step(std::min(axis.stride, (axis.kernel - 1) * axis.dilation + 1)) {
    const std::size_t extent = (outputs - 1) * axis.stride + 1;
    border = std::max((axis.kernel - 1) * std::min(axis.dilation, extent) + 1, step) - step;
  }

  std::size_t outputs;  ///< the most that a block has
  std::size_t step;
  std::size_t border;
};

/// The most positions in the copy of any block, of this window or a smaller one. A smaller window
/// can need more, since its blocks are flatter or hold more images, each with a border.
std::size_t most_positions(const Window& window, const Blocks& blocks) {
  const std::size_t pixels = blocks.most_pixels();
  const Reach down(window.rows, blocks.rows, pixels);
  const Reach across(window.columns, blocks.columns, pixels);
  const auto in_block = [&](std::size_t per_image) {
    return std::min(window.batch * per_image, pixels);
  };
  const std::size_t bordered = pixels * down.step * across.step +
                               in_block(down.outputs) * down.step * across.border +
                               in_block(across.outputs) * across.step * down.border +
                               in_block(1) * down.border * across.border;
  // Under a wide dilation, it is less to count each tap apart. That product may pass 2^64.
  const double apart =
      static_cast<double>(pixels * down.step * across.step) * static_cast<double>(window.taps());
  return static_cast<std::size_t>(std::min(static_cast<double>(bordered), apart));
}

}  // namespace

template <class T>
Patch<T>::Runs::Runs(const Axis& axis, std::size_t outputs, bool close_gaps)
    : length(axis.input), stride(axis.stride), dilation(axis.dilation) {
  if (!close_gaps) return;
  const std::size_t extent = (outputs - 1) * stride + 1;
  const std::size_t span = (axis.kernel - 1) * dilation + 1;
  length = extent + span - 1;
  if (axis.kernel > 1 && dilation > extent) {
    count = axis.kernel;
    jump = dilation;
    length = dilation = extent;
  } else if (stride > span) {
    count = outputs;
    jump = stride;
    length = stride = span;
  }
}

template <class T>
Patch<T>::Patch(const Window& window, std::size_t channels, const Blocks& blocks, Options options,
                Arena& arena)
    : window_(window),
      channels_(channels),
      copies_(window.taps() > 0 && (options.copy || (options.spread && is_crowded<T>(channels)) ||
                                    is_padded(window.rows) || is_padded(window.columns))),
      rows_(window.rows, blocks.rows.largest(), copies_),
      columns_(window.columns, blocks.columns.largest(), copies_),
      pixel_step_(options.spread && is_crowded<T>(channels) ? odd_lines<T>(channels) : channels),
      row_step_(columns_.count * columns_.length * pixel_step_),
      image_step_(rows_.count * rows_.length * row_step_) {
  // A window without padding takes the room too, since a smaller one may have some.
  if (window.taps() == 0) return;
  copy_ = arena.take<T>(most_positions(window, blocks) * pixel_step_ + line<T>);
}

template <class T>
void Patch<T>::copy_row(const T* row, std::ptrdiff_t first, T* to) const {
  const auto length = static_cast<std::ptrdiff_t>(columns_.length);
  const auto width = static_cast<std::ptrdiff_t>(window_.columns.input);
  for (std::size_t run = 0; run < columns_.count; ++run) {
    const std::ptrdiff_t begin = std::clamp<std::ptrdiff_t>(-first, 0, length);
    const std::ptrdiff_t count = std::clamp(width - first, begin, length) - begin;
    const T* from = count > 0 ? row + (first + begin) * channels_ : row;
    to = std::fill_n(to, begin * pixel_step_, T{0});
    if (pixel_step_ == channels_) {
      to = std::copy_n(from, count * channels_, to);
    } else {
      for (std::ptrdiff_t i = 0; i < count; ++i, to += pixel_step_) {
        std::copy_n(from + i * channels_, channels_, to);
      }
    }
    to = std::fill_n(to, (length - begin - count) * pixel_step_, T{0});
    first += static_cast<std::ptrdiff_t>(columns_.jump);
  }
}

template <class T>
const T* Patch<T>::load(const T* images, const Block& block) const {
  if (!copies_) return images;
  const std::size_t height = window_.rows.input;
  const std::size_t row_size = window_.columns.input * channels_;
  const auto top = static_cast<std::size_t>(window_.rows.position(block.rows.begin));
  const std::ptrdiff_t left = window_.columns.position(block.columns.begin);
  T* to = copy_;
  for (std::size_t image = block.images.begin; image < block.images.end; ++image) {
    for (std::size_t run = 0; run < rows_.count; ++run) {
      for (std::size_t i = 0; i < rows_.length; ++i, to += row_step_) {
        const std::size_t row = top + run * rows_.jump + i;  // One above the image wraps around.
        if (row < height) {
          copy_row(images + (image * height + row) * row_size, left, to);
        } else {
          std::fill_n(to, row_step_, T{0});
        }
      }
    }
  }
  std::fill_n(to, line<T>, T{0});
  return copy_;
}

template <class T>
Grid Patch<T>::pixels(const Block& block) const {
  if (window_.taps() == 0) return {};
  Grid grid{0, image_step_, rows_.stride * row_step_, columns_.stride * pixel_step_};
  grid.origin =
      copies_ ? -grid.at(block.images.begin, block.rows.begin, block.columns.begin)
              : window_.rows.position(0) * row_step_ + window_.columns.position(0) * pixel_step_;
  return grid;
}

template <class T>
Grid Patch<T>::taps() const {
  return {0, rows_.dilation * row_step_, columns_.dilation * pixel_step_, 1};
}

template class Patch<float>;
template class Patch<double>;

}  // namespace tickgraph::kernels
