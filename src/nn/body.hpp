#pragma once

// What Subgraph and Scan have in common: a part of another graph, as a blueprint.

#include <string>
#include <string_view>
#include <vector>

#include "graph/blueprint.hpp"
#include "tickgraph/graph/var.hpp"

namespace tickgraph::detail {

/// "Scan 'name'", or just the type.
std::string place_of(std::string_view type, const std::string& name);

/// What `outputs` need, cut off at `inputs`. It does not refer to their graph. Errors start with
/// `place`.
template <class T>
Blueprint<T> cut_out(const std::string& place, const std::vector<Var<T>>& inputs,
                     const std::vector<Var<T>>& outputs);

/// Visits each weight once under its name in the body. If `visit` replaces the handle, so does
/// every step that uses it.
template <class T>
void visit_weights(Blueprint<T>& body, const typename ErasedModule<T>::WeightVisitor& visit);

/// Throws unless `count` is 1: for the call that returns a single Var.
void require_one_output(const std::string& place, std::size_t count);

}  // namespace tickgraph::detail
