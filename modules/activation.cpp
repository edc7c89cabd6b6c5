#include "tickgraph/modules/activation.hpp"

#include <optional>

#include "core/text.hpp"
#include "fused_activation.hpp"

namespace tickgraph::nn {
namespace {

using Kernel = kernels::Function;

static_assert(Kernel::identity == 0, "a default Activation must be the identity");

}  // namespace

Activation::Activation(std::string_view name, double argument) {
  choose(Kernel::named(name, {&argument, 1}));
}

Activation::Activation(std::string_view name, double first, double second) {
  choose(Kernel::named(name, std::array{first, second}));
}

std::string_view Activation::name() const {
  return custom_ ? "custom" : kernels::functions[kind_].name;
}

Setting Activation::to_setting() const {
  if (custom_) return Opaque{};
  const std::span arguments(arguments_.data(), kernels::functions[kind_].argument_count);
  if (arguments.empty()) return std::string(name());
  return detail::join(name(), '(', detail::listed(arguments), ')');
}

Activation Activation::from_setting(const Setting& setting) { return detail::read_text(setting); }

void Activation::choose(const Kernel& function) {
  kind_ = function.kind;
  arguments_ = {function.first, function.second};
}

void Activation::adopt(Function function, Function derivative) {
  if (!function) throw Error("an activation's function must not be empty");
  custom_ = std::make_shared<const Custom>(Custom{std::move(function), std::move(derivative)});
}

void Activation::check_arguments() const {
  kernels::check_arguments(detail::FusedActivation(*this).named());
}

}  // namespace tickgraph::nn

std::optional<tickgraph::nn::Activation> tickgraph::detail::activation_of(
    std::string_view type, const Settings& settings) {
  if (type == "Activate") {
    const auto* text = std::get_if<std::string>(&settings.at(0).second);
    return text == nullptr ? std::nullopt : std::optional<nn::Activation>(*text);
  }
  const auto kind = kernels::find_function(&kernels::Facts::type, type);
  if (!kind) return std::nullopt;
  const std::string_view name = kernels::functions[*kind].name;
  if (settings.empty()) return nn::Activation(name);
  const double first = read_real(settings[0].second);
  if (settings.size() == 1) return nn::Activation(name, first);
  return nn::Activation(name, first, read_real(settings[1].second));
}
