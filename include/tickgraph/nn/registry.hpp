#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tickgraph/core/any_module.hpp"
#include "tickgraph/nn/sample.hpp"

namespace tickgraph::detail {
template <class T>
struct RegistryAccess;
}

namespace tickgraph::nn {

/// Makes modules from their type names and settings. It is a value: adding to one changes no other.
///
///     nn::Registry registry;
///     registry.add<Scale<>>({{nn::SampleInput::reals({64, 256})}});
///     tg::AnyModule linear = registry.make("Linear", {{"units", 10}});
template <class T = float>
class Registry {
 public:
  /// Holds the library's modules.
  Registry();

  /// Adds a default-constructible module under its `type`. It hides a built-in of that name from
  /// `make`, so a new built-in never breaks a program. Throws if that name has been added before. A
  /// sample is needed only to benchmark it.
  template <detail::ModuleType M>
  void add(Sample sample = {}) {
    const auto make = [] { return AnyModule<T>(M()); };
    insert(M::type, make, std::move(sample), sizeof(M) - sizeof(Module<M, T>));
  }

  bool contains(std::string_view type) const {
    return added_.contains(type) || built_in_.contains(type);
  }

  /// In alphabetical order.
  std::vector<std::string> types() const;

  /// An unnamed module with weights of its own. Settings that are not given keep their defaults.
  /// Throws for an unknown type or setting.
  AnyModule<T> make(std::string_view type, const Settings& settings = {}) const;

  /// Throws, with the reason, unless this module can be made again from its type and settings,
  /// but for its name and its weights' values. A hidden built-in can.
  void check(const AnyModule<T>& module) const;

  /// Throws for an unknown type.
  const Sample& sample(std::string_view type) const { return find(type).sample; }

 private:
  friend struct detail::RegistryAccess<T>;

  struct Entry {
    AnyModule<T> (*make)();
    Sample sample;
    std::size_t member_bytes;
  };

  void insert(std::string_view type, AnyModule<T> (*make)(), Sample&& sample,
              std::size_t member_bytes);
  const Entry& find(std::string_view type) const;

  std::map<std::string, Entry, std::less<>> built_in_;
  std::map<std::string, Entry, std::less<>> added_;
};

}  // namespace tickgraph::nn
