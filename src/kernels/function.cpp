#include "kernels/function.hpp"

#include <array>
#include <cmath>
#include <numbers>

#include "kernels/dispatch.hpp"
#include "kernels/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/function.cpp"
#include <hwy/foreach_target.h>

#include "kernels/math-inl.hpp"
#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {
namespace {

// Each function gives y from x, and dx from dy and either x or y.

template <class V>
struct Identity {
  HWY_INLINE V forward(V x) const { return x; }
  HWY_INLINE V backward(V /*y*/, V dy) const { return dy; }
};

template <class V>
struct Relu {
  HWY_INLINE V forward(V x) const { return at_least(x, constant<V>(0)); }
  HWY_INLINE V backward(V y, V dy) const {
    return hn::IfThenZeroElse(hn::Le(y, constant<V>(0)), dy);
  }
};

template <class V>
struct LeakyRelu {
  double slope;

  HWY_INLINE V forward(V x) const { return backward(x, x); }
  HWY_INLINE V backward(V x_or_y, V dy) const {
    return hn::IfThenElse(hn::Gt(x_or_y, constant<V>(0)), dy, hn::Mul(dy, constant<V>(slope)));
  }
};

template <class V>
struct Tanh {
  HWY_INLINE V forward(V x) const { return tanh(x); }
  HWY_INLINE V backward(V y, V dy) const {
    return hn::Mul(dy, hn::NegMulAdd(y, y, constant<V>(1)));
  }
};

template <class V>
struct Sigmoid {
  HWY_INLINE V forward(V x) const { return sigmoid(x); }
  HWY_INLINE V backward(V y, V dy) const {
    return hn::Mul(dy, hn::Mul(y, hn::Sub(constant<V>(1), y)));
  }
};

template <class V>
struct Gelu {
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

/// x sigmoid(linear x + cubic x^3): SiLU, and GELU's approximation by tanh.
template <class V>
struct Gated {
  double linear;
  double cubic;

  HWY_INLINE V odd_cubic(V x, double third) const {
    if (cubic == 0) return hn::Mul(x, constant<V>(linear));
    return hn::Mul(x, hn::MulAdd(hn::Mul(x, x), constant<V>(third), constant<V>(linear)));
  }
  HWY_INLINE V forward(V x) const { return hn::Mul(x, sigmoid(odd_cubic(x, cubic))); }
  HWY_INLINE V backward(V x, V dy) const {
    const V gate = sigmoid(odd_cubic(x, cubic));
    const V gate_slope = hn::Mul(gate, hn::Sub(constant<V>(1), gate));
    return hn::Mul(dy, hn::MulAdd(odd_cubic(x, 3 * cubic), gate_slope, gate));
  }
};

template <class V>
struct Elu {
  double alpha;
  bool reads_output;

  HWY_INLINE V forward(V x) const {
    return hn::IfThenElse(hn::Gt(x, constant<V>(0)), x, hn::Mul(constant<V>(alpha), expm1(x)));
  }
  HWY_INLINE V backward(V x_or_y, V dy) const {
    const V slope = reads_output ? hn::Add(x_or_y, constant<V>(alpha))
                                 : hn::Mul(constant<V>(alpha), exp(x_or_y));
    return hn::IfThenElse(hn::Gt(x_or_y, constant<V>(0)), dy, hn::Mul(dy, slope));
  }
};

template <class V>
struct Softplus {
  HWY_INLINE V forward(V x) const {
    return hn::Add(at_least(x, constant<V>(0)), log1p(exp(hn::Neg(hn::Abs(x)))));
  }
  HWY_INLINE V backward(V y, V dy) const { return hn::Mul(dy, hn::Neg(expm1(hn::Neg(y)))); }
};

template <class V>
struct Exp {
  HWY_INLINE V forward(V x) const { return exp(x); }
  HWY_INLINE V backward(V y, V dy) const { return hn::Mul(dy, y); }
};

template <class V>
struct Log {
  HWY_INLINE V forward(V x) const { return log(x); }
  HWY_INLINE V backward(V x, V dy) const { return hn::Div(dy, x); }
};

template <class V>
struct Sqrt {
  HWY_INLINE V forward(V x) const { return hn::Sqrt(x); }
  HWY_INLINE V backward(V y, V dy) const { return hn::Div(dy, hn::Add(y, y)); }
};

template <class V>
struct Abs {
  HWY_INLINE V forward(V x) const { return hn::Abs(x); }
  HWY_INLINE V backward(V x, V dy) const {
    return hn::IfThenElseZero(hn::Gt(hn::Abs(x), constant<V>(0)),
                              hn::Mul(dy, hn::CopySign(constant<V>(1), x)));
  }
};

template <class V>
struct Power {
  double exponent;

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
    // exp(power log(x)) would lose digits in proportion to the logarithm.
    std::array<Lane<V>, lanes<Lane<V>>> values{};
    store(x, values.data());
    for (auto& value : values) value = std::pow(value, static_cast<Lane<V>>(power));
    return load(values.data());
  }

