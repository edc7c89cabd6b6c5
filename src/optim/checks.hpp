#pragma once

// The ranges of numeric settings. Each check returns the value that it accepts, and refuses NaN.

#include <cmath>
#include <string_view>

#include "tickgraph/core/error.hpp"
#include "tickgraph/core/shape.hpp"

namespace tickgraph::detail {

/// Checks the settings of one place, such as "Adam".
struct Checks {
  std::string_view place;

  double not_negative(std::string_view setting, double value) const {
    if (!std::isfinite(value) || value < 0) refuse(setting, "finite and at least 0", value);
    return value;
  }

  double positive(std::string_view setting, double value) const {
    if (!std::isfinite(value) || value <= 0) refuse(setting, "finite and above 0", value);
    return value;
  }

  double fraction(std::string_view setting, double value) const {
    if (std::isnan(value) || value < 0 || value >= 1)
      refuse(setting, "at least 0 and below 1", value);
    return value;
  }

  std::size_t count(std::string_view setting, Size value, std::size_t least = 1) const {
    if (value < least || value == any) refuse(setting, join("at least ", least), value);
    return value;
  }

  template <class Value>
  [[noreturn]] void refuse(std::string_view setting, std::string_view rule, Value value) const {
    throw Error(place, ": ", setting, " must be ", rule, ", got ", value);
  }
};

}  // namespace tickgraph::detail
