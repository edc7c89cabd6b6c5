#pragma once

#include <vector>

#include "formats/source.hpp"
#include "tickgraph/formats/array_buffers.hpp"

namespace tickgraph::formats {

/// Reads one array, in whichever format `file` has, into the room that `allocate` gives.
template <class T>
std::vector<ColumnInfo> read_array(Source& file, const ReadOptions& options,
                                   const detail::Allocate<T>& allocate);

}  // namespace tickgraph::formats
