#pragma once

#include "formats/selection.hpp"
#include "formats/source.hpp"
#include "tickgraph/formats/array_buffers.hpp"

namespace tickgraph::formats::text {

/// Reads delimited text in one pass, into a [rows, columns] array.
template <class T>
Findings read_table(Source& source, const ReadOptions& options, const Select& select,
                    const detail::Allocate<T>& allocate);

}  // namespace tickgraph::formats::text
