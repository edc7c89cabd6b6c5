#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tickgraph/core/detail/erased_module.hpp"

namespace tickgraph {
namespace detail {
template <class T>
struct ModuleAccess;
}

/// A value that holds a module of any type. Copies share the weights, as copies of the module do.
template <class T = float>
class AnyModule {
 public:
  using value_type = T;

  /// Holds no module. Only assignment and the test for emptiness may be used.
  AnyModule() = default;

  template <detail::ModuleType M>
  AnyModule(M module) {
    detail::require_one_type<typename M::value_type, T>();
    if constexpr (std::is_same_v<typename M::value_type, T>) {
      module_ = std::make_unique<detail::ErasedModuleOf<M, T>>(std::move(module));
    }
  }

  AnyModule(const AnyModule& other) : module_(other ? other.module_->copy() : nullptr) {}
  AnyModule(AnyModule&&) noexcept = default;
  AnyModule& operator=(AnyModule other) noexcept {
    module_ = std::move(other.module_);
    return *this;
  }
  ~AnyModule() = default;

  explicit operator bool() const { return module_ != nullptr; }

  std::string_view type() const { return module_->traits().type; }
  const std::string& name() const { return module_->name(); }
  [[nodiscard]] AnyModule named(std::string name) const;

  /// Its parameters, then its statistics, under their names within the module.
  std::vector<NamedWeight<T>> weights() const;

  Settings settings() const { return module_->settings(); }

  /// A copy with these settings changed. Throws for an unknown name or a value of the wrong kind.
  [[nodiscard]] AnyModule with(const Settings& settings) const;

  /// The module itself if it is an `M`, and otherwise null.
  template <class M>
  const M* as() const {
    const auto* erased = dynamic_cast<const detail::ErasedModuleOf<M, T>*>(module_.get());
    return erased == nullptr ? nullptr : &erased->module();
  }

 private:
  friend struct detail::ModuleAccess<T>;

  std::unique_ptr<detail::ErasedModule<T>> module_;
};

}  // namespace tickgraph
