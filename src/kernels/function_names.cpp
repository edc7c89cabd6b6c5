#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <vector>

#include "core/text.hpp"
#include "kernels/function.hpp"

namespace tickgraph::kernels {
namespace {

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

Function Function::named(std::string_view text) {
  const std::size_t open = text.find('(');
  if (open == std::string_view::npos) return named(text, {});
  const auto arguments = parse_arguments(text.substr(open));
  if (!arguments) {
    throw Error("an activation must look like 'relu' or 'clamp(0, 6)', got '", text, "'");
  }
  return named(text.substr(0, open), *arguments);
}

Function Function::named(std::string_view name, std::span<const double> arguments) {
  if (name == "sig") name = "sigmoid";
  if (name == "none") name = "identity";
  const auto kind = find_function(&Facts::name, name);
  if (!kind) {
    throw Error("there is no activation '", name, "'; the activations are ",
                detail::listed(functions, [](const auto& row) { return row.name; }));
  }
  const Facts& found = functions[*kind];
  if (arguments.empty() && found.default_argument) arguments = {&*found.default_argument, 1};
  if (arguments.size() != found.argument_count) {
    throw Error("the number of arguments of ", name, " must be ", found.argument_count, ", got ",
                arguments.size());
  }
  const Function function{*kind, arguments.empty() ? 0 : arguments[0],
                          arguments.size() < 2 ? 0 : arguments[1]};
  check_arguments(function);
  return function;
}

void check_arguments(const Function& function) {
  const auto [kind, first, second] = function;
  if (kind == Function::clamp) {
    if (first <= second) return;
    throw Error("clamp needs low <= high, got ", first, " and ", second);
  }
  if (!std::isfinite(first))
    throw Error("the argument of ", facts_of(function).name, " must be finite, got ", first);
}

}  // namespace tickgraph::kernels
