#include "tickgraph/core/any_module.hpp"

#include <algorithm>

#include "core/invoke.hpp"
#include "core/text.hpp"

namespace tickgraph {

template <class T>
AnyModule<T> AnyModule<T>::named(std::string name) const {
  AnyModule copy = *this;
  copy.module_->rename(std::move(name));
  return copy;
}

template <class T>
std::vector<NamedWeight<T>> AnyModule<T>::weights() const {
  std::vector<NamedWeight<T>> list;
  module_->visit_weights([&](std::string_view name, const Weight<T>& weight) {
    list.push_back({std::string(name), weight});
  });
  return list;
}

template <class T>
AnyModule<T> AnyModule<T>::with(const Settings& settings) const {
  AnyModule copy = *this;
  const Settings known = this->settings();
  for (const auto& [key, setting] : settings) {
    if (std::ranges::find(known, key, &Settings::value_type::first) == known.end()) {
      const std::string keys = detail::listed(known, [](const auto& entry) { return entry.first; });
      throw Error(detail::place_of(*this), ": there is no setting '", key, "'; ",
                  known.empty() ? "it has none" : "the settings are " + keys);
    }
    try {
      copy.module_->read_setting(key, setting);
    } catch (...) {
      detail::rethrow_at(detail::join(detail::place_of(*this), ", setting '", key, "'"));
    }
  }
  return copy;
}

template class AnyModule<float>;
template class AnyModule<double>;

}  // namespace tickgraph
