// Elementary functions of vectors, good to a few units in the last place. NaN and infinity come
// out as from the scalar functions, which Highway's own do not promise.
//
// Here are those that layers inline. "angles-inl.hpp" and "exact_math-inl.hpp" build on them.

#if defined(TICKGRAPH_KERNELS_MATH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TICKGRAPH_KERNELS_MATH_INL
#undef TICKGRAPH_KERNELS_MATH_INL
#else
#define TICKGRAPH_KERNELS_MATH_INL
#endif

#include <cmath>
#include <limits>
#include <numbers>

#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {

template <class V>
using Lane = hn::TFromD<hn::DFromV<V>>;

template <class V>
HWY_INLINE V constant(double value) {
  return splat(static_cast<Lane<V>>(value));
}

template <class V>
constexpr double by_type(double for_float, double for_double) {
  return sizeof(Lane<V>) == sizeof(float) ? for_float : for_double;
}

/// For the values that no vector code serves well.
template <class V, class Scalar>
HWY_NOINLINE V lane_by_lane(V x, Scalar function) {
  std::array<Lane<V>, lanes<Lane<V>>> values{};
  store(x, values.data());
  for (auto& value : values) value = function(value);
  return load(values.data());
}

template <class V, class Scalar>
HWY_NOINLINE V lane_by_lane(V a, V b, Scalar function) {
  std::array<Lane<V>, lanes<Lane<V>>> others{};
  store(b, others.data());
  return lane_by_lane(
      a, [&, next = others.begin()](Lane<V> value) mutable { return function(value, *next++); });
}

