#include "kernels/convolution/direct.hpp"

#include <algorithm>

namespace tickgraph::kernels {
namespace {

/// Panels are cut at multiples of the widest strip.
constexpr std::size_t column_unit = 64;

template <class T>
std::size_t panel_width(const Correlation& correlation, std::size_t limit) {
  return std::min(round_up(correlation.outputs, line<T>), limit);
}

/// How many of the values under a window lie side by side: a row of taps, or one tap's channels.
std::size_t run_of(const Correlation& correlation) {
  const Axis& across = correlation.window.columns;
  const bool joined = correlation.groups == 1 && across.dilation == 1 && across.kernel > 0;
  return correlation.inputs * (joined ? across.kernel : 1);
}

/// Whether vectors along the depth take fewer multiplications than vectors along the few outputs,
/// counting four for adding up the lanes.
template <class T>
bool is_narrow(const Correlation& correlation) {
  const std::size_t run = run_of(correlation);
  const std::size_t vectors = correlation.depth() / run * divide_up(run, line<T>);
  return 5 * correlation.outputs * (vectors + 4) < 4 * correlation.depth();
}

/// How many pixels' input takes about as much of the cache as `values`.
std::size_t pixels_in(std::size_t values, const Correlation& correlation) {
  const auto read = [](const Axis& axis) {
    return std::clamp<std::size_t>(axis.kernel, 1, axis.stride);
  };
  return values / (correlation.source_channels() * read(correlation.window.rows) *
                   read(correlation.window.columns));
}

/// Calls `body(group, columns)` for the pieces of `channels` that lie in one group and one panel.
template <class Body>
void for_each_panel(const Correlation& correlation, Range channels, std::size_t width, Body body) {
  for (std::size_t channel = channels.begin; channel < channels.end;) {
    const std::size_t column = channel % correlation.outputs;
    const std::size_t size =
        std::min({width, correlation.outputs - column, channels.end - channel});
    body(channel / correlation.outputs, Range{column, column + size});
    channel += size;
  }
}

std::size_t first_weight(const Correlation& correlation, std::size_t group, Range columns) {
  return group * correlation.weights_per_group + columns.begin * correlation.weights_per_output;
}

void list_filter(const Correlation& correlation, const Grid& grid, Range entries,
                 std::size_t* offsets) {
  list_taps(grid, correlation.window.columns.kernel, correlation.inputs, entries, offsets);
}

/// The first piece of the depth stores and the others add. The last brings the bias.
template <class T>
Finish<T> finish_of(const Filtering<T>& arrays, std::size_t channel, std::size_t piece,
                    std::size_t pieces) {
  Finish<T> finish = piece + 1 == pieces ? arrays.finish(channel) : Finish<T>{};
  finish.write = piece == 0 ? arrays.store.write : Write::add;
  return finish;
}

}  // namespace

template <class T>
Blocks DirectFilter<T>::cut(const Correlation& correlation, std::size_t parts) {
  // Weights that do not fit one panel are packed again for each block, so it must be large.
  const bool repacks = correlation.depth() * correlation.target_channels() > panel_values<T>;
  const std::size_t pixels = std::clamp<std::size_t>(pixels_in(panel_values<T> / 2, correlation),
                                                     repacks ? 512 : 96, 1024);
  return {correlation.window, pixels, 1, parts};
}

template <class T>
DirectFilter<T>::DirectFilter(const Correlation& correlation, const Blocks& blocks, Arena& arena)
    : correlation_(correlation),
      blocks_(blocks),
      patch_(correlation.window, correlation.source_channels(), blocks, {}, arena),
      panel_width_(panel_width<T>(correlation, 4 * column_unit)),
      depths_(Cuts::at_most(panel_values<T> / panel_width_, correlation.depth(),
                            is_narrow<T>(correlation) ? run_of(correlation) : line<T>)),
      panel_(arena.take<T>(depths_.largest() * panel_width_)),
      source_pixels_(arena.take<std::size_t>(blocks.most_pixels())),
      target_pixels_(arena.take<std::size_t>(blocks.most_pixels())),
      source_taps_(arena.take<std::size_t>(depths_.largest())),
      weight_taps_(arena.take<std::size_t>(depths_.largest())) {}

template <class T>
std::size_t DirectFilter<T>::prepared_size(const Correlation& correlation) {
  return correlation.groups * round_up(correlation.outputs, line<T>) * correlation.depth();
}

template <class T>
std::size_t DirectFilter<T>::place_of(std::size_t group, Range columns, Range depths) const {
  return (group * round_up(correlation_.outputs, line<T>) + columns.begin) * correlation_.depth() +
         depths.begin * round_up(columns.size(), line<T>);
}

template <class T>
void DirectFilter<T>::pack_weights(const T* weights, std::size_t group, Range columns, Range depths,
                                   T* panel) const {
  list_filter(correlation_, correlation_.weights, depths, weight_taps_);
  weights += first_weight(correlation_, group, columns);
  if (!is_narrow<T>(correlation_)) {
    return pack<T>(
        {depths.size(), columns.size(), weights, weight_taps_, correlation_.weights_per_output},
        panel);
  }
  for (std::size_t j = 0; j < columns.size(); ++j, weights += correlation_.weights_per_output) {
    for (std::size_t d = 0; d < depths.size(); ++d) *panel++ = weights[weight_taps_[d]];
  }
}

template <class T>
void DirectFilter<T>::prepare(const T* weights, Range channels, T* prepared) const {
  for_each_panel(correlation_, channels, panel_width_, [&](std::size_t group, Range columns) {
    for (std::size_t step = 0; step < depths_.count; ++step) {
      pack_weights(weights, group, columns, depths_[step],
                   prepared + place_of(group, columns, depths_[step]));
    }
  });
}

template <class T>
void DirectFilter<T>::run(const Filtering<T>& arrays, const Share& share) const {
  const std::size_t run = is_narrow<T>(correlation_) ? run_of(correlation_) : 0;
  const auto multiply = [run](const GatheredProduct<T>& product) {
    run > 0 ? multiply_narrow(product, run) : multiply_gathered(product);
  };
  const bool one_panel =
      correlation_.groups == 1 && depths_.count == 1 && share.channels.size() <= panel_width_;
  const bool prepared = arrays.prepared != nullptr;
  if (depths_.count == 1) list_filter(correlation_, patch_.taps(), depths_[0], source_taps_);
  for (std::size_t index = share.blocks.begin; index < share.blocks.end; ++index) {
    const Block block = blocks_[index];
    const T* source = patch_.load(arrays.source, block);
    list_pixels(patch_.pixels(block), block, source_pixels_);
    list_pixels(correlation_.target, block, target_pixels_);
    for_each_panel(
        correlation_, share.channels, panel_width_, [&](std::size_t group, Range columns) {
          const std::size_t channel = group * correlation_.outputs + columns.begin;
          for (std::size_t step = 0; step < depths_.count; ++step) {
            const Range depths = depths_[step];
            if (depths_.count > 1) list_filter(correlation_, patch_.taps(), depths, source_taps_);
            if (!prepared && (!one_panel || index == share.blocks.begin))
              pack_weights(arrays.weights, group, columns, depths, panel_);
            multiply({.rows = block.pixels(),
                      .columns = columns.size(),
                      .depth = depths.size(),
                      .a = source + group * correlation_.inputs,
                      .a_rows = source_pixels_,
                      .a_depths = source_taps_,
                      .b = prepared ? arrays.prepared + place_of(group, columns, depths) : panel_,
                      .c = arrays.target + channel,
                      .c_rows = target_pixels_,
                      .finish = finish_of(arrays, channel, step, depths_.count),
                      .more_follows = prepared && !one_panel});
          }
        });
    arrays.activate(correlation_, block, share.channels);
  }
}

template <class T>
Blocks DirectLearner<T>::cut(const Correlation& correlation, std::size_t parts) {
  // A tile reads a cache line of each pixel, and the first-level cache should hold them all.
  return {correlation.window, 256, 1, parts};
}

template <class T>
DirectLearner<T>::DirectLearner(const Correlation& correlation, const Blocks& blocks, Arena& arena)
    : correlation_(correlation),
      blocks_(blocks),
      patch_(correlation.window, correlation.source_channels(), blocks, {.spread = true}, arena),
      panel_width_(panel_width<T>(correlation, 2 * column_unit)),
      panel_(arena.take<T>(blocks.most_pixels() * panel_width_)),
      source_pixels_(arena.take<std::size_t>(blocks.most_pixels())),
      target_pixels_(arena.take<std::size_t>(blocks.most_pixels())),
      source_taps_(arena.take<std::size_t>(correlation.depth())),
      weight_taps_(arena.take<std::size_t>(correlation.depth())) {}

template <class T>
void DirectLearner<T>::run(const Learning<T>& arrays, const Share& share) const {
  list_filter(correlation_, patch_.taps(), {0, correlation_.depth()}, source_taps_);
  list_filter(correlation_, correlation_.weights, {0, correlation_.depth()}, weight_taps_);
  for (std::size_t index = share.blocks.begin; index < share.blocks.end; ++index) {
    const Block block = blocks_[index];
    const T* source = patch_.load(arrays.source, block);
    list_pixels(patch_.pixels(block), block, source_pixels_);
    const std::size_t pixels = list_pixels(correlation_.target, block, target_pixels_);
    const Write write = index == share.blocks.begin ? arrays.write : Write::add;
    for_each_panel(
        correlation_, share.channels, panel_width_, [&](std::size_t group, Range columns) {
          const T* gradient = arrays.target + group * correlation_.outputs + columns.begin;
          const bool in_place =
              is_one_strip<T>(columns.size()) &&
              target_pixels_[pixels - 1] - target_pixels_[0] == (pixels - 1) * columns.size();
          if (!in_place) pack<T>({pixels, columns.size(), gradient, target_pixels_}, panel_);
          multiply_gathered<T>({.rows = correlation_.depth(),
                                .columns = columns.size(),
                                .depth = pixels,
                                .a = source + group * correlation_.inputs,
                                .a_rows = source_taps_,
                                .a_depths = source_pixels_,
                                .b = in_place ? gradient + target_pixels_[0] : panel_,
                                .c = arrays.weights + first_weight(correlation_, group, columns),
                                .c_rows = weight_taps_,
                                .finish = {.write = write}});
        });
  }
}

template class DirectFilter<float>;
template class DirectFilter<double>;
template class DirectLearner<float>;
template class DirectLearner<double>;

}  // namespace tickgraph::kernels
