#include "tickgraph/nn/registry.hpp"

#include <algorithm>
#include <typeinfo>

#include "core/invoke.hpp"
#include "core/text.hpp"
#include "nn/registry/access.hpp"
#include "nn/registry/families.hpp"

namespace tickgraph::nn {

template <class T>
Registry<T>::Registry() {
  families::add_basic(*this);
  families::add_elementwise(*this);
  families::add_loss(*this);
  families::add_image(*this);
  families::add_normalization(*this);
  families::add_attention(*this);
  families::add_recurrent(*this);
  built_in_.swap(added_);
}

template <class T>
std::vector<std::string> Registry<T>::types() const {
  std::vector<std::string> types;
  for (const auto& [type, entry] : added_) types.push_back(type);
  for (const auto& [type, entry] : built_in_) {
    if (!added_.contains(type)) types.push_back(type);
  }
  std::ranges::sort(types);
  return types;
}

template <class T>
AnyModule<T> Registry<T>::make(std::string_view type, const Settings& settings) const {
  return find(type).make().with(settings);
}

template <class T>
void Registry<T>::check(const AnyModule<T>& module) const {
  const auto refusal = [&](const auto&... reason) {
    return Error(detail::place_of(module), ": ", reason...);
  };
  if (!contains(module.type()))
    throw refusal("its type is not in the registry; add your own types to one, and pass it");
  const Settings settings = module.settings();
  for (const auto& [key, setting] : settings) {
    if (!std::holds_alternative<Opaque>(setting)) continue;
    throw refusal("its setting '", key, "' is a function, which data cannot hold");
  }
  const Entry& entry = detail::RegistryAccess<T>::is_built_in(*this, module)
                           ? built_in_.find(module.type())->second
                           : find(module.type());
  const AnyModule<T> made = entry.make().with(settings);
  const auto& original = detail::erased(module);
  const auto& twin = detail::erased(made);
  if (typeid(original) != typeid(twin)) throw refusal("the registry has another class of its type");
  const std::vector<NamedWeight<T>> weights = module.weights();
  if (!original.traits().fully_described &&
      entry.member_bytes != weights.size() * sizeof(Weight<T>)) {
    throw refusal("it has members besides its weights, but no settings() that lists them");
  }
  const auto name = &NamedWeight<T>::name;
  if (!std::ranges::equal(weights, made.weights(), {}, name, name)) {
    throw refusal("its settings alone give a module with other weights");
  }
}

template <class T>
void Registry<T>::insert(std::string_view type, AnyModule<T> (*make)(), Sample&& sample,
                         std::size_t member_bytes) {
  if (added_.contains(type))
    throw Error("Registry: there already is a module of type '", type, "'");
  added_.emplace(type, Entry{make, std::move(sample), member_bytes});
}

template <class T>
auto Registry<T>::find(std::string_view type) const -> const Entry& {
  for (const auto* entries : {&added_, &built_in_}) {
    if (const auto found = entries->find(type); found != entries->end()) return found->second;
  }
  throw Error("Registry: there is no module of type '", type, "'; the types are ",
              detail::listed(types()));
}

template class Registry<float>;
template class Registry<double>;

}  // namespace tickgraph::nn
