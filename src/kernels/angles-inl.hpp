// The circular and hyperbolic functions and their inverses, with the promises of "math-inl.hpp".
// Most are so long that a call costs nothing beside them, so each is compiled once.

#if defined(TICKGRAPH_KERNELS_ANGLES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TICKGRAPH_KERNELS_ANGLES_INL
#undef TICKGRAPH_KERNELS_ANGLES_INL
#else
#define TICKGRAPH_KERNELS_ANGLES_INL
#endif

#include <cmath>
#include <limits>
#include <numbers>

#include "kernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {
namespace math {

constexpr double sin_term(int n) { return (n % 2 == 0 ? -1 : 1) / factorial(2 * n + 3); }
constexpr double cos_term(int n) { return (n % 2 == 0 ? -1 : 1) / factorial(2 * n + 2); }
constexpr double atan_term(int n) { return (n % 2 == 0 ? -1.0 : 1.0) / (2 * n + 3); }

/// What pi / 2 loses when it is rounded to V's type.
template <class V>
inline constexpr double half_pi_low = by_type<V>(-0x1.777a5cp-25, 0x1.1a62633145c07p-54);

/// Whether `turn` can take every lane. It needs exact products with multiples of pi / 2.
template <class V>
HWY_INLINE bool is_moderate(V x) {
  const auto large = hn::Gt(hn::Abs(x), constant<V>(by_type<V>(0x1p16, 0x1p30)));
  return has_fma && hn::AllFalse(hn::DFromV<V>(), large);
}

/// An angle as k pi / 2 + rest, for an integer k and |rest| <= pi / 4.
template <class V>
struct Turned {
  V sine;    ///< of the rest
  V cosine;  ///< of the rest
  V biased;  ///< holds k in its low bits

  HWY_INLINE auto is_odd() const {
    const auto one = hn::Set(hn::RebindToUnsigned<hn::DFromV<V>>(), 1);
    return hn::RebindMask(hn::DFromV<V>(), hn::TestBit(bits_of(biased), one));
  }
};

/// The angle x + quarters pi / 2, for x >= 0.
template <class V>
HWY_INLINE Turned<V> turn(V x, int quarters) {
  // pi / 2 comes in three parts that each fill V's type.
  const V offset = constant<V>(rounder<V> + quarters);
  const V biased = hn::MulAdd(x, constant<V>(2 * std::numbers::inv_pi), offset);
  const V k = hn::Sub(biased, offset);
  V rest = hn::NegMulAdd(k, constant<V>(std::numbers::pi / 2), x);
  rest = hn::NegMulAdd(k, constant<V>(half_pi_low<V>), rest);
  rest = hn::NegMulAdd(k, constant<V>(by_type<V>(-0x1.ee59dap-50, -0x1.f1976b7ed8fbcp-110)), rest);

  static constexpr auto odd_terms = series<V, 4, 8>(sin_term);
  static constexpr auto even_terms = series<V, 5, 8>(cos_term);
  const V square = hn::Mul(rest, rest);
  return {hn::MulAdd(hn::Mul(rest, square), polynomial(square, odd_terms), rest),
          hn::MulAdd(square, polynomial(square, even_terms), constant<V>(1)), biased};
}

/// The lowest bit of k chooses between the sine and the cosine, and the next gives the sign.
template <class V>
HWY_INLINE V sine_of(Turned<V> angle) {
  const hn::DFromV<V> tag;
  constexpr int last_bit = 8 * sizeof(Lane<V>) - 1;
  const V sign = hn::And(hn::BitCast(tag, hn::ShiftLeft<last_bit - 1>(bits_of(angle.biased))),
                         hn::SignBit(tag));
  return hn::Xor(hn::IfThenElse(angle.is_odd(), angle.cosine, angle.sine), sign);
}

/// An odd function of x, from its value at |x|.
template <class V>
HWY_INLINE V mirrored(V value, V x) {
  return hn::Xor(value, hn::And(x, hn::SignBit(hn::DFromV<V>())));
}

/// 1 - x^2, which keeps its digits beside 1 and -1.
template <class V>
HWY_INLINE V one_minus_square(V x) {
  const V one = constant<V>(1);
  return has_fma ? hn::NegMulAdd(x, x, one) : hn::Mul(hn::Sub(one, x), hn::Add(one, x));
}

/// exp(x) / 2, which is finite for a little longer than exp(x).
template <class V>
HWY_INLINE V half_exp(V x) {
  return exp_of_parts(reduce(within_exp_range(x), 2 * exponent_bias<V> - 1));
}

/// log(1 + excess), but log(2 x) where x is so large that its square in `excess` could overflow.
template <class V>
HWY_NOINLINE V area(V x, V excess) {
  const auto huge = hn::Gt(x, constant<V>(0x1p60));
  return hn::Add(log1p(hn::IfThenElse(huge, x, excess)),
                 hn::IfThenElseZero(huge, constant<V>(std::numbers::ln2)));
}

}  // namespace math

