#include "kernels/convolution/depthwise.hpp"

#include <algorithm>

#include "kernels/broadcast.hpp"

namespace tickgraph::kernels {
namespace {

/// Calls `body(outputs, taps)` for each run of outputs that have the same taps inside the input.
template <class Body>
void for_each_run(const Axis& axis, Range outputs, Body body) {
  for (std::size_t first = outputs.begin, last = first + 1; first < outputs.end; first = last++) {
    const Range taps = axis.taps_inside(first);
    while (last < outputs.end && axis.taps_inside(last) == taps) ++last;
    body(Range{first, last}, taps);
  }
}

}  // namespace

Regions::Regions(const Correlation& correlation, const Blocks& blocks, Arena& arena)
    : source_pixels(arena.take<std::size_t>(blocks.most_pixels())),
      target_pixels(arena.take<std::size_t>(blocks.most_pixels())),
      source_taps(arena.take<std::size_t>(correlation.window.taps())),
      weight_taps(arena.take<std::size_t>(correlation.window.taps())),
      correlation_(correlation) {}

void Regions::list(const Block& region, Range rows, Range columns, Grid weights) const {
  const auto& [batch, down, across] = correlation_.window;
  const Grid source = dense(down.input, across.input, correlation_.groups);
  const Grid pixels{source.at(0, down.position(0, rows.begin), across.position(0, columns.begin)),
                    source.outer, down.stride * source.middle, across.stride * source.inner};
  const bool reads = rows.size() > 0 && columns.size() > 0;
  list_pixels(reads ? pixels : Grid{}, region, source_pixels);
  list_pixels(correlation_.target, region, target_pixels);
  for (std::size_t i = 0, tap = 0; i < rows.size(); ++i) {
    for (std::size_t j = 0; j < columns.size(); ++j, ++tap) {
      source_taps[tap] = source.at(0, i * down.dilation, j * across.dilation);
      weight_taps[tap] = weights.at(rows.begin + i, columns.begin + j, 0);
    }
  }
}

template <class Body>
void Regions::for_each(const Block& block, const Grid& weights, Body body) const {
  const Axis& across = correlation_.window.columns;
  for_each_run(correlation_.window.rows, block.rows, [&](Range rows, Range row_taps) {
    for_each_run(across, block.columns, [&](Range columns, Range column_taps) {
      const std::size_t taps = row_taps.size() * column_taps.size();
      const bool slides = taps > 0 && column_taps.size() == 3 && across.stride == across.dilation;
      const std::size_t middle =
          slides ? columns.end - columns.size() % gathered_tile_rows : columns.begin;
      for (const Range part : {Range{columns.begin, middle}, Range{middle, columns.end}}) {
        if (part.size() == 0) continue;
        const Block region{block.images, rows, part};
        list(region, row_taps, column_taps, weights);
        body(region.pixels(), taps, part.end == middle);
      }
    });
  });
}

template <class T>
Blocks DepthwiseFilter<T>::cut(const Correlation& correlation, std::size_t parts) {
  return {correlation.window, 1024, 1, parts};
}

template <class T>
DepthwiseFilter<T>::DepthwiseFilter(const Correlation& correlation, const Blocks& blocks,
                                    Arena& arena)
    : correlation_(correlation),
      blocks_(blocks),
      regions_(correlation, blocks, arena),
      scaled_weights_(arena.take<T>(correlation.window.taps() * correlation.groups)) {}

template <class T>
void DepthwiseFilter<T>::run(const Filtering<T>& arrays, const Share& share) const {
  const T* weights = arrays.weights;
  Grid layout = correlation_.weights;
  if (arrays.store.scale != nullptr) {
    const std::size_t width = correlation_.window.columns.kernel;
    for (std::size_t tap = 0; tap < correlation_.window.taps(); ++tap) {
      combine(Operator::multiply, weights + layout.at(tap / width, tap % width, 0),
              arrays.store.scale, scaled_weights_ + tap * correlation_.groups, correlation_.groups);
    }
    weights = scaled_weights_;
    layout = dense(width, 1, correlation_.groups);
  }
  const std::size_t first = share.channels.begin;
  for (std::size_t index = share.blocks.begin; index < share.blocks.end; ++index) {
    const Block block = blocks_[index];
    regions_.for_each(block, layout, [&](std::size_t pixels, std::size_t taps, bool slides) {
      const auto multiply = slides ? multiply_sliding<T> : multiply_channelwise<T>;
      multiply({.rows = pixels,
                .columns = share.channels.size(),
                .depth = taps,
                .a = arrays.source + first,
                .a_rows = regions_.source_pixels,
                .a_depths = regions_.source_taps,
                .b = weights + first,
                .c = arrays.target + first,
                .c_rows = regions_.target_pixels,
                .finish = arrays.finish(first)},
               regions_.weight_taps);
    });
    arrays.activate(correlation_, block, share.channels);
  }
}

template <class T>
void DepthwiseLearner<T>::run(const Learning<T>& arrays, const Share& share) const {
  // Each tile passes over the pixels again, so they should stay in the first-level cache.
  const std::size_t together = std::clamp<std::size_t>(2048 / share.channels.size(), 16, 64);
  const std::size_t first = share.channels.begin;
  for (std::size_t tap = 0; tap < correlation_.window.taps(); ++tap) {
    fill(0, arrays.weights + tap * correlation_.groups + first, share.channels.size(),
         arrays.write);
  }
  for (std::size_t index = share.blocks.begin; index < share.blocks.end; ++index) {
    regions_.for_each(blocks_[index], correlation_.weights,
                      [&](std::size_t count, std::size_t taps, bool /*slides*/) {
                        for_each_piece({0, count}, together, [&](Range pixels) {
                          multiply_channelwise<T>(
                              {.rows = taps,
                               .columns = share.channels.size(),
                               .depth = pixels.size(),
                               .a = arrays.source + first,
                               .a_rows = regions_.source_taps,
                               .a_depths = regions_.source_pixels + pixels.begin,
                               .b = arrays.target + first,
                               .c = arrays.weights + first,
                               .c_rows = regions_.weight_taps,
                               .finish = {.write = Write::add}},
                              regions_.target_pixels + pixels.begin);
                        });
                      });
  }
}

template class DepthwiseFilter<float>;
template class DepthwiseFilter<double>;
template class DepthwiseLearner<float>;
template class DepthwiseLearner<double>;

}  // namespace tickgraph::kernels