  HWY_INLINE V forward(V x) const { return raise(x, exponent); }
  HWY_INLINE V backward(V x, V dy) const {
    if (exponent == 0) return constant<V>(0);
    return hn::Mul(dy, hn::Mul(constant<V>(exponent), raise(x, exponent - 1)));
  }
};

template <class V>
struct Clamp {
  double low;
  double high;

  HWY_INLINE V forward(V x) const {
    return at_most(at_least(x, constant<V>(low)), constant<V>(high));
  }
  HWY_INLINE V backward(V x, V dy) const {
    return hn::IfThenElseZero(hn::And(hn::Ge(x, constant<V>(low)), hn::Le(x, constant<V>(high))),
                              dy);
  }
};

template <class V, class Visitor>
HWY_INLINE void visit_function(const Function& function, Visitor visitor) {
  constexpr double gelu_gain = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  switch (function.kind) {
    case Function::identity:
      return visitor(Identity<V>{});
    case Function::relu:
      return visitor(Relu<V>{});
    case Function::leaky_relu:
      return visitor(LeakyRelu<V>{function.first});
    case Function::tanh:
      return visitor(Tanh<V>{});
    case Function::sigmoid:
      return visitor(Sigmoid<V>{});
    case Function::gelu:
      return visitor(Gelu<V>{});
    case Function::gelu_tanh:
      return visitor(Gated<V>{gelu_gain, gelu_gain * 0.044715});
    case Function::silu:
      return visitor(Gated<V>{1, 0});
    case Function::elu:
      return visitor(Elu<V>{function.first, backward_reads_output(function)});
    case Function::softplus:
      return visitor(Softplus<V>{});
    case Function::exp:
      return visitor(Exp<V>{});
    case Function::log:
      return visitor(Log<V>{});
    case Function::sqrt:
      return visitor(Sqrt<V>{});
    case Function::abs:
      return visitor(Abs<V>{});
    case Function::power:
      return visitor(Power<V>{function.first});
    case Function::clamp:
      return visitor(Clamp<V>{function.first, function.second});
  }
}

// Each loop is a function of its own, so that a short array pays only for its own constants.
template <class Rule, class T>
HWY_NOINLINE void forward_loop(Rule rule, const T* x, T* y, std::size_t size) {
  for_each_vector<T>(size, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
    store(rule.forward(load(x + i, count)), y + i, count);
  });
}

template <class Rule, class T>
HWY_NOINLINE void backward_loop(Rule rule, const T* saved, const T* dy, T* dx, std::size_t size,
                                Write write) {
  for_each_vector<T>(size, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
    put(write, rule.backward(load(saved + i, count), load(dy + i, count)), dx + i, count);
  });
}

template <class T>
void forward(const Function& function, const T* x, T* y, std::size_t size) {
  visit_function<Vector<T>>(function,
                            [=](auto rule) TICKGRAPH_LAMBDA { forward_loop(rule, x, y, size); });
}

template <class T>
void backward(const Function& function, const T* saved, const T* dy, T* dx, std::size_t size,
              Write write) {
  visit_function<Vector<T>>(function, [=](auto rule) TICKGRAPH_LAMBDA {
    backward_loop(rule, saved, dy, dx, size, write);
  });
}

}  // namespace
}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tickgraph::kernels {

template <class T>
void apply(const Function& function, const T* x, T* y, std::size_t size) {
  parallel_for(size, values_per_thread, [&function, x, y](Part part) {
    TICKGRAPH_DISPATCH(forward(function, x + part.begin, y + part.begin, part.size()));
  });
}
TICKGRAPH_INSTANTIATE(apply);

template <class T>
void apply_backward(const Function& function, const T* saved, const T* dy, T* dx, std::size_t size,
                    Write write) {
  parallel_for(size, values_per_thread, [=, &function](Part part) {
    const std::size_t i = part.begin;
    TICKGRAPH_DISPATCH(backward(function, saved + i, dy + i, dx + i, part.size(), write));
  });
}
TICKGRAPH_INSTANTIATE(apply_backward);

}  // namespace tickgraph::kernels
#endif
