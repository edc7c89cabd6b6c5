#pragma once

#include <cstdint>
#include <vector>

namespace tickgraph::detail {

using Indices = std::vector<std::uint32_t>;

/// The strongly connected components of a graph in which vertex i reads the vertices `reads[i]`.
/// Each is sorted, and comes after those that it reads.
std::vector<Indices> components(const std::vector<Indices>& reads);

}  // namespace tickgraph::detail
