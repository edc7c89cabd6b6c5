#include "tickgraph/modules/activation.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <vector>

#include "core/text.hpp"
#include "kernels/function.hpp"

namespace tickgraph::nn {
namespace {

using Kernel = kernels::Function;

struct Named {
  std::string_view name;
  Kernel::Kind kind;
  std::size_t argument_count = 0;
  std::optional<double> default_argument = {};
};

constexpr auto functions = std::to_array<Named>({
    {"identity", Kernel::identity},
    {"relu", Kernel::relu},
    {"leaky_relu", Kernel::leaky_relu, 1, 0.01},
    {"tanh", Kernel::tanh},
    {"sigmoid", Kernel::sigmoid},
    {"gelu", Kernel::gelu},
    {"gelu_tanh", Kernel::gelu_tanh},
    {"silu", Kernel::silu},
    {"elu", Kernel::elu, 1, 1.0},
    {"softplus", Kernel::softplus},
    {"exp", Kernel::exp},
    {"log", Kernel::log},
    {"sqrt", Kernel::sqrt},
    {"abs", Kernel::abs},
    {"power", Kernel::power, 1},
    {"clamp", Kernel::clamp, 2},
});

static_assert(Kernel::identity == 0, "a default Activation must be the identity");

const Named& function_of(std::uint8_t kind) {
  return *std::ranges::find(functions, kind, &Named::kind);
}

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

std::string_view Activation::name() const { return custom_ ? "custom" : function_of(kind_).name; }

Setting Activation::to_setting() const {
  if (custom_) return Opaque{};
  const std::span arguments(arguments_.data(), function_of(kind_).argument_count);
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
  const auto found = std::ranges::find(functions, name, &Named::name);
  if (found == functions.end()) {
    throw Error("there is no activation '", name, "'; the activations are ",
                detail::listed(functions, [](const Named& named) { return named.name; }));
  }
  if (arguments.empty() && found->default_argument) arguments = {&*found->default_argument, 1};
  if (arguments.size() != found->argument_count) {
    throw Error("the number of arguments of ", name, " must be ", found->argument_count, ", got ",
                arguments.size());
  }
  kind_ = found->kind;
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
