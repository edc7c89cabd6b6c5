#pragma once

#include <cstddef>

#include "tickgraph/core/shape.hpp"

namespace tickgraph {

/// What reading one file may cost. A file past a limit is refused before memory is set aside for
/// it, with an error that names the field to raise. `any` lifts a limit.
struct ReadLimits {
  /// The bytes that a compressed file may expand to, or that a pipe may deliver.
  Size decompressed_bytes = std::size_t{4} << 30U;
  /// The bytes of a binary file's header, or of one line of text.
  Size header_bytes = std::size_t{64} << 20U;
  /// The fields in one row of text.
  Size columns = std::size_t{1} << 20U;
  /// How deep JSON objects and lists may lie inside one another.
  Size nesting = 64;
};

}  // namespace tickgraph
