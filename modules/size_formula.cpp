#include "tickgraph/modules/size_formula.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "common.hpp"
#include "core/row_use.hpp"

namespace tickgraph::nn {
namespace {

// The numbers are doubles, so that an open size can be NaN. Each must be exact.

constexpr double unknown_size = std::numeric_limits<double>::quiet_NaN();

double operate_on_sizes(std::string_view word, double a, double b) {
  if (word == "+") return a + b;
  if (word == "-") return a - b;
  if (word == "*") return a * b;
  if (word == "max") return std::isnan(b) ? b : std::max(a, b);
  if (b == 0) throw Error("the formula divides by zero");
  return std::floor(a / b);
}

/// `size_of` gives an input's number of elements.
template <class SizeOf>
double operand_of(std::string_view word, std::size_t inputs, const SizeOf& size_of) {
  if (word.size() == 1 && word[0] >= 'a' && word[0] <= 'z') {
    const auto input = static_cast<std::size_t>(word[0] - 'a');
    if (input >= inputs) throw Error("the formula reads ", word, ", but has ", inputs, " inputs");
    return size_of(input) == any ? unknown_size : static_cast<double>(size_of(input));
  }
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (error == std::errc() && end == word.data() + word.size()) return static_cast<double>(number);
  throw Error("a word must be a letter, a whole number or an operator, got '", word, "'");
}

template <class SizeOf>
double value_of_formula(std::string_view formula, std::size_t inputs, const SizeOf& size_of) {
  std::array<double, 128> stack{};
  std::size_t depth = 0;
  for (std::string_view rest = formula; !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find(' '));
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    if (word == "+" || word == "-" || word == "*" || word == "/" || word == "max") {
      if (depth < 2) throw Error("the operator ", word, " must follow two numbers");
      --depth;
      stack[depth - 1] = operate_on_sizes(word, stack[depth - 1], stack[depth]);
    } else {
      if (depth == stack.size()) throw Error("at most ", depth, " numbers may wait for operators");
      stack[depth++] = operand_of(word, inputs, size_of);
    }
    if (std::abs(stack[depth - 1]) >= 0x1p52) throw Error("a number in the formula is too large");
  }
  if (depth != 1) throw Error("the formula must give one number, got ", depth);
  return stack[0];
}

}  // namespace

template <class T>
void SizeFormula<T>::setup(Setup<T>& s) const {
  const double value =
      value_of_formula(formula_, s.input_count(), [&](std::size_t i) { return s.input(i).size(); });
  if (zeros_) {
    if (value < 0) throw Error("a size must not be negative, got ", value);
    s.output({std::isnan(value) ? std::size_t{any} : static_cast<std::size_t>(value)});
    return;
  }
  if (std::abs(value) > static_cast<double>(detail::exact_indices<T>)) {
    throw Error("the number must be at most ", detail::exact_indices<T>, " to be exact, got ",
                value);
  }
  s.output({});
}

template <class T>
void SizeFormula<T>::forward(Forward<T>& c) const {
  const auto size_of = [&](std::size_t i) { return c.input(i).size(); };
  const double value = zeros_ ? 0 : value_of_formula(formula_, c.input_count(), size_of);
  std::ranges::fill(c.output(0), static_cast<T>(value));
}

template <class T>
void SizeFormula<T>::describe_rows(detail::RowUse& use) const {
  std::ranges::fill(use.roles, detail::RowUse::Role::unread);
}

template class SizeFormula<float>;
template class SizeFormula<double>;

}  // namespace tickgraph::nn
