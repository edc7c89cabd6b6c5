#pragma once

#include "tickgraph/core/module.hpp"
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

/// max(x, 0)
template <class T = float>
struct ReLU : detail::Elementwise<ReLU<T>, T> {
  static constexpr auto type = "ReLU";
  ReLU() : ReLU::Elementwise("relu") {}
};

/// x above 0, else slope x
template <class T = float>
struct LeakyReLU : detail::Elementwise<LeakyReLU<T>, T> {
  static constexpr auto type = "LeakyReLU";
  explicit LeakyReLU(double slope = 0.01) : LeakyReLU::Elementwise({"leaky_relu", slope}) {}
  void settings(auto&& visit) { visit("slope", this->argument(0)); }
};

/// The hyperbolic tangent
template <class T = float>
struct Tanh : detail::Elementwise<Tanh<T>, T> {
  static constexpr auto type = "Tanh";
  Tanh() : Tanh::Elementwise("tanh") {}
};

/// 1 / (1 + exp(-x))
template <class T = float>
struct Sigmoid : detail::Elementwise<Sigmoid<T>, T> {
  static constexpr auto type = "Sigmoid";
  Sigmoid() : Sigmoid::Elementwise("sigmoid") {}
};

/// x (1 + erf(x / sqrt(2))) / 2. The activation "gelu_tanh" is its usual approximation.
template <class T = float>
struct GELU : detail::Elementwise<GELU<T>, T> {
  static constexpr auto type = "GELU";
  GELU() : GELU::Elementwise("gelu") {}
};

/// x sigmoid(x)
template <class T = float>
struct SiLU : detail::Elementwise<SiLU<T>, T> {
  static constexpr auto type = "SiLU";
  SiLU() : SiLU::Elementwise("silu") {}
};

/// x above 0, else alpha (exp(x) - 1)
template <class T = float>
struct ELU : detail::Elementwise<ELU<T>, T> {
  static constexpr auto type = "ELU";
  explicit ELU(double alpha = 1) : ELU::Elementwise({"elu", alpha}) {}
  void settings(auto&& visit) { visit("alpha", this->argument(0)); }
};

/// log(1 + exp(x))
template <class T = float>
struct Softplus : detail::Elementwise<Softplus<T>, T> {
  static constexpr auto type = "Softplus";
  Softplus() : Softplus::Elementwise("softplus") {}
};

/// e to the power x
template <class T = float>
struct Exp : detail::Elementwise<Exp<T>, T> {
  static constexpr auto type = "Exp";
  Exp() : Exp::Elementwise("exp") {}
};

/// The natural logarithm
template <class T = float>
struct Log : detail::Elementwise<Log<T>, T> {
  static constexpr auto type = "Log";
  Log() : Log::Elementwise("log") {}
};

/// The square root
template <class T = float>
struct Sqrt : detail::Elementwise<Sqrt<T>, T> {
  static constexpr auto type = "Sqrt";
  Sqrt() : Sqrt::Elementwise("sqrt") {}
};

/// |x|
template <class T = float>
struct Abs : detail::Elementwise<Abs<T>, T> {
  static constexpr auto type = "Abs";
  Abs() : Abs::Elementwise("abs") {}
};

/// x to a fixed power
template <class T = float>
struct Power : detail::Elementwise<Power<T>, T> {
  static constexpr auto type = "Power";
  explicit Power(double exponent = 1) : Power::Elementwise({"power", exponent}) {}
  void settings(auto&& visit) { visit("exponent", this->argument(0)); }
};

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

/// Any `Activation`, by name or as your own function, as a node of its own.
template <class T = float>
struct Activate : detail::Elementwise<Activate<T>, T> {
  static constexpr auto type = "Activate";
  explicit Activate(const Activation& activation = {}) : Activate::Elementwise(activation) {}
  void settings(auto&& visit) { visit("activation", this->activation_setting()); }
};

}  // namespace tickgraph::nn
