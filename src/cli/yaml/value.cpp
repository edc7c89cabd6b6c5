#include "cli/yaml/value.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/text.hpp"
#include "formats/source.hpp"
#include "formats/text/encoding.hpp"

namespace tickgraph::cli {
namespace {

using formats::excerpt;
using formats::text::lower_case;

/// The letters to add, drop or change between two words.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t changed = diagonal + (letter == b[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({changed, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

/// Lower is nearer. Words are near if they start alike, or if one holds the other.
double remoteness(std::string_view word, std::string_view known) {
  constexpr std::size_t enough = 64;
  const std::string a = lower_case(word.substr(0, enough));
  const std::string b = lower_case(known.substr(0, enough));
  const bool related = a.find(b) != std::string::npos || b.find(a) != std::string::npos ||
                       a.substr(0, 4) == b.substr(0, 4);
  const auto longer = static_cast<double>(std::max({a.size(), b.size(), std::size_t{1}}));
  return static_cast<double>(edit_distance(a, b)) / longer * (related ? 0.5 : 1);
}

/// The known word for one that other libraries use, or else the word itself.
std::string_view own_word(std::string_view word, const Words& known) {
  constexpr std::pair<std::string_view, std::string_view> synonyms[] = {
      {"lr", "learning_rate"},     {"wd", "weight_decay"},
      {"dense", "Linear"},         {"fullyconnected", "Linear"},
      {"out_features", "units"},   {"hidden_size", "units"},
      {"out_channels", "filters"}, {"p", "rate"},
      {"layers", "model"},         {"criterion", "loss"},
      {"label", "target_columns"}};
  for (const auto& [foreign, own] : synonyms) {
    if (lower_case(word) == foreign && contains(known, own)) return own;
  }
  return word;
}

template <class Number, class... Base>
std::optional<Number> parse_whole_text(std::string_view text, Base... base) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number number{};
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), number, base...);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

/// YAML's "0x1F" and "0o17".
std::optional<std::int64_t> parse_in_base(std::string_view text) {
  const int base = text.starts_with("0x") ? 16 : text.starts_with("0o") ? 8 : 0;
  if (base == 0 || text.substr(2).starts_with('-')) return std::nullopt;
  return parse_whole_text<std::int64_t>(text.substr(2), base);
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  if (const auto whole = parse_in_base(text)) return whole;
  if (const auto whole = parse_whole_text<std::int64_t>(text)) return whole;
  const auto real = parse_real(text);
  if (!real || !(std::abs(*real) <= 0x1p53) || *real != std::floor(*real)) return std::nullopt;
  return static_cast<std::int64_t>(*real);
}

}  // namespace

std::string suggestion(std::string_view word, const Words& known, std::string_view kinds) {
  word = own_word(word, known);
  if (word == "lr" || (word == "learning_rate" && !contains(known, word))) {
    return "; the rate is set as in `optimizer: {Adam: {learning_rate: 0.01}}`";
  }
  if (kinds == "keys" && (word == "epochs" || word == "batch_size")) {
    return detail::join("; it is set as in `", word == "epochs" ? "stop" : "training", ": {", word,
                        ": 10}`");
  }
  if (known.empty()) return detail::join("; there are no ", kinds, " here");
  const auto nearest = std::ranges::min_element(
      known, {}, [&](const std::string& other) { return remoteness(word, other); });
  std::string hint = detail::join("; did you mean ", excerpt(*nearest), '?');
  constexpr std::size_t most_listed = 100;
  if (known.size() == 1 || known.size() > most_listed) return hint;
  return detail::join(hint, " The ", kinds, " are ", detail::listed(known));
}

std::optional<double> parse_real(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == ".inf" || word == "+.inf") return std::numeric_limits<double>::infinity();
  if (word == "-.inf") return -std::numeric_limits<double>::infinity();
  const auto number = parse_whole_text<double>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::optional<bool> parse_flag(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  return std::nullopt;
}

