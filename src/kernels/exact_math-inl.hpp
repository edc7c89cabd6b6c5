// Functions that a plain formula gets wrong, with the promises of "math-inl.hpp". exp(b log(a)),
// for one, loses digits in proportion to its exponent, and misses results such as 3^4 = 81. These
// carry twice the digits where it counts, or scale by powers of two.

#if defined(TICKGRAPH_KERNELS_EXACT_MATH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TICKGRAPH_KERNELS_EXACT_MATH_INL
#undef TICKGRAPH_KERNELS_EXACT_MATH_INL
#else
#define TICKGRAPH_KERNELS_EXACT_MATH_INL
#endif

#include <cmath>
#include <limits>
#include <numbers>

#include "kernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {
namespace math {

/// The number high + low, where `low` is about the rounding error of `high`. It needs `has_fma`.
template <class V>
struct Wide {
  V high;
  V low;
};

/// A constant, from the nearest double and what that leaves.
template <class V>
HWY_INLINE Wide<V> wide(double nearest, double rest) {
  return {constant<V>(nearest), constant<V>(nearest - static_cast<Lane<V>>(nearest) + rest)};
}

template <class V>
HWY_INLINE Wide<V> one_third() {
  return wide<V>(1.0 / 3, 0x1p-54 / 3);
}

/// a + b, where a is 0 or the larger in size.
template <class V>
HWY_INLINE Wide<V> plus(V a, V b) {
  const V high = hn::Add(a, b);
  return {high, hn::Add(hn::Sub(a, high), b)};
}

template <class V>
HWY_INLINE Wide<V> plus(Wide<V> a, Wide<V> b) {
  const Wide<V> sum = plus(a.high, b.high);
  return {sum.high, hn::Add(sum.low, hn::Add(a.low, b.low))};
}

template <class V>
HWY_INLINE Wide<V> times(Wide<V> a, V b) {
  const V high = hn::Mul(a.high, b);
  return {high, hn::MulAdd(a.low, b, hn::MulSub(a.high, b, high))};
}

template <class V>
HWY_INLINE Wide<V> times(Wide<V> a, Wide<V> b) {
  const Wide<V> product = times(a, b.high);
  return {product.high, hn::MulAdd(a.high, b.low, product.low)};
}

constexpr double atanh_tail_term(int n) { return 1.0 / (2 * n + 5); }

/// log(x), to about 10 bits more than V's type has. Where it is not finite, `low` means nothing.
template <class V>
HWY_INLINE Wide<V> wide_log(V x) {
  // log(1 + f) = 2 atanh(s) = 2 (s + s^3 (1/3 + the series' tail)), with s = f / (2 + f).
  const auto [k, f] = normalize(x);
  const V two = constant<V>(2);
  const Wide<V> bottom = plus(two, f);
  const V inverse = hn::Div(constant<V>(1), bottom.high);
  const V rough = hn::Mul(f, inverse);
  const V missed = hn::NegMulAdd(rough, bottom.low, hn::NegMulAdd(rough, bottom.high, f));
  const Wide<V> s{rough, hn::Mul(missed, inverse)};

  static constexpr auto terms = series<V, 5, 11>(atanh_tail_term);
  const Wide<V> square = times(s, s);
  const Wide<V> factor = plus(one_third<V>(), times(square, polynomial(square.high, terms)));
  const Wide<V> half = plus(s, times(times(s, square), factor));
  const Wide<V> sum =
      plus(Wide<V>{hn::Mul(k, constant<V>(ln2_high)), hn::Mul(k, constant<V>(ln2_low))},
           Wide<V>{hn::Mul(half.high, two), hn::Mul(half.low, two)});
  const Wide<V> result = plus(sum.high, sum.low);
  return {with_log_limits(x, result.high), result.low};
}

/// exp(x), so nearly rounded once that a result which V's type can hold comes out exactly.
template <class V>
HWY_INLINE V wide_exp(Wide<V> x) {
  const V high = within_exp_range(x.high);
  const V low = hn::IfThenElseZero(hn::Eq(high, x.high), x.low);
  const V offset = constant<V>(rounder<V> + 2 * exponent_bias<V>);
  const V biased = hn::MulAdd(high, constant<V>(std::numbers::log2e), offset);
  const V k = hn::Sub(biased, offset);
  const Wide<V> rest = plus(hn::NegMulAdd(k, constant<V>(ln2_high), high),
                            hn::NegMulAdd(k, constant<V>(ln2_low), low));

  static constexpr auto terms = series<V, 7, 13>(exp_term);
  const Wide<V> line = plus(constant<V>(1), rest.high);
  const V tail = hn::MulAdd(hn::Mul(rest.high, rest.high), polynomial(rest.high, terms),
                            hn::MulAdd(rest.low, line.high, line.low));
  const auto [first, second] = factors_of_power(biased);
  return hn::Mul(hn::Mul(hn::Add(line.high, tail), first), second);
}

/// log(x) times a positive constant, given as for `wide`.
template <class V>
HWY_NOINLINE V scaled_log(V x, double nearest, double rest) {
  const Wide<V> result = times(wide_log(x), wide<V>(nearest, rest));
  return hn::Add(result.high, hn::IfThenElseZero(hn::IsFinite(result.high), result.low));
}

template <class V>
HWY_INLINE auto is_whole(V x) {
  return hn::Eq(hn::Trunc(x), x);
}

}  // namespace math

