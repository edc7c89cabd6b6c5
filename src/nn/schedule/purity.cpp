#include "nn/schedule/purity.hpp"

#include <algorithm>

#include "core/invoke.hpp"
#include "core/weight_state.hpp"
#include "nn/derivative/catalogue.hpp"
#include "nn/registry/access.hpp"

namespace tickgraph::detail {

template <class T>
const nn::Registry<T>& built_ins() {
  static const nn::Registry<T> registry;
  return registry;
}

template <class T>
bool is_the_librarys(const AnyModule<T>& module) {
  return RegistryAccess<T>::is_built_in(built_ins<T>(), module);
}

template <class T>
bool is_pure(const AnyModule<T>& module) {
  if (DerivativeModules<T>::is_helper(module)) return true;
  const auto is_function = [](const Settings::value_type& entry) {
    return std::holds_alternative<Opaque>(entry.second);
  };
  return module && is_the_librarys(module) && !erased(module).draws_noise() &&
         std::ranges::none_of(module.settings(), is_function);
}

template <class T>
std::string signature_of(const AnyModule<T>& module) {
  std::string text(module.type());
  for (const auto& [name, setting] : module.settings())
    text += join(' ', name, '=', tickgraph::to_string(setting));
  for (const auto& [name, weight] : module.weights()) {
    text += join(" @", reinterpret_cast<std::uintptr_t>(&state_of(weight)));
  }
  return text;
}

template const nn::Registry<float>& built_ins();
template const nn::Registry<double>& built_ins();
template bool is_the_librarys(const AnyModule<float>&);
template bool is_the_librarys(const AnyModule<double>&);
template std::string signature_of(const AnyModule<float>&);
template std::string signature_of(const AnyModule<double>&);
template bool is_pure(const AnyModule<float>&);
template bool is_pure(const AnyModule<double>&);

}  // namespace tickgraph::detail
