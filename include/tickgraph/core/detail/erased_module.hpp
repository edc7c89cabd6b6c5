#pragma once

// A module behind virtual functions. It is here because users' modules instantiate it.

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "tickgraph/core/module.hpp"
#include "tickgraph/core/settings.hpp"

namespace tickgraph::detail {

struct ModuleTraits {
  std::string_view type;
  std::size_t input_count = any;
  std::size_t output_count = 1;
  bool has_backward = false;
  bool stores_gradients = false;
  bool fully_described = false;  ///< It lists its settings, or has no members of its own.
};

template <class T>
class ErasedModule {
 public:
  using WeightVisitor = std::function<void(std::string_view name, Weight<T>& weight)>;

  virtual ~ErasedModule() = default;

  virtual void forward(Call<T>& call) const = 0;
  virtual void backward(Call<T>& call) const = 0;
  virtual void setup(Setup<T>& setup) const = 0;
  virtual std::optional<double> operations(Call<T>& call) const = 0;

  /// Returns whether the module has such a rule.
  virtual bool tangents(Tangents<T>& tangents) const = 0;
  virtual bool reach(Reach& reach) const = 0;

  virtual const ModuleTraits& traits() const = 0;
  virtual bool draws_noise() const = 0;
  virtual bool passes_gradient(std::size_t input) const = 0;
  virtual bool overwrites(std::size_t input) const = 0;
  virtual bool row_wise(std::size_t rank) const = 0;
  virtual void describe_rows(RowUse& use) const = 0;

  virtual std::unique_ptr<ErasedModule> copy() const = 0;
  virtual const std::string& name() const = 0;
  virtual void rename(std::string name) = 0;

  // These three change nothing by themselves; the contract just has no const visitors.
  virtual void visit_weights(const WeightVisitor& visit) = 0;
  virtual Settings settings() = 0;
  virtual void read_setting(std::string_view name, const Setting& setting) = 0;
};

struct IgnoreVisit {
  void operator()(const auto& /*name*/, const auto& /*value*/) const {}
};

template <class M>
concept ModuleType = requires(const M& module) {
  typename M::value_type;
  module.weights();
  module.overwrites(0);
};

template <class M, class T>
class ErasedModuleOf final : public ErasedModule<T> {
  static constexpr bool has_backward = requires(M& m, Backward<T>& c) { m.backward(c); };
  static constexpr bool has_tangents = requires(M& m, Tangents<T>& t) { m.tangents(t); };
  static constexpr bool has_reach = requires(M& m, Reach& r) { m.reach(r); };
  static constexpr bool has_settings = requires(M& m) { m.settings(IgnoreVisit{}); };

  static_assert(
      requires { std::string_view(M::type); },
      "a module needs `static constexpr auto type = \"Name\";`");
  static_assert(
      requires(const M& m, Setup<T>& s) { m.setup(s); },
      "a module needs `void setup(tg::Setup<T>&) const`");
  static_assert(
      requires(const M& m, Forward<T>& c) { m.forward(c); },
      "a module needs `void forward(tg::Forward<T>&) const`");
  static_assert(
      !has_backward || requires(const M& m, Backward<T>& c) { m.backward(c); },
      "a module's backward must be const");
  static_assert(
      !has_tangents || requires(const M& m, Tangents<T>& t) { m.tangents(t); },
      "a module's tangents must be const");
  static_assert(
      !has_reach || requires(const M& m, Reach& r) { m.reach(r); },
      "a module's reach must be const");

 public:
  explicit ErasedModuleOf(M module) : module_(std::move(module)) {}

  const M& module() const { return module_; }

  void forward(Call<T>& call) const override {
    Forward<T> context(call);
    module_.forward(context);
  }
  void backward([[maybe_unused]] Call<T>& call) const override {
    if constexpr (has_backward) {
      Backward<T> context(call);
      module_.backward(context);
    }
  }
  void setup(Setup<T>& setup) const override { module_.setup(setup); }
  std::optional<double> operations([[maybe_unused]] Call<T>& call) const override {
    if constexpr (requires { module_.operations(Forward<T>(call)); }) {
      return static_cast<double>(module_.operations(Forward<T>(call)));
    }
    return std::nullopt;
  }

  bool tangents([[maybe_unused]] Tangents<T>& tangents) const override {
    if constexpr (has_tangents) module_.tangents(tangents);
    return has_tangents;
  }

  bool reach([[maybe_unused]] Reach& reach) const override {
    if constexpr (has_reach) module_.reach(reach);
    return has_reach;
  }

  const ModuleTraits& traits() const override {
    static constexpr ModuleTraits traits{
        .type = M::type,
        .input_count = M::input_count,
        .output_count = M::output_count,
        .has_backward = has_backward,
        .stores_gradients = M::stores_gradients,
        .fully_described = has_settings || sizeof(M) == sizeof(Module<M, T>)};
    return traits;
  }
  bool draws_noise() const override {
    if constexpr (requires { module_.draws_noise(); }) {
      return module_.draws_noise();
    } else {
      return module_.draws_noise;
    }
  }
  bool passes_gradient(std::size_t input) const override { return module_.passes_gradient(input); }
  bool overwrites(std::size_t input) const override { return module_.overwrites(input); }
  bool row_wise(std::size_t rank) const override { return module_.row_wise(rank); }
  void describe_rows([[maybe_unused]] RowUse& use) const override {
    if constexpr (requires { module_.describe_rows(use); }) module_.describe_rows(use);
  }

  std::unique_ptr<ErasedModule<T>> copy() const override {
    return std::make_unique<ErasedModuleOf>(module_);
  }
  const std::string& name() const override { return name_in(module_); }
  void rename(std::string name) override { name_in(module_).swap(name); }

  void visit_weights(const typename ErasedModule<T>::WeightVisitor& visit) override {
    module_.parameters(visit);
    module_.statistics(visit);
  }
  Settings settings() override {
    Settings settings;
    if constexpr (has_settings) {
      module_.settings([&](std::string_view name, const auto& value) {
        settings.emplace_back(name, to_setting(value));
      });
    }
    return settings;
  }
  void read_setting([[maybe_unused]] std::string_view name,
                    [[maybe_unused]] const Setting& setting) override {
    if constexpr (has_settings) {
      module_.settings([&]<class Value>(std::string_view key, Value& value) {
        static_assert(!std::is_const_v<Value>, "a module's settings() must not be const");
        if (key == name) value = from_setting<Value>(setting);
      });
    }
  }

 private:
  // These find the base whichever class it was instantiated for, and whatever the module hides.
  template <class Derived>
  static std::string& name_in(Module<Derived, T>& base) {
    return base.name_;
  }
  template <class Derived>
  static const std::string& name_in(const Module<Derived, T>& base) {
    return base.name_;
  }

  M module_;
};

}  // namespace tickgraph::detail