namespace math {

/// Whether MulAdd rounds once. Only the baseline of x86 lacks that, and it has no vectors to lose.
inline constexpr bool has_fma = HWY_NATIVE_FMA != 0;

template <class V>
inline constexpr int mantissa_bits = std::numeric_limits<Lane<V>>::digits - 1;

template <class V>
inline constexpr double exponent_bias = by_type<V>(127, 1023);

/// Adding this rounds a small number to an integer, and leaves it in the sum's low bits.
template <class V>
inline constexpr double rounder = by_type<V>(0x1.8p23, 0x1.8p52);

// log(2) in two parts. The first is so short that its product with an exponent is exact.
inline constexpr double ln2_high = 0x1.62e4p-1;
inline constexpr double ln2_low = 0x1.7f7d1cf79abcap-20;

template <class V>
HWY_INLINE auto bits_of(V x) {
  return hn::BitCast(hn::RebindToUnsigned<hn::DFromV<V>>(), x);
}

/// The power of two whose biased exponent is in the low bits.
template <class V, class Bits>
HWY_INLINE V power_of_two(Bits exponent) {
  return hn::BitCast(hn::DFromV<V>(), hn::ShiftLeft<mantissa_bits<V>>(exponent));
}

/// The coefficients `term(0)`, `term(1)` and so on, as many as V's type needs.
template <class V, std::size_t ForFloat, std::size_t ForDouble>
constexpr auto series(double (*term)(int)) {
  std::array<double, static_cast<std::size_t>(by_type<V>(ForFloat, ForDouble))> terms{};
  for (std::size_t i = 0; i < terms.size(); ++i) terms[i] = term(static_cast<int>(i));
  return terms;
}

constexpr double factorial(int n) { return n == 0 ? 1 : n * factorial(n - 1); }
constexpr double exp_term(int n) { return 1 / factorial(n + 2); }
constexpr double atanh_term(int n) { return 2.0 / (2 * n + 3); }
constexpr double erf_term(int n) {
  return (n % 2 == 0 ? 2 : -2) * std::numbers::inv_sqrtpi / (factorial(n) * (2 * n + 1));
}

/// Horner's rule, the constant term first.
template <class V, std::size_t Size>
HWY_INLINE V polynomial(V x, const std::array<double, Size>& terms) {
  V sum = constant<V>(terms[Size - 1]);
  unroll<Size - 1>(
      [&](auto i) TICKGRAPH_LAMBDA { sum = hn::MulAdd(sum, x, constant<V>(terms[Size - 2 - i])); });
  return sum;
}

/// x = k log(2) + rest, for an integer k and |rest| <= log(2) / 2.
template <class V>
struct Reduced {
  V rest;
  V biased;  ///< holds k + bias in its low bits
};

template <class V>
HWY_INLINE Reduced<V> reduce(V x, double bias) {
  const V offset = constant<V>(rounder<V> + bias);
  const V biased = hn::MulAdd(x, constant<V>(std::numbers::log2e), offset);
  const V k = hn::Sub(biased, offset);
  return {hn::NegMulAdd(k, constant<V>(ln2_low), hn::NegMulAdd(k, constant<V>(ln2_high), x)),
          biased};
}

/// exp(x) - 1 for |x| <= log(2) / 2.
template <class V>
HWY_INLINE V expm1_near_zero(V x) {
  static constexpr auto terms = series<V, 6, 12>(exp_term);
  return hn::MulAdd(hn::Mul(x, x), polynomial(x, terms), x);
}

template <class V>
struct Fraction {
  V top;
  V bottom;
};

/// tanh(step x) for |step x| <= log(2) / 4, from Lambert's continued fraction. Callers fold its
/// division into their own.
template <class V>
HWY_INLINE Fraction<V> tanh_near_zero(V x, double step) {
  const V square = hn::Mul(x, x);
  const double s = step * step;
  if constexpr (sizeof(Lane<V>) == sizeof(float)) {
    return {hn::Mul(x, polynomial(square, std::array{step, step * s / 15})),
            polynomial(square, std::array{1.0, s * 2 / 5})};
  } else {
    return {hn::Mul(x, polynomial(square, std::array{step, step * s * 4 / 33, step * s * s / 495})),
            polynomial(square, std::array{1.0, s * 5 / 11, s * s * 2 / 99, s * s * s / 10395})};
  }
}

/// x, limited to just beyond where exp(x) underflows and exp(x) / 2 overflows.
template <class V>
HWY_INLINE V within_exp_range(V x) {
  return at_most(at_least(x, constant<V>(by_type<V>(-105, -746))),
                 constant<V>(by_type<V>(90, 711)));
}

/// Two factors of 2^k, so that a product with them can overflow and underflow as it should.
/// `biased` holds k plus twice the bias in its low bits.
template <class V>
HWY_INLINE std::array<V, 2> factors_of_power(V biased) {
  const auto half = hn::ShiftRight<1>(bits_of(biased));
  return {power_of_two<V>(half), power_of_two<V>(hn::Sub(bits_of(biased), half))};
}

/// 2^k exp(rest), with k biased as for `factors_of_power`.
template <class V>
HWY_INLINE V exp_of_parts(Reduced<V> x) {
  const auto [first, second] = factors_of_power(x.biased);
  return hn::Mul(hn::MulAdd(expm1_near_zero(x.rest), first, first), second);
}

/// x = 2^k (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
template <class V>
struct Normalized {
  V k;
  V f;
};

template <class V>
HWY_INLINE Normalized<V> normalize(V x) {
  const auto denormal = hn::Lt(x, splat(std::numeric_limits<Lane<V>>::min()));
  const V normal = hn::IfThenElse(denormal, hn::Mul(x, constant<V>(0x1p54)), x);
  const V one = constant<V>(1);
  const auto low = bits_of(constant<V>(std::numbers::sqrt2 / 2));
  const auto exponent =
      hn::ShiftRight<mantissa_bits<V>>(hn::Add(bits_of(normal), hn::Sub(bits_of(one), low)));
  const auto mantissa =
      hn::Sub(hn::Add(bits_of(normal), bits_of(one)), hn::ShiftLeft<mantissa_bits<V>>(exponent));
  const V biased = hn::Or(hn::BitCast(hn::DFromV<V>(), exponent), constant<V>(rounder<V>));
  return {hn::Sub(hn::Sub(biased, constant<V>(rounder<V> + exponent_bias<V>)),
                  hn::IfThenElseZero(denormal, constant<V>(54))),
          hn::Sub(hn::BitCast(hn::DFromV<V>(), mantissa), one)};
}

/// `result` where x is positive and finite, and elsewhere what every logarithm gives.
template <class V>
HWY_INLINE V with_log_limits(V x, V result) {
  using Limits = std::numeric_limits<Lane<V>>;
  const V zero = constant<V>(0);
  const V infinity = splat(Limits::infinity());
  const V outside = hn::IfThenElse(hn::Eq(x, zero), hn::Neg(infinity), splat(Limits::quiet_NaN()));
  return hn::IfThenElse(hn::Gt(x, zero), hn::IfThenElse(hn::Eq(x, infinity), x, result), outside);
}

/// erf(x) for |x| <= 0.75.
template <class V>
HWY_INLINE V erf_near_zero(V x) {
  static constexpr auto terms = series<V, 9, 16>(erf_term);
  return hn::Mul(x, polynomial(hn::Mul(x, x), terms));
}

}  // namespace math

template <class V>
HWY_INLINE V exp(V x) {
  return math::exp_of_parts(math::reduce(math::within_exp_range(x), 2 * math::exponent_bias<V>));
}

/// exp(x) - 1.
template <class V>
HWY_INLINE V expm1(V x) {
  x = at_most(at_least(x, constant<V>(-40)), constant<V>(by_type<V>(89, 710)));
  // Half of 2^k stays finite for as long as the result does.
  const auto [rest, biased] = math::reduce(x, math::exponent_bias<V> - 1);
  const V scale = math::power_of_two<V>(math::bits_of(biased));
  const V half = hn::MulAdd(math::expm1_near_zero(rest), scale, hn::Sub(scale, constant<V>(0.5)));
  return hn::Add(half, half);
}

