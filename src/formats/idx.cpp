#include "formats/idx.hpp"

namespace tickgraph::formats {
namespace {

DType idx_dtype(std::uint64_t code) {
  switch (code) {
    case 0x08:
      return DType::uint8;
    case 0x09:
      return DType::int8;
    case 0x0B:
      return DType::int16;
    case 0x0C:
      return DType::int32;
    case 0x0D:
      return DType::float32;
    case 0x0E:
      return DType::float64;
    default:
      throw Error("an IDX type code must be 8, 9 or 11 to 14, got ", code);
  }
}

}  // namespace

Layout read_idx_header(Source& source) {
  const auto field = [&source](std::size_t bytes) {
    return big_endian(source.read(bytes, "the next field of the IDX header"));
  };
  Layout layout{.dtype = idx_dtype(field(3)), .big_endian = true};
  const std::uint64_t rank = field(1);
  for (std::uint64_t axis = 0; axis < rank; ++axis) add_axis(layout.shape, field(4));
  return layout;
}

}  // namespace tickgraph::formats
