#pragma once

// What the writer and the reader of model files agree on. docs/saving.md specifies the format.

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

#include "formats/archive.hpp"

namespace tickgraph::formats::model {

/// Names of the enumerators of `NodeKind` and of `Mode`, in their order.
inline constexpr std::array<std::string_view, 5> kinds{"input", "constant", "parameter", "delay",
                                                       "module"};
inline constexpr std::array<std::string_view, 3> modes{"follow", "training", "inference"};

/// Starts the name of each array that is not a weight.
inline constexpr std::string_view node_prefix = "__node__.";

/// Throws for a name that is not UTF-8, or so long that its copies could exhaust memory.
void check_name(std::string_view name);

/// Throws if a graph lies in too many others. Each level doubles the work of visiting its weights.
void check_depth(std::size_t depth);

/// Of the arrays and the text. It does not depend on where the arrays lie, so other programs may
/// write the file anew.
std::string checksum(const Archive& archive, std::string_view graph);

/// Makes `archive` a model file: adds the graph's JSON, the version and the checksum.
void seal(Archive& archive, std::string graph);

/// Whether it claims to be a model file.
bool is_sealed(const Archive& archive);

/// The graph's JSON. Throws unless the archive is a model file of a known version, and undamaged.
const std::string& unseal(const Archive& archive);

}  // namespace tickgraph::formats::model