template <class V>
HWY_INLINE V log(V x) {
  const auto [k, f] = math::normalize(x);
  // log(1 + f) = 2 atanh(s) = f - s (f - the series' tail).
  static constexpr auto terms = math::series<V, 4, 10>(math::atanh_term);
  const V s = hn::Div(f, hn::Add(f, constant<V>(2)));
  const V square = hn::Mul(s, s);
  const V small = hn::NegMulAdd(s, hn::NegMulAdd(square, math::polynomial(square, terms), f),
                                hn::MulAdd(k, constant<V>(math::ln2_low), f));
  return math::with_log_limits(x, hn::MulAdd(k, constant<V>(math::ln2_high), small));
}

/// log(1 + x).
template <class V>
HWY_INLINE V log1p(V x) {
  const V sum = hn::Add(x, constant<V>(1));
  const V lost = hn::Div(hn::Sub(x, hn::Sub(sum, constant<V>(1))), sum);
  return hn::Add(log(sum), hn::IfThenZeroElse(hn::IsNaN(lost), lost));
}

template <class V>
HWY_INLINE V tanh(V x) {
  const V size = at_most(hn::Abs(x), constant<V>(by_type<V>(10, 20)));
  // size = k log(2) / 2 + rest. tanh flattens faster than the rounding error of that grows.
  const V offset = constant<V>(math::rounder<V> + math::exponent_bias<V>);
  const V biased = hn::MulAdd(size, constant<V>(2 * std::numbers::log2e), offset);
  const V rest = hn::NegMulAdd(hn::Sub(biased, offset), constant<V>(std::numbers::ln2 / 2), size);
  const auto [top, bottom] = math::tanh_near_zero(rest, 1);
  // With e = exp(2 size) = 2^k (bottom + top) / (bottom - top), the result is (e - 1) / (e + 1).
  const V scale = math::power_of_two<V>(math::bits_of(biased));
  const V one = constant<V>(1);
  const V above = hn::MulAdd(hn::Add(scale, one), top, hn::Mul(hn::Sub(scale, one), bottom));
  const V below = hn::MulAdd(hn::Sub(bottom, top), constant<V>(2), above);
  return hn::CopySignToAbs(hn::Div(above, below), x);
}

/// 1 / (1 + exp(-x)). Results too small for a normal number may come out as zero.
template <class V>
HWY_INLINE V sigmoid(V x) {
  x = at_most(at_least(hn::Neg(x), constant<V>(-40)), constant<V>(by_type<V>(89, 710)));
  const auto [rest, biased] = math::reduce(x, math::exponent_bias<V>);
  const auto [top, bottom] = math::tanh_near_zero(rest, 0.5);
  const V scale = math::power_of_two<V>(math::bits_of(biased));
  const V above = hn::Sub(bottom, top);
  return hn::Div(above, hn::MulAdd(hn::Add(bottom, top), scale, above));
}

/// exp(x^2) erfc(x) for x >= 0, up to where erfc rounds to zero. scripts/fit_erfc.py fits it.
template <class V>
HWY_INLINE V scaled_erfc(V x) {
  x = at_most(x, constant<V>(by_type<V>(11, 28)));
  const V inverse = hn::Div(constant<V>(1), hn::Add(x, constant<V>(2)));
  const V t = hn::MulSub(hn::Add(x, x), inverse, constant<V>(1));
  if constexpr (sizeof(Lane<V>) == sizeof(float)) {
    static constexpr std::array terms{
        1.02158271,    -0.687160713,    0.279471707,     -0.0364414516, -0.021504993, 0.0064741092,
        0.00305958398, -0.000828975242, -0.000587706004, 4.56321511e-5, 6.73049058e-5};
    return hn::Mul(math::polynomial(t, terms), inverse);
  } else {
    static constexpr std::array terms{
        1.021582705242023,      -0.68716068441381073,    0.27947209255604722,
        -0.036442231506860552,  -0.02151066188904168,    0.0064791850670438817,
        0.0030906120488752504,  -0.00083729605056672963, -0.00066307338068121352,
        3.4371323474993359e-5,  0.00014446984782779867,  3.4149542429108161e-5,
        -2.1691996160279536e-5, -1.6123253296994565e-5,  -1.1390657822713735e-6,
        3.6491155511638768e-6,  2.0320581529689919e-6,   -5.1513135929478648e-9,
        -6.1809667702485275e-7, -3.2001443278588943e-7,  4.6240027868592789e-8,
        1.120824619736229e-7,   2.4107696115186399e-8,   -1.4966772746772724e-8,
        -5.8984007796133491e-9};
    return hn::Mul(math::polynomial(t, terms), inverse);
  }
}

template <class V>
HWY_NOINLINE V erf(V x) {
  const V size = hn::Abs(x);
  const V far = hn::NegMulAdd(exp(hn::Neg(hn::Mul(x, x))), scaled_erfc(size), constant<V>(1));
  const auto is_near = hn::Lt(size, constant<V>(0.75));
  return hn::CopySign(hn::IfThenElse(is_near, math::erf_near_zero(size), far), x);
}

}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
