// Times convolutions beside oneDNN's: forward, the input's gradient and the weights' gradient.
//
//     OMP_NUM_THREADS=1 convolution_sweep [PART_OF_A_NAME...]
//
// Both sides read and write channels-last images, and must agree. Each prepares its weights
// beforehand, as for a compiled function, and oneDNN chooses the layout of their gradient.
// OMP_NUM_THREADS sets the threads of both.

#include "kernels/convolution.hpp"

#include <omp.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <dnnl.hpp>
#include <functional>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "tickgraph/core/error.hpp"
#include "tickgraph/kernels/machine.hpp"

namespace {

namespace kernels = tickgraph::kernels;
using dnnl::memory;
using Tag = memory::format_tag;

/// A convolution of square images, or of sequences, with "same" padding.
struct Case {
  long batch, size, inputs, outputs, kernel;
  long stride = 1;
  long groups = 1;
  long dilation = 1;
  bool sequence = false;

  [[nodiscard]] long output() const { return (size + stride - 1) / stride; }
  [[nodiscard]] long padding() const {
    return std::max((output() - 1) * stride + (kernel - 1) * dilation + 1 - size, 0L);
  }
  [[nodiscard]] std::string name() const {
    using tickgraph::detail::join;
    return join("n", batch, " ", size, sequence ? "t " : "px ", inputs, ">", outputs, " k", kernel,
                " s", stride, groups > 1 ? join(" g", groups) : "",
                dilation > 1 ? join(" d", dilation) : "");
  }
};

const std::vector<Case> cases{// Few input or output channels
                              {32, 28, 1, 32, 3},
                              {1, 28, 1, 32, 3},
                              {16, 32, 3, 16, 3},
                              {16, 28, 1, 6, 5},
                              {1, 224, 3, 64, 7, 2},
                              {1, 224, 3, 32, 3, 2},
                              {4, 64, 32, 3, 3},
                              {4, 64, 32, 1, 1},
                              // Dense 3x3
                              {32, 14, 32, 64, 3},
                              {1, 14, 32, 64, 3},
                              {512, 4, 16, 16, 3},
                              {8, 32, 8, 8, 3},
                              {8, 32, 16, 16, 3},
                              {4, 27, 37, 51, 3},
                              {1, 56, 64, 64, 3},
                              {1, 28, 128, 128, 3},
                              {1, 14, 256, 256, 3},
                              {1, 7, 512, 512, 3},
                              {8, 8, 256, 256, 3},
                              {1, 4, 256, 256, 3},
                              // Strides, dilation and larger kernels
                              {1, 56, 64, 128, 3, 2},
                              {1, 14, 256, 512, 3, 2},
                              {8, 32, 32, 64, 4, 2},
                              {8, 14, 32, 64, 5},
                              {4, 15, 13, 21, 5, 3},
                              {2, 28, 32, 32, 7},
                              {1, 33, 64, 64, 3, 1, 1, 4},
                              // 1x1
                              {1, 112, 32, 16, 1},
                              {1, 56, 24, 144, 1},
                              {8, 28, 64, 64, 1},
                              {1, 14, 384, 96, 1},
                              {1, 7, 320, 1280, 1},
                              {1, 56, 64, 128, 1, 2},
                              {4, 14, 1024, 256, 1},
                              // Sequences: a signal's frames, and a WaveNet's layer
                              {1, 16000, 1, 514, 512, 160, 1, 1, true},
                              {1, 16000, 1, 16, 512, 160, 1, 1, true},
                              {1, 16000, 1, 1, 512, 160, 1, 1, true},
                              {1, 640, 1, 258, 256, 128, 1, 1, true},
                              {1, 4096, 16, 16, 3, 1, 1, 8, true},
                              // Depthwise and grouped
                              {1, 112, 32, 32, 3, 1, 32},
                              {1, 112, 96, 96, 3, 2, 96},
                              {1, 56, 144, 144, 3, 1, 144},
                              {1, 14, 384, 384, 3, 1, 384},
                              {1, 7, 960, 960, 3, 1, 960},
                              {16, 28, 72, 72, 5, 1, 72},
                              {8, 14, 96, 96, 7, 1, 96},
                              {4, 28, 30, 30, 3, 1, 30},
                              {4, 28, 32, 64, 3, 1, 32},
                              {1, 56, 128, 128, 3, 1, 32},
                              {4, 28, 64, 64, 3, 1, 4}};

const dnnl::engine& engine() {
  static const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  return cpu;
}

memory::desc describe(const memory::dims& sizes, Tag tag) {
  return {sizes, memory::data_type::f32, tag};
}

std::span<float> values(const memory& array) {
  if (!array) return {};
  return {static_cast<float*>(array.get_data_handle()),
          array.get_desc().get_size() / sizeof(float)};
}

memory random_array(const memory::desc& layout) {
  static std::minstd_rand random;
  memory array(layout, engine());
  for (float& value : values(array)) value = std::uniform_real_distribution<float>(-1, 1)(random);
  return array;
}

memory reordered(memory from, const memory::desc& layout) {
  memory to(layout, engine());
  dnnl::reorder(from, to).execute(dnnl::stream(engine()), from, to);
  return to;
}

bool agree(const memory& ours, const memory& theirs) {
  const memory expected = reordered(theirs, ours.get_desc());
  const float largest = std::ranges::max(values(expected), {}, [](float v) { return std::abs(v); });
  return std::ranges::equal(values(ours), values(expected), [&](float a, float b) {
    return std::abs(a - b) <= 1e-4F * std::abs(largest);
  });
}

/// The median seconds of a call of each, in alternating rounds.
std::array<double, 2> race(const std::array<std::function<void()>, 2>& calls) {
  using Clock = std::chrono::steady_clock;
  std::array<std::array<double, 5>, 2> rounds{};
  for (std::size_t round = 0; round < rounds[0].size(); ++round) {
    for (std::size_t side = 0; side < 2; ++side) {
      calls[side]();
      const auto start = Clock::now();
      int count = 0;
      for (; Clock::now() - start < std::chrono::milliseconds(1); ++count) calls[side]();
      rounds[side][round] = std::chrono::duration<double>(Clock::now() - start).count() / count;
    }
  }
  for (auto& times : rounds) std::ranges::sort(times);
  return {rounds[0][2], rounds[1][2]};
}

kernels::Convolution our_convolution(const Case& c) {
  const auto size = [](long value) { return static_cast<std::size_t>(value); };
  const kernels::Axis axis{size(c.size),   size(c.output()), size(c.kernel),
                           size(c.stride), size(c.dilation), c.padding() / 2};
  return {{size(c.batch), c.sequence ? kernels::Axis{} : axis, axis},
          size(c.inputs),
          size(c.outputs),
          size(c.groups),
          size(tickgraph::threads())};
}

/// Prints a row of the table, and returns whether all results agree.
bool measure(const Case& c) {
  const auto both = [&](long value, long across_one_row) {
    return memory::dims{c.sequence ? across_one_row : value, value};
  };
  const auto with_image = [&](long outer, long inner, long size) {
    return memory::dims{outer, inner, c.sequence ? 1 : size, size};
  };
  const auto x_layout = describe(with_image(c.batch, c.inputs, c.size), Tag::nhwc);
  const auto y_layout = describe(with_image(c.batch, c.outputs, c.output()), Tag::nhwc);
  memory::dims w_sizes = with_image(c.outputs / c.groups, c.inputs / c.groups, c.kernel);
  if (c.groups > 1) w_sizes.insert(w_sizes.begin(), c.groups);
  const auto w_layout = describe(w_sizes, c.groups > 1 ? Tag::hwigo : Tag::hwio);
  const auto plan = [&]<class Pass>(std::type_identity<Pass>, auto... leading) {
    return typename Pass::desc(leading..., dnnl::algorithm::convolution_auto, x_layout,
                               describe(w_sizes, Tag::any), y_layout, both(c.stride, 1),
                               both(c.dilation - 1, 0), both(c.padding() / 2, 0),
                               both(c.padding() - c.padding() / 2, 0));
  };
  using Forward = dnnl::convolution_forward;
  using Input = dnnl::convolution_backward_data;
  using Weights = dnnl::convolution_backward_weights;
  const Forward::primitive_desc forward(
      plan(std::type_identity<Forward>(), dnnl::prop_kind::forward_training), engine());
  const Input::primitive_desc input(plan(std::type_identity<Input>()), engine(), forward);
  const Weights::primitive_desc weights(plan(std::type_identity<Weights>()), engine(), forward);

  const memory x = random_array(x_layout);
  const memory w = random_array(w_layout);
  const memory dy = random_array(y_layout);
  const kernels::Convolution ours = our_convolution(c);
  const auto scratch_size = static_cast<long>(kernels::convolution_scratch<float>(ours) / 4 + 1);
  const memory scratch(describe({scratch_size}, Tag::a), engine());
  auto* bytes = static_cast<std::byte*>(scratch.get_data_handle());

  const auto prepare = [&](kernels::Direction direction) {
    const auto size = static_cast<long>(kernels::preparation_of<float>(ours, direction).size);
    if (size == 0) return memory();
    memory prepared(describe({size}, Tag::a), engine());
    prepare_weights(ours, direction, values(w).data(), values(prepared).data(), bytes);
    return prepared;
  };
  const memory forward_w = prepare(kernels::Direction::forward);
  const memory transposed_w = prepare(kernels::Direction::transposed);

  bool all_agree = true;
  const auto compare = [&](const dnnl::primitive& primitive,
                           std::unordered_map<int, memory> arguments, int result,
                           const memory::desc& their_layout, const memory::desc& our_layout,
                           const auto& call) {
    const memory our_result(our_layout, engine());
    arguments[result] = memory(their_layout, engine());
    const dnnl::stream stream(engine());
    float* const our_values = values(our_result).data();
    const auto [our_time, their_time] =
        race({[&] { call(our_values); }, [&] { primitive.execute(stream, arguments); }});
    const bool same = agree(our_result, arguments[result]);
    all_agree = all_agree && same;
    std::printf(" | %8.1f %6.1f %6.2f%s", our_time * 1e6, 2e-9 * ours.multiply_adds() / our_time,
                their_time / our_time, same ? "" : " DIFFERENT");
  };
  std::printf("%-30s", c.name().c_str());
  compare(Forward(forward),
          {{DNNL_ARG_SRC, x}, {DNNL_ARG_WEIGHTS, reordered(w, forward.weights_desc())}},
          DNNL_ARG_DST, y_layout, y_layout, [&](float* y) {
            convolve(ours, values(x).data(), values(w).data(), y, {}, bytes,
                     values(forward_w).data());
          });
  compare(Input(input),
          {{DNNL_ARG_DIFF_DST, dy}, {DNNL_ARG_WEIGHTS, reordered(w, input.weights_desc())}},
          DNNL_ARG_DIFF_SRC, x_layout, x_layout, [&](float* dx) {
            convolve_transposed(ours, values(dy).data(), values(w).data(), dx, {}, bytes,
                                values(transposed_w).data());
          });
  compare(Weights(weights), {{DNNL_ARG_SRC, x}, {DNNL_ARG_DIFF_DST, dy}}, DNNL_ARG_DIFF_WEIGHTS,
          weights.diff_weights_desc(), w_layout, [&](float* dw) {
            convolution_weight_gradient(ours, values(x).data(), values(dy).data(), dw,
                                        kernels::Write::store, bytes);
          });
  std::printf("\n");
  return all_agree;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> filters(argv + 1, argv + argc);
  tickgraph::set_threads(omp_get_max_threads());
  std::printf(
      "%s, %d threads, oneDNN %d.%d. Forward | input gradient | weight gradient, each in\n"
      "microseconds, GFLOP/s of the plain sum, and times the speed of oneDNN.\n",
      tickgraph::instruction_set().c_str(), tickgraph::threads(), dnnl::version()->major,
      dnnl::version()->minor);
  bool all_agree = true;
  for (const Case& c : cases) {
    const auto matches = [&](const std::string& part) {
      return c.name().find(part) != std::string::npos;
    };
    if (filters.empty() || std::ranges::any_of(filters, matches))
      all_agree = measure(c) && all_agree;
  }
  return all_agree ? 0 : 1;
}
