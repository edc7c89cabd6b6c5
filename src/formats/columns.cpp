#include "formats/columns.hpp"

#include <numeric>
#include <utility>

#include "formats/source.hpp"
#include "formats/text/encoding.hpp"
#include "tickgraph/formats/read_error.hpp"

namespace tickgraph::formats {
namespace {

std::string likeness_of_name(const std::string& name) {
  return text::lower_case(text::canonical(name));
}

}  // namespace

Heading::Heading(std::size_t width, std::vector<std::string> names)
    : width_(width), names_(std::move(names)) {
  for (std::size_t position = 0; position < names_.size(); ++position) {
    by_name_[names_[position]].push_back(position);
    by_likeness_[likeness_of_name(names_[position])].push_back(position);
  }
}

std::vector<std::size_t> Heading::matches(const ColumnKey& column) const {
  if (const auto* const index = std::get_if<std::ptrdiff_t>(&column.key)) {
    const auto count = static_cast<std::ptrdiff_t>(width_);
    if (*index < -count || *index >= count) return {};
    return {static_cast<std::size_t>(*index < 0 ? *index + count : *index)};
  }
  const std::string name = text::normalized(std::get<std::string>(column.key));
  if (const auto exact = by_name_.find(name); exact != by_name_.end()) return exact->second;
  const auto similar = by_likeness_.find(likeness_of_name(name));
  return similar != by_likeness_.end() ? similar->second : std::vector<std::size_t>();
}

std::size_t Heading::find(const ColumnKey& column) const {
  const std::vector<std::size_t> found = matches(column);
  if (found.size() == 1) return found[0];
  const auto unknown = [](const auto&... parts) {
    return ReadError({ReadFault::Kind::unknown_column, detail::join(parts...)});
  };
  if (const auto* const index = std::get_if<std::ptrdiff_t>(&column.key)) {
    throw unknown("there are ", width_, " columns, with indices from 0, got index ", *index);
  }
  const std::string name = excerpt(text::normalized(std::get<std::string>(column.key)));
  if (names_.empty()) {
    throw ReadError({ReadFault::Kind::no_names, "the columns have no names, got " + name});
  }
  if (found.empty()) throw unknown("a column must be one of ", excerpts(names_), ", got ", name);
  throw unknown("several columns are named ", name, "; choose by index, such as ", found[0], " or ",
                found[1]);
}

bool Heading::is_named(std::size_t position) const {
  return !names_.empty() && !names_[position].empty() && by_name_.at(names_[position]).size() == 1;
}

std::vector<std::size_t> find_columns(std::span<const ColumnKey> columns, const Heading& heading) {
  std::vector<std::size_t> positions(columns.empty() ? heading.width() : 0);
  std::iota(positions.begin(), positions.end(), std::size_t{0});
  for (const ColumnKey& column : columns) positions.push_back(heading.find(column));
  return positions;
}

}  // namespace tickgraph::formats
