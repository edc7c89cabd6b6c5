#include "tickgraph/modules/activation.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <vector>

#include "core/text.hpp"
#include "fused_activation.hpp"

namespace tickgraph::nn {
namespace {

using Kernel = kernels::Function;

static_assert(Kernel::identity == 0, "a default Activation must be the identity");

/// The numbers of "(0, 6)", or nothing if the text has another form.
std::optional<std::vector<double>> parse_arguments(std::string_view text) {
  std::vector<double> numbers;
  const auto skip = [&](std::size_t count) {
    text.remove_prefix(std::min(text.find_first_not_of(' ', count), text.size()));
  };
  do {
    skip(1);
    const auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), numbers.emplace_back());
    if (error != std::errc{}) return std::nullopt;
    skip(end - text.data());
  } while (text.starts_with(','));
  if (text != ")") return std::nullopt;
  return numbers;
}

}  // namespace

Activation::Activation(std::string_view name, double argument) { choose(name, {&argument, 1}); }

Activation::Activation(std::string_view name, double first, double second) {
  choose(name, std::array{first, second});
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

void Activation::parse(std::string_view text) {
  const std::size_t open = text.find('(');
  if (open == std::string_view::npos) return choose(text, {});
  const auto arguments = parse_arguments(text.substr(open));
  if (!arguments) {
    throw Error("an activation must look like 'relu' or 'clamp(0, 6)', got '", text, "'");
  }
  choose(text.substr(0, open), *arguments);
}

void Activation::choose(std::string_view name, std::span<const double> arguments) {
  if (name == "sig") name = "sigmoid";
  if (name == "none") name = "identity";
  const auto kind = kernels::find_function(&kernels::Facts::name, name);
  if (!kind) {
    throw Error("there is no activation '", name, "'; the activations are ",
                detail::listed(kernels::functions, [](const auto& row) { return row.name; }));
  }
  const kernels::Facts* found = &kernels::functions[*kind];
  if (arguments.empty() && found->default_argument) arguments = {&*found->default_argument, 1};
  if (arguments.size() != found->argument_count) {
    throw Error("the number of arguments of ", name, " must be ", found->argument_count, ", got ",
                arguments.size());
  }
  kind_ = *kind;
  std::ranges::copy(arguments, arguments_.begin());
  check_arguments();
}

void Activation::adopt(Function function, Function derivative) {
  if (!function) throw Error("an activation's function must not be empty");
  custom_ = std::make_shared<const Custom>(Custom{std::move(function), std::move(derivative)});
}

void Activation::check_arguments() const {
  const auto [first, second] = arguments_;
  if (kind_ == Kernel::clamp) {
    if (first <= second) return;
    throw Error("clamp needs low <= high, got ", first, " and ", second);
  }
  if (!std::isfinite(first))
    throw Error("the argument of ", name(), " must be finite, got ", first);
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
