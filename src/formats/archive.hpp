#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "formats/dtype.hpp"
#include "formats/source.hpp"
#include "tickgraph/core/shape.hpp"

namespace tickgraph::formats {

/// An array in the type that its file has, so that integers and checksums stay exact.
struct NamedArray {
  std::string name{};
  DType dtype = DType::float32;
  Shape shape{};
  /// Row-major and little-endian. `convert(dtype, bytes, out)` reads them into place.
  std::string bytes{};
  /// Empty, or why the array cannot be read: its type is none of ours. It then has no bytes, and
  /// is an error only to those who need its values.
  std::string refusal{};

  /// From `float`, `double` or `std::int64_t`.
  template <class T>
  static NamedArray of(std::string name, const Shape& shape, std::span<const T> values) {
    return {std::move(name), dtype_of<T>(), shape, std::string(bytes_of(values))};
  }

  /// As `float` or `double`. Float16 and bfloat16 widen exactly.
  template <class T>
  std::vector<T> values() const {
    if (!refusal.empty()) throw Error(refusal);
    std::vector<T> values(bytes.size() / info(dtype).bytes);
    convert(dtype, bytes, values.data());
    return values;
  }

  friend bool operator==(const NamedArray&, const NamedArray&) = default;
};

/// Both formats keep the metadata under this name.
inline constexpr std::string_view metadata_name = "__metadata__";

using Metadata = std::map<std::string, std::string, std::less<>>;

/// The content of a safetensors or .npz file. Names are unique, and the arrays keep their order.
struct Archive {
  std::vector<NamedArray> arrays{};
  Metadata metadata{};

  friend bool operator==(const Archive&, const Archive&) = default;
};

/// Reads safetensors or .npz, also gzipped, whichever the content is.
Archive read_archive(const std::filesystem::path& path, const ReadLimits& limits = {});
Archive read_archive(Source& file, const ReadLimits& limits = {});

/// These replace the file atomically. Equal archives give equal bytes.
void write_safetensors(const std::filesystem::path& path, const Archive& archive);
/// NumPy has no bfloat16, so such an array is stored as float32.
void write_npz(const std::filesystem::path& path, const Archive& archive);

}  // namespace tickgraph::formats
