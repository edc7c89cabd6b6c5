#pragma once

// <cmath>'s names for Vars. An unqualified call finds them through its argument, so one template
// serves numbers and Vars:
//
//     template <class N>
//     N model(N b, N x) {
//       using std::exp, std::pow;
//       return exp(-b * x) + pow(x, b);
//     }
//
// Each is the worst possible match, so any overload of yours that takes the arguments wins.

#include <cmath>

#include "tickgraph/graph/var.hpp"
#include "tickgraph/modules/arithmetic.hpp"
#include "tickgraph/modules/choice.hpp"
#include "tickgraph/modules/elementwise.hpp"

namespace tickgraph {
namespace detail {

/// For a last pack of parameters that stays empty. A template without one is the better match.
template <class>
concept None = false;

/// A number as a parameter. Any arithmetic type in its place is the better match.
struct AnyNumber {
  AnyNumber(double value) : value(value) {}
  double value;
};

/// `x`, with `other` in place of its NaNs.
template <class T>
Var<T> unless_nan(const Var<T>& x, const auto& other) {
  return nn::Where<T>()(nn::Compare<T>("equal")(x, x), x, other);
}

}  // namespace detail

auto exp(const IsVar auto& x, detail::None auto... /*none*/) { return nn::exp(x); }
auto exp2(const IsVar auto& x, detail::None auto... /*none*/) { return nn::exp2(x); }
auto expm1(const IsVar auto& x, detail::None auto... /*none*/) { return nn::expm1(x); }
auto log(const IsVar auto& x, detail::None auto... /*none*/) { return nn::log(x); }
auto log2(const IsVar auto& x, detail::None auto... /*none*/) { return nn::log2(x); }
auto log10(const IsVar auto& x, detail::None auto... /*none*/) { return nn::log10(x); }
auto log1p(const IsVar auto& x, detail::None auto... /*none*/) { return nn::log1p(x); }
auto sqrt(const IsVar auto& x, detail::None auto... /*none*/) { return nn::sqrt(x); }
auto cbrt(const IsVar auto& x, detail::None auto... /*none*/) { return nn::cbrt(x); }
auto abs(const IsVar auto& x, detail::None auto... /*none*/) { return nn::abs(x); }
auto fabs(const IsVar auto& x, detail::None auto... /*none*/) { return nn::abs(x); }
auto sin(const IsVar auto& x, detail::None auto... /*none*/) { return nn::sin(x); }
auto cos(const IsVar auto& x, detail::None auto... /*none*/) { return nn::cos(x); }
auto tan(const IsVar auto& x, detail::None auto... /*none*/) { return nn::tan(x); }
auto asin(const IsVar auto& x, detail::None auto... /*none*/) { return nn::asin(x); }
auto acos(const IsVar auto& x, detail::None auto... /*none*/) { return nn::acos(x); }
auto atan(const IsVar auto& x, detail::None auto... /*none*/) { return nn::atan(x); }
auto sinh(const IsVar auto& x, detail::None auto... /*none*/) { return nn::sinh(x); }
auto cosh(const IsVar auto& x, detail::None auto... /*none*/) { return nn::cosh(x); }
auto tanh(const IsVar auto& x, detail::None auto... /*none*/) { return nn::tanh(x); }
auto asinh(const IsVar auto& x, detail::None auto... /*none*/) { return nn::asinh(x); }
auto acosh(const IsVar auto& x, detail::None auto... /*none*/) { return nn::acosh(x); }
auto atanh(const IsVar auto& x, detail::None auto... /*none*/) { return nn::atanh(x); }
auto erf(const IsVar auto& x, detail::None auto... /*none*/) { return nn::erf(x); }
auto erfc(const IsVar auto& x, detail::None auto... /*none*/) { return nn::erfc(x); }
auto trunc(const IsVar auto& x, detail::None auto... /*none*/) { return nn::trunc(x); }
auto floor(const IsVar auto& x, detail::None auto... /*none*/) { return nn::floor(x); }
auto ceil(const IsVar auto& x, detail::None auto... /*none*/) { return nn::ceil(x); }
auto round(const IsVar auto& x, detail::None auto... /*none*/) { return nn::round(x); }

auto pow(const IsVar auto& a, detail::AnyNumber b) { return nn::power(a, b.value); }
auto pow(detail::AnyNumber a, const IsVar auto& b) { return nn::power(a.value, b); }
auto pow(const IsVar auto& a, const IsVar auto& b, detail::None auto... /*none*/) {
  return nn::power(a, b);
}

auto atan2(const IsVar auto& a, detail::AnyNumber b) { return nn::atan2(a, b.value); }
auto atan2(detail::AnyNumber a, const IsVar auto& b) { return nn::atan2(a.value, b); }
auto atan2(const IsVar auto& a, const IsVar auto& b, detail::None auto... /*none*/) {
  return nn::atan2(a, b);
}

auto hypot(const IsVar auto& a, detail::AnyNumber b) { return nn::hypot(a, b.value); }
auto hypot(detail::AnyNumber a, const IsVar auto& b) { return nn::hypot(a.value, b); }
auto hypot(const IsVar auto& a, const IsVar auto& b, detail::None auto... /*none*/) {
  return nn::hypot(a, b);
}

auto fmod(const IsVar auto& a, detail::AnyNumber b) { return nn::fmod(a, b.value); }
auto fmod(detail::AnyNumber a, const IsVar auto& b) { return nn::fmod(a.value, b); }
auto fmod(const IsVar auto& a, const IsVar auto& b, detail::None auto... /*none*/) {
  return nn::fmod(a, b);
}

// A NaN loses in these, whereas in `minimum` and `maximum` it wins.
auto fmin(const IsVar auto& a, const IsVar auto& b, detail::None auto... /*none*/) {
  return nn::minimum(detail::unless_nan(a, b), detail::unless_nan(b, a));
}
auto fmin(const IsVar auto& a, detail::AnyNumber b) {
  return std::isnan(b.value) ? a : nn::minimum(detail::unless_nan(a, b.value), b.value);
}
auto fmin(detail::AnyNumber a, const IsVar auto& b) { return tickgraph::fmin(b, a); }
auto fmax(const IsVar auto& a, const IsVar auto& b, detail::None auto... /*none*/) {
  return nn::maximum(detail::unless_nan(a, b), detail::unless_nan(b, a));
}
auto fmax(const IsVar auto& a, detail::AnyNumber b) {
  return std::isnan(b.value) ? a : nn::maximum(detail::unless_nan(a, b.value), b.value);
}
auto fmax(detail::AnyNumber a, const IsVar auto& b) { return tickgraph::fmax(b, a); }

}  // namespace tickgraph
