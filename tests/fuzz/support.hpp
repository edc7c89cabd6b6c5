#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "formats/arrays.hpp"

/// Each target defines this. It may throw an Error; anything else is a finding.
void fuzz(std::string_view bytes);

namespace tickgraph::fuzzing {

/// Low, so that a run's memory limit catches any allocation that escapes them.
inline const ReadLimits limits{.decompressed_bytes = 1 << 20, .header_bytes = 1 << 16};

inline void require(bool property) {
  if (!property) std::abort();
}

/// Reads an array, and checks that room is asked for exactly once.
template <class T>
std::vector<T> read_values(std::string_view bytes, ReadOptions options = {}) {
  options.limits = limits;
  formats::MemorySource source(bytes);
  std::vector<T> values;
  int calls = 0;
  formats::read_array<T>(source, options, [&](const Shape& shape) {
    ++calls;
    values.resize(shape.size());
    return values.data();
  });
  require(calls == 1);
  return values;
}

}  // namespace tickgraph::fuzzing