namespace yaml {

const Value& Value::at(std::string_view name) const {
  const Value* member = find(name);
  if (member == nullptr) fail(key.empty() ? "the file" : excerpt(key), " needs '", name, "'");
  return *member;
}

const Value* Value::find(std::string_view name) const {
  for (const Value& member : members()) {
    if (member.key == name && !member.is(Kind::nothing)) return &member;
  }
  return nullptr;
}

const std::vector<Value>& Value::members() const {
  require(is(Kind::map) || is(Kind::nothing), "a map of keys and values");
  return children;
}

Value& Value::set(Value member) {
  Value& old = section(member.key);
  if (member.place.empty()) member.place = old.place;
  return old = std::move(member);
}

Value& Value::section(const std::string& name) {
  members();
  kind = Kind::map;
  const auto found = std::ranges::find(children, name, &Value::key);
  return found != children.end() ? *found
                                 : children.emplace_back(Value{.place = place, .key = name});
}

void Value::allow(const Words& keys) const {
  for (const Value& member : members()) {
    if (contains(keys, member.key)) continue;
    member.fail(key.empty() ? "the file" : excerpt(key), " has no key ", excerpt(member.key),
                suggestion(member.key, keys, "keys"));
  }
}

std::vector<Value> Value::items() const {
  if (!is(Kind::list)) return {*this};
  std::vector<Value> list = children;
  for (Value& item : list) item.key = key;
  return list;
}

Value Value::typed(const Words& types) const {
  if (is(Kind::map) && children.size() > 1) {
    children[1].fail(excerpt(children[1].key), " stands beside ", excerpt(children[0].key),
                     "; write one type with its settings under it, as in `Type: {key: value}`");
  }
  require(is(Kind::scalar) || (is(Kind::map) && !children.empty()),
          "`Type` or `Type: {key: value}`");
  Value settings = is(Kind::map) ? children[0] : Value{.place = place, .key = scalar};
  if (!contains(types, settings.key)) {
    settings.fail("there is no type ", excerpt(settings.key),
                  suggestion(settings.key, types, "types"));
  }
  return settings;
}

bool Value::flag() const {
  const auto flag = parse_flag(scalar);
  require(flag.has_value(), "true or false");
  return *flag;
}

double Value::real() const {
  if (const auto whole = parse_in_base(scalar)) return static_cast<double>(*whole);
  const auto number = parse_real(scalar);
  require(number.has_value(), "a number");
  return *number;
}

std::int64_t Value::integer() const {
  const auto number = parse_integer(scalar);
  require(number.has_value(), "a whole number");
  return *number;
}

std::size_t Value::count(std::size_t least) const {
  const std::int64_t number = integer();
  require(number >= static_cast<std::int64_t>(least), detail::join("at least ", least));
  return static_cast<std::size_t>(number);
}

const std::string& Value::text() const {
  require(is(Kind::scalar), "text");
  return scalar;
}

Words Value::texts() const {
  Words words;
  for (const Value& item : items()) words.push_back(item.text());
  return words;
}

const std::string& Value::choice(const Words& words) const {
  if (contains(words, text())) return scalar;
  fail(excerpt(key), " cannot be ", excerpt(scalar), suggestion(scalar, words, "choices"));
}

Setting Value::setting(const Setting& usual) const {
  if (std::holds_alternative<bool>(usual)) return flag();
  if (std::holds_alternative<double>(usual)) return real();
  if (is(Kind::list)) {
    std::vector<std::int64_t> wholes;
    std::vector<double> reals;
    for (const Value& item : items()) {
      reals.push_back(item.scalar == "any" ? -1 : item.real());
      if (item.scalar == "any") wholes.push_back(-1);
      if (const auto whole = parse_integer(item.scalar)) wholes.push_back(*whole);
    }
    return wholes.size() == reals.size() ? Setting(wholes) : Setting(reals);
  }
  require(is(Kind::scalar), "a number, a word or a list of numbers");
  const bool may_be_word = quoted || parse_in_base(scalar).has_value();
  if (may_be_word && std::holds_alternative<std::string>(usual)) return scalar;
  if (const auto whole = parse_integer(scalar)) return *whole;
  if (const auto number = parse_real(scalar)) return *number;
  return scalar;
}

void Value::read(std::string_view name, bool& field) const {
  if (const Value* member = find(name)) field = member->flag();
}

void Value::read(std::string_view name, double& field) const {
  if (const Value* member = find(name)) field = member->real();
}

void Value::read(std::string_view name, std::string& field) const {
  if (const Value* member = find(name)) field = member->text();
}

void Value::read(std::string_view name, Size& field, std::size_t least) const {
  if (const Value* member = find(name)) field = member->count(least);
}

void Value::require(bool holds, std::string_view what) const {
  if (holds) return;
  const Words kinds{"nothing", excerpt(scalar), "a list", "a map"};
  fail(key.empty() ? "the file" : excerpt(key), " must be ", what, ", got ",
       kinds[static_cast<std::size_t>(kind)]);
}

Value Value::of(std::string key, std::string text) {
  return {.kind = Kind::scalar, .key = std::move(key), .scalar = std::move(text), .quoted = true};
}

Value Value::of(std::string key, const Words& words) {
  Value list{.kind = Kind::list, .key = std::move(key)};
  for (const std::string& word : words) list.children.push_back(of({}, word));
  return list;
}

Value Value::plain(std::string key, std::string text) {
  return {.kind = Kind::scalar, .key = std::move(key), .scalar = std::move(text)};
}

Value Value::of(std::string key, Kind kind, std::vector<Value> children) {
  return {.kind = kind, .key = std::move(key), .children = std::move(children)};
}

void check_depth(const Value& value, std::size_t depth) {
  if (depth > most_depth) value.fail("values must not nest deeper than ", most_depth);
}

void Budget::spend(const Value& value, std::size_t depth, const Value& blamed) {
  check_depth(blamed, depth);
  bytes_ += value.key.size() + value.scalar.size();
  if (++values_ > most_values || bytes_ > 4 * most_bytes) {
    blamed.fail("aliases and parameters must not add more than ", most_values, " values or ",
                4 * most_bytes, " bytes");
  }
  for (const Value& child : value.children) spend(child, depth + 1, blamed);
}

}  // namespace yaml
}  // namespace tickgraph::cli