template <class V>
HWY_INLINE V sin(V x) {
  if (!math::is_moderate(x)) return lane_by_lane(x, [](auto value) { return std::sin(value); });
  return math::mirrored(math::sine_of(math::turn(hn::Abs(x), 0)), x);
}

template <class V>
HWY_INLINE V cos(V x) {
  if (!math::is_moderate(x)) return lane_by_lane(x, [](auto value) { return std::cos(value); });
  return math::sine_of(math::turn(hn::Abs(x), 1));
}

template <class V>
HWY_NOINLINE V tan(V x) {
  if (!math::is_moderate(x)) return lane_by_lane(x, [](auto value) { return std::tan(value); });
  const math::Turned<V> angle = math::turn(hn::Abs(x), 0);
  const V top = hn::IfThenElse(angle.is_odd(), hn::Neg(angle.cosine), angle.sine);
  return math::mirrored(hn::Div(top, hn::IfThenElse(angle.is_odd(), angle.sine, angle.cosine)), x);
}

template <class V>
HWY_NOINLINE V atan(V x) {
  // atan |x| = k pi / 2 + atan(z), where k is 0, 1/2 or 1, and |z| <= tan(pi / 8).
  const V size = hn::Abs(x);
  const V one = constant<V>(1);
  const auto low = hn::Lt(size, constant<V>(std::numbers::sqrt2 - 1));
  const auto high = hn::Gt(size, constant<V>(std::numbers::sqrt2 + 1));
  const V k = hn::IfThenZeroElse(low, hn::IfThenElse(high, one, constant<V>(0.5)));
  const V turned = hn::Div(hn::IfThenElse(high, hn::Neg(one), hn::Sub(size, one)),
                           hn::IfThenElse(high, size, hn::Add(size, one)));
  const V z = hn::IfThenElse(low, size, turned);

  static constexpr auto terms = math::series<V, 9, 20>(math::atan_term);
  const V square = hn::Mul(z, z);
  const V tail = hn::MulAdd(hn::Mul(z, square), math::polynomial(square, terms),
                            hn::Mul(k, constant<V>(math::half_pi_low<V>)));
  return math::mirrored(hn::MulAdd(k, constant<V>(std::numbers::pi / 2), hn::Add(z, tail)), x);
}

template <class V>
HWY_NOINLINE V atan2(V y, V x) {
  // Two zeros lie on the x axis, and two infinities on a diagonal.
  const V one = constant<V>(1);
  const V of_equals = hn::IfThenZeroElse(hn::Eq(y, constant<V>(0)), one);
  const V ratio = hn::IfThenElse(hn::Eq(hn::Abs(y), hn::Abs(x)), of_equals, hn::Abs(hn::Div(y, x)));
  const V angle = atan(ratio);
  const V behind =
      hn::Sub(constant<V>(std::numbers::pi), hn::Sub(angle, constant<V>(2 * math::half_pi_low<V>)));
  const auto is_behind = hn::Lt(hn::CopySign(one, x), constant<V>(0));
  return math::mirrored(hn::IfThenElse(is_behind, behind, angle), y);
}

template <class V>
HWY_INLINE V asin(V x) {
  return atan(hn::Div(x, hn::Sqrt(math::one_minus_square(x))));
}

template <class V>
HWY_INLINE V acos(V x) {
  const V half = atan(hn::Sqrt(hn::Div(hn::Sub(constant<V>(1), x), hn::Add(constant<V>(1), x))));
  return hn::Add(half, half);
}

template <class V>
HWY_NOINLINE V sinh(V x) {
  const V size = hn::Abs(x);
  const V less_one = expm1(size);
  const V twice = hn::Add(less_one, hn::Div(less_one, hn::Add(less_one, constant<V>(1))));
  const V near = hn::Mul(twice, constant<V>(0.5));
  return hn::CopySign(hn::IfThenElse(hn::Lt(size, constant<V>(20)), near, math::half_exp(size)), x);
}

template <class V>
HWY_NOINLINE V cosh(V x) {
  const V half = math::half_exp(hn::Abs(x));
  return hn::Add(half, hn::Div(constant<V>(0.25), half));
}

template <class V>
HWY_INLINE V asinh(V x) {
  const V size = hn::Abs(x);
  const V one = constant<V>(1);
  const V root_less_one = hn::Div(hn::Mul(x, x), hn::Add(hn::Sqrt(hn::MulAdd(x, x, one)), one));
  return hn::CopySign(math::area(size, hn::Add(size, root_less_one)), x);
}

template <class V>
HWY_INLINE V acosh(V x) {
  const V above = hn::Sub(x, constant<V>(1));
  // With |x| + 1, the root is NaN for every x below 1.
  const V root = hn::Sqrt(hn::Mul(above, hn::Add(hn::Abs(x), constant<V>(1))));
  return math::area(x, hn::Add(above, root));
}

template <class V>
HWY_NOINLINE V atanh(V x) {
  const V size = hn::Abs(x);
  const V twice = log1p(hn::Div(hn::Add(size, size), hn::Sub(constant<V>(1), size)));
  return hn::CopySign(hn::Mul(twice, constant<V>(0.5)), x);
}

}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
