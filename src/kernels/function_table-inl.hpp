// The table of elementwise functions and operators.
//
// A row has the facts of "kernels/function.hpp", the vector code and the derivative. The
// activation, the fusions, the ONNX operator and the tests follow from it. To give users a module
// and a function for it, declare those in "tickgraph/modules/elementwise.hpp" or "arithmetic.hpp".
// The derivatives at kinks are PyTorch's.
//
// `slope` is the derivative once more, as a formula from which `grad` and its kin make nodes. It
// has
// + - * /, comparisons that give 0 or 1, and the rows of this table by their names. A function's is
// in its input x, its output y and its arguments p and q. An operator's are in a, b and y: first
// that by a, and after a semicolon that by b.

#if defined(TICKGRAPH_KERNELS_FUNCTION_TABLE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TICKGRAPH_KERNELS_FUNCTION_TABLE_INL
#undef TICKGRAPH_KERNELS_FUNCTION_TABLE_INL
#else
#define TICKGRAPH_KERNELS_FUNCTION_TABLE_INL
#endif

#include <cmath>
#include <numbers>
#include <type_traits>

#include "kernels/angles-inl.hpp"
#include "kernels/exact_math-inl.hpp"
#include "kernels/function.hpp"
#include "kernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE::table {

template <class... Row>
struct Rows {
  static constexpr std::array facts{[] {
    Facts whole = Row::facts;
    whole.slope = Row::slope;
    return whole;
  }()...};

  /// Calls `visit` with the row of this index, made from `arguments`.
  template <class Visit, class... Argument>
  static HWY_INLINE void with(std::size_t index, Visit visit, Argument... arguments) {
    std::size_t next = 0;
    static_cast<void>(((index == next++ && (visit(make<Row>(arguments...)), true)) || ...));
  }

 private:
  template <class Chosen, class... Argument>
  static HWY_INLINE Chosen make(Argument... arguments) {
    Chosen row{};
    if constexpr (sizeof...(Argument) > 0) row.take(arguments...);
    return row;
  }
};

// A function gives y from x, and dx from dy and whichever of x and y it `reads`.

inline constexpr Interval positive{0.5, 3};
inline constexpr Interval within_one{-0.9, 0.9};

struct Arguments {
  double first = 0;
  double second = 0;

  HWY_INLINE void take(const Function* function) {
    first = function->first;
    second = function->second;
  }
};

template <class V>
struct Identity : Arguments {
  static constexpr Facts facts{.name = "identity", .reads = Reads::output};
  static constexpr auto slope = "1";

  HWY_INLINE V forward(V x) const { return x; }
  HWY_INLINE V backward(V /*y*/, V dy) const { return dy; }
};

template <class V>
struct Relu : Arguments {
  static constexpr Facts facts{"relu", "ReLU", "Relu", Reads::output};
  static constexpr auto slope = "y > 0";

  HWY_INLINE V forward(V x) const { return at_least(x, constant<V>(0)); }
  HWY_INLINE V backward(V y, V dy) const {
    return hn::IfThenZeroElse(hn::Le(y, constant<V>(0)), dy);
  }
};

template <class V>
struct LeakyRelu : Arguments {
  static constexpr Facts facts{"leaky_relu", "LeakyReLU", {}, Reads::output_if_rising, 1, 0.01};
  static constexpr auto slope = "(x > 0) + p * (x <= 0)";

  HWY_INLINE V forward(V x) const { return backward(x, x); }
  HWY_INLINE V backward(V x_or_y, V dy) const {
    return hn::IfThenElse(hn::Gt(x_or_y, constant<V>(0)), dy, hn::Mul(dy, constant<V>(first)));
  }
};

template <class V>
struct Tanh : Arguments {
  static constexpr Facts facts{
      .name = "tanh", .type = "Tanh", .onnx = "Tanh", .reads = Reads::output, .exact = ::tanhl};
  static constexpr auto slope = "1 - y * y";

  HWY_INLINE V forward(V x) const { return tanh(x); }
  HWY_INLINE V backward(V y, V dy) const {
    return hn::Mul(dy, hn::NegMulAdd(y, y, constant<V>(1)));
  }
};

