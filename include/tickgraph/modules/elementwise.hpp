#pragma once

#include "tickgraph/core/is_var.hpp"
#include "tickgraph/modules/activation.hpp"

namespace tickgraph::detail {

template <class T>
struct ElementwiseCode {
  static void setup(const nn::Activation& activation, Setup<T>& s);
  static void forward(const nn::Activation& activation, Forward<T>& c);
  static void backward(const nn::Activation& activation, Backward<T>& c);
};

template <class Derived, class T>
class Elementwise : public Module<Derived, T> {
 public:
  static constexpr std::size_t input_count = 1;
  static constexpr bool stores_gradients = true;

  /// The same function, as a layer takes it.
  const nn::Activation& activation() const { return activation_; }

  bool overwrites(std::size_t /*input*/) const { return true; }
  void settings(auto&& /*visit*/) {}
  bool row_wise(std::size_t rank) const { return rank >= 1; }
  void setup(Setup<T>& s) const { ElementwiseCode<T>::setup(activation_, s); }
  void forward(Forward<T>& c) const { ElementwiseCode<T>::forward(activation_, c); }
  void backward(Backward<T>& c) const { ElementwiseCode<T>::backward(activation_, c); }
  double operations(const Forward<T>& c) const { return c.input(0).size(); }

 protected:
  explicit Elementwise(nn::Activation activation) : activation_(std::move(activation)) {}

  nn::Activation& activation_setting() { return activation_; }
  double& argument(std::size_t index) { return activation_.arguments_[index]; }

 private:
  nn::Activation activation_;
};

}  // namespace tickgraph::detail

