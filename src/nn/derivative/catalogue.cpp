#include "nn/derivative/catalogue.hpp"

#include "nn/derivative/helpers.hpp"
#include "nn/derivative/wrappers.hpp"
#include "nn/stream/taps.hpp"

namespace tickgraph::detail {
namespace {

template <class... M>
struct ModuleSet {
  template <class T>
  static bool has(const AnyModule<T>& module) {
    return (module.template as<M>() || ...);
  }

  template <class T>
  static const AnyModule<T>* inner_of(const AnyModule<T>& module) {
    const AnyModule<T>* inner = nullptr;
    ((inner = module.template as<M>() ? &module.template as<M>()->inner : inner), ...);
    return inner;
  }

  template <class T, class... Argument>
  static AnyModule<T> make(std::string_view type, const Argument&... arguments) {
    AnyModule<T> made;
    static_cast<void>(((type == M::type && (made = M(arguments...))) || ...));
    return made;
  }
};

template <class T>
using Helpers =
    ModuleSet<Scaled<T>, Shaped<T>, Basis<T>, InTraining<T>, StatisticValue<T>, Taps<T>>;

template <class T>
using Wrappers = ModuleSet<Again<T>, Unbound<T>, Outlined<T>, AtMaximum<T>, Adjoint<T>, Each<T>>;

}  // namespace

template <class T>
bool DerivativeModules<T>::is_helper(const AnyModule<T>& module) {
  return Helpers<T>::has(module);
}

template <class T>
const AnyModule<T>* DerivativeModules<T>::inner_of(const AnyModule<T>& module) {
  return Wrappers<T>::inner_of(module);
}

template <class T>
AnyModule<T> DerivativeModules<T>::make(std::string_view type, const AnyModule<T>& inner) {
  return inner ? Wrappers<T>::template make<T>(type, inner) : Helpers<T>::template make<T>(type);
}

template struct DerivativeModules<float>;
template struct DerivativeModules<double>;

}  // namespace tickgraph::detail
