#include "cli/commands/column_flags.hpp"

#include "formats/source.hpp"

namespace tickgraph::cli {
namespace {

using yaml::Value;

/// The position of the first `mark` without a backslash, or the text's size.
std::size_t find_unescaped(std::string_view text, char mark) {
  std::size_t at = 0;
  while (at < text.size() && text[at] != mark) at += text[at] == '\\' ? 2 : 1;
  return std::min(at, text.size());
}

/// A backslash does what quotes do in YAML, so that a name may look like a number.
Value unescaped_item(const std::string& key, std::string_view text) {
  Value item{.kind = Value::Kind::scalar, .place = "the command line", .key = key};
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\\' && at + 1 < text.size()) {
      item.quoted = true;
      ++at;
    }
    item.scalar += text[at];
  }
  return item;
}

void append_items(Value& list, std::string_view text) {
  while (!text.empty()) {
    const std::size_t end = find_unescaped(text, ',');
    if (end > 0) list.children.push_back(unescaped_item(list.key, text.substr(0, end)));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

std::string escaped_item(std::string_view text) {
  std::string item;
  for (const char letter : text) {
    if (letter == '\\' || letter == ',' || letter == '=') item += '\\';
    item += letter;
  }
  return item;
}

std::string shell_list(const std::string& start, const Words& items) {
  std::string list = start;
  for (const std::string& item : items) list += item + ',';
  if (!items.empty()) list.pop_back();
  std::string quoted = "'";
  for (const char letter : list) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + '\'';
}

}  // namespace

Value columns_from_flag(const std::string& key, const Words& lists) {
  Value columns = Value::of(key, Value::Kind::list, {});
  for (const std::string& list : lists) append_items(columns, list);
  return columns;
}

void set_labels(Value& data, const std::string& assignment) {
  const std::size_t sign = find_unescaped(assignment, '=');
  Value labels = Value::of("labels", Value::Kind::list, {});
  if (sign < assignment.size()) append_items(labels, assignment.substr(sign + 1));
  if (labels.children.empty()) {
    throw Error("--labels takes COLUMN=WORD,WORD,..., got ", formats::excerpt(assignment));
  }
  const std::string name = unescaped_item({}, assignment.substr(0, sign)).scalar;
  bool found = false;
  for (const char* key : {"input_columns", "target_columns"}) {
    if (data.find(key) == nullptr) continue;
    std::vector<Value> items = data.at(key).items();
    for (Value& item : items) {
      Value column = item.is(Value::Kind::map) ? item.at("column") : item;
      if (column.text() != name) continue;
      column.key = "column";
      item = Value::of({}, Value::Kind::map, {column, labels});
      found = true;
    }
    data.set(Value::of(key, Value::Kind::list, std::move(items)));
  }
  if (found) return;
  throw Error("--labels must name a column as --input-columns or --target-columns does, got ",
              formats::excerpt(name));
}

std::string column_word(const ColumnKey& column) {
  const auto* name = std::get_if<std::string>(&column.key);
  if (name == nullptr) return std::to_string(std::get<0>(column.key));
  return detail::join(parse_real(*name) ? "\\" : "", escaped_item(*name));
}

std::string column_flags(const std::string& flag, const Recipe::Columns& columns) {
  Words names;
  std::string labels;
  for (const Recipe::Column& column : columns) {
    names.push_back(column_word(column.key));
    if (!column.labels) continue;
    Words words;
    for (const std::string& word : *column.labels) words.push_back(escaped_item(word));
    labels += detail::join(" --labels ", shell_list(names.back() + '=', words));
  }
  return detail::join(flag, ' ', shell_list({}, names), labels);
}

}  // namespace tickgraph::cli
