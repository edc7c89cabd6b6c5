#pragma once

#include <vector>

#include "formats/source.hpp"
#include "tickgraph/formats/array_buffers.hpp"

namespace tickgraph::formats::text {

/// Reads delimited text in one pass, into a [rows, columns] array.
template <class T>
std::vector<ColumnInfo> read_table(Source& source, const ReadOptions& options,
                                   const detail::Allocate<T>& allocate);

}  // namespace tickgraph::formats::text
