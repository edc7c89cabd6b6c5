#pragma once

#include <cstddef>

#include "kernels/convolution/blocks.hpp"
#include "kernels/convolution/gathered.hpp"

/// The transforms of Winograd's minimal filtering F(2x2, 3x3) (Lavin and Gray, 2016), which gets a
/// tile of 2x2 outputs from 16 multiplications instead of 36.
///
/// Its constants are 1 and 1/2, so it rounds about as well as the plain sum, and an output depends
/// only on the inputs under its own window. Larger tiles have neither property.
namespace tickgraph::kernels {

inline constexpr std::size_t winograd_points = 16;

/// A matrix for each of the 16 points, `step` values apart.
template <class T>
struct Planes {
  T* data = nullptr;
  std::size_t step = 0;

  T* operator[](std::size_t point) const { return data + point * step; }
};

/// Some channels of square tiles of an image. Each may be read up to a whole vector.
template <class T>
struct Tiles {
  const T* data = nullptr;
  const std::size_t* corners = nullptr;
  std::size_t count = 0;
  std::size_t channels = 0;
  Grid taps{};
};

/// The offset of an output pixel that lies beyond the image.
inline constexpr std::size_t no_pixel = static_cast<std::size_t>(-1);

/// Transforms, in place, `size` filters whose nine taps are in the first nine planes. `size` is a
/// whole number of cache lines.
template <class T>
void transform_filters(Planes<T> planes, std::size_t size);

/// The adjoint of `transform_filters`.
template <class T>
void transform_filters_back(Planes<T> planes, std::size_t size);

/// Transforms 4x4 tiles of input into rows of the planes, `pitch` apart.
template <class T>
void transform_inputs(const Tiles<T>& tiles, Planes<T> planes, std::size_t pitch);

/// Turns `count` rows of the planes, `pitch` apart, into finished 2x2 tiles of output. `pixels`
/// has four offsets into `image` for each.
template <class T>
void transform_outputs(Planes<T> planes, std::size_t pitch, std::size_t count, std::size_t channels,
                       T* image, const std::size_t* pixels, const Finish<T>& finish);

/// The adjoint of `transform_outputs`: from 2x2 tiles of gradient to packed right factors.
template <class T>
void transform_outputs_back(const Tiles<T>& tiles, Planes<T> planes);

}  // namespace tickgraph::kernels
