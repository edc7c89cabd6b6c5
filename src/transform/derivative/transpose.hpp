#pragma once

#include "transform/derivative/session.hpp"

namespace tickgraph::detail {

/// Runs a linear description backward. `outputs` are linear in `placeholders`, and have these
/// `gradients`; both may be empty for zeros. Returns the placeholders' gradients, in the same way.
template <class T>
Vars<T> transposed(Session<T>& session, const Vars<T>& placeholders, const Vars<T>& outputs,
                   const Vars<T>& gradients);

}  // namespace tickgraph::detail