template <class V>
struct Sigmoid : Arguments {
  static constexpr Facts facts{"sigmoid", "Sigmoid", "Sigmoid", Reads::output};
  static constexpr auto slope = "y * (1 - y)";

  HWY_INLINE V forward(V x) const { return sigmoid(x); }
  HWY_INLINE V backward(V y, V dy) const {
    return hn::Mul(dy, hn::Mul(y, hn::Sub(constant<V>(1), y)));
  }
};

template <class V>
struct Gelu : Arguments {
  static constexpr Facts facts{"gelu", "GELU"};
  static constexpr auto slope =
      "erfc(x * -0.7071067811865476) / 2 + x * exp(x * x / -2) * 0.3989422804014327";

  static HWY_INLINE V bell(V x) { return exp(hn::Mul(hn::Mul(x, constant<V>(-0.5)), x)); }
  static HWY_INLINE V distribution(V x, V height) {
    const V scaled = scaled_erfc(hn::Mul(hn::Abs(x), constant<V>(std::numbers::sqrt2 / 2)));
    const V tail = hn::Mul(hn::Mul(height, constant<V>(0.5)), scaled);
    return hn::IfThenElse(hn::Lt(x, constant<V>(0)), tail, hn::Sub(constant<V>(1), tail));
  }

  HWY_INLINE V forward(V x) const { return hn::Mul(x, distribution(x, bell(x))); }
  HWY_INLINE V backward(V x, V dy) const {
    const V height = bell(x);
    const V density = hn::Mul(height, constant<V>(std::numbers::inv_sqrtpi / std::numbers::sqrt2));
    return hn::Mul(dy, hn::MulAdd(x, density, distribution(x, height)));
  }
};

/// x sigmoid(linear x + cubic x^3), for the two rows after it.
template <class V, class Row>
struct Gated : Arguments {
  static HWY_INLINE V odd_cubic(V x, double third) {
    if (Row::cubic == 0) return hn::Mul(x, constant<V>(Row::linear));
    return hn::Mul(x, hn::MulAdd(hn::Mul(x, x), constant<V>(third), constant<V>(Row::linear)));
  }
  HWY_INLINE V forward(V x) const { return hn::Mul(x, sigmoid(odd_cubic(x, Row::cubic))); }
  HWY_INLINE V backward(V x, V dy) const {
    const V gate = sigmoid(odd_cubic(x, Row::cubic));
    const V gate_slope = hn::Mul(gate, hn::Sub(constant<V>(1), gate));
    return hn::Mul(dy, hn::MulAdd(odd_cubic(x, 3 * Row::cubic), gate_slope, gate));
  }
};

template <class V>
struct GeluTanh : Gated<V, GeluTanh<V>> {
  static constexpr Facts facts{"gelu_tanh"};
  static constexpr auto slope =
      "sigmoid(x * (1.5957691216057308 + 0.07135481627260025 * x * x)) + y * "
      "sigmoid(x * (-1.5957691216057308 - 0.07135481627260025 * x * x)) * "
      "(1.5957691216057308 + 0.21406444881780073 * x * x)";
  static constexpr double linear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  static constexpr double cubic = linear * 0.044715;
};

template <class V>
struct Silu : Gated<V, Silu<V>> {
  static constexpr Facts facts{"silu", "SiLU"};
  static constexpr auto slope = "sigmoid(x) + y * sigmoid(-x)";
  static constexpr double linear = 1;
  static constexpr double cubic = 0;
};

template <class V>
struct HardSwish : Arguments {
  static constexpr Facts facts{"hard_swish", {}, "HardSwish"};
  static constexpr auto slope = "(x > -3) * (x < 3) * (x / 3 + 0.5) + (x >= 3)";

