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

/// x to a fixed power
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
         nn::Exp, nn::Log, nn::Sqrt, nn::Abs, nn::Power, nn::Clamp, nn::Sin, nn::Cos, nn::Trunc>;

}  // namespace tickgraph::detail
