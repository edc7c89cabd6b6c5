#include "cli/experiment/column_choice.hpp"

#include <algorithm>
#include <utility>

#include "formats/source.hpp"
#include "tickgraph/formats/read_error.hpp"

namespace tickgraph::cli {
namespace {

using formats::excerpt;
using formats::Heading;
using yaml::Value;

const std::ptrdiff_t* chosen_index(const ChosenColumn& column) {
  return std::get_if<0>(&column.key.key);
}
const std::string* chosen_name(const ChosenColumn& column) {
  return std::get_if<1>(&column.key.key);
}

template <class... Parts>
[[noreturn]] void refuse_column(const Parts&... parts) {
  throw ReadError({ReadFault::Kind::unknown_column, detail::join(parts...)});
}

std::string shown_name(const std::string& name) { return name.empty() ? "no name" : excerpt(name); }

ChosenColumn column_in(const Value& item) {
  const bool has_labels = item.is(Value::Kind::map);
  if (has_labels) item.allow({"column", "labels"});
  const Value& key = has_labels ? item.at("column") : item;
  const bool is_index = !key.quoted && parse_real(key.text());
  ChosenColumn column{is_index ? ColumnKey(key.integer()) : ColumnKey(key.text())};
  if (has_labels) column.labels = item.at("labels").texts();
  return column;
}

Value value_of(const ChosenColumn& column) {
  const std::string* name = chosen_name(column);
  Value key = name != nullptr ? Value::of("column", *name)
                              : Value::plain("column", std::to_string(*chosen_index(column)));
  if (!column.labels) return key;
  return Value::of({}, Value::Kind::map, {key, Value::of("labels", *column.labels)});
}

}  // namespace

std::size_t row_number_columns(const Heading& heading) {
  // pandas gives the second name to such a column when it reads the file and writes it again.
  const auto named = std::ranges::find_if(heading.names(), [](const std::string& name) {
    return !name.empty() && !name.starts_with("Unnamed: ");
  });
  return named == heading.names().end() ? 0
                                        : static_cast<std::size_t>(named - heading.names().begin());
}

ColumnChoice::ColumnChoice(const Value& data, std::string key) : key_(std::move(key)) {
  if (const Value* list = data.find(key_)) {
    for (const Value& item : list->items()) columns_.push_back(column_in(item));
  }
  const Value* found = data.find("found");
  const Value* file = found != nullptr ? found->find(key_) : nullptr;
  unrecorded_ = file == nullptr;
  if (file == nullptr) return;
  if (const Value* width = file->find("width")) width_ = width->count();
  if (const Value* optional = file->find("optional")) {
    for (const Value& position : optional->items()) optional_.push_back(position.count());
  }
  if (const Value* names = file->find("names")) {
    for (const Value& name : names->members()) {
      headings_[Value{.kind = name.kind, .place = name.place, .scalar = name.key}.integer()] =
          name.text();
    }
  }
}

void ColumnChoice::record(Value& data) const {
  if (empty()) return;
  Value list = Value::of(key_, Value::Kind::list, {});
  for (const ChosenColumn& column : columns_) list.children.push_back(value_of(column));
  data.set(std::move(list));
  if (width_ == 0) return;

  Value& file = data.section("found").section(key_);
  file.set(Value::plain("width", std::to_string(width_)));
  Value optional = Value::of("optional", Value::Kind::list, {});
  for (const std::size_t position : optional_) {
    optional.children.push_back(Value::plain({}, std::to_string(position)));
  }
  if (!optional_.empty()) file.set(std::move(optional));
  Value names = Value::of("names", Value::Kind::map, {});
  for (const auto& [index, name] : headings_) {
    names.children.push_back(Value::of(std::to_string(index), name));
  }
  if (!headings_.empty()) file.set(std::move(names));
}

std::set<std::string> ColumnChoice::names() const {
  std::set<std::string> names;
  for (const ChosenColumn& column : columns_) {
    if (const std::string* name = chosen_name(column)) names.insert(*name);
  }
  for (const auto& [index, name] : headings_) names.insert(name);
  names.erase("");
  return names;
}

Positions ColumnChoice::find(const Heading& heading) const {
  Positions positions;
  for (const ChosenColumn& column : columns_) positions.push_back(heading.find(column.key));
  return positions;
}

Positions ColumnChoice::follow(const Heading& heading, const std::set<std::string>& names) const {
  const bool has_names = std::ranges::any_of(columns_, chosen_name);
  const bool knows_header = std::ranges::any_of(
      names, [&](const std::string& name) { return !heading.matches(name).empty(); });
  if (width_ > 0 && !has_names && (headings_.empty() || !knows_header)) return by_position(heading);

  Positions positions;
  std::map<std::size_t, std::size_t> in_training;
  for (const ChosenColumn& column : columns_) {
    const std::string* name = chosen_name(column);
    const bool is_remembered = name == nullptr && headings_.contains(*chosen_index(column));
    const std::size_t position =
        is_remembered ? by_name(heading, *chosen_index(column)) : heading.find(column.key);
    positions.push_back(position);
    if (heading.names().empty()) continue;
    const std::string& found = heading.names()[position];
    if (is_remembered) {
      const std::size_t earlier = position_in_training(*chosen_index(column));
      if (in_training.emplace(position, earlier).first->second != earlier) {
        refuse_column("several columns must be named ", excerpt(found),
                      " as in the training set, got one");
      }
    }
    // A name is matched whatever its case, but not to a column that is wanted as it is spelled.
    if (name != nullptr && found != *name && names.contains(found)) {
      refuse_column("there is no column ", excerpt(*name), " beside ", excerpt(found));
    }
    // Among names, the program chose an index only for a column without a name of its own.
    if (name == nullptr && unrecorded_ && has_names && heading.is_named(position) &&
        position >= row_number_columns(heading)) {
      refuse_column("the run reads column ", *chosen_index(column),
                    " by its index, and here that is ", excerpt(found), ", which may be another");
    }
  }
  return positions;
}

std::size_t ColumnChoice::position_in_training(std::ptrdiff_t index) const {
  return Heading(width_, {}).find(index);
}

std::size_t ColumnChoice::by_name(const Heading& heading, std::ptrdiff_t index) const {
  const std::string& name = headings_.at(index);
  const std::size_t position = position_in_training(index);
  const bool in_place = position < heading.names().size() && heading.names()[position] == name;
  if (in_place) return position;
  const Positions found = name.empty() ? Positions() : heading.matches(name);
  if (found.size() == 1) return found[0];
  refuse_column("the column of index ", index, " must have ", shown_name(name),
                " as in the training set, got ",
                position < heading.names().size() ? shown_name(heading.names()[position]) : "none");
}

Positions ColumnChoice::by_position(const Heading& heading) const {
  Positions positions;
  for (const ChosenColumn& column : columns_)
    positions.push_back(position_in_training(*chosen_index(column)));
  const std::size_t skipped = headings_.empty() ? row_number_columns(heading) : 0;
  const std::size_t width = heading.width() - skipped;

  // The file may have all of the training set's columns, all but the targets, or just the inputs.
  std::set<std::size_t> present(positions.begin(), positions.end());
  const bool lacks_optional = width + optional_.size() == width_;
  if (width == width_ || lacks_optional) {
    for (std::size_t position = 0; position < width_; ++position) present.insert(position);
    for (const std::size_t position : lacks_optional ? optional_ : Positions())
      present.erase(position);
  } else if (width != present.size() || key_ != "input_columns") {
    refuse_column("columns that are known by their index need a table of ", width_,
                  " columns as in the training set",
                  optional_.empty()
                      ? ""
                      : detail::join(", or ", width_ - optional_.size(), " without the targets"),
                  ", got ", width);
  }
  const Positions order(present.begin(), present.end());
  for (std::size_t& position : positions) {
    const auto rank = std::ranges::lower_bound(order, position) - order.begin();
    position = heading.find(skipped + static_cast<std::size_t>(rank));
  }
  return positions;
}

void ColumnChoice::choose(const Heading& heading, const Positions& positions) {
  columns_.clear();
  for (const std::size_t position : positions) {
    columns_.push_back(
        {heading.is_named(position) ? ColumnKey(heading.names()[position]) : ColumnKey(position)});
  }
}

void ColumnChoice::remember(const Heading& heading, const Positions& optional) {
  unrecorded_ = false;
  width_ = std::ranges::any_of(columns_, chosen_index) ? heading.width() : 0;
  optional_ = optional;
  headings_.clear();
  for (const ChosenColumn& column : columns_) {
    if (chosen_index(column) == nullptr || heading.names().empty()) continue;
    headings_[*chosen_index(column)] = heading.names()[heading.find(column.key)];
  }
}

}  // namespace tickgraph::cli
