// Times the modules that move or sum values along narrow axes, beside plain loops.
//
// The loops learn their sizes at run time, as the library does, and are compiled for this very
// processor. Each entry is our speed over theirs, forward and then backward where a loop has one.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

#include "tickgraph/bench/run.hpp"
#include "tickgraph/modules/arithmetic.hpp"
#include "tickgraph/modules/concatenate.hpp"
#include "tickgraph/modules/reductions.hpp"
#include "tickgraph/modules/slice.hpp"
#include "tickgraph/modules/softmax.hpp"
#include "tickgraph/modules/transpose.hpp"

namespace {

namespace tg = tickgraph;
namespace nn = tickgraph::nn;
using std::size_t;
using In = const float* __restrict;
using Out = float* __restrict;

constexpr size_t rows = 2048;

/// Forward, a and b are the inputs. Backward, they are the output and its gradient.
using Loop = void (*)(In a, In b, Out y, size_t n, size_t w);

struct Plain : tg::Module<Plain> {
  static constexpr auto type = "Plain";
  static constexpr bool stores_gradients = true;
  tg::Shape output;
  size_t width = 0;
  Loop forward_loop = nullptr;
  Loop backward_loop = nullptr;

  void setup(tg::Setup<>& s) const { s.output(output); }
  void forward(tg::Forward<>& c) const {
    forward_loop(c.input(0).data(), c.input(c.input_count() - 1).data(), c.output(0).data(), rows,
                 width);
  }
  void backward(tg::Backward<>& c) const {
    backward_loop(c.output(0).data(), c.output_grad(0).data(), c.input_grad(0).data(), rows, width);
  }
};

struct Case {
  const char* name;
  tg::AnyModule<> ours;
  std::vector<tg::bench::Input> inputs;
  Loop forward;
  Loop backward = nullptr;
};

void each(size_t n, size_t w, const auto& body) {
  for (size_t i = 0; i < n; ++i) {
    for (size_t j = 0; j < w; ++j) body(i, j);
  }
}

void plain_sum(In a, In /*b*/, Out y, size_t n, size_t w) {
  for (size_t i = 0; i < n; ++i) {
    float total = 0;
    for (size_t j = 0; j < w; ++j) total += a[i * w + j];
    y[i] = total;
  }
}

void plain_softmax(In a, In /*b*/, Out y, size_t n, size_t w) {
  for (; n > 0; --n, a += w, y += w) {
    const float top = *std::max_element(a, a + w);
    float total = 0;
    for (size_t j = 0; j < w; ++j) total += y[j] = std::exp(a[j] - top);
    for (size_t j = 0; j < w; ++j) y[j] /= total;
  }
}

void plain_softmax_backward(In y, In dy, Out dx, size_t n, size_t w) {
  for (; n > 0; --n, y += w, dy += w, dx += w) {
    float mean = 0;
    for (size_t j = 0; j < w; ++j) mean += y[j] * dy[j];
    for (size_t j = 0; j < w; ++j) dx[j] = y[j] * (dy[j] - mean);
  }
}

std::vector<Case> cases(size_t width) {
  const tg::Shape narrow{rows, width};
  return {{"sum [n, w] over w",
           nn::Sum(1),
           {narrow},
           plain_sum,
           [](In, In dy, Out dx, size_t n, size_t w) {
             each(n, w, [=](size_t i, size_t j) { dx[i * w + j] = dy[i]; });
           }},
          {"sum [n, w, 3] over w",
           nn::Sum(1),
           {{rows, width, 3}},
           [](In a, In, Out y, size_t n, size_t w) {
             std::fill_n(y, 3 * n, 0.0F);
             each(n, w, [=](size_t i, size_t j) {
               for (size_t k = 0; k < 3; ++k) y[3 * i + k] += a[(i * w + j) * 3 + k];
             });
           }},
          {"sum [n, w] over n",
           nn::Sum(0),
           {narrow},
           [](In a, In, Out y, size_t n, size_t w) {
             std::fill_n(y, w, 0.0F);
             each(n, w, [=](size_t i, size_t j) { y[j] += a[i * w + j]; });
           }},
          {"softmax [n, w]", nn::Softmax(), {narrow}, plain_softmax, plain_softmax_backward},
          {"transpose [n, w]",
           nn::Transpose(),
           {narrow},
           [](In a, In, Out y, size_t n, size_t w) {
             each(n, w, [=](size_t i, size_t j) { y[j * n + i] = a[i * w + j]; });
           }},
          {"transpose [w, n]",
           nn::Transpose(),
           {{width, rows}},
           [](In a, In, Out y, size_t n, size_t w) {
             each(n, w, [=](size_t i, size_t j) { y[i * w + j] = a[j * n + i]; });
           }},
          {"transpose [n, w, w]",
           nn::Transpose({0, 2, 1}),
           {{rows, width, width}},
           [](In a, In, Out y, size_t n, size_t w) {
             each(n, w, [=](size_t i, size_t j) {
               for (size_t k = 0; k < w; ++k) y[(i * w + j) * w + k] = a[(i * w + k) * w + j];
             });
           }},
          {"join [n, w] twice",
           nn::Concatenate(1),
           {narrow, narrow},
           [](In a, In b, Out y, size_t n, size_t w) {
             each(n, w, [=](size_t i, size_t j) {
               y[2 * i * w + j] = a[i * w + j];
               y[(2 * i + 1) * w + j] = b[i * w + j];
             });
           }},
          {"slice [n, w + 1]",
           nn::Slice(1, 1),
           {{rows, width + 1}},
           [](In a, In, Out y, size_t n, size_t w) {
             each(n, w, [=](size_t i, size_t j) { y[i * w + j] = a[i * (w + 1) + 1 + j]; });
           }},
          {"[n, w] + [w]",
           nn::Add(),
           {narrow, {width}},
           [](In a, In b, Out y, size_t n, size_t w) {
             each(n, w, [=](size_t i, size_t j) { y[i * w + j] = a[i * w + j] + b[j]; });
           }},
          {"[n, w] * [n, 1]",
           nn::Mul(),
           {narrow, {rows, 1}},
           [](In a, In b, Out y, size_t n, size_t w) {
             each(n, w, [=](size_t i, size_t j) { y[i * w + j] = a[i * w + j] * b[i]; });
           }},
          {"[n, 1, w] - [n, 2, w]",
           nn::Sub(),
           {{rows, 1, width}, {rows, 2, width}},
           [](In a, In b, Out y, size_t n, size_t w) {
             each(2 * n, w,
                  [=](size_t i, size_t j) { y[i * w + j] = a[i / 2 * w + j] - b[i * w + j]; });
           }}};
}

/// Prints the entries of one case, once both sides agree, and returns the lowest.
double race(const Case& c, size_t width) {
  const tg::Graph g;
  tg::Random random;
  std::vector<tg::Var<>> inputs;
  for (const tg::bench::Input& input : c.inputs) {
    std::vector<float> values(input.shape.size());
    for (float& value : values) value = static_cast<float>(input.draw(random));
    inputs.push_back(g.constant({values, input.shape}));
  }
  const auto ours = g.apply(c.ours, inputs)[0].view();
  Plain plain;
  plain.output = ours.shape();
  plain.width = width;
  plain.forward_loop = c.forward;
  plain.backward_loop = c.backward;
  if (!std::ranges::equal(ours, plain(inputs).view(),
                          [](float a, float b) { return std::abs(a - b) < 1e-3; })) {
    throw tg::Error(c.name, ": the results differ");
  }
  const tg::bench::Options options{.seconds = 0.004, .training = c.backward != nullptr};
  const auto our_rows = tg::bench::run(c.ours, c.inputs, options).rows;
  const auto their_rows = tg::bench::run(plain, c.inputs, options).rows;
  double lowest = INFINITY;
  for (size_t pass = 0; pass < our_rows.size(); ++pass) {
    const double ratio = their_rows[pass].seconds / our_rows[pass].seconds;
    std::printf(" %5.1f", ratio);
    lowest = std::min(lowest, ratio);
  }
  std::printf("%s |", c.backward != nullptr ? "" : "      ");
  return lowest;
}

}  // namespace

int main() {
  std::printf("n is %zu, and w goes from 2 to 8.\n", rows);
  double lowest = INFINITY;
  for (size_t index = 0; index < cases(2).size(); ++index) {
    std::printf("%-22s |", cases(2)[index].name);
    for (size_t width = 2; width <= 8; ++width)
      lowest = std::min(lowest, race(cases(width)[index], width));
    std::printf("\n");
  }
  std::printf("lowest ratio %.2f\n", lowest);
}
