#pragma once

#include "tickgraph/core/error.hpp"

namespace tickgraph::detail {

/// A module has no `tangents`. Its backward may still serve.
struct MissingRule : Error {
  using Error::Error;
};

}  // namespace tickgraph::detail
