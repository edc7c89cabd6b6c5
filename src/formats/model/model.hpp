#pragma once

// `save` and `load` without the file.

#include "formats/archive.hpp"
#include "tickgraph/formats/model.hpp"

namespace tickgraph::formats::model {

template <class T>
Archive archive_of(const Graph<T>& graph, const nn::Registry<T>& registry);

/// Other entries in the metadata are ignored, but other arrays are an error.
template <class T>
Graph<T> graph_of(Archive archive, const nn::Registry<T>& registry, const ReadLimits& limits);

}  // namespace tickgraph::formats::model
