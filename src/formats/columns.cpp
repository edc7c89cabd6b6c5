#include "formats/columns.hpp"

#include <numeric>

#include "formats/source.hpp"
#include "formats/text/encoding.hpp"

namespace tickgraph::formats {
namespace {

std::size_t find_name(const std::string& given, std::span<const std::string> names) {
  if (names.empty()) {
    throw Error("the columns have no names, so choose by index or set header_rows, got ",
                excerpt(given));
  }
  const std::string name = text::normalized(given);
  const std::string lower = text::lower_case(name);
  std::vector<std::size_t> exact;
  std::vector<std::size_t> similar;
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (names[column] == name) exact.push_back(column);
    if (text::lower_case(names[column]) == lower) similar.push_back(column);
  }
  const std::vector<std::size_t>& found = exact.empty() ? similar : exact;
  if (found.empty())
    throw Error("a column must be one of ", excerpts(names), ", got ", excerpt(name));
  if (found.size() > 1) {
    throw Error("several columns are named ", excerpt(name), "; choose by index, such as ",
                found[0], " or ", found[1]);
  }
  return found[0];
}

}  // namespace

std::size_t find_column(const ColumnKey& column, std::size_t width,
                        std::span<const std::string> names) {
  if (const auto* const name = std::get_if<std::string>(&column.key))
    return find_name(*name, names);
  const std::ptrdiff_t index = std::get<std::ptrdiff_t>(column.key);
  const auto count = static_cast<std::ptrdiff_t>(width);
  if (index < -count || index >= count) {
    throw Error("there are ", width, " columns, with indices from 0, got index ", index);
  }
  return static_cast<std::size_t>(index < 0 ? index + count : index);
}

std::vector<std::size_t> find_columns(std::span<const ColumnKey> columns, std::size_t width,
                                      std::span<const std::string> names) {
  std::vector<std::size_t> positions(columns.empty() ? width : 0);
  std::iota(positions.begin(), positions.end(), std::size_t{0});
  for (const ColumnKey& column : columns) positions.push_back(find_column(column, width, names));
  return positions;
}

}  // namespace tickgraph::formats
