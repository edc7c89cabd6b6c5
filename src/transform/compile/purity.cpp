#include "transform/compile/purity.hpp"

#include <algorithm>
#include <typeinfo>

#include "core/invoke.hpp"

namespace tickgraph::detail {
namespace {

template <class T>
std::type_index class_of(const AnyModule<T>& module) {
  const ErasedModule<T>& code = erased(module);
  return typeid(code);
}

}  // namespace

template <class T>
bool Purity<T>::is_pure(const AnyModule<T>& module) {
  const auto is_function = [](const Settings::value_type& entry) {
    return std::holds_alternative<Opaque>(entry.second);
  };
  return is_built_in(module) && erased(module).traits().fully_described &&
         !erased(module).draws_noise() && std::ranges::none_of(module.settings(), is_function);
}

template <class T>
bool Purity<T>::is_built_in(const AnyModule<T>& module) {
  const auto [entry, is_new] = built_in_.try_emplace(class_of(module), false);
  if (is_new && registry_.contains(module.type())) {
    // A user's module may have the type name of one of the library's.
    entry->second = class_of(registry_.make(module.type())) == entry->first;
  }
  return entry->second;
}

template class Purity<float>;
template class Purity<double>;

}  // namespace tickgraph::detail
