#pragma once

#include "transform/derivative/session.hpp"

namespace tickgraph::detail {

/// Runs a linear description backward. `outputs` are linear in `placeholders`, and have these
/// `gradients`; both may be empty for zeros. Returns the placeholders' gradients, in the same way.
template <class T>
Vars<T> transposed(Session<T>& session, const Vars<T>& placeholders, const Vars<T>& outputs,
                   const Vars<T>& gradients);

/// The same through just these nodes. Returns the gradients of their outputs.
template <class T>
VarMap<T> transposed_within(Session<T>& session, const std::unordered_set<const Node<T>*>& nodes,
                            const Vars<T>& outputs, const Vars<T>& gradients);

}  // namespace tickgraph::detail