  HWY_INLINE V forward(V x) const {
    const V gate = hn::Mul(hn::Add(x, constant<V>(3)), constant<V>(1.0 / 6));
    return hn::Mul(x, at_most(at_least(gate, constant<V>(0)), constant<V>(1)));
  }
  HWY_INLINE V backward(V x, V dy) const {
    const V between = hn::Mul(dy, hn::MulAdd(x, constant<V>(1.0 / 3), constant<V>(0.5)));
    return hn::IfThenZeroElse(hn::Le(x, constant<V>(-3)),
                              hn::IfThenElse(hn::Ge(x, constant<V>(3)), dy, between));
  }
};

template <class V>
struct Elu : Arguments {
  static constexpr Facts facts{"elu", "ELU", {}, Reads::output_if_rising, 1, 1.0};
  static constexpr auto slope = "(x > 0) + (x <= 0) * p * exp(x * (x <= 0))";

  HWY_INLINE V forward(V x) const {
    return hn::IfThenElse(hn::Gt(x, constant<V>(0)), x, hn::Mul(constant<V>(first), expm1(x)));
  }
  HWY_INLINE V backward(V x_or_y, V dy) const {
    const V slope =
        first >= 0 ? hn::Add(x_or_y, constant<V>(first)) : hn::Mul(constant<V>(first), exp(x_or_y));
    return hn::IfThenElse(hn::Gt(x_or_y, constant<V>(0)), dy, hn::Mul(dy, slope));
  }
};

template <class V>
struct Softplus : Arguments {
  static constexpr Facts facts{"softplus", "Softplus", "Softplus", Reads::output};
  static constexpr auto slope = "-expm1(-y)";

  HWY_INLINE V forward(V x) const {
    return hn::Add(at_least(x, constant<V>(0)), log1p(exp(hn::Neg(hn::Abs(x)))));
  }
  HWY_INLINE V backward(V y, V dy) const { return hn::Mul(dy, hn::Neg(expm1(hn::Neg(y)))); }
};

template <class V>
struct Exp : Arguments {
  static constexpr Facts facts{
      .name = "exp", .type = "Exp", .onnx = "Exp", .reads = Reads::output, .exact = ::expl};
  static constexpr auto slope = "y";

  HWY_INLINE V forward(V x) const { return exp(x); }
  HWY_INLINE V backward(V y, V dy) const { return hn::Mul(dy, y); }
};

template <class V>
struct Log : Arguments {
  static constexpr Facts facts{
      .name = "log", .type = "Log", .onnx = "Log", .samples = positive, .exact = ::logl};
  static constexpr auto slope = "1 / x";

  HWY_INLINE V forward(V x) const { return log(x); }
  HWY_INLINE V backward(V x, V dy) const { return hn::Div(dy, x); }
};

template <class V>
struct Sqrt : Arguments {
  static constexpr Facts facts{.name = "sqrt",
                               .type = "Sqrt",
                               .onnx = "Sqrt",
                               .reads = Reads::output,
                               .samples = positive,
                               .exact = ::sqrtl};
  static constexpr auto slope = "0.5 / y";

  HWY_INLINE V forward(V x) const { return hn::Sqrt(x); }
  HWY_INLINE V backward(V y, V dy) const { return hn::Div(dy, hn::Add(y, y)); }
};

template <class V>
struct Abs : Arguments {
  static constexpr Facts facts{.name = "abs", .type = "Abs", .onnx = "Abs", .exact = ::fabsl};
  static constexpr auto slope = "(x > 0) - (x < 0)";

  HWY_INLINE V forward(V x) const { return hn::Abs(x); }
  HWY_INLINE V backward(V x, V dy) const {
    return hn::IfThenElseZero(hn::Gt(hn::Abs(x), constant<V>(0)),
                              hn::Mul(dy, hn::CopySign(constant<V>(1), x)));
  }
};

template <class V>
struct Power : Arguments {
  static constexpr Facts facts{
      .name = "power", .type = "Power", .argument_count = 1, .samples = positive};
  static constexpr auto slope = "p * power(x, p - 1)";

