// Exporters compute sizes in floating point too, and compare them to end a loop. Steps compute such
// values, and what is known of them is kept beside, until a cast makes a size of it again.

#include <algorithm>
#include <bit>
#include <cmath>

#include "onnx/call.hpp"

namespace tickgraph::formats::onnx {
namespace {

using Fraction = FromSizes::Fraction;
using Fractions = std::vector<Fraction>;

/// With it, a `float` never rounds a fraction of ordinary sizes across a whole number.
constexpr std::int64_t largest_denominator = 4096;

/// Whether a `float` holds it without rounding.
bool is_dyadic(const Fraction& a) {
  return std::has_single_bit(static_cast<std::uint64_t>(a.denominator));
}

/// Empty if they are not all known.
Fractions fractions_of(const Value& value) {
  if (!value.known) return value.from_sizes.numbers;
  if (value.learned || value.rank() > 1 || value.known->size() > Shape::max_rank) return {};
  Fractions list;
  for (std::size_t i = 0; i < value.known->size(); ++i) {
    if (!is_real(value.type)) {
      list.push_back({value.known->whole(i)});
      continue;
    }
    double number = value.known->real(i);
    std::int64_t denominator = 1;
    for (; number != std::floor(number) && denominator < 256; number *= 2) denominator *= 2;
    if (number != std::floor(number) || std::abs(number) > 0x1p24) return {};
    list.push_back({static_cast<std::int64_t>(number), denominator});
  }
  return list;
}

std::optional<Fraction> combined(Sizes& sizes, std::string_view type, Fraction a, Fraction b) {
  const bool adds = type == "Add" || type == "Sub";
  if (adds ? !is_dyadic(a) && !is_dyadic(b) : !is_dyadic(a) || !is_dyadic(b)) return {};
  if (type == "Div") {
    if (!b.numerator.fixed() || b.numerator.factor <= 0) return {};
    b = {b.denominator, b.numerator.factor};
  }
  if (b.denominator > largest_denominator / a.denominator) return {};
  const Dim numerator =
      adds ? sizes.sum(a.numerator * b.denominator,
                       b.numerator * (type == "Add" ? a.denominator : -a.denominator))
           : sizes.sum(a.numerator * b.numerator, 0);
  return Fraction{numerator, a.denominator * b.denominator};
}

Fractions after_arithmetic(const Call& c) {
  const Fractions a = fractions_of(c.input(0));
  const Fractions b = fractions_of(c.input(1));
  Fractions list;
  for (std::size_t i = 0; i < std::max(a.size(), b.size()) && !a.empty() && !b.empty(); ++i) {
    const auto next = combined(c.builder.sizes, c.node.type, a[i % a.size()], b[i % b.size()]);
    if (!next) return {};
    list.push_back(*next);
  }
  return list;
}

Fractions after_rounding(const Call& c) {
  Sizes& sizes = c.builder.sizes;
  Fractions list = fractions_of(c.input(0));
  for (Fraction& a : list) {
    const auto round = c.node.type == "Floor"  ? &Sizes::rounded_down
                       : c.node.type == "Ceil" ? &Sizes::rounded_up
                                               : &Sizes::truncated;
    a = {(sizes.*round)(a.numerator, a.denominator)};
  }
  return list;
}

std::optional<Dims> after_comparison(const Call& c) {
  const bool swaps = c.node.type.starts_with("Greater");
  const Fractions low = fractions_of(c.input(swaps ? 1 : 0));
  const Fractions high = fractions_of(c.input(swaps ? 0 : 1));
  if (low.size() != 1 || high.size() != 1 || low[0].denominator * high[0].denominator != 1)
    return {};
  Sizes& sizes = c.builder.sizes;
  const Dim gap = sizes.difference(high[0].numerator, low[0].numerator);
  if (c.node.type == "Equal") return Dims{gap, sizes.difference(0, gap)};
  return Dims{c.node.type.ends_with("Equal") ? gap : sizes.difference(gap, 1)};
}

std::optional<Dims> after_conjunction(const Call& c) {
  std::optional<Dims> both = conditions_of(c.input(0));
  const std::optional<Dims> second = conditions_of(c.input(1));
  if (!both || !second || both->size() + second->size() > 16) return {};
  both->insert(both->end(), second->begin(), second->end());
  return both;
}

/// 1 if an input follows from data.
Dim cause_among(const Call& c) {
  Dim cause = 1;
  for (const Value* input : c.inputs) {
    if (input == nullptr) continue;
    const Dim own = free_size_in(*input);
    if (own == 1 && !input->known) return 1;
    if (own != 1) cause = own;
  }
  return cause;
}

FromSizes facts_after(const Call& c, Type result) {
  const std::string& type = c.node.type;
  const auto among = [&](std::initializer_list<std::string_view> types) {
    return c.node.domain.empty() && std::ranges::count(types, type) > 0;
  };
  if (among({"Identity", "Reshape", "Squeeze", "Unsqueeze"}) ||
      (among({"Cast"}) && (is_real(result) || result == c.input(0).type)))
    return {1, fractions_of(c.input(0)), c.input(0).from_sizes.conditions};
  if (among({"Add", "Sub", "Mul", "Div"}) && is_real(result)) return {1, after_arithmetic(c)};
  if (among({"Floor", "Ceil"}) || (among({"Cast"}) && is_wide(result)))
    return {1, after_rounding(c)};
  if (among({"Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"}))
    return {1, {}, after_comparison(c)};
  if (among({"And"})) return {1, {}, after_conjunction(c)};
  return {};
}

}  // namespace

Dim free_size_in(const Value& value) {
  if (!value.known) return value.from_sizes.cause;
  for (std::size_t i = 0; !is_real(value.type) && i < value.known->size(); ++i) {
    if (!value.known->whole(i).fixed()) return value.known->whole(i);
  }
  return 1;
}

std::optional<Dims> conditions_of(const Value& value) {
  if (!value.known) return value.type == Type::boolean ? value.from_sizes.conditions : std::nullopt;
  if (value.known->size() != 1) return {};
  return value.known->real(0) != 0 ? Dims() : Dims{-1};
}

Value follow_sizes(const Call& c, Value output) {
  output.from_sizes = {};
  const Dim cause = output.known ? Dim(1) : cause_among(c);
  if (cause == 1) return output;
  if (output.rank() <= 1) output.from_sizes = facts_after(c, output.type);
  output.from_sizes.cause = cause;
  const FromSizes& facts = output.from_sizes;
  Tensor tensor{output.type, shape_of(output.dims())};
  if (is_real(output.type) || !tensor.shape.known()) return output;
  for (const Fraction& number : facts.numbers) tensor.append(number.numerator);
  if (facts.conditions) {
    const Sizes& sizes = c.builder.sizes;
    if (std::ranges::all_of(*facts.conditions, [&](Dim a) { return sizes.at_most(0, a); })) {
      tensor.append(Dim(1));
    } else if (std::ranges::any_of(*facts.conditions,
                                   [&](Dim a) { return sizes.at_most(a, -1); })) {
      tensor.append(Dim(0));
    }
  }
  return tensor.size() > 0 && tensor.size() == tensor.shape.size() ? c.builder.constant(tensor)
                                                                   : output;
}

}  // namespace tickgraph::formats::onnx
