#include "formats/model/value.hpp"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "formats/json.hpp"
#include "formats/layout.hpp"
#include "formats/model/format.hpp"

namespace tickgraph::formats::model {

Value Value::parse(std::string_view text, const ReadLimits& limits) {
  auto whole = parse_json(text, limits);
  Value value(*whole, "tickgraph.graph");
  value.whole_ = std::move(whole);
  return value;
}

void Value::require(bool holds, std::string_view what) const {
  if (holds) return;
  throw Error(excerpt(key_), " must be ", what, ", got ", excerpt(json_->dump()));
}

std::optional<Value> Value::find(const char* key) const {
  require(json_->is_object(), "an object");
  const auto found = json_->find(key);
  if (found == json_->end()) return std::nullopt;
  return Value(*found, key);
}

Value Value::at(const char* key) const {
  if (std::optional<Value> found = find(key)) return std::move(*found);
  throw Error("the key '", key, "' is missing");
}

void Value::allow(std::initializer_list<std::string_view> keys) const {
  for (const Value& member : members()) {
    if (std::ranges::find(keys, member.key()) != keys.end()) continue;
    throw Error("the keys must be among ", detail::listed(keys), ", got ", excerpt(member.key()));
  }
}

std::vector<Value> Value::members() const {
  require(json_->is_object(), "an object");
  std::vector<Value> members;
  for (auto member = json_->begin(); member != json_->end(); ++member) {
    check_name(member.key());
    members.push_back({*member, member.key()});
  }
  return members;
}

std::vector<Value> Value::items() const {
  require(json_->is_array(), "a list");
  std::vector<Value> items;
  items.reserve(json_->size());
  for (const nlohmann::json& item : *json_) items.push_back({item, key_});
  return items;
}

bool Value::flag() const {
  require(json_->is_boolean(), "true or false");
  return json_->get<bool>();
}

std::uint64_t Value::count() const {
  require(json_->is_number_unsigned(), "a whole number, not negative");
  return json_->get<std::uint64_t>();
}

std::int64_t Value::integer() const {
  const auto most = static_cast<std::uint64_t>(std::numeric_limits<std::int64_t>::max());
  require(json_->is_number_unsigned() ? count() <= most : json_->is_number_integer(),
          "a whole number of 64 bits");
  return json_->get<std::int64_t>();
}

double Value::real() const {
  if (json_->is_number()) return json_->get<double>();
  require(json_->is_object() && json_->size() == 1 && json_->contains("real"), "a number");
  using Limits = std::numeric_limits<double>;
  constexpr std::array<std::string_view, 3> words{"inf", "-inf", "nan"};
  constexpr std::array numbers{Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN()};
  return numbers[at("real").choice(words)];
}

const std::string& Value::name() const {
  require(json_->is_string(), "a string");
  const auto& text = json_->get_ref<const std::string&>();
  check_name(text);
  return text;
}

std::size_t Value::choice(std::span<const std::string_view> words) const {
  const auto found = std::ranges::find(words, std::string_view(name()));
  if (found == words.end()) require(false, "one of " + detail::listed(words));
  return static_cast<std::size_t>(found - words.begin());
}

Shape Value::shape() const {
  Shape shape;
  for (const Value& size : items()) {
    if (size.integer() == -1) {
      shape.push_back(any);
    } else {
      add_axis(shape, size.count());
    }
  }
  return shape;
}

Setting Value::setting() const {
  if (json_->is_boolean()) return flag();
  if (json_->is_string()) return json_->get<std::string>();
  if (json_->is_number_integer()) return integer();
  if (!json_->is_array()) return real();
  const auto list = [this]<class Number>(Number (Value::*read)() const) {
    std::vector<Number> numbers;
    for (const Value& item : items()) numbers.push_back((item.*read)());
    return numbers;
  };
  const auto is_whole = [](const nlohmann::json& item) { return item.is_number_integer(); };
  if (std::all_of(json_->begin(), json_->end(), is_whole)) return list(&Value::integer);
  return list(&Value::real);
}

}  // namespace tickgraph::formats::model
