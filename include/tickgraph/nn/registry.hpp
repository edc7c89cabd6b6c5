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

  /// Adds a default-constructible module under its `type`. Throws if that name is taken. A sample
  /// is needed only to benchmark it.
  template <detail::ModuleType M>
  void add(Sample sample = {}) {
    insert(M::type,
           {[] { return AnyModule<T>(M()); }, std::move(sample), sizeof(M) - sizeof(Module<M, T>)});
  }

  bool contains(std::string_view type) const { return entries_.contains(type); }

  /// In alphabetical order.
  std::vector<std::string> types() const;

  /// An unnamed module with weights of its own. Settings that are not given keep their defaults.
  /// Throws for an unknown type or setting.
  AnyModule<T> make(std::string_view type, const Settings& settings = {}) const;

  /// Throws, with the reason, unless `make` gives this module again from its type and settings,
  /// but for its name and its weights' values.
  void check(const AnyModule<T>& module) const;

  /// Throws for an unknown type.
  const Sample& sample(std::string_view type) const { return find(type).sample; }

 private:
  struct Entry {
    AnyModule<T> (*make)();
    Sample sample;
    std::size_t member_bytes;
  };

  void insert(std::string_view type, Entry entry);
  const Entry& find(std::string_view type) const;

  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace tickgraph::nn
