#include "kernels/convolution/winograd.hpp"

#include <algorithm>

#include "kernels/broadcast.hpp"

namespace tickgraph::kernels {
namespace {

/// The most input and output channels whose transformed weights are held at once.
constexpr std::size_t filter_panel = 64;
constexpr std::size_t learner_panel = 128;

template <class T>
Planes<T> take_planes(std::size_t size, Arena& arena) {
  return {arena.take<T>(winograd_points * odd_lines<T>(size)), odd_lines<T>(size)};
}

std::size_t most_tiles(const Blocks& blocks) { return blocks.most_pixels() / 4; }

bool fits_one_panel(const Correlation& correlation) {
  return std::max(correlation.inputs, correlation.outputs) <= filter_panel;
}

/// The window that reads each pixel of another's output.
Window over_output(const Window& window) {
  return {window.batch,
          {.input = window.rows.output, .output = window.rows.output},
          {.input = window.columns.output, .output = window.columns.output}};
}

}  // namespace

bool winograd_pays(const Correlation& correlation) {
  const Window& window = correlation.window;
  for (const Axis& axis : {window.rows, window.columns}) {
    if (axis.kernel != 3 || axis.stride != 1 || axis.dilation != 1 || axis.output < 2) return false;
  }
  return correlation.groups == 1 && std::min(correlation.inputs, correlation.outputs) >= 16 &&
         window.output_pixels() >= 48;
}

Multiples::Multiples(std::size_t count, std::size_t step, Arena& arena)
    : step(step), offsets(arena.take<std::size_t>(count)) {
  if (offsets == nullptr) return;
  for (std::size_t i = 0; i < count; ++i) offsets[i] = i * step;
}

template <class T>
Blocks WinogradFilter<T>::cut(const Correlation& correlation, std::size_t parts) {
  return {correlation.window, fits_one_panel(correlation) ? 400U : 800U, 2, parts};
}

template <class T>
WinogradFilter<T>::WinogradFilter(const Correlation& correlation, const Blocks& blocks,
                                  Arena& arena)
    : correlation_(correlation),
      blocks_(blocks),
      patch_(correlation.window, correlation.inputs, blocks, {.copy = true}, arena),
      panel_width_(std::min(round_up(correlation.outputs, line<T>), filter_panel)),
      inputs_(Cuts::at_most(filter_panel, correlation.inputs)),
      // Weights that are transformed once leave the cache to them and to a few tiles. Otherwise
      // all the tiles of a block share each transform.
      batch_(fits_one_panel(correlation) ? 5 * gathered_tile_rows : most_tiles(blocks)),
      input_rows_(batch_, round_up(correlation.inputs, line<T>), arena),
      output_rows_(batch_, panel_width_, arena),
      channels_(inputs_.largest(), 1, arena),
      weight_rows_(inputs_.largest(), correlation.weights.inner, arena),
      weights_(take_planes<T>(inputs_.largest() * panel_width_, arena)),
      tiles_(take_planes<T>(batch_ * input_rows_.step, arena)),
      sums_(take_planes<T>(batch_ * panel_width_, arena)),
      corners_(arena.take<std::size_t>(most_tiles(blocks))),
      targets_(arena.take<std::size_t>(blocks.most_pixels())) {}

template <class T>
void WinogradFilter<T>::list_targets(const Block& block) const {
  const Grid grid = correlation_.target;
  std::size_t* to = targets_;
  for (std::size_t image = block.images.begin; image < block.images.end; ++image) {
    for (std::size_t row = block.rows.begin; row < block.rows.end; row += 2) {
      const bool below = row + 1 < block.rows.end;
      for (std::size_t column = block.columns.begin; column < block.columns.end; column += 2) {
        const bool right = column + 1 < block.columns.end;
        const std::size_t corner = grid.at(image, row, column);
        *to++ = corner;
        *to++ = right ? corner + grid.inner : no_pixel;
        *to++ = below ? corner + grid.middle : no_pixel;
        *to++ = below && right ? corner + grid.middle + grid.inner : no_pixel;
      }
    }
  }
}

template <class T>
std::size_t WinogradFilter<T>::prepared_size(const Correlation& correlation) {
  return winograd_points * correlation.inputs * round_up(correlation.outputs, line<T>);
}

template <class T>
template <class Value>
Planes<Value> WinogradFilter<T>::panel_in(Value* prepared, Range inputs, Range outputs) const {
  const std::size_t width = round_up(outputs.size(), line<T>);
  return {prepared + winograd_points * (outputs.begin * inputs_.size + inputs.begin * width),
          inputs.size() * width};
}

template <class T>
void WinogradFilter<T>::transform_weights(const T* weights, Range inputs, Range outputs,
                                          Planes<T> panel) const {
  const std::size_t size = inputs.size() * round_up(outputs.size(), line<T>);
  weights += outputs.begin * correlation_.weights_per_output;
  for (std::size_t tap = 0; tap < 9; ++tap) {
    // Narrower vectors fill less than whole lines, and what they leave is transformed too.
    if (outputs.size() % line<T> != 0) std::fill_n(panel[tap], size, T{0});
    pack<T>({.depth = inputs.size(),
             .columns = outputs.size(),
             .data = weights + correlation_.weights.at(tap / 3, tap % 3, inputs.begin),
             .rows = weight_rows_.offsets,
             .column_step = correlation_.weights_per_output},
            panel[tap]);
  }
  transform_filters(panel, size);
}

template <class T>
void WinogradFilter<T>::prepare(const T* weights, Range channels, T* prepared) const {
  for_each_piece(channels, panel_width_, [&](Range outputs) {
    for (std::size_t step = 0; step < inputs_.count; ++step) {
      transform_weights(weights, inputs_[step], outputs,
                        panel_in(prepared, inputs_[step], outputs));
    }
  });
}

template <class T>
void WinogradFilter<T>::multiply(const T* prepared, std::size_t tiles, Range inputs,
                                 Range outputs) const {
  const Planes<const T> panel = prepared != nullptr ? panel_in(prepared, inputs, outputs)
                                                    : Planes<const T>{weights_.data, weights_.step};
  for (std::size_t point = 0; point < winograd_points; ++point) {
    multiply_gathered<T>({.rows = tiles,
                          .columns = outputs.size(),
                          .depth = inputs.size(),
                          .a = tiles_[point] + inputs.begin,
                          .a_rows = input_rows_.offsets,
                          .a_depths = channels_.offsets,
                          .b = panel[point],
                          .c = sums_[point],
                          .c_rows = output_rows_.offsets,
                          .finish = {.write = inputs.begin == 0 ? Write::store : Write::add},
                          .more_follows = prepared != nullptr});
  }
}

template <class T>
void WinogradFilter<T>::run(const Filtering<T>& arrays, const Share& share) const {
  const bool one_panel = fits_one_panel(correlation_);
  const bool transforms = arrays.prepared == nullptr;
  if (transforms && one_panel)
    transform_weights(arrays.weights, inputs_[0], share.channels, weights_);
  // With no transform of the weights to share, tiles need only repay reading them.
  const std::size_t batch = transforms ? batch_ : std::min(batch_, 9 * gathered_tile_rows);
  for (std::size_t index = share.blocks.begin; index < share.blocks.end; ++index) {
    const Block block = blocks_[index];
    const T* source = patch_.load(arrays.source, block);
    const std::size_t count = list_pixels(patch_.pixels(block), block, corners_, 2);
    list_targets(block);
    for_each_piece({0, count}, batch, [&](Range tiles) {
      transform_inputs<T>(
          {source, corners_ + tiles.begin, tiles.size(), inputs_.size, patch_.taps()}, tiles_,
          input_rows_.step);
      for_each_piece(share.channels, panel_width_, [&](Range outputs) {
        for (std::size_t step = 0; step < inputs_.count; ++step) {
          if (transforms && !one_panel)
            transform_weights(arrays.weights, inputs_[step], outputs, weights_);
          multiply(arrays.prepared, tiles.size(), inputs_[step], outputs);
        }
        transform_outputs(sums_, panel_width_, tiles.size(), outputs.size(),
                          arrays.target + outputs.begin, targets_ + 4 * tiles.begin,
                          arrays.finish(outputs.begin));
      });
    });
    arrays.activate(correlation_, block, share.channels);
  }
}

template <class T>
Blocks WinogradLearner<T>::cut(const Correlation& correlation, std::size_t parts) {
  return {correlation.window, 256, 2, parts};
}

template <class T>
WinogradLearner<T>::WinogradLearner(const Correlation& correlation, const Blocks& blocks,
                                    Arena& arena)
    : correlation_(correlation),
      blocks_(blocks),
      source_(correlation.window, correlation.inputs, blocks, {.copy = true}, arena),
      target_(over_output(correlation.window), correlation.outputs, blocks, {.copy = true}, arena),
      inputs_(Cuts::at_most(learner_panel, correlation.inputs)),
      batch_(most_tiles(blocks)),
      tile_rows_(batch_, round_up(inputs_.largest(), line<T>), arena),
      sum_rows_(inputs_.largest(), std::min(round_up(correlation.outputs, line<T>), learner_panel),
                arena),
      channels_(inputs_.largest(), 1, arena),
      tiles_(take_planes<T>(batch_ * tile_rows_.step, arena)),
      gradients_(take_planes<T>(batch_ * sum_rows_.step, arena)),
      sums_(take_planes<T>(inputs_.largest() * sum_rows_.step, arena)),
      source_corners_(arena.take<std::size_t>(batch_)),
      target_corners_(arena.take<std::size_t>(batch_)) {}

template <class T>
void WinogradLearner<T>::add_block(const Learning<T>& arrays, const Block& block, Range inputs,
                                   Range outputs) const {
  const std::size_t count = list_pixels(source_.pixels(block), block, source_corners_, 2);
  list_pixels(target_.pixels(block), block, target_corners_, 2);
  transform_inputs<T>({source_.load(arrays.source, block) + inputs.begin, source_corners_, count,
                       inputs.size(), source_.taps()},
                      tiles_, tile_rows_.step);
  transform_outputs_back<T>({target_.load(arrays.target, block) + outputs.begin, target_corners_,
                             count, outputs.size(), target_.taps()},
                            gradients_);
  for (std::size_t point = 0; point < winograd_points; ++point) {
    multiply_gathered<T>({.rows = inputs.size(),
                          .columns = outputs.size(),
                          .depth = count,
                          .a = tiles_[point],
                          .a_rows = channels_.offsets,
                          .a_depths = tile_rows_.offsets,
                          .b = gradients_[point],
                          .c = sums_[point],
                          .c_rows = sum_rows_.offsets,
                          .finish = {.write = Write::add}});
  }
}

template <class T>
void WinogradLearner<T>::write_weights(const Learning<T>& arrays, Range inputs,
                                       Range outputs) const {
  transform_filters_back(sums_, inputs.size() * sum_rows_.step);
  for (std::size_t tap = 0; tap < 9; ++tap) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      T* row = arrays.weights + correlation_.weights.at(tap / 3, tap % 3, inputs.begin + i);
      scale(1, sums_[tap] + i * sum_rows_.step, row + outputs.begin, outputs.size(), arrays.write);
    }
  }
}

template <class T>
void WinogradLearner<T>::run(const Learning<T>& arrays, const Share& share) const {
  for (std::size_t step = 0; step < inputs_.count; ++step) {
    for_each_piece(share.channels, sum_rows_.step, [&](Range outputs) {
      std::fill_n(sums_.data, winograd_points * sums_.step, T{0});
      for (std::size_t index = share.blocks.begin; index < share.blocks.end; ++index) {
        add_block(arrays, blocks_[index], inputs_[step], outputs);
      }
      write_weights(arrays, inputs_[step], outputs);
    });
  }
}

template class WinogradFilter<float>;
template class WinogradFilter<double>;
template class WinogradLearner<float>;
template class WinogradLearner<double>;

}  // namespace tickgraph::kernels
