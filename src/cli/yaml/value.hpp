#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tickgraph/core/error.hpp"
#include "tickgraph/core/settings.hpp"

namespace tickgraph::cli {

using Words = std::vector<std::string>;

bool contains(const auto& items, const auto& item) {
  return std::find(items.begin(), items.end(), item) != items.end();
}

/// "; did you mean 'b'? The keys are a, b, c", where `kinds` is "keys".
std::string suggestion(std::string_view word, const Words& known, std::string_view kinds);

/// A number, and true or false, as YAML spells them.
std::optional<double> parse_real(std::string_view text);
std::optional<bool> parse_flag(std::string_view text);

namespace yaml {

/// An Error whose message starts with the place of its cause already.
struct Mistake : Error {
  using Error::Error;
};

/// A part of a YAML file, which knows where it was written. Reading it as what it is not throws a
/// Mistake.
struct Value {
  enum class Kind : std::uint8_t { nothing, scalar, list, map };

  Kind kind = Kind::nothing;
  std::string place = {};  ///< Such as "mlp.yaml:12".
  std::string key = {};    ///< Under which a map has it. A list's items have the list's.
  std::string scalar = {};
  bool quoted = false;
  std::vector<Value> children = {};

  bool is(Kind other) const { return kind == other; }

  /// The member of a map. `find` gives null if it is absent or empty. Nothing is an empty map.
  const Value& at(std::string_view name) const;
  const Value* find(std::string_view name) const;
  const std::vector<Value>& members() const;

  /// Adds a member to a map, in place of any of that key, and returns it.
  Value& set(Value member);

  /// The member of a map, which is added as nothing if it is absent.
  Value& section(const std::string& name);

  /// Throws, with the nearest of these, if the map has any other key.
  void allow(const Words& keys) const;

  /// A list's items. Any other value is a list of one.
  std::vector<Value> items() const;

  /// For `Type` or `Type: {settings}`: the settings, with the type as their key.
  Value typed(const Words& types) const;

  bool flag() const;
  double real() const;
  std::int64_t integer() const;
  std::size_t count(std::size_t least = 0) const;
  const std::string& text() const;
  Words texts() const;
  const std::string& choice(const Words& words) const;

  /// For a module. `usual` is its default, which tells whether quotes matter.
  Setting setting(const Setting& usual) const;

  /// Each sets `field` if the map has that member.
  void read(std::string_view name, bool& field) const;
  void read(std::string_view name, double& field) const;
  void read(std::string_view name, std::string& field) const;
  void read(std::string_view name, Size& field, std::size_t least = 0) const;

  /// Throws unless `holds`. `what` ends the sentence "it must be".
  void require(bool holds, std::string_view what) const;

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    throw Mistake(place, ": ", parts...);
  }

  /// Runs `action`, and gives this place to any Error that has none.
  template <class Action>
  auto blame(const Action& action) const {
    try {
      return action();
    } catch (const Mistake&) {
      throw;
    } catch (const Error& error) {
      fail(error.what());
    }
  }

  // For writing.
  static Value of(std::string key, std::string text);
  static Value of(std::string key, const Words& words);
  static Value plain(std::string key, std::string text);
  static Value of(std::string key, Kind kind, std::vector<Value> children);
};

/// What one file may hold, and how many values its aliases and parameters may add to that.
inline constexpr std::size_t most_bytes = std::size_t{1} << 20U;
inline constexpr std::size_t most_values = 100'000;
inline constexpr std::size_t most_depth = 64;

/// Throws if the value lies too deep.
void check_depth(const Value& value, std::size_t depth);

/// Counts what aliases and parameters add to a file, and throws at a limit.
class Budget {
 public:
  /// For a value that lies `depth` deep, and all that it holds.
  void spend(const Value& value, std::size_t depth, const Value& blamed);

 private:
  std::size_t values_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace yaml
}  // namespace tickgraph::cli