template <class V>
HWY_NOINLINE V pow(V a, V b) {
  if (!math::has_fma) return lane_by_lane(a, b, [](auto x, auto y) { return std::pow(x, y); });
  const V zero = constant<V>(0);
  const V one = constant<V>(1);
  const V size = hn::IfThenElse(hn::Or(hn::Eq(b, zero), hn::Eq(hn::Abs(a), one)), one,
                                math::wide_exp(math::times(math::wide_log(hn::Abs(a)), b)));
  const auto whole = math::is_whole(b);
  const auto odd = hn::AndNot(math::is_whole(hn::Mul(b, constant<V>(0.5))), whole);
  const auto undefined = hn::AndNot(whole, hn::And(hn::Lt(a, zero), hn::IsFinite(a)));
  return hn::IfThenElse(undefined, splat(std::numeric_limits<Lane<V>>::quiet_NaN()),
                        hn::IfThenElse(odd, hn::CopySign(size, a), size));
}

template <class V>
HWY_NOINLINE V cbrt(V x) {
  if (!math::has_fma) {
    // In its own type, the C library's is off by up to 4 units in the last place.
    return lane_by_lane(x,
                        [](long double value) { return static_cast<Lane<V>>(std::cbrt(value)); });
  }
  const math::Wide<V> exponent = math::times(math::wide_log(hn::Abs(x)), math::one_third<V>());
  return hn::CopySign(math::wide_exp(exponent), x);
}

template <class V>
HWY_INLINE V log2(V x) {
  if (!math::has_fma) return lane_by_lane(x, [](auto value) { return std::log2(value); });
  return math::scaled_log(x, std::numbers::log2e, 0x1.777d0ffda0d24p-56);
}

template <class V>
HWY_INLINE V log10(V x) {
  if (!math::has_fma) return lane_by_lane(x, [](auto value) { return std::log10(value); });
  return math::scaled_log(x, std::numbers::log10e, 0x1.95355baaafad3p-57);
}

template <class V>
HWY_NOINLINE V exp2(V x) {
  const V limit = constant<V>(by_type<V>(152, 1077));
  x = at_most(at_least(x, hn::Neg(limit)), limit);
  const V offset = constant<V>(math::rounder<V> + 2 * math::exponent_bias<V>);
  const V biased = hn::Add(x, offset);
  const V fraction = hn::Sub(x, hn::Sub(biased, offset));
  return math::exp_of_parts<V>({hn::Mul(fraction, constant<V>(std::numbers::ln2)), biased});
}

template <class V>
HWY_NOINLINE V erfc(V x) {
  if (!math::has_fma) return lane_by_lane(x, [](auto value) { return std::erfc(value); });
  const V zero = constant<V>(0);
  const V size = hn::Abs(x);
  const V bell = math::wide_exp(math::times(math::Wide<V>{x, zero}, hn::Neg(x)));
  const V tail = hn::Mul(bell, scaled_erfc(size));
  return hn::IfThenElse(hn::Lt(size, constant<V>(0.5)),
                        hn::Sub(constant<V>(1), math::erf_near_zero(x)),
                        hn::IfThenElse(hn::Lt(x, zero), hn::Sub(constant<V>(2), tail), tail));
}

template <class V>
HWY_NOINLINE V hypot(V a, V b) {
  // A power of two keeps the larger square from overflowing, and from losing digits to underflow.
  const V size = hn::Add(hn::Abs(a), hn::Abs(b));
  const double limit = by_type<V>(0x1p50, 0x1p450);
  const double shift = by_type<V>(0x1p100, 0x1p700);
  const V unless_large =
      hn::IfThenElse(hn::Lt(size, constant<V>(1 / limit)), constant<V>(shift), constant<V>(1));
  const V scale =
      hn::IfThenElse(hn::Gt(size, constant<V>(limit)), constant<V>(1 / shift), unless_large);
  const V x = hn::Mul(a, scale);
  const V y = hn::Mul(b, scale);
  return hn::IfThenElse(hn::Or(hn::IsInf(a), hn::IsInf(b)),
                        splat(std::numeric_limits<Lane<V>>::infinity()),
                        hn::Div(hn::Sqrt(hn::MulAdd(x, x, hn::Mul(y, y))), scale));
}

template <class V>
HWY_NOINLINE V fmod(V a, V b) {
  const V zero = constant<V>(0);
  const V top = hn::Abs(a);
  const V bottom = hn::Abs(b);
  const V quotient = hn::Trunc(hn::Div(top, bottom));
  const auto inexact =
      hn::And(hn::Gt(quotient, constant<V>(math::rounder<V>)), hn::Gt(bottom, zero));
  if (!math::has_fma || !hn::AllFalse(hn::DFromV<V>(), inexact)) {
    return lane_by_lane(a, b, [](auto x, auto y) { return std::fmod(x, y); });
  }
  // The division may have rounded up to the next whole number.
  const V rest = hn::NegMulAdd(quotient, bottom, top);
  const V result = hn::Add(rest, hn::IfThenElseZero(hn::Lt(rest, zero), bottom));
  return hn::IfThenElse(hn::Lt(top, bottom), a, hn::CopySign(result, a));
}

/// Halves go away from zero, where Highway's Round takes them to the even side.
template <class V>
HWY_INLINE V round(V x) {
  const V size = hn::Abs(x);
  const V whole = hn::Trunc(size);
  const auto up = hn::Ge(hn::Sub(size, whole), constant<V>(0.5));
  return hn::CopySign(hn::Add(whole, hn::IfThenElseZero(up, constant<V>(1))), x);
}

}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