  static HWY_INLINE V raise(V x, double power) {
    const V one = constant<V>(1);
    if (power == 0) return one;
    if (power == 1) return x;
    if (power == 2) return hn::Mul(x, x);
    if (power == 3) return hn::Mul(hn::Mul(x, x), x);
    if (power == -1) return hn::Div(one, x);
    if (power == -2) return hn::Div(hn::Div(one, x), x);
    if (power == 0.5) return hn::Sqrt(x);
    if (power == -0.5) return hn::Div(one, hn::Sqrt(x));
    return pow(x, constant<V>(power));
  }

  HWY_INLINE V forward(V x) const { return raise(x, first); }
  HWY_INLINE V backward(V x, V dy) const {
    if (first == 0) return constant<V>(0);
    return hn::Mul(dy, hn::Mul(constant<V>(first), raise(x, first - 1)));
  }
};

template <class V>
struct Clamp : Arguments {
  static constexpr Facts facts{.name = "clamp", .type = "Clamp", .argument_count = 2};
  static constexpr auto slope = "(x >= p) * (x <= q)";

  HWY_INLINE V forward(V x) const {
    return at_most(at_least(x, constant<V>(first)), constant<V>(second));
  }
  HWY_INLINE V backward(V x, V dy) const {
    return hn::IfThenElseZero(
        hn::And(hn::Ge(x, constant<V>(first)), hn::Le(x, constant<V>(second))), dy);
  }
};

template <class V>
struct Sin : Arguments {
  static constexpr Facts facts{.name = "sin", .type = "Sin", .onnx = "Sin", .exact = ::sinl};
  static constexpr auto slope = "cos(x)";

  HWY_INLINE V forward(V x) const { return sin(x); }
  HWY_INLINE V backward(V x, V dy) const { return hn::Mul(dy, cos(x)); }
};

template <class V>
struct Cos : Arguments {
  static constexpr Facts facts{.name = "cos", .type = "Cos", .onnx = "Cos", .exact = ::cosl};
  static constexpr auto slope = "-sin(x)";

  HWY_INLINE V forward(V x) const { return cos(x); }
  HWY_INLINE V backward(V x, V dy) const { return hn::Mul(dy, hn::Neg(sin(x))); }
};

template <class V>
struct Tan : Arguments {
  static constexpr Facts facts{.name = "tan",
                               .type = "Tan",
                               .onnx = "Tan",
                               .reads = Reads::output,
                               .samples = within_one,
                               .exact = ::tanl};
  static constexpr auto slope = "1 + y * y";

  HWY_INLINE V forward(V x) const { return tan(x); }
  HWY_INLINE V backward(V y, V dy) const { return hn::Mul(dy, hn::MulAdd(y, y, constant<V>(1))); }
};

template <class V>
struct Asin : Arguments {
  static constexpr Facts facts{
      .name = "asin", .type = "Asin", .onnx = "Asin", .samples = within_one, .exact = ::asinl};
  static constexpr auto slope = "1 / sqrt((1 - x) * (1 + x))";

  HWY_INLINE V forward(V x) const { return asin(x); }
  HWY_INLINE V backward(V x, V dy) const {
    return hn::Div(dy, hn::Sqrt(math::one_minus_square(x)));
  }
};

template <class V>
struct Acos : Arguments {
  static constexpr Facts facts{
      .name = "acos", .type = "Acos", .onnx = "Acos", .samples = within_one, .exact = ::acosl};
  static constexpr auto slope = "-1 / sqrt((1 - x) * (1 + x))";

  HWY_INLINE V forward(V x) const { return acos(x); }
  HWY_INLINE V backward(V x, V dy) const { return Asin<V>().backward(x, hn::Neg(dy)); }
};

template <class V>
struct Atan : Arguments {
  static constexpr Facts facts{.name = "atan", .type = "Atan", .onnx = "Atan", .exact = ::atanl};
  static constexpr auto slope = "1 / (1 + x * x)";

  HWY_INLINE V forward(V x) const { return atan(x); }
  HWY_INLINE V backward(V x, V dy) const { return hn::Div(dy, hn::MulAdd(x, x, constant<V>(1))); }
};

template <class V>
struct Sinh : Arguments {
  static constexpr Facts facts{.name = "sinh", .type = "Sinh", .onnx = "Sinh", .exact = ::sinhl};
  static constexpr auto slope = "cosh(x)";

