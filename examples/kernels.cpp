// A layer of one's own, y = max(x W + b, 0)^2, written twice: on the library's kernels, and with
// Highway loops for the squaring. Both are checked, and timed beside the built-in Linear.
//
//     kernels [FOLDER]   also draws roofline.svg and sweep.svg there

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <tickgraph/bench/run.hpp>
#include <tickgraph/kernels/arithmetic.hpp>
#include <tickgraph/kernels/parallel.hpp>
#include <tickgraph/modules/linear.hpp>
#include <tickgraph/nn/functions.hpp>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace example::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void square(float* y, std::size_t size) {
  const hn::ScalableTag<float> d;
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= size; i += hn::Lanes(d)) {
    const auto value = hn::LoadU(d, y + i);
    hn::StoreU(hn::Mul(value, value), d, y + i);
  }
  for (; i < size; ++i) y[i] *= y[i];
}

/// The slope is 2 sqrt(y), so the forward pass need not save anything.
void square_backward(const float* y, const float* dy, float* dz, std::size_t size) {
  const hn::ScalableTag<float> d;
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= size; i += hn::Lanes(d)) {
    const auto root = hn::Sqrt(hn::LoadU(d, y + i));
    hn::StoreU(hn::Mul(hn::Add(root, root), hn::LoadU(d, dy + i)), d, dz + i);
  }
  for (; i < size; ++i) dz[i] = 2 * std::sqrt(y[i]) * dy[i];
}

}  // namespace example::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace example {

namespace tg = tickgraph;
namespace nn = tickgraph::nn;
namespace kernels = tickgraph::kernels;

HWY_EXPORT(square);
HWY_EXPORT(square_backward);

/// The squaring as the library's kernels do it. Its derivative needs the values before it.
struct WithKernels {
  static constexpr auto type = "SquaredOnKernels";
  static constexpr bool saves = true;
  static inline const auto function = kernels::Function::named("square");

  static void forward(tg::View<float> z, tg::View<float> y) { kernels::apply(function, z, y); }
  static void backward(const tg::Backward<>& c, tg::View<float> dz) {
    kernels::apply_backward(function, {c.saved(), dz.shape()}, c.output(0), c.output_grad(0), dz);
  }
};

/// The squaring in loops of our own, shared among the library's threads.
struct WithHighway {
  static constexpr auto type = "SquaredOnHighway";
  static constexpr bool saves = false;
  static constexpr std::size_t grain = 16384;

  static void forward(tg::View<float> /*z*/, tg::View<float> y) {
    kernels::parallel_for(y.size(), grain, [&](kernels::Part part) {
      HWY_DYNAMIC_DISPATCH(square)(y.data() + part.begin, part.size());
    });
  }
  static void backward(const tg::Backward<>& c, tg::View<float> dz) {
    kernels::parallel_for(dz.size(), grain, [&](kernels::Part part) {
      const auto loop = HWY_DYNAMIC_DISPATCH(square_backward);
      loop(c.output(0).data() + part.begin, c.output_grad(0).data() + part.begin,
           dz.data() + part.begin, part.size());
    });
  }
};

template <class Squaring>
struct Squared : tg::Module<Squared<Squaring>> {
  static constexpr auto type = Squaring::type;
  static constexpr bool stores_gradients = true;
  std::size_t units;
  tg::Parameter<> weight;
  tg::Parameter<> bias;

  explicit Squared(std::size_t units) : units(units) {}

  void parameters(auto&& visit) {
    visit("weight", weight);
    visit("bias", bias);
  }

  void setup(tg::Setup<>& s) const {
    tg::Shape shape = s.input(0);
    s.parameter(weight, {shape.back(), units});
    s.parameter(bias, {units}, "zeros");
    shape.back() = units;
    s.output(shape);
    if (Squaring::saves) s.save(shape.size());
    s.scratch(shape.size());
  }

  void forward(tg::Forward<>& c) const {
    const auto y = c.output(0);
    const tg::View<float> z(Squaring::saves ? c.saved() : y.data(), y.shape());
    kernels::multiply(c.input(0), c.value(weight), z,
                      {.bias = c.value(bias), .activation = {kernels::Function::relu}});
    Squaring::forward(z, y);
  }

  void backward(tg::Backward<>& c) const {
    const tg::View<float> dz(c.scratch(), c.output(0).shape());
    Squaring::backward(c, dz);
    if (const auto dx = c.input_grad(0))
      kernels::multiply(dz, c.value(weight), dx,
                        {.transpose_b = true, .write = kernels::write_of(dx)});
    if (const auto dw = c.grad(weight))
      kernels::multiply(c.input(0), dz, dw, {.transpose_a = true, .write = kernels::write_of(dw)});
    if (const auto db = c.grad(bias)) kernels::column_sums(dz, db, kernels::write_of(db));
  }

  double operations(const tg::Forward<>& c) const { return 2.0 * c.input(0).size() * units; }
};

/// The loss and all gradients of a small model with this layer. One seed and name give one weight.
std::vector<float> outcome(const auto& layer) {
  const tg::Graph g;
  const auto x = g.parameter("x", {{1, -2, 3}, {0.5, 4, -1}});
  const auto loss = nn::sum(layer(x));
  g.backward(loss);
  std::vector<float> numbers{loss.item()};
  for (const auto& parameter : g.parameters())
    numbers.insert(numbers.end(), parameter.grad_view().begin(), parameter.grad_view().end());
  return numbers;
}

}  // namespace example

int main(int argc, char** argv) {
  using namespace example;
  const auto expected = outcome(
      [](const tg::Var<>& x) { return nn::square(nn::Linear(21, {.activation = "relu"})(x)); });
  const auto close = [](float a, float b) { return std::abs(a - b) <= 1e-5F * (1 + std::abs(b)); };
  if (!std::ranges::equal(outcome(Squared<WithKernels>(21)), expected, close) ||
      !std::ranges::equal(outcome(Squared<WithHighway>(21)), expected, close)) {
    std::cerr << "the layers disagree\n";
    return 1;
  }

  const tg::bench::Options options{.sizes = {1, 8, 128}, .seconds = 0.03};
  const auto time = [&](const auto& layer) {
    return tg::bench::run(layer, {{tg::any, 784}}, options);
  };
  auto all = time(nn::Linear(256, {.activation = "relu"}));
  const auto built_in = all;
  for (const auto& own : {time(Squared<WithKernels>(256)), time(Squared<WithHighway>(256))}) {
    std::cout << tg::bench::compare(built_in, own, {.by_name = false}).table() << '\n';
    all += own;
  }
  if (argc < 2) return 0;
  std::ofstream(std::filesystem::path(argv[1]) / "roofline.svg") << all.roofline();
  std::ofstream(std::filesystem::path(argv[1]) / "sweep.svg") << all.sweep();
}
#endif
