#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tickgraph/core/settings.hpp"
#include "tickgraph/formats/read_limits.hpp"

namespace tickgraph::formats::model {

/// A part of a model's JSON. Reading it as what it is not throws an Error that names its key.
class Value {
 public:
  /// The whole text. It must outlive its parts.
  static Value parse(std::string_view text, const ReadLimits& limits);

  /// The member of an object, which `find` lets be absent.
  Value at(const char* key) const;
  std::optional<Value> find(const char* key) const;

  /// Throws if the object has any other key.
  void allow(std::initializer_list<std::string_view> keys) const;

  /// An object's values, and a list's.
  std::vector<Value> members() const;
  std::vector<Value> items() const;

  std::string_view key() const { return key_; }

  bool flag() const;
  std::uint64_t count() const;
  const std::string& name() const;
  Shape shape() const;
  Setting setting() const;

  /// The position of its text among `words`.
  std::size_t choice(std::span<const std::string_view> words) const;

  /// Throws unless `holds`. `what` ends the sentence "it must be".
  void require(bool holds, std::string_view what) const;

 private:
  Value(const nlohmann::json& json, std::string_view key) : json_(&json), key_(key) {}

  std::int64_t integer() const;
  double real() const;

  std::shared_ptr<const nlohmann::json> whole_;
  const nlohmann::json* json_;
  std::string_view key_;
};

}  // namespace tickgraph::formats::model