  HWY_INLINE V forward(V x) const { return sinh(x); }
  HWY_INLINE V backward(V x, V dy) const { return hn::Mul(dy, cosh(x)); }
};

template <class V>
struct Cosh : Arguments {
  static constexpr Facts facts{.name = "cosh", .type = "Cosh", .onnx = "Cosh", .exact = ::coshl};
  static constexpr auto slope = "sinh(x)";

  HWY_INLINE V forward(V x) const { return cosh(x); }
  HWY_INLINE V backward(V x, V dy) const { return hn::Mul(dy, sinh(x)); }
};

template <class V>
struct Asinh : Arguments {
  static constexpr Facts facts{
      .name = "asinh", .type = "Asinh", .onnx = "Asinh", .exact = ::asinhl};
  static constexpr auto slope = "1 / sqrt(1 + x * x)";

  HWY_INLINE V forward(V x) const { return asinh(x); }
  HWY_INLINE V backward(V x, V dy) const {
    return hn::Div(dy, hn::Sqrt(hn::MulAdd(x, x, constant<V>(1))));
  }
};

template <class V>
struct Acosh : Arguments {
  static constexpr Facts facts{.name = "acosh",
                               .type = "Acosh",
                               .onnx = "Acosh",
                               .samples = Interval{1.25, 4},
                               .exact = ::acoshl};
  static constexpr auto slope = "1 / sqrt((x - 1) * (x + 1))";

  HWY_INLINE V forward(V x) const { return acosh(x); }
  HWY_INLINE V backward(V x, V dy) const {
    return hn::Div(dy, hn::Sqrt(hn::Sub(constant<V>(0), math::one_minus_square(x))));
  }
};

template <class V>
struct Atanh : Arguments {
  static constexpr Facts facts{
      .name = "atanh", .type = "Atanh", .onnx = "Atanh", .samples = within_one, .exact = ::atanhl};
  static constexpr auto slope = "1 / ((1 - x) * (1 + x))";

  HWY_INLINE V forward(V x) const { return atanh(x); }
  HWY_INLINE V backward(V x, V dy) const { return hn::Div(dy, math::one_minus_square(x)); }
};

template <class V>
struct Erf : Arguments {
  static constexpr Facts facts{.name = "erf", .type = "Erf", .onnx = "Erf", .exact = ::erfl};
  static constexpr auto slope = "1.1283791670955126 * exp(-x * x)";

  HWY_INLINE V forward(V x) const { return erf(x); }
  HWY_INLINE V backward(V x, V dy) const {
    const V bell = exp(hn::Neg(hn::Mul(x, x)));
    return hn::Mul(dy, hn::Mul(bell, constant<V>(2 * std::numbers::inv_sqrtpi)));
  }
};

template <class V>
struct Erfc : Arguments {
  static constexpr Facts facts{.name = "erfc", .type = "Erfc", .exact = ::erfcl};
  static constexpr auto slope = "-1.1283791670955126 * exp(-x * x)";

  HWY_INLINE V forward(V x) const { return erfc(x); }
  HWY_INLINE V backward(V x, V dy) const { return Erf<V>().backward(x, hn::Neg(dy)); }
};

template <class V>
struct Log1p : Arguments {
  static constexpr Facts facts{
      .name = "log1p", .type = "Log1p", .samples = within_one, .exact = ::log1pl};
  static constexpr auto slope = "1 / (1 + x)";

  HWY_INLINE V forward(V x) const { return hn::CopySign(log1p(x), x); }
  HWY_INLINE V backward(V x, V dy) const { return hn::Div(dy, hn::Add(x, constant<V>(1))); }
};

template <class V>
struct Expm1 : Arguments {
  static constexpr Facts facts{.name = "expm1", .type = "Expm1", .exact = ::expm1l};
  static constexpr auto slope = "exp(x)";

  HWY_INLINE V forward(V x) const { return hn::CopySign(expm1(x), x); }
  HWY_INLINE V backward(V x, V dy) const { return hn::Mul(dy, exp(x)); }
};

