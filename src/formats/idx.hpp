#pragma once

#include "formats/layout.hpp"
#include "formats/source.hpp"

namespace tickgraph::formats {

/// Reads the header of an IDX file, the format of MNIST, and leaves `source` at the numbers.
Layout read_idx_header(Source& source);

}  // namespace tickgraph::formats
