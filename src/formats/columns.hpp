#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "tickgraph/formats/read_options.hpp"

namespace tickgraph::formats {

/// The position of a column among `width`. `names` is empty if the columns have none.
std::size_t find_column(const ColumnKey& column, std::size_t width,
                        std::span<const std::string> names);

/// The same for each of `columns`. An empty list stands for all.
std::vector<std::size_t> find_columns(std::span<const ColumnKey> columns, std::size_t width,
                                      std::span<const std::string> names);

}  // namespace tickgraph::formats