template <class V>
struct Log2 : Arguments {
  static constexpr Facts facts{
      .name = "log2", .type = "Log2", .samples = positive, .exact = ::log2l};
  static constexpr auto slope = "1.4426950408889634 / x";

  HWY_INLINE V forward(V x) const { return log2(x); }
  HWY_INLINE V backward(V x, V dy) const {
    return hn::Div(hn::Mul(dy, constant<V>(std::numbers::log2e)), x);
  }
};

template <class V>
struct Log10 : Arguments {
  static constexpr Facts facts{
      .name = "log10", .type = "Log10", .samples = positive, .exact = ::log10l};
  static constexpr auto slope = "0.4342944819032518 / x";

  HWY_INLINE V forward(V x) const { return log10(x); }
  HWY_INLINE V backward(V x, V dy) const {
    return hn::Div(hn::Mul(dy, constant<V>(std::numbers::log10e)), x);
  }
};

template <class V>
struct Exp2 : Arguments {
  static constexpr Facts facts{
      .name = "exp2", .type = "Exp2", .reads = Reads::output, .exact = ::exp2l};
  static constexpr auto slope = "0.6931471805599453 * y";

  HWY_INLINE V forward(V x) const { return exp2(x); }
  HWY_INLINE V backward(V y, V dy) const {
    return hn::Mul(dy, hn::Mul(y, constant<V>(std::numbers::ln2)));
  }
};

template <class V>
struct Cbrt : Arguments {
  static constexpr Facts facts{.name = "cbrt",
                               .type = "Cbrt",
                               .reads = Reads::output,
                               .samples = positive,
                               .exact = ::cbrtl};
  static constexpr auto slope = "1 / (3 * y * y)";

  HWY_INLINE V forward(V x) const { return cbrt(x); }
  HWY_INLINE V backward(V y, V dy) const {
    return hn::Div(dy, hn::Mul(hn::Mul(y, y), constant<V>(3)));
  }
};

template <class V>
struct Square : Arguments {
  static long double of_number(long double x) { return x * x; }
  static constexpr Facts facts{.name = "square", .type = "Square", .exact = of_number};
  static constexpr auto slope = "2 * x";

  HWY_INLINE V forward(V x) const { return hn::Mul(x, x); }
  HWY_INLINE V backward(V x, V dy) const { return hn::Mul(dy, hn::Add(x, x)); }
};

/// A function that is constant between its jumps.
template <class V>
struct Stepped : Arguments {
  static constexpr auto slope = "0";

  HWY_INLINE V backward(V /*y*/, V /*dy*/) const { return constant<V>(0); }
};

template <class V>
struct Sign : Stepped<V> {
  static long double of_number(long double x) { return x > 0 ? 1 : x < 0 ? -1 : x; }
  static constexpr Facts facts{
      .name = "sign", .type = "Sign", .onnx = "Sign", .reads = Reads::output, .exact = of_number};

  HWY_INLINE V forward(V x) const {
    return hn::IfThenElse(hn::Gt(hn::Abs(x), constant<V>(0)), hn::CopySign(constant<V>(1), x), x);
  }
};

template <class V>
struct Trunc : Stepped<V> {
  static constexpr Facts facts{
      .name = "trunc", .type = "Trunc", .reads = Reads::output, .exact = ::truncl};

  HWY_INLINE V forward(V x) const { return hn::CopySign(hn::Trunc(x), x); }
};

template <class V>
struct Floor : Stepped<V> {
  static constexpr Facts facts{
      .name = "floor", .type = "Floor", .onnx = "Floor", .reads = Reads::output, .exact = ::floorl};

  HWY_INLINE V forward(V x) const { return hn::CopySign(hn::Floor(x), x); }
};

template <class V>
struct Ceil : Stepped<V> {
  static constexpr Facts facts{
      .name = "ceil", .type = "Ceil", .onnx = "Ceil", .reads = Reads::output, .exact = ::ceill};

  HWY_INLINE V forward(V x) const { return hn::CopySign(hn::Ceil(x), x); }
};

