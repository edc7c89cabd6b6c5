#pragma once

#include <filesystem>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "formats/arrays.hpp"
#include "support/errors.hpp"

namespace tickgraph::testing {

using Numbers = std::vector<double>;
using Words = std::vector<std::string>;

inline std::filesystem::path fixture(std::string_view name) {
  return std::filesystem::path("tests/formats/fixtures") / name;
}

inline std::string content_of(const std::filesystem::path& path) {
  return formats::open_file(path, {})->read_rest();
}

/// A new folder, removed with its content at the end of the scope.
class Folder {
 public:
  Folder() : path_(std::filesystem::temp_directory_path()) {
    std::random_device random;
    // Every test of a file then also has a path beyond ASCII.
    path_ /= detail::join("tickgraph-é模-", random(), random());
    REQUIRE(create_directory(path_));
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { std::filesystem::remove_all(path_); }

  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

  std::ptrdiff_t files() const {
    return std::distance(std::filesystem::directory_iterator(path_), {});
  }

 private:
  std::filesystem::path path_;
};

struct Parsed {
  Shape shape;
  Numbers values;
  std::vector<ColumnInfo> columns;
};

/// Reads an array from a file's bytes, without the cost of compiling xtensor.
inline Parsed parse(std::string_view bytes, const ReadOptions& options = {}) {
  formats::MemorySource source(bytes);
  Parsed parsed;
  parsed.columns = formats::read_array<double>(source, options, [&](const Shape& shape) {
    parsed.shape = shape;
    parsed.values.resize(shape.size());
    return parsed.values.data();
  });
  return parsed;
}

inline void check_refused(std::string_view bytes, std::initializer_list<std::string_view> parts,
                          const ReadOptions& options = {}) {
  const std::string shown = formats::excerpt(bytes);
  CAPTURE(shown);
  check_error([&] { parse(bytes, options); }, parts);
}

}  // namespace tickgraph::testing
