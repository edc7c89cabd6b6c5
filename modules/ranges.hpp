#pragma once

// Checks of settings that are real numbers. A NaN passes none.

#include <cmath>

#include "tickgraph/core/error.hpp"

namespace tickgraph::detail {

/// Throws unless a setting is finite and not negative.
inline void require_not_negative(const char* setting, double value) {
  if (value >= 0 && std::isfinite(value)) return;
  throw Error(setting, " must be finite and at least 0, got ", value);
}

/// Throws unless a setting lies in [0, 1].
inline void require_fraction(const char* setting, double value) {
  if (value >= 0 && value <= 1) return;
  throw Error(setting, " must be from 0 to 1, got ", value);
}

}  // namespace tickgraph::detail
