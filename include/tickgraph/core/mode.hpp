#pragma once

#include <cstdint>

namespace tickgraph {

/// Whether a node trains. It follows its graph's `set_training` unless it is pinned.
enum class Mode : std::uint8_t { follow, training, inference };

}  // namespace tickgraph
