#pragma once

#include <cstddef>
#include <filesystem>
#include <vector>

#include "tickgraph/core/shape.hpp"
#include "tickgraph/formats/array_buffers.hpp"
#include "tickgraph/formats/read_error.hpp"
#include "tickgraph/formats/read_options.hpp"
#include "tickgraph/xtensor.hpp"

namespace tickgraph {

/// An array with what its file says about the columns.
template <class T = float>
struct Table {
  xt::xarray<T> values{};
  /// For text, one entry for each column of `values`. Empty for the binary formats.
  std::vector<ColumnInfo> columns{};
};

/// As `read_array`, and keeps the names of the columns and the words behind class labels.
template <detail::FileValue T = float>
Table<T> read_table(const std::filesystem::path& path, const ReadOptions& options = {}) {
  Table<T> table;
  table.columns = detail::read_array_into<T>(path, options, [&table](const Shape& shape) {
    table.values.resize(std::vector<std::size_t>(shape.begin(), shape.end()));
    return table.values.data();
  });
  return table;
}

/// Reads .npy, .npz, safetensors, IDX or delimited text, each also gzipped, as `float` or
/// `double`. The content decides the format, never the file's name.
///
/// A binary array keeps its shape. Text gives [rows, columns], where a column of words holds
/// their positions in sorted order. Throws a ReadError that names the file, and for text the line
/// and the column, if anything is damaged, missing or ambiguous.
template <detail::FileValue T = float>
xt::xarray<T> read_array(const std::filesystem::path& path, const ReadOptions& options = {}) {
  return read_table<T>(path, options).values;
}

/// Writes an xtensor expression of `float` or `double` as .npy. If that fails, or the process is
/// killed, an earlier file at `path` stays whole.
template <class Expression>
  requires detail::FileValue<typename Expression::value_type>
void write_array(const std::filesystem::path& path, const Expression& array) {
  // Copies only what is not a row-major array already.
  const xt::xarray<typename Expression::value_type>& row_major = array;
  detail::write_array_from(path, Shape(row_major.shape()), row_major.data());
}

}  // namespace tickgraph
