#pragma once

// The compact network file without the file. docs/neurons.md specifies it.

#include <string>

#include "formats/source.hpp"
#include "tickgraph/formats/neurons.hpp"

namespace tickgraph::formats {

neurons::Network read_network(Source& file, const neurons::ReadOptions& options);

/// The fields, not yet compressed.
std::string network_fields(const neurons::Network& network);

}  // namespace tickgraph::formats