template <class V>
struct Round : Stepped<V> {
  static constexpr Facts facts{
      .name = "round", .type = "Round", .reads = Reads::output, .exact = ::roundl};

  HWY_INLINE V forward(V x) const { return round(x); }
};

/// It starts with the rows that `Function::Kind` names.
template <class V>
using Functions =
    Rows<Identity<V>, Relu<V>, LeakyRelu<V>, Tanh<V>, Sigmoid<V>, Softplus<V>, Abs<V>, Clamp<V>,
         Gelu<V>, GeluTanh<V>, Silu<V>, Elu<V>, Exp<V>, Log<V>, Sqrt<V>, Power<V>, Sin<V>, Cos<V>,
         Trunc<V>, Tan<V>, Asin<V>, Acos<V>, Atan<V>, Sinh<V>, Cosh<V>, Asinh<V>, Acosh<V>,
         Atanh<V>, Erf<V>, Erfc<V>, Log1p<V>, Expm1<V>, Log2<V>, Log10<V>, Exp2<V>, Cbrt<V>,
         Square<V>, Sign<V>, Floor<V>, Ceil<V>, Round<V>, HardSwish<V>>;

// An operator gives y from a and b, and the gradient of a, which is the left side, or of b.

template <class V>
struct Add {
  static constexpr Facts facts{"add", "Add", "Add"};
  static constexpr auto slope = "1; 1";

  HWY_INLINE V forward(V a, V b) const { return hn::Add(a, b); }
  HWY_INLINE V backward(bool /*left*/, V /*a*/, V /*b*/, V dy) const { return dy; }
};

template <class V>
struct Subtract {
  static constexpr Facts facts{"subtract", "Sub", "Sub"};
  static constexpr auto slope = "1; -1";

  HWY_INLINE V forward(V a, V b) const { return hn::Sub(a, b); }
  HWY_INLINE V backward(bool left, V /*a*/, V /*b*/, V dy) const { return left ? dy : hn::Neg(dy); }
};

template <class V>
struct Multiply {
  static constexpr Facts facts{"multiply", "Mul", "Mul"};
  static constexpr auto slope = "b; a";

  HWY_INLINE V forward(V a, V b) const { return hn::Mul(a, b); }
  HWY_INLINE V backward(bool left, V a, V b, V dy) const { return hn::Mul(dy, left ? b : a); }
};

template <class V>
struct Divide {
  static constexpr Facts facts{"divide", "Div", "Div"};
  static constexpr auto slope = "1 / b; -y / b";

  HWY_INLINE V forward(V a, V b) const { return hn::Div(a, b); }
  HWY_INLINE V backward(bool left, V a, V b, V dy) const {
    const V quotient = hn::Div(dy, b);
    return left ? quotient : hn::Mul(hn::Neg(quotient), hn::Div(a, b));
  }
};

/// The gradient of `own`, where the result is the larger of it and `other`. Equal values share it.
template <class V>
HWY_INLINE V through_larger(V own, V other, V dy) {
  const V share = hn::IfThenElse(hn::Eq(own, other), hn::Mul(dy, constant<V>(0.5)), dy);
  return hn::IfThenZeroElse(hn::Lt(own, other), share);
}

template <class V>
struct Maximum {
  static constexpr Facts facts{"maximum", "Maximum", "Max"};
  static constexpr auto slope = "(a > b) + (a == b) / 2; (a < b) + (a == b) / 2";

  HWY_INLINE V forward(V a, V b) const { return hn::IfThenElse(hn::IsNaN(b), b, at_least(a, b)); }
  HWY_INLINE V backward(bool left, V a, V b, V dy) const {
    return left ? through_larger(a, b, dy) : through_larger(b, a, dy);
  }
};

template <class V>
struct Minimum {
  static constexpr Facts facts{"minimum", "Minimum", "Min"};
  static constexpr auto slope = "(a < b) + (a == b) / 2; (a > b) + (a == b) / 2";

