#include "tickgraph/core/settings.hpp"

#include "core/text.hpp"

namespace tickgraph {
namespace {

struct Describe {
  std::string operator()(const Opaque& /*function*/) const { return "a function"; }
  std::string operator()(bool flag) const { return flag ? "true" : "false"; }
  std::string operator()(std::int64_t number) const { return detail::join(number); }
  std::string operator()(double number) const { return detail::join(number); }
  std::string operator()(const std::string& text) const { return '"' + text + '"'; }
  template <class Number>
  std::string operator()(const std::vector<Number>& list) const {
    return '[' + detail::listed(list) + ']';
  }
};

template <class Value>
const Value& read(const Setting& setting, const char* kind) {
  if (const auto* value = std::get_if<Value>(&setting)) return *value;
  throw Error("expected ", kind, ", got ", to_string(setting));
}

}  // namespace

std::string to_string(const Setting& setting) { return std::visit(Describe{}, setting); }

namespace detail {

bool read_bool(const Setting& setting) { return read<bool>(setting, "true or false"); }

std::int64_t read_integer(const Setting& setting) {
  return read<std::int64_t>(setting, "a whole number");
}

double read_real(const Setting& setting) {
  if (const auto* whole = std::get_if<std::int64_t>(&setting)) return static_cast<double>(*whole);
  return read<double>(setting, "a number");
}

const std::string& read_text(const Setting& setting) { return read<std::string>(setting, "text"); }

std::vector<std::int64_t> read_integers(const Setting& setting) {
  if (const auto* whole = std::get_if<std::int64_t>(&setting)) return {*whole};
  return read<std::vector<std::int64_t>>(setting, "a list of whole numbers");
}

std::vector<double> read_reals(const Setting& setting) {
  if (const auto* wholes = std::get_if<std::vector<std::int64_t>>(&setting)) {
    return {wholes->begin(), wholes->end()};
  }
  if (std::holds_alternative<std::int64_t>(setting) || std::holds_alternative<double>(setting)) {
    return {read_real(setting)};
  }
  return read<std::vector<double>>(setting, "a list of numbers");
}

}  // namespace detail
}  // namespace tickgraph
