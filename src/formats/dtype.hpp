#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace tickgraph::formats {

static_assert(std::endian::native == std::endian::little, "files need a little-endian machine");

/// How a file stores one number.
enum class DType : std::uint8_t {
  boolean,
  uint8,
  uint16,
  uint32,
  uint64,
  int8,
  int16,
  int32,
  int64,
  float16,
  bfloat16,
  float32,
  float64,
};

struct DTypeInfo {
  DType dtype;
  std::size_t bytes;
  std::string_view safetensors;
  std::string_view numpy;  ///< Without the byte order. Empty if NumPy has no such type.
};

/// In the order of the enumeration.
inline constexpr std::array<DTypeInfo, 13> dtypes{{
    {DType::boolean, 1, "BOOL", "b1"},
    {DType::uint8, 1, "U8", "u1"},
    {DType::uint16, 2, "U16", "u2"},
    {DType::uint32, 4, "U32", "u4"},
    {DType::uint64, 8, "U64", "u8"},
    {DType::int8, 1, "I8", "i1"},
    {DType::int16, 2, "I16", "i2"},
    {DType::int32, 4, "I32", "i4"},
    {DType::int64, 8, "I64", "i8"},
    {DType::float16, 2, "F16", "f2"},
    {DType::bfloat16, 2, "BF16", ""},
    {DType::float32, 4, "F32", "f4"},
    {DType::float64, 8, "F64", "f8"},
}};

constexpr const DTypeInfo& info(DType dtype) { return dtypes[static_cast<std::size_t>(dtype)]; }

template <class T>
constexpr DType dtype_of() {
  if constexpr (std::same_as<T, float>) {
    return DType::float32;
  } else if constexpr (std::same_as<T, double>) {
    return DType::float64;
  } else {
    static_assert(std::same_as<T, std::int64_t>);
    return DType::int64;
  }
}

/// Converts little-endian numbers, at any alignment, to `float` or `double`.
template <class T>
void convert(DType dtype, std::string_view bytes, T* out);

template <class T>
std::string_view bytes_of(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

/// The unsigned number that up to eight bytes spell.
std::uint64_t little_endian(std::string_view bytes);
std::uint64_t big_endian(std::string_view bytes);

}  // namespace tickgraph::formats