  HWY_INLINE V forward(V a, V b) const { return hn::IfThenElse(hn::IsNaN(b), b, at_most(a, b)); }
  HWY_INLINE V backward(bool left, V a, V b, V dy) const {
    return Maximum<V>().backward(!left, a, b, dy);
  }
};

/// An operator whose code is long, and exists only for whole vectors. A chain also has V of one
/// lane.
template <class V, template <class> class Row>
struct Long {
  HWY_INLINE V forward(V a, V b) const {
    using Whole = Vector<Lane<V>>;
    if constexpr (std::is_same_v<V, Whole>) {
      return Row<V>::of(a, b);
    } else {
      const Whole y = Row<Whole>::of(splat(hn::GetLane(a)), splat(hn::GetLane(b)));
      return hn::Set(hn::DFromV<V>(), hn::GetLane(y));
    }
  }
};

template <class V>
struct Pow : Long<V, Pow> {
  static constexpr Facts facts{"pow", "Pow", "Pow"};
  static constexpr auto slope =
      "b * pow(a, b - 1 + (a == 0) * (b == 0)); y * log(a + (a == 0) * (b >= 0))";

  static HWY_INLINE V of(V a, V b) { return pow(a, b); }
  static HWY_NOINLINE V backward(bool left, V a, V b, V dy) {
    const V zero = constant<V>(0);
    const V one = constant<V>(1);
    if (left) {
      return hn::Mul(dy, hn::IfThenZeroElse(hn::Eq(b, zero), hn::Mul(b, pow(a, hn::Sub(b, one)))));
    }
    const V base = hn::IfThenElse(hn::And(hn::Eq(a, zero), hn::Ge(b, zero)), one, a);
    return hn::Mul(dy, hn::Mul(pow(a, b), log(base)));
  }
};

/// hypot(a, b), but 1 at the origin, where the next two rows have derivatives of 0.
template <class V>
HWY_INLINE V radius_or_one(V a, V b) {
  const V radius = hypot(a, b);
  return hn::IfThenElse(hn::Eq(radius, constant<V>(0)), constant<V>(1), radius);
}

template <class V>
struct Atan2 : Long<V, Atan2> {
  static constexpr Facts facts{"atan2", "Atan2"};
  static constexpr auto slope =
      "b / (a * a + b * b + (a == 0) * (b == 0)); -a / (a * a + b * b + (a == 0) * (b == 0))";

  static HWY_INLINE V of(V a, V b) { return atan2(a, b); }
  static HWY_NOINLINE V backward(bool left, V a, V b, V dy) {
    const V radius = radius_or_one(a, b);
    return hn::Mul(dy, hn::Div(hn::Div(left ? b : hn::Neg(a), radius), radius));
  }
};

template <class V>
struct Hypot : Long<V, Hypot> {
  static constexpr Facts facts{"hypot", "Hypot"};
  static constexpr auto slope = "a / (y + (y == 0)); b / (y + (y == 0))";

  static HWY_INLINE V of(V a, V b) { return hypot(a, b); }
  static HWY_NOINLINE V backward(bool left, V a, V b, V dy) {
    return hn::Mul(dy, hn::Div(left ? a : b, radius_or_one(a, b)));
  }
};

template <class V>
struct Fmod : Long<V, Fmod> {
  static constexpr Facts facts{"fmod", "Fmod"};
  // trunc(a / b) would be one too large where the division rounds up to a whole number.
  static constexpr auto slope = "1; round((y - a) / b)";

  static HWY_INLINE V of(V a, V b) { return fmod(a, b); }
  static HWY_NOINLINE V backward(bool left, V a, V b, V dy) {
    return left ? dy : hn::Mul(dy, round(hn::Div(hn::Sub(fmod(a, b), a), b)));
  }
};

/// It starts with the rows that `Operator` names.
template <class V>
using Operators = Rows<Add<V>, Subtract<V>, Multiply<V>, Divide<V>, Maximum<V>, Minimum<V>, Pow<V>,
                       Atan2<V>, Hypot<V>, Fmod<V>>;

}  // namespace tickgraph::kernels::HWY_NAMESPACE::table
HWY_AFTER_NAMESPACE();

#endif
