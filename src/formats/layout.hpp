#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "formats/dtype.hpp"
#include "formats/source.hpp"
#include "tickgraph/core/shape.hpp"

namespace tickgraph::formats {

/// What a binary format's header says about the numbers that follow it.
struct Layout {
  DType dtype = DType::float32;
  Shape shape{};
  bool big_endian = false;
  bool column_major = false;

  std::size_t bytes() const { return shape.size() * info(dtype).bytes; }
};

/// Adds an axis whose size comes from a file, and so may be absurd.
void add_axis(Shape& shape, std::uint64_t size);

/// Reads the numbers into `out`, row-major, through a small buffer.
template <class T>
void read_values(Source& source, const Layout& layout, T* out);

/// Reads the numbers in their own type, row-major and little-endian.
std::string read_bytes(Source& source, const Layout& layout);

}  // namespace tickgraph::formats
