#pragma once

// Running a module on a Call. Whatever evaluates modules does it through these.

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "tickgraph/core/any_module.hpp"

namespace tickgraph::detail {

template <class T>
struct ModuleAccess {
  static ErasedModule<T>& erased(const AnyModule<T>& module) { return *module.module_; }
};

template <class T>
ErasedModule<T>& erased(const AnyModule<T>& module) {
  return ModuleAccess<T>::erased(module);
}

/// What one setup asked for. Reusing the object avoids allocation.
template <class T>
struct Needs {
  struct NewWeight {
    Weight<T> weight;
    Shape shape;
    Initializer initializer;
  };

  std::vector<Shape> outputs;
  std::vector<const WeightCell<T>*> weights;
  std::vector<NewWeight> new_weights;  ///< Those that are not ready yet.
  std::size_t saved_bytes = 0;
  std::size_t scratch_bytes = 0;
  std::size_t derived_bytes = 0;

  /// Given to the setup: the call that makes its first input, if a module does. A derivative finds
  /// a node's draw and mode there.
  const Call<T>* source = nullptr;
};

/// For the library's modules that run other modules.
template <class T>
struct ContextAccess {
  static Call<T>& call(const Context<T>& context) { return context.call_; }
  static Call<T>& call(const Setup<T>& setup) { return setup.call_; }
  static Needs<T>& needs(const Setup<T>& setup) { return setup.needs_; }
};

/// "Linear 'hidden'", or "Add" for an unnamed module.
template <class T>
std::string place_of(const ErasedModule<T>& module);

template <class T>
std::string place_of(const AnyModule<T>& module) {
  return place_of(erased(module));
}

/// Inside a catch block: throws again, with `place` in front if it is a plain Error.
[[noreturn]] void rethrow_at(const std::string& place);

/// Runs setup on the shapes of the call's inputs, and checks the counts of inputs and outputs. It
/// reserves what the module derives from its weights; the caller finds the other memory.
template <class T>
void run_setup(const AnyModule<T>& module, Call<T>& call, Needs<T>& needs);

/// After a module's first setup: gives its new weights their shapes, and values drawn from `seed`
/// and their full names. Changes all of them or none.
template <class T>
void create_weights(const AnyModule<T>& module, const Needs<T>& needs, Seed seed);

template <class T>
[[noreturn]] [[gnu::noinline]] void rethrow_at(const ErasedModule<T>& module) {
  rethrow_at(place_of(module));
}

template <class T>
inline void run_forward(const ErasedModule<T>& module, Call<T>& call) {
  try {
    module.forward(call);
  } catch (...) {
    rethrow_at(module);
  }
}

/// Throws unless the module has a backward.
template <class T>
void require_backward(const ErasedModule<T>& module) {
  if (module.traits().has_backward) return;
  throw Error(place_of(module), " has no backward, but a gradient must pass through it");
}

/// Makes a gradient that holds nothing yet hold zeros.
template <class T>
void clear_if_first(Slot<T>& slot) {
  if (slot.first) std::fill_n(slot.gradient, slot.size, T{0});
  slot.first = false;
}

/// Readies a wanted gradient for a call. It stays `first` only if the module stores gradients and
/// gets this one just once. Follow the call with `release`.
template <class T>
void claim(Slot<T>& slot, bool stores_gradients) {
  if (!stores_gradients || slot.claimed) clear_if_first(slot);
  slot.claimed = true;
}

template <class T>
void release(Slot<T>& slot) {
  slot.first = false;
  slot.claimed = false;
}

/// Runs backward. Every output has a gradient, as has each input that wants one, and any of these
/// may be `first`. Parameters' gradients exist, and the caller has claimed those that are `first`.
template <class T>
void run_backward(const AnyModule<T>& module, Call<T>& call);

}  // namespace tickgraph::detail
