#pragma once

#include <string>

#include "tickgraph/nn/registry.hpp"

namespace tickgraph::detail {

/// A registry of just the library's modules.
template <class T>
const nn::Registry<T>& built_ins();

/// Whether a registry holds the module's class from the start.
template <class T>
bool is_the_librarys(const AnyModule<T>& module);

/// Whether a module's outputs follow from its type, settings, weights, inputs and mode alone. That
/// is known only of the library's own, since a user's may read anything.
template <class T>
bool is_pure(const AnyModule<T>& module);

/// Text that two pure modules have in common only if they are the same function. Ties only ever
/// join weights, so two that are the same now will stay so.
template <class T>
std::string signature_of(const AnyModule<T>& module);

}  // namespace tickgraph::detail
