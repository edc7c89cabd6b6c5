#include "formats/dtype.hpp"

#include <cstring>
#include <functional>

namespace tickgraph::formats {
namespace {

float from_float16(std::uint32_t bits) {
  const std::uint32_t exponent = (bits >> 10U) & 0x1FU;
  const std::uint32_t fraction = bits & 0x3FFU;
  constexpr std::uint32_t bias_difference = 127 - 15;
  const std::uint32_t wide_exponent = exponent == 0x1F ? 0xFF : exponent + bias_difference;
  const float magnitude = exponent == 0
                              ? static_cast<float>(fraction) * 0x1p-24F
                              : std::bit_cast<float>(wide_exponent << 23U | fraction << 13U);
  return (bits & 0x8000U) != 0 ? -magnitude : magnitude;
}

float from_bfloat16(std::uint32_t bits) { return std::bit_cast<float>(bits << 16U); }

template <class Stored, class T, class Decode = std::identity>
void convert_from(std::string_view bytes, T* out, Decode decode = {}) {
  for (std::size_t i = 0; i < bytes.size() / sizeof(Stored); ++i) {
    Stored stored{};
    std::memcpy(&stored, bytes.data() + i * sizeof(Stored), sizeof(Stored));
    out[i] = static_cast<T>(decode(stored));
  }
}

}  // namespace

template <class T>
void convert(DType dtype, std::string_view bytes, T* out) {
  switch (dtype) {
    case DType::boolean:
      return convert_from<std::uint8_t>(bytes, out, [](std::uint8_t byte) { return byte != 0; });
    case DType::uint8:
      return convert_from<std::uint8_t>(bytes, out);
    case DType::uint16:
      return convert_from<std::uint16_t>(bytes, out);
    case DType::uint32:
      return convert_from<std::uint32_t>(bytes, out);
    case DType::uint64:
      return convert_from<std::uint64_t>(bytes, out);
    case DType::int8:
      return convert_from<std::int8_t>(bytes, out);
    case DType::int16:
      return convert_from<std::int16_t>(bytes, out);
    case DType::int32:
      return convert_from<std::int32_t>(bytes, out);
    case DType::int64:
      return convert_from<std::int64_t>(bytes, out);
    case DType::float16:
      return convert_from<std::uint16_t>(bytes, out, from_float16);
    case DType::bfloat16:
      return convert_from<std::uint16_t>(bytes, out, from_bfloat16);
    case DType::float32:
      return convert_from<float>(bytes, out);
    case DType::float64:
      return convert_from<double>(bytes, out);
  }
}

template void convert(DType, std::string_view, float*);
template void convert(DType, std::string_view, double*);

std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  bytes.copy(reinterpret_cast<char*>(&number), sizeof number);
  return number;
}

std::uint64_t big_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const char byte : bytes) number = number << 8U | static_cast<unsigned char>(byte);
  return number;
}

}  // namespace tickgraph::formats
