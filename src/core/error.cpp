#include "tickgraph/core/error.hpp"

#include <array>
#include <charconv>

namespace tickgraph::detail {
namespace {

template <class T>
std::string to_chars(T number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr};
}

}  // namespace

std::string shortest_text(float number) { return to_chars(number); }
std::string shortest_text(double number) { return to_chars(number); }

}  // namespace tickgraph::detail
