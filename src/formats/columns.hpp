#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "tickgraph/formats/read_options.hpp"

namespace tickgraph::formats {

/// The columns of a table, each of which it finds in constant time.
class Heading {
 public:
  /// `names` is empty if the columns have none.
  Heading(std::size_t width, std::vector<std::string> names);

  std::size_t width() const { return width_; }
  const std::vector<std::string>& names() const { return names_; }

  /// The position of a column. Throws a ReadError unless the key fits just one.
  std::size_t find(const ColumnKey& column) const;

  /// The positions that a key fits.
  std::vector<std::size_t> matches(const ColumnKey& column) const;

  /// Whether this column has a name, and no other has the same.
  bool is_named(std::size_t position) const;

 private:
  using Positions = std::unordered_map<std::string, std::vector<std::size_t>>;

  std::size_t width_;
  std::vector<std::string> names_;
  Positions by_name_;
  Positions by_likeness_;
};

/// The position of each of `columns`. An empty list stands for all.
std::vector<std::size_t> find_columns(std::span<const ColumnKey> columns, const Heading& heading);

}  // namespace tickgraph::formats