namespace tickgraph::nn {

// Functions of one value, applied to each element. The derivatives at kinks are PyTorch's.
// Each is a module, and a function that applies it: `nn::relu(x)` is `nn::ReLU<T>()(x)`.

/// max(x, 0)
template <class T = float>
struct ReLU : detail::Elementwise<ReLU<T>, T> {
  static constexpr auto type = "ReLU";
  ReLU() : ReLU::Elementwise("relu") {}
};
template <class T>
Var<T> relu(const Var<T>& x) {
  return ReLU<T>()(x);
}

/// x above 0, else slope x
template <class T = float>
struct LeakyReLU : detail::Elementwise<LeakyReLU<T>, T> {
  static constexpr auto type = "LeakyReLU";
  explicit LeakyReLU(double slope = 0.01) : LeakyReLU::Elementwise({"leaky_relu", slope}) {}
  void settings(auto&& visit) { visit("slope", this->argument(0)); }
};
template <class T>
Var<T> leaky_relu(const Var<T>& x, double slope = 0.01) {
  return LeakyReLU<T>(slope)(x);
}

/// The hyperbolic tangent
template <class T = float>
struct Tanh : detail::Elementwise<Tanh<T>, T> {
  static constexpr auto type = "Tanh";
  Tanh() : Tanh::Elementwise("tanh") {}
};
template <class T>
Var<T> tanh(const Var<T>& x) {
  return Tanh<T>()(x);
}

/// 1 / (1 + exp(-x))
template <class T = float>
struct Sigmoid : detail::Elementwise<Sigmoid<T>, T> {
  static constexpr auto type = "Sigmoid";
  Sigmoid() : Sigmoid::Elementwise("sigmoid") {}
};
template <class T>
Var<T> sigmoid(const Var<T>& x) {
  return Sigmoid<T>()(x);
}

/// x (1 + erf(x / sqrt(2))) / 2. The activation "gelu_tanh" is its usual approximation.
template <class T = float>
struct GELU : detail::Elementwise<GELU<T>, T> {
  static constexpr auto type = "GELU";
  GELU() : GELU::Elementwise("gelu") {}
};
template <class T>
Var<T> gelu(const Var<T>& x) {
  return GELU<T>()(x);
}

/// x sigmoid(x)
template <class T = float>
struct SiLU : detail::Elementwise<SiLU<T>, T> {
  static constexpr auto type = "SiLU";
  SiLU() : SiLU::Elementwise("silu") {}
};
template <class T>
Var<T> silu(const Var<T>& x) {
  return SiLU<T>()(x);
}

/// x above 0, else alpha (exp(x) - 1)
template <class T = float>
struct ELU : detail::Elementwise<ELU<T>, T> {
  static constexpr auto type = "ELU";
  explicit ELU(double alpha = 1) : ELU::Elementwise({"elu", alpha}) {}
  void settings(auto&& visit) { visit("alpha", this->argument(0)); }
};
template <class T>
Var<T> elu(const Var<T>& x, double alpha = 1) {
  return ELU<T>(alpha)(x);
}

/// log(1 + exp(x))
template <class T = float>
struct Softplus : detail::Elementwise<Softplus<T>, T> {
  static constexpr auto type = "Softplus";
  Softplus() : Softplus::Elementwise("softplus") {}
};
template <class T>
Var<T> softplus(const Var<T>& x) {
  return Softplus<T>()(x);
}

/// e to the power x
template <class T = float>
struct Exp : detail::Elementwise<Exp<T>, T> {
  static constexpr auto type = "Exp";
  Exp() : Exp::Elementwise("exp") {}
};
template <class T>
Var<T> exp(const Var<T>& x) {
  return Exp<T>()(x);
}

/// The natural logarithm
template <class T = float>
struct Log : detail::Elementwise<Log<T>, T> {
  static constexpr auto type = "Log";
  Log() : Log::Elementwise("log") {}
};
template <class T>
Var<T> log(const Var<T>& x) {
  return Log<T>()(x);
}

/// The square root
template <class T = float>
struct Sqrt : detail::Elementwise<Sqrt<T>, T> {
  static constexpr auto type = "Sqrt";
  Sqrt() : Sqrt::Elementwise("sqrt") {}
};
template <class T>
Var<T> sqrt(const Var<T>& x) {
  return Sqrt<T>()(x);
}

/// |x|
template <class T = float>
struct Abs : detail::Elementwise<Abs<T>, T> {
  static constexpr auto type = "Abs";
  Abs() : Abs::Elementwise("abs") {}
};
template <class T>
Var<T> abs(const Var<T>& x) {
  return Abs<T>()(x);
}

/// x to a fixed power. "arithmetic.hpp" has `power` for other exponents.
template <class T = float>
struct Power : detail::Elementwise<Power<T>, T> {
  static constexpr auto type = "Power";
  explicit Power(double exponent = 1) : Power::Elementwise({"power", exponent}) {}
  void settings(auto&& visit) { visit("exponent", this->argument(0)); }
};
template <class T>
Var<T> power(const Var<T>& x, double exponent) {
  return Power<T>(exponent)(x);
}

/// x limited to [low, high]. Either may be infinite.
template <class T = float>
struct Clamp : detail::Elementwise<Clamp<T>, T> {
  static constexpr auto type = "Clamp";
  Clamp() : Clamp(0, 1) {}
  Clamp(double low, double high) : Clamp::Elementwise({"clamp", low, high}) {}
  void settings(auto&& visit) {
    visit("low", this->argument(0));
    visit("high", this->argument(1));
  }
};
template <class T>
Var<T> clamp(const Var<T>& x, double low, double high) {
  return Clamp<T>(low, high)(x);
}

/// The sine
template <class T = float>
struct Sin : detail::Elementwise<Sin<T>, T> {
  static constexpr auto type = "Sin";
  Sin() : Sin::Elementwise("sin") {}
};
template <IsVar V>
V sin(const V& x) {
  return Sin<typename V::value_type>()(x);
}

/// The cosine
template <class T = float>
struct Cos : detail::Elementwise<Cos<T>, T> {
  static constexpr auto type = "Cos";
  Cos() : Cos::Elementwise("cos") {}
};
template <IsVar V>
V cos(const V& x) {
  return Cos<typename V::value_type>()(x);
}

/// x rounded towards zero. Its derivative is 0.
template <class T = float>
struct Trunc : detail::Elementwise<Trunc<T>, T> {
  static constexpr auto type = "Trunc";
  Trunc() : Trunc::Elementwise("trunc") {}
};
template <IsVar V>
V trunc(const V& x) {
  return Trunc<typename V::value_type>()(x);
}

/// The tangent
template <class T = float>
struct Tan : detail::Elementwise<Tan<T>, T> {
  static constexpr auto type = "Tan";
  Tan() : Tan::Elementwise("tan") {}
};
template <IsVar V>
V tan(const V& x) {
  return Tan<typename V::value_type>()(x);
}

/// The inverse of sin, from -pi / 2 to pi / 2
template <class T = float>
struct Asin : detail::Elementwise<Asin<T>, T> {
  static constexpr auto type = "Asin";
  Asin() : Asin::Elementwise("asin") {}
};
template <IsVar V>
V asin(const V& x) {
  return Asin<typename V::value_type>()(x);
}

/// The inverse of cos, from 0 to pi
template <class T = float>
struct Acos : detail::Elementwise<Acos<T>, T> {
  static constexpr auto type = "Acos";
  Acos() : Acos::Elementwise("acos") {}
};
template <IsVar V>
V acos(const V& x) {
  return Acos<typename V::value_type>()(x);
}

/// The inverse of tan, from -pi / 2 to pi / 2
template <class T = float>
struct Atan : detail::Elementwise<Atan<T>, T> {
  static constexpr auto type = "Atan";
  Atan() : Atan::Elementwise("atan") {}
};
template <IsVar V>
V atan(const V& x) {
  return Atan<typename V::value_type>()(x);
}

/// The hyperbolic sine
template <class T = float>
struct Sinh : detail::Elementwise<Sinh<T>, T> {
  static constexpr auto type = "Sinh";
  Sinh() : Sinh::Elementwise("sinh") {}
};
template <IsVar V>
V sinh(const V& x) {
  return Sinh<typename V::value_type>()(x);
}

/// The hyperbolic cosine
template <class T = float>
struct Cosh : detail::Elementwise<Cosh<T>, T> {
  static constexpr auto type = "Cosh";
  Cosh() : Cosh::Elementwise("cosh") {}
};
template <IsVar V>
V cosh(const V& x) {
  return Cosh<typename V::value_type>()(x);
}

/// The inverse of sinh
template <class T = float>
struct Asinh : detail::Elementwise<Asinh<T>, T> {
  static constexpr auto type = "Asinh";
  Asinh() : Asinh::Elementwise("asinh") {}
};
template <IsVar V>
V asinh(const V& x) {
  return Asinh<typename V::value_type>()(x);
}

/// The inverse of cosh, from 0 up
template <class T = float>
struct Acosh : detail::Elementwise<Acosh<T>, T> {
  static constexpr auto type = "Acosh";
  Acosh() : Acosh::Elementwise("acosh") {}
};
template <IsVar V>
V acosh(const V& x) {
  return Acosh<typename V::value_type>()(x);
}

/// The inverse of tanh
template <class T = float>
struct Atanh : detail::Elementwise<Atanh<T>, T> {
  static constexpr auto type = "Atanh";
  Atanh() : Atanh::Elementwise("atanh") {}
};
template <IsVar V>
V atanh(const V& x) {
  return Atanh<typename V::value_type>()(x);
}

/// The error function
template <class T = float>
struct Erf : detail::Elementwise<Erf<T>, T> {
  static constexpr auto type = "Erf";
  Erf() : Erf::Elementwise("erf") {}
};
template <IsVar V>
V erf(const V& x) {
  return Erf<typename V::value_type>()(x);
}

/// 1 - erf(x), with all its digits for large x
template <class T = float>
struct Erfc : detail::Elementwise<Erfc<T>, T> {
  static constexpr auto type = "Erfc";
  Erfc() : Erfc::Elementwise("erfc") {}
};
template <IsVar V>
V erfc(const V& x) {
  return Erfc<typename V::value_type>()(x);
}

/// log(1 + x), with all its digits for small x
template <class T = float>
struct Log1p : detail::Elementwise<Log1p<T>, T> {
  static constexpr auto type = "Log1p";
  Log1p() : Log1p::Elementwise("log1p") {}
};
template <IsVar V>
V log1p(const V& x) {
  return Log1p<typename V::value_type>()(x);
}

/// exp(x) - 1, with all its digits for small x
template <class T = float>
struct Expm1 : detail::Elementwise<Expm1<T>, T> {
  static constexpr auto type = "Expm1";
  Expm1() : Expm1::Elementwise("expm1") {}
};
template <IsVar V>
V expm1(const V& x) {
  return Expm1<typename V::value_type>()(x);
}

/// The logarithm to base 2
template <class T = float>
struct Log2 : detail::Elementwise<Log2<T>, T> {
  static constexpr auto type = "Log2";
  Log2() : Log2::Elementwise("log2") {}
};
template <IsVar V>
V log2(const V& x) {
  return Log2<typename V::value_type>()(x);
}

/// The logarithm to base 10
template <class T = float>
struct Log10 : detail::Elementwise<Log10<T>, T> {
  static constexpr auto type = "Log10";
  Log10() : Log10::Elementwise("log10") {}
};
template <IsVar V>
V log10(const V& x) {
  return Log10<typename V::value_type>()(x);
}

/// 2 to the power x
template <class T = float>
struct Exp2 : detail::Elementwise<Exp2<T>, T> {
  static constexpr auto type = "Exp2";
  Exp2() : Exp2::Elementwise("exp2") {}
};
template <IsVar V>
V exp2(const V& x) {
  return Exp2<typename V::value_type>()(x);
}

/// The cube root, also of negative numbers
template <class T = float>
struct Cbrt : detail::Elementwise<Cbrt<T>, T> {
  static constexpr auto type = "Cbrt";
  Cbrt() : Cbrt::Elementwise("cbrt") {}
};
template <IsVar V>
V cbrt(const V& x) {
  return Cbrt<typename V::value_type>()(x);
}

/// x times x
template <class T = float>
struct Square : detail::Elementwise<Square<T>, T> {
  static constexpr auto type = "Square";
  Square() : Square::Elementwise("square") {}
};
template <IsVar V>
V square(const V& x) {
  return Square<typename V::value_type>()(x);
}

/// 1 above 0, -1 below 0, else x. Its derivative is 0.
template <class T = float>
struct Sign : detail::Elementwise<Sign<T>, T> {
  static constexpr auto type = "Sign";
  Sign() : Sign::Elementwise("sign") {}
};
template <IsVar V>
V sign(const V& x) {
  return Sign<typename V::value_type>()(x);
}

/// x rounded down. Its derivative is 0.
template <class T = float>
struct Floor : detail::Elementwise<Floor<T>, T> {
  static constexpr auto type = "Floor";
  Floor() : Floor::Elementwise("floor") {}
};
template <IsVar V>
V floor(const V& x) {
  return Floor<typename V::value_type>()(x);
}

/// x rounded up. Its derivative is 0.
template <class T = float>
struct Ceil : detail::Elementwise<Ceil<T>, T> {
  static constexpr auto type = "Ceil";
  Ceil() : Ceil::Elementwise("ceil") {}
};
template <IsVar V>
V ceil(const V& x) {
  return Ceil<typename V::value_type>()(x);
}

/// The nearest whole number, with halves away from zero. Its derivative is 0.
template <class T = float>
struct Round : detail::Elementwise<Round<T>, T> {
  static constexpr auto type = "Round";
  Round() : Round::Elementwise("round") {}
};
template <IsVar V>
V round(const V& x) {
  return Round<typename V::value_type>()(x);
}

/// Any `Activation`, by name or as your own function, as a node of its own.
template <class T = float>
struct Activate : detail::Elementwise<Activate<T>, T> {
  static constexpr auto type = "Activate";
  explicit Activate(const Activation& activation = {}) : Activate::Elementwise(activation) {}
  void settings(auto&& visit) { visit("activation", this->activation_setting()); }
};
template <class T>
Var<T> activate(const Var<T>& x, const Activation& activation) {
  return Activate<T>(activation)(x);
}

}  // namespace tickgraph::nn

namespace tickgraph::detail {

/// Those above, for the registry.
template <template <template <class> class...> class List>
using ElementwiseModules =
    List<nn::ReLU, nn::LeakyReLU, nn::Tanh, nn::Sigmoid, nn::GELU, nn::SiLU, nn::ELU, nn::Softplus,
         nn::Exp, nn::Log, nn::Sqrt, nn::Abs, nn::Power, nn::Clamp, nn::Sin, nn::Cos, nn::Trunc,
         nn::Tan, nn::Asin, nn::Acos, nn::Atan, nn::Sinh, nn::Cosh, nn::Asinh, nn::Acosh, nn::Atanh,
         nn::Erf, nn::Erfc, nn::Log1p, nn::Expm1, nn::Log2, nn::Log10, nn::Exp2, nn::Cbrt,
         nn::Square, nn::Sign, nn::Floor, nn::Ceil, nn::Round>;

}  // namespace tickgraph::detail
