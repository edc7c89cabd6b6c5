#pragma once

#include <string>
#include <string_view>

#include "formats/layout.hpp"
#include "formats/source.hpp"

namespace tickgraph::formats {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// The error of a header whose array holds something else than the numbers that we read.
struct ForeignType : Error {
  using Error::Error;
};

/// Reads the header of a .npy file of version 1, 2 or 3, and leaves `source` at the numbers.
Layout read_npy_header(Source& source, const ReadLimits& limits);

/// What stands before row-major, little-endian numbers in a .npy file.
std::string npy_header(DType dtype, const Shape& shape);

}  // namespace tickgraph::formats
