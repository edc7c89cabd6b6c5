#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tickgraph/core/error.hpp"
#include "tickgraph/core/shape.hpp"

namespace tickgraph {

/// Stands for a user's function, which data cannot hold.
struct Opaque {
  // Not trivial on purpose: libstdc++ 12 otherwise takes a Setting to be never empty, and crashes
  // if memory runs out while one is copied.
  constexpr ~Opaque() {}  // NOLINT(modernize-use-equals-default)
  friend bool operator==(const Opaque&, const Opaque&) = default;
};

/// One setting of a module as plain data. `any` is -1.
using Setting = std::variant<Opaque, bool, std::int64_t, double, std::string,
                             std::vector<std::int64_t>, std::vector<double>>;

/// A module's settings by name, in the order in which it lists them.
using Settings = std::vector<std::pair<std::string, Setting>>;

/// For example `3`, `"relu"` or `[1, 2]`.
std::string to_string(const Setting& setting);

namespace detail {

// Each throws if the setting is of another kind. A whole number is also a real one, and a number
// is also a list of one.
bool read_bool(const Setting& setting);
std::int64_t read_integer(const Setting& setting);
double read_real(const Setting& setting);
const std::string& read_text(const Setting& setting);
std::vector<std::int64_t> read_integers(const Setting& setting);
std::vector<double> read_reals(const Setting& setting);

template <class Value>
concept WholeNumber = std::integral<Value> || std::same_as<Value, Size>;

template <WholeNumber Value>
Value narrow(std::int64_t number) {
  const auto value = static_cast<Value>(number);
  const bool too_low = number < -1 && !std::is_signed_v<Value>;
  if (too_low || static_cast<std::int64_t>(value) != number)
    throw Error(number, " is out of range");
  return value;
}

template <class Value>
Setting to_setting(const Value& value) {
  if constexpr (requires { value.to_setting(); }) {
    return value.to_setting();
  } else if constexpr (std::same_as<Value, bool> || std::same_as<Value, std::string>) {
    return value;
  } else if constexpr (WholeNumber<Value> || std::is_enum_v<Value>) {
    return static_cast<std::int64_t>(value);
  } else if constexpr (std::floating_point<Value>) {
    return static_cast<double>(value);
  } else if constexpr (std::floating_point<std::remove_cvref_t<decltype(*value.begin())>>) {
    return std::vector<double>(value.begin(), value.end());
  } else {
    return std::vector<std::int64_t>(value.begin(), value.end());
  }
}

template <class Value>
Value from_setting(const Setting& setting) {
  if constexpr (requires { Value::from_setting(setting); }) {
    return Value::from_setting(setting);
  } else if constexpr (std::same_as<Value, bool>) {
    return read_bool(setting);
  } else if constexpr (std::same_as<Value, std::string>) {
    return read_text(setting);
  } else if constexpr (WholeNumber<Value>) {
    return narrow<Value>(read_integer(setting));
  } else if constexpr (std::is_enum_v<Value>) {
    return static_cast<Value>(narrow<std::underlying_type_t<Value>>(read_integer(setting)));
  } else if constexpr (std::floating_point<Value>) {
    return static_cast<Value>(read_real(setting));
  } else if constexpr (std::same_as<Value, Shape>) {
    return Shape(read_integers(setting));
  } else if constexpr (std::floating_point<typename Value::value_type>) {
    const std::vector<double> reals = read_reals(setting);
    return Value(reals.begin(), reals.end());
  } else {
    Value list;
    for (const std::int64_t number : read_integers(setting)) {
      list.push_back(narrow<typename Value::value_type>(number));
    }
    return list;
  }
}

}  // namespace detail
}  // namespace tickgraph
