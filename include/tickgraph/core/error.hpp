#pragma once

#include <concepts>
#include <stdexcept>
#include <string>
#include <string_view>

namespace tickgraph {
namespace detail {

std::string shortest_text(float number);
std::string shortest_text(double number);

template <class Part>
void append(std::string& text, const Part& part) {
  if constexpr (std::convertible_to<const Part&, std::string_view> || std::same_as<Part, char>) {
    text += part;
  } else if constexpr (std::floating_point<Part>) {
    text += shortest_text(part);
  } else if constexpr (std::integral<Part>) {
    text += std::to_string(part);
  } else {
    text += to_string(part);
  }
}

/// Writes strings, numbers and anything with a `to_string` one after another.
template <class... Parts>
std::string join(const Parts&... parts) {
  std::string text;
  (append(text, parts), ...);
  return text;
}

}  // namespace detail

/// The base of everything that the library throws.
///
/// A message gives the place, the rule and what was received. Its parts may be strings, numbers
/// and shapes: `throw Error("the last axis must be ", in, ", got shape ", shape);`. When a module
/// throws one, the graph puts the module's type and name in front.
class Error : public std::runtime_error {
 public:
  template <class First, class... Rest>
    requires(!std::derived_from<First, std::exception>)
  explicit Error(const First& first, const Rest&... rest)
      : std::runtime_error(detail::join(first, rest...)) {}
};

}  // namespace tickgraph
