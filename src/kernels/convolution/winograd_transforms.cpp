#include "kernels/convolution/winograd_transforms.hpp"

#include <array>

#include "kernels/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/convolution/winograd_transforms.cpp"
#include <hwy/foreach_target.h>

#include "kernels/convolution/strips-inl.hpp"
#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {

template <class T, std::size_t Size>
using Line = std::array<Vector<T>, Size>;

/// Applies `map`, from `From` vectors to `To`, along both axes of a square. Every `read(i, j)`
/// comes before the first `write(i, j, vector)`.
template <class T, std::size_t From, std::size_t To, class Map, class Read, class WriteOne>
HWY_INLINE void transform(Map map, Read read, WriteOne write) {
  std::array<Line<T, To>, From> columns;
  unroll<From>([&](auto j) TICKGRAPH_LAMBDA {
    Line<T, From> column;
    unroll<From>([&](auto i) TICKGRAPH_LAMBDA { column[i] = read(i, j); });
    columns[j] = map(column);
  });
  unroll<To>([&](auto i) TICKGRAPH_LAMBDA {
    Line<T, From> row;
    unroll<From>([&](auto j) TICKGRAPH_LAMBDA { row[j] = columns[j][i]; });
    const Line<T, To> mapped = map(row);
    unroll<To>([&](auto j) TICKGRAPH_LAMBDA { write(i, j, mapped[j]); });
  });
}

template <class T, std::size_t From, std::size_t To, class Map>
HWY_INLINE void transform_in_place(Planes<T> planes, std::size_t size, Map map) {
  for (std::size_t k = 0; k < size; k += lanes<T>) {
    transform<T, From, To>(
        map, [&](auto i, auto j) TICKGRAPH_LAMBDA { return load(planes[From * i + j] + k); },
        [&](auto i, auto j, auto value) TICKGRAPH_LAMBDA { store(value, planes[To * i + j] + k); });
  }
}

/// Transforms the tile at `from`, and stores it at `to` in the first plane and alike in the others.
template <std::size_t Side, class T, class Map>
HWY_INLINE void transform_tile(const T* from, const Grid& taps, T* to, std::size_t step, Map map) {
  transform<T, Side, 4>(
      map,
      [&](auto i, auto j)
          TICKGRAPH_LAMBDA { return load(from + i * taps.outer + j * taps.middle); },
      [&](auto, auto, auto value) TICKGRAPH_LAMBDA {
        store(value, to);
        to += step;
      });
}

template <class T>
void transform_filters(Planes<T> planes, std::size_t size) {
  transform_in_place<T, 3, 4>(planes, size, [](const Line<T, 3>& g) TICKGRAPH_LAMBDA {
    const auto half = splat(T{0.5});
    const auto ends = hn::Mul(half, hn::Add(g[0], g[2]));
    return Line<T, 4>{g[0], hn::MulAdd(half, g[1], ends), hn::NegMulAdd(half, g[1], ends), g[2]};
  });
}

template <class T>
void transform_filters_back(Planes<T> planes, std::size_t size) {
  transform_in_place<T, 4, 3>(planes, size, [](const Line<T, 4>& u) TICKGRAPH_LAMBDA {
    const auto half = splat(T{0.5});
    const auto middle = hn::Add(u[1], u[2]);
    return Line<T, 3>{hn::MulAdd(half, middle, u[0]), hn::Mul(half, hn::Sub(u[1], u[2])),
                      hn::MulAdd(half, middle, u[3])};
  });
}

template <class T>
void transform_inputs(const Tiles<T> tiles, Planes<T> planes, std::size_t pitch) {
  for (std::size_t tile = 0; tile < tiles.count; ++tile) {
    const T* from = tiles.data + tiles.corners[tile];
    for (std::size_t k = 0; k < tiles.channels; k += lanes<T>) {
      transform_tile<4>(from + k, tiles.taps, planes.data + tile * pitch + k, planes.step,
                        [](const Line<T, 4>& d) TICKGRAPH_LAMBDA {
                          return Line<T, 4>{hn::Sub(d[0], d[2]), hn::Add(d[1], d[2]),
                                            hn::Sub(d[2], d[1]), hn::Sub(d[3], d[1])};
                        });
    }
  }
}

template <class T>
void transform_outputs(Planes<T> planes, std::size_t pitch, std::size_t count, std::size_t channels,
                       T* image, const std::size_t* pixels, const Finish<T> finish) {
  for (std::size_t tile = 0; tile < count; ++tile, pixels += 4) {
    for_each_vector<T>(channels, [&](std::size_t k, auto width) TICKGRAPH_LAMBDA {
      transform<T, 4, 2>(
          [](const Line<T, 4>& m) TICKGRAPH_LAMBDA {
            return Line<T, 2>{hn::Add(hn::Add(m[1], m[2]), m[0]),
                              hn::Add(hn::Sub(m[1], m[2]), m[3])};
          },
          [&](auto i, auto j)
              TICKGRAPH_LAMBDA { return load(planes[4 * i + j] + tile * pitch + k, width); },
          [&](auto i, auto j, auto sums) TICKGRAPH_LAMBDA {
            const std::size_t pixel = pixels[2 * i + j];
            if (pixel != no_pixel) finish_vector(finish, sums, image + pixel, k, width);
          });
    });
  }
}

template <class T>
void transform_outputs_back(const Tiles<T> tiles, Planes<T> planes) {
  for (std::size_t column = 0; column < tiles.channels; column += full_strip<T>) {
    const std::size_t width = strip_width<T>(column, tiles.channels);
    T* to = planes.data + column * tiles.count;
    for (std::size_t tile = 0; tile < tiles.count; ++tile) {
      const T* from = tiles.data + tiles.corners[tile] + column;
      for (std::size_t k = 0; k < width; k += lanes<T>, to += lanes<T>) {
        transform_tile<2>(from + k, tiles.taps, to, planes.step,
                          [](const Line<T, 2>& y) TICKGRAPH_LAMBDA {
                            return Line<T, 4>{y[0], hn::Add(y[0], y[1]), hn::Sub(y[0], y[1]), y[1]};
                          });
      }
    }
  }
}

}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tickgraph::kernels {

template <class T>
void transform_filters(Planes<T> planes, std::size_t size) {
  TICKGRAPH_DISPATCH(transform_filters(planes, size));
}
TICKGRAPH_INSTANTIATE(transform_filters);

template <class T>
void transform_filters_back(Planes<T> planes, std::size_t size) {
  TICKGRAPH_DISPATCH(transform_filters_back(planes, size));
}
TICKGRAPH_INSTANTIATE(transform_filters_back);

template <class T>
void transform_inputs(const Tiles<T>& tiles, Planes<T> planes, std::size_t pitch) {
  TICKGRAPH_DISPATCH(transform_inputs(tiles, planes, pitch));
}
TICKGRAPH_INSTANTIATE(transform_inputs);

template <class T>
void transform_outputs(Planes<T> planes, std::size_t pitch, std::size_t count, std::size_t channels,
                       T* image, const std::size_t* pixels, const Finish<T>& finish) {
  TICKGRAPH_DISPATCH(transform_outputs(planes, pitch, count, channels, image, pixels, finish));
}
TICKGRAPH_INSTANTIATE(transform_outputs);

template <class T>
void transform_outputs_back(const Tiles<T>& tiles, Planes<T> planes) {
  TICKGRAPH_DISPATCH(transform_outputs_back(tiles, planes));
}
TICKGRAPH_INSTANTIATE(transform_outputs_back);

}  // namespace tickgraph::kernels
#endif
