#pragma once

#include <filesystem>
#include <vector>

#include "formats/selection.hpp"
#include "formats/source.hpp"
#include "tickgraph/formats/array_buffers.hpp"

namespace tickgraph::formats {

/// Reads one array, in whichever format `file` has, into the room that `allocate` gives.
template <class T>
std::vector<ColumnInfo> read_array(Source& file, const ReadOptions& options,
                                   const detail::Allocate<T>& allocate);

/// The same, with `select` in place of the options `columns` and `labels`. It is called for text,
/// and for a binary array if `needs_columns`. All that this throws for the file is a ReadError.
template <class T>
Findings read_selected(const std::filesystem::path& path, const ReadOptions& options,
                       const Select& select, bool needs_columns,
                       const detail::Allocate<T>& allocate);

}  // namespace tickgraph::formats
